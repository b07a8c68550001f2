"""Coordinates outside structured data: in meta tags, map links, attributes and scripts."""

import re
from typing import Any

from doorstep.extract.document import Document
from doorstep.extract.generic.claims import Claims

Position = tuple[float, float]

_DEGREES = r"(-?\d{1,3}\.\d{3,})"
_WRITTEN = r"(-?\d{1,3}[.,]\d{3,})"
_IS = r"""[\\"'\]]{0,3}\s{0,3}[:=]\s{0,3}(?:parseFloat\(|Number\()?[\\"']{0,3}"""
_NAMED = re.compile(
    rf"""at(?<=[lL]at)(?:itude)?(?:{_IS}|"[^<>]{{0,40}}(?:value|content)="){_WRITTEN}[\s\S]{{1,200}}?"""
    rf"""[lL](?:ng|on|ong|ongitude)(?:{_IS}|"[^<>]{{0,40}}(?:value|content)="){_WRITTEN}"""
)
_NAMED_BACKWARDS = re.compile(
    rf"""(?:lng|lon|longitude){_IS}{_DEGREES}[\s\S]{{1,80}}?[lL]at(?:itude)?{_IS}{_DEGREES}"""
)
_ON_MAP = re.compile(
    r"(?:center=|markers=[^&\d]{0,60}|ll=|q=(?:loc:)?|query=|destination=|daddr=|/@|/place/|LatLng\(|setView\(\[|marker\(\[)"
    rf"\s?{_DEGREES}(?:,|%2[cC])(?:\s|\+|%20)?{_DEGREES}"
)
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
    """A page with many points is showing its surroundings, so only a point that stands out is claimed."""
    meta = document.meta
    for north, east in _META:
        claims.add("position", position_of(meta.get(north), meta.get(east)), 1.5, f"meta: {north}")
    for name in ("geo.position", "icbm"):
        if len(parts := re.split("[;,]", meta.get(name, ""))) == 2:
            claims.add("position", position_of(*parts), 0.8, f"meta: {name}")
    if claims.winner("position"):
        return
    source = document.source
    for origin, pattern, order in (
        ("script or attribute", _NAMED, 1),
        ("map link", _ON_MAP, 1),
        ("script or attribute", _NAMED_BACKWARDS, -1),
        ("embedded map", _EMBEDDED_MAP, -1),
    ):
        found = [
            position
            for match in pattern.finditer(source)
            if not _SOMEONE_ELSES.search(
                source[max(0, match.start() - 120) : match.start()].rpartition("<")[2]
            )
            and (position := position_of(*match.groups()[::order]))
        ]
        nearby = [(round(north, 3), round(east, 3)) for north, east in found[:200]]
        if found and (len(set(nearby)) <= 2 or nearby.count(nearby[0]) > 1):
            claims.add("position", found[0], 0.6, origin)
            return
