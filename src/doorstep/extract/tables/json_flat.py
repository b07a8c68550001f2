"""One JSON record as cells. A nested key becomes a column such as `address.city`."""

import json
from typing import Any

from doorstep.extract.tables.rows import Exact


def flattened(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    if not prefix and "properties" in record and ("geometry" in record or record.get("type") == "Feature"):
        return _feature(record)
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list) and (facts := _labelled(value)):
            flat |= flattened(facts, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value if isinstance(value, str) else cell_text(value)
    return flat


def _labelled(items: list[Any]) -> dict[str, Any]:
    """`[{"name": "Rooms", "value": 2}]` as `{"Rooms": 2}`. Empty for any other list."""
    facts = {}
    for item in items:
        match item:
            case {"label": str(name), "value": value} | {"name": str(name), "value": value}:
                facts[name] = value.get("label", value) if isinstance(value, dict) else value
            case _:
                return {}
    return facts if len(facts) == len(items) else {}


def _feature(feature: dict[str, Any]) -> dict[str, str]:
    flat = flattened(feature["properties"]) if isinstance(feature["properties"], dict) else {}
    if feature.get("id") is not None:
        flat.setdefault("id", cell_text(feature["id"]))
    match feature.get("geometry"):
        case {"coordinates": [str(longitude), str(latitude), *_]}:  # a point; other shapes nest their numbers
            flat |= {"latitude": latitude, "longitude": longitude}
    return flat


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], Exact):
        return value[0]
    if isinstance(value, bool):
        return Exact("true" if value else "false")
    return json.dumps(value, ensure_ascii=False) if value else ""
