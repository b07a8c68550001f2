"""Reads a user's file of places, of either kind."""

import zipfile
from pathlib import Path

import chardet

from doorstep.files import read_file
from doorstep.model import DoorstepError
from doorstep.places.gazetteer import Gazetteer
from doorstep.places.geojson import fit_features, read_features
from doorstep.places.geonames import read_geonames
from doorstep.places.place import Place

LARGEST_FILE = 400_000_000  # bytes; GeoNames' largest country fits, and its whole world does not


def read_places(
    path: Path,
    gazetteer: Gazetteer,
    *,
    country: str | None = None,
    city: str | None = None,
    are_cities: bool = False,
    name_field: str | None = None,
) -> list[Place]:
    """The places in GeoJSON or a GeoNames dump, zipped or not, with keys that fit the gazetteer."""
    content = _content(path)
    encoding = chardet.detect(content, max_bytes=len(content) or 1)["encoding"] or "utf-8"
    text = content.decode(encoding, errors="replace").lstrip("\ufeff")
    if path.suffix.lower().endswith("json") or text.lstrip().startswith(("{", "[")):
        features = read_features(text, name_field)
        places = fit_features(features, gazetteer, country=country, city=city, are_cities=are_cities)
    else:
        places = read_geonames(text, gazetteer, country)
    if not places:
        raise DoorstepError(f"{path.name} holds no named towns, areas or points to add.")
    return places


def _content(path: Path) -> bytes:
    if not zipfile.is_zipfile(path):
        _check_size(path, path.stat().st_size)
        return read_file(path, LARGEST_FILE)
    try:
        with zipfile.ZipFile(path) as archive:
            members = [item for item in archive.infolist() if item.filename.endswith((".txt", "json"))]
            if not members:
                raise DoorstepError(f"{path.name} holds no GeoJSON or GeoNames file.")
            largest = max(members, key=lambda item: item.file_size)  # GeoNames adds a readme
            _check_size(path, largest.file_size)
            return archive.read(largest)
    except zipfile.BadZipFile:
        raise DoorstepError(f"{path.name} is damaged. Download it again.") from None


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_FILE:
        raise DoorstepError(
            f"{path.name} is over {LARGEST_FILE // 10**6} MB. Import one country or city at a time."
        )
