"""GeoJSON, an ArcGIS reply or a shapefile as rows, with the shape as a last column."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from doorstep.extract.tables import Cells, Row
from doorstep.extract.tables.json_rows import document_items
from doorstep.extract.tables.rows import encoding_of, open_text
from doorstep.model import DoorstepError, MissingExtra

Feature = dict[str, Any]

_FEATURES = re.compile(rb'"features"\s*:\s*\[')
_AT_A_TIME = 20_000


def is_features(content: bytes) -> bool:
    start = content[:200_000].lstrip(b"\xef\xbb\xbf \t\r\n")
    is_lines = re.match(rb"\{[^\r\n]*\}\s*[\r\n]\s*\{", start)
    return start.startswith(b"{") and not is_lines and bool(_FEATURES.search(start))


def is_shapefile(content: bytes) -> bool:
    """Whether the bytes are a ZIP that holds a shapefile."""
    if not content.startswith(b"PK\x03\x04") or not zipfile.is_zipfile(io.BytesIO(content)):
        return False
    return any(name.lower().endswith(".shp") for name in zipfile.ZipFile(io.BytesIO(content)).namelist())


def feature_cells(content: bytes) -> Cells:
    encoding = encoding_of(content)

    def features() -> Iterator[Feature]:
        with open_text(content, encoding) as file:
            yield from (one for place, _, one in document_items(file) if place == ("features",) and one)

    return _cells(list({name: None for feature in features() for name in _values(feature)}), features)


def shapefile_cells(content: bytes) -> Cells:
    try:
        from pyogrio import errors, raw, read_info
    except ImportError:
        raise MissingExtra("geo", "Reading a shapefile") from None

    def features() -> Iterator[Feature]:
        with TemporaryDirectory() as folder:
            (path := Path(folder) / "roll.shp.zip").write_bytes(content)
            for first in count(0, _AT_A_TIME):
                if first >= about["features"]:
                    return
                meta, _, shapes, columns = raw.read(path, skip_features=first, max_features=_AT_A_TIME)
                # Writing GeoJSON to its standard is what turns the county's own grid into degrees.
                how = {"driver": "GeoJSON", "crs": meta["crs"], "layer_options": {"RFC7946": "YES"}}
                shapes = shapes if meta["crs"] else None
                kind = "Unknown" if meta["crs"] else None
                raw.write(
                    converted := io.BytesIO(), shapes, columns, meta["fields"], geometry_type=kind, **how
                )
                yield from json.loads(converted.getvalue())["features"]

    try:
        about = read_info(content, force_feature_count=True)
    except (errors.DataSourceError, errors.DataLayerError, IndexError):  # the last: it has no layer
        raise DoorstepError("This shapefile cannot be read. It needs its .shp, .shx and .dbf.") from None
    return _cells(list(about["fields"]), features)


def _cells(names: list[str], features: Callable[[], Iterator[Feature]]) -> Cells:
    names = [name for name in names if name != "geometry"]

    def rows() -> Iterator[Row]:
        for number, feature in enumerate(features(), 1):
            values = _values(feature)
            yield Row(number, [*(_text(name, values.get(name)) for name in names), _shape(feature)])

    return Cells([*names, "geometry"], rows)


def _values(feature: Feature) -> dict[str, Any]:
    values = feature.get("properties") or feature.get("attributes") if isinstance(feature, dict) else None
    return values if isinstance(values, dict) else {}


def _text(name: str, value: object) -> str:
    text = "" if value is None else str(int(value) if isinstance(value, float) and value % 1 == 0 else value)
    if "date" in name.lower() and re.fullmatch(r"\d{12,13}", text):  # ArcGIS counts milliseconds
        return datetime.fromtimestamp(int(text) / 1000, UTC).date().isoformat()
    return text


def _shape(feature: Feature) -> str:
    match feature:
        case {"geometry": {"type": str(kind), "coordinates": points}}:
            pass
        case {"geometry": {"rings": points}}:
            kind = "Polygon"
        case {"geometry": {"x": x, "y": y}}:
            kind, points = "Point", [x, y]
        case _:
            return ""
    # The table reader keeps numbers as the text that they were written in.
    return f'{{"type":{json.dumps(kind)},"coordinates":{json.dumps(points).replace(chr(34), "")}}}'
