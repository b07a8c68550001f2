"""Latitude and longitude in one cell."""

import re

_DEGREES = r"(-?\d{1,3}\.\d+)"
_WKT = re.compile(rf"POINT ?Z? ?\({_DEGREES} {_DEGREES}[^)]*\)", re.IGNORECASE)
_PAIR = re.compile(rf"{_DEGREES} ?[,; ] ?{_DEGREES}")
_NAMES_A_POSITION = re.compile(r"lat.*lo?ng?|lo?ng?.*lat|coord|geo|gps|location|position|wkt", re.IGNORECASE)
_LONGITUDE_FIRST = re.compile(r"lo?ng?.*lat", re.IGNORECASE)


def holds_positions(header: str, cells: list[str]) -> bool:
    """From cells as written. A list has either order, GeoJSON's or a map's, unless its header says which."""
    if not cells or not _NAMES_A_POSITION.search(header):
        return False
    brackets = "()[]" if "lat" in header.lower() else "()"
    return sum(bool(read_position(cell.strip(), header, brackets)) for cell in cells) > len(cells) * 0.7


def read_position(text: str, header: str, brackets: str = "()[]") -> dict[str, float]:
    if found := _WKT.fullmatch(text):
        return {"latitude": float(found[2]), "longitude": float(found[1])}
    if found := _PAIR.fullmatch(text.strip(brackets).replace('"', "")):
        first, second = float(found[1]), float(found[2])
        latitude, longitude = (second, first) if _LONGITUDE_FIRST.search(header) else (first, second)
        return {"latitude": latitude, "longitude": longitude}
    return {}
