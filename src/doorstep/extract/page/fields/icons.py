"""A bare number or name beside a picture of a bed, a plot or a pin: the picture's name says what it is."""

import re
from collections.abc import Mapping
from typing import Any

from doorstep.extract.page.dom.lines import Line
from doorstep.extract.page.dom.view import AREA, View
from doorstep.normalise import Locale, field_for_label, flatten
from doorstep.normalise.labels import split_words

_NAMING = re.compile(
    r"""(?:class|alt|title|label|href|src|icon|name|id|prop|tooltip|cy)="([^"]{3,200})"|<title>([^<]+)"""
)
_PICTURED = re.compile(
    r"(?P<bedrooms>bedroom|(?<![a-z])beds?(?![a-z])|hotel)|(?P<bathrooms>bath|shower)|(?P<rooms>(?<![a-z])rooms?\b)"
    r"|(?P<other>garage|parking|(?<![a-z])cars?(?![a-z])|toilet|camera|photo|reception|sofa|couch|living)"
)
_PIN = re.compile(r"(?i)marker|location|(?<![a-z])(?:map)?pin(?![a-z])|geo-alt")
_PHOTO = re.compile(r'<img[^>]*?(?:\.jpe?g\b| alt="(?:[^" ]* ){4})')
_BARE_COUNT = re.compile(r"(?:[x×] ?)?(\d\d?)(?:([.,]5)| ?\+ ?\w{0,5}| ?[x×])?")
_LONGEST_MARKUP = 6000


def pictured_by(reading: View, line: Line, kinds: int) -> Mapping[str, Any]:
    """The field that a bare figure gives, by the picture beside it or by its tooltip."""
    if bare := _BARE_COUNT.fullmatch(line.text):
        if counted := _counted_by(reading, line.first):
            return {counted: int(bare[1]) + (0.5 if bare[2] and counted != "bedrooms" else 0)}
    elif kinds == AREA:
        return reading.field("plot_m2", line.text) if _is_land(reading, line.first) else {}
    elif not line.text.replace(",", "").isdecimal():
        return {}
    attributes = reading.screen.nodes[_box_of(reading, line.first)].attributes
    label = attributes.get("aria-label") or attributes.get("title") or ""
    field = label and field_for_label(label, reading.locale)
    return reading.field(field, line.text, label) if field in ("area_m2", "plot_m2") else {}


def _counted_by(reading: View, piece: int) -> str | None:
    """`bedrooms`, `bathrooms` or `rooms`; None when nothing says, or two things do."""
    screen = reading.screen
    box = _box_of(reading, piece)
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


def _is_land(reading: View, piece: int) -> bool:
    """Whether an area stands beside a picture that is named for the plot."""
    screen, box = reading.screen, _box_of(reading, piece)
    if screen.sizes[box] > 1 or box == screen.holders[piece] == screen.ends[box] - 1:
        return False
    markup = (screen.nodes[box].html or "")[:_LONGEST_MARKUP]
    return reading.remembered(_names_land, markup.replace(screen.texts[piece], ""))


def is_pinned(reading: View, piece: int) -> bool:
    """Whether a text follows a picture of a map's pin."""
    screen, holder = reading.screen, reading.screen.holders[piece]
    for box in (holder + 1, holder - 1):
        if 0 < box < len(screen.tags) and screen.firsts[box] == screen.stops[box] == piece:
            if screen.sizes[screen.parents[box]] > 2:
                break
            attributes = screen.nodes[box].attributes
            names = " ".join(filter(None, map(attributes.get, ("class", "src", "alt", "data-icon"))))
            return reading.remembered(_names_a_pin, names)
    return False


def _names_a_pin(names: str, _locale: Locale) -> bool:
    return len(names) < 150 and bool(_PIN.search(names))


def _box_of(reading: View, piece: int) -> int:
    """The largest box with no other text."""
    screen = reading.screen
    box = screen.holders[piece]
    while screen.parents[box] >= 0 and screen.sizes[screen.parents[box]] == 1:
        box = screen.parents[box]
    return box


def _names_land(markup: str, locale: Locale) -> bool:
    return set(locale.words.area_roles.meanings(_names_in(markup))) == {"plot"}


def _names_in(markup: str) -> str:
    return flatten(split_words(" ".join(attribute or title for attribute, title in _NAMING.findall(markup))))


def _named_in(reading: View, box: int) -> set[str]:
    markup = (reading.screen.nodes[box].html or "")[:_LONGEST_MARKUP]
    return set(reading.remembered(_counts_named, markup))


def _counts_named(markup: str, locale: Locale) -> set[str]:
    if _PHOTO.search(markup):  # whose text describes the home, while the number beside it counts photos
        return {"other"}
    names = _names_in(markup)
    found = {match.lastgroup or "" for match in _PICTURED.finditer(names)}
    if not found:
        hits = (hit for hit in locale.words.counts.scan(names) if hit.end - hit.start > 3)
        found = {hit.meaning if hit.meaning in _PICTURED.groupindex else "other" for hit in hits}
    return found - {"rooms"} if len(found) > 1 else found
