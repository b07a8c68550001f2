"""A bare number beside a picture of a bed or a bath: the picture's name says what is counted."""

import re

from doorstep.extract.generic.reading import Reading
from doorstep.normalise import flatten
from doorstep.normalise.labels import split_words

_NAMING = re.compile(
    r"""(?:class|alt|title|label|href|src|icon|name|id|prop|tooltip|cy)="([^"]{3,200})"|<title>([^<]+)"""
)
_PICTURED = re.compile(
    r"(?P<bedrooms>bedroom|(?<![a-z])beds?(?![a-z])|hotel)|(?P<bathrooms>bath|shower)|(?P<rooms>(?<![a-z])rooms?\b)"
    r"|(?P<other>garage|parking|(?<![a-z])cars?(?![a-z])|toilet|camera|photo|reception|sofa|couch|living)"
)
_LONGEST_MARKUP = 6000


def counted_by(reading: Reading, piece: int) -> str | None:
    """`bedrooms`, `bathrooms` or `rooms`; None when nothing says, or two things do."""
    screen = reading.screen
    box = screen.holders[piece]
    while screen.parents[box] >= 0 and screen.sizes[screen.parents[box]] == 1:
        box = screen.parents[box]
    if screen.sizes[box] == 1 and (found := _named_in(reading, box)):
        return found.pop() if len(found) == 1 and "other" not in found else None
    row = box if screen.sizes[box] > 1 else screen.parents[box]
    if row < 0 or screen.sizes[row] > 20:
        return None
    pictures = [child for child in screen.children(row) if not screen.sizes[child]]
    leads = bool(pictures) and screen.firsts[pictures[0]] <= max(screen.firsts[row], piece - 1)
    leads = leads or all(screen.firsts[picture] < screen.stops[row] for picture in pictures)
    beside = [picture for picture in pictures if screen.firsts[picture] == piece + (not leads)]
    found = _named_in(reading, beside[-1 if leads else 0]) if beside else set()
    return found.pop() if len(found) == 1 and "other" not in found else None


def _named_in(reading: Reading, box: int) -> set[str]:
    markup = (reading.screen.nodes[box].html or "")[:_LONGEST_MARKUP]
    names = flatten(split_words(" ".join(attribute or title for attribute, title in _NAMING.findall(markup))))
    found = {match.lastgroup or "" for match in _PICTURED.finditer(names)}
    if not found:
        hits = (hit for hit in reading.words.counts.scan(names) if hit.end - hit.start > 3)
        found = {hit.meaning if hit.meaning in _PICTURED.groupindex else "other" for hit in hits}
    return found - {"rooms"} if len(found) > 1 else found
