"""The street in an address, for a geocoder."""

import re

from doorstep.places.words import BUILDINGS, ELSEWHERE, NUMBERED, is_street, split, words

_UP_TO_HOUSE_NUMBER = re.compile(r"(?:\d+\w* )?\D+ \d+")
_DWELLINGS = ("apartment", "flat", "house", "room", "studio", "appartement", "huis", "kamer")


def street_in(address: str) -> str | None:
    """With its house number and without the flat's: `Kansikatu 8 A 28, Keskusta` gives `Kansikatu 8`."""
    pieces = split(address)
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=False):
        part = words(piece)
        if not part or not ELSEWHERE.isdisjoint(part) or not (is_street(part) or _is_numbered(piece)):
            continue
        if part[0] in _DWELLINGS:  # "Apartment Damrak 12"
            piece = piece.partition(" ")[2]
        if numbered := _UP_TO_HOUSE_NUMBER.match(piece):
            return numbered[0]
        return f"{piece} {following}" if following.isdigit() and len(following) < 5 else piece
    return None


def _is_numbered(piece: str) -> bool:
    """Like `Damrak 12`, and unlike `Phase 2` or `Flat 3`."""
    found = _UP_TO_HOUSE_NUMBER.match(piece)
    name = words(found[0].rpartition(" ")[0]) if found else ()
    return bool(name) and name[-1] not in NUMBERED and name[-1] not in BUILDINGS
