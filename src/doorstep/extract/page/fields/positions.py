"""Coordinates outside structured data: in meta tags, map links, attributes and scripts."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from doorstep.extract.page.dom.document import Document
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin

Position = tuple[float, float]

MOST_POINTS = 200

_DEGREES = r"(-?\d{1,3}\.\d{3,})"
_WRITTEN = r"(-?\d{1,3}[.,]\d{3,})"
_IS = r"""(?:-value)?[\\"'\]]{0,3}\s{0,3}[:=]\s{0,3}(?:parseFloat\(|Number\()?[\\"']{0,3}"""
_NAMED = re.compile(
    rf"""at(?<=[lL]at)(?:itude)?(?:{_IS}|"[^<>]{{0,40}}(?:value|content)="){_WRITTEN}[\s\S]{{1,200}}?"""
    rf"""[lL](?:ng|on|ong|ongitude)(?:{_IS}|"[^<>]{{0,40}}(?:value|content)="){_WRITTEN}"""
)
_NAMED_BACKWARDS = re.compile(
    rf"l(?:ng|on|ongitude){_IS}{_DEGREES}[\s\S]{{1,80}}?[lL]at(?:itude)?{_IS}{_DEGREES}"
)
_ON_MAP = re.compile(rf"{_DEGREES}(?:,|%2[cC])(?:\s|\+|%20)?{_DEGREES}")
# The middle of a pair is quick to search for. It takes in what follows, as a drawing has hundreds in a row.
_PAIR = re.compile(r"\.\d\d\d+(?:,|%2[cC])(?:\s|\+|%20)?-?\d{1,3}\.\d{3}[-. ,\dA-Za-z]*")
_MAP_CALLS = (
    *("center=", "markers=", "ll=", "?q=", "&q=", ";q=", "query=", "destination=", "daddr="),
    *("/@", "/place/", "LatLng(", "setView("),
)
_MAP_CALL = re.compile("|".join(map(re.escape, _MAP_CALLS)))
_EMBEDDED_MAP = re.compile(rf"!2d{_DEGREES}!3d{_DEGREES}")
_META = (("og:latitude", "og:longitude"), ("place:location:latitude", "place:location:longitude"))
_SOMEONE_ELSES = re.compile(
    r"RealEstateAgent|Organization|LocalBusiness|(?i:agency|office|branch|default|school)"
)


def position_of(latitude: Any, longitude: Any) -> Position | None:
    try:
        north, east = (float(str(degrees).replace(",", ".")) for degrees in (latitude, longitude))
    except ValueError:
        return None
    is_placeholder = north == east or north == 0 or east == 0 or (north % 1 == 0 and east % 1 == 0)
    return (north, east) if abs(north) <= 85 and abs(east) <= 180 and not is_placeholder else None


def claim_positions(document: Document, claims: Claims) -> None:
    """Claim the coordinates in a page's meta tags and maps.

    A page with many points is showing its surroundings, so only a point that stands out is claimed.
    """
    meta = document.meta
    for north, east in _META:
        position = position_of(meta.get(north), meta.get(east))
        claims.add("position", position, Evidence(Origin.META, north).of("meta.own_position"))
    for name in ("geo.position", "icbm"):
        if len(parts := re.split("[;,]", meta.get(name, ""))) == 2:
            claims.add("position", position_of(*parts), Evidence(Origin.META, name).of("meta.site_position"))
    if claims.winner("position"):
        return
    source = document.source
    for place, matches, order in (
        ("script or attribute", _NAMED.finditer(source), 1),
        ("link", _on_maps(source), 1),
        ("script or attribute", _NAMED_BACKWARDS.finditer(source), -1),
        ("embedded", _EMBEDDED_MAP.finditer(source), -1),
    ):
        own = (
            match for match in islice(matches, MOST_POINTS) if not _is_someone_elses(source, match.start())
        )
        found = [position for match in own if (position := position_of(*match.groups()[::order]))]
        rounded = [(round(north, 3), round(east, 3)) for north, east in found]
        if found and (len(set(rounded)) <= 2 or rounded.count(rounded[0]) > 1):
            claims.add("position", found[0], Evidence(Origin.MAP, place).of("map.point"))
            return


def claim_card_position(reading: View, card: int, claims: Claims) -> None:
    """Claim the coordinates that a card carries in its attributes, for a map beside the list."""
    if reading.has_pins and (found := _NAMED.search(reading.screen.nodes[card].html or "")):
        claims.add("position", position_of(*found.groups()), Evidence(Origin.MAP, "attribute"))


def _on_maps(source: str) -> Iterator[re.Match[str]]:
    """Pairs of numbers that closely follow a map's call, by the order of `_MAP_CALLS`."""
    calls = {
        (_MAP_CALLS.index(call[0]), call.end(), 80 if call[0] == "markers=" else 5)
        for pair in _PAIR.finditer(source)
        for call in _MAP_CALL.finditer(source, max(0, pair.start() - 100), pair.start())
    }
    for _, start, reach in sorted(calls):
        if (found := _ON_MAP.search(source, start, start + reach + 50)) and found.start() <= start + reach:
            yield found


def _is_someone_elses(source: str, position: int) -> bool:
    return bool(_SOMEONE_ELSES.search(source[max(0, position - 120) : position].rpartition("<")[2]))
