"""Which lines of text are the property's address, and not the advertiser's."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from doorstep.extract.page.dom.lines import Line, pieces_of
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, MENU
from doorstep.extract.page.dom.view import AREA, COUNT, DIGIT, MONEY, View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.fields.icons import is_pinned
from doorstep.extract.page.weights import WEIGHTS, weigh
from doorstep.normalise import Locale, flatten, match_label, source_of
from doorstep.normalise.numbers import skip
from doorstep.places.address.postcodes import find_postcodes

MOST_PIECES_IN_BOX = 8
SHORTEST_NAME = 5

LONGEST = 130
ENOUGH = 1.0

_EAST_ASIAN = re.compile(
    r"[^\s\d]{2,10}[市区區町村][^\s/駅線、。]{1,14}(?:\s|$)"
    r"|(?:\w{2,7} )?\w{1,7}[시구군] \w{1,8}[구동읍면로]\b"
)
_NAMED_AS_PLACE = re.compile(
    "addr|adres|locat|locali|ubicac|suburb|district|(?<![a-z])(?:city|geo|place(?!h))"
)
_SEPARATOR = re.compile(" [|·•∙] |: ")
_DASH = re.compile(" [–—-] ")
_END_OF_PLACE = re.compile(r" [|–—-] (?![^,|]{1,30},)|[|(:!•]| [a-z]{4,} ")
_AFTERTHOUGHT = re.compile(r" - [^,-]{0,30}(?:\d:\d\d|\d ?[kK]m|\d \w+ 20\d\d|\d\.20\d\d)[^,-]{0,4}$")
_WITH_PROVINCE = re.compile(r"\D{3,40} \((\d\d|[A-Z]{2})\)")  # Rennes (35), Ostuni (BR)
_STREET_NUMBER_TOWN = re.compile(r"[^\d,]{4,40} \d{1,5}[a-zA-Z]?, [^\W\d_a-z]")
_NAME_AND_NUMBER = re.compile(r"[^\d,]{3,40} \d{1,4}")
_ESTATE_AND_DISTRICT = re.compile(r"(\w{2,12}) ?- ?[^\W\d]{2,8}")
_ABBREVIATED = re.compile(r"[^\W\d]{1,3}\. ")  # "ul. Długa"
_LETTERED = re.compile(r"[A-Z]{2}\d|\d ?[A-Z]{2}")
_WORD = re.compile(r"[^\W\d_]{3,}")
_NOT_IN_ADDRESSES = re.compile(
    r"[!?@%©]|https?:|\d[./]\d\d?[./]\d|\d:\d\d|[a-z] 20[0-3]\d$|\.com\b|^\(|\d{3,} \d{3,} \d{3}"
)


def postcode_and_town(address: str, locale: Locale) -> tuple[str | None, str | None]:
    """The first reading whose town is not a street, nor the words of a headline."""
    words = locale.words
    for code, town, is_sure, is_between_names in find_postcodes(address, locale.country, locale.language):
        if is_sure:
            return code, None if words.located.exact(town.rpartition(" ")[2]) else town  # "Flat in LS1"
        if not (words.streets.find(town) or (address.startswith(town) and words.notable.find(town))):
            return code, None if is_between_names else town
    return None, None


def is_advertisers(reading: View, line: Line) -> bool:
    """Whether a line shares a small box with a phone link, a word such as `branch`, or the site's name."""
    screen = reading.screen
    if line.text.partition(",")[0] in reading.document.title.partition(" | ")[0]:
        return False
    box = screen.holders[line.first]
    for around in screen.ancestors(box):
        has_heading = reading.heading is not None and screen.holds(around, reading.heading)
        if has_heading or screen.sizes[around] > MOST_PIECES_IN_BOX:
            break
        box = around
    pieces = screen.pieces(box)
    if len(pieces) > MOST_PIECES_IN_BOX or any(
        reading.figures[one] & (MONEY | AREA | COUNT) for one in pieces
    ):
        return False
    if reading.heading is not None and screen.holds(box, reading.heading):
        return False
    if any(screen.nodes[link].attrs.sget("href").startswith("tel:") for link in screen.boxes("a", box)):
        return True
    site = source_of(reading.document.url).partition(".")[0].replace("-", "")
    names = [flatten(screen.texts[piece]) for piece in pieces if piece < line.first]
    if any(len(name) < 50 and reading.words.agency.occurs(name) for name in names):
        return True
    names.append(flatten(line.text).partition(",")[0])
    return len(site) >= SHORTEST_NAME and any(name.replace(" ", "").startswith(site) for name in names)


def claim_address(reading: View, lines: list[Line], claims: Claims, url: str) -> None:
    """Takes the line most like an address, with a neighbour that completes it: a street, then its town."""
    known = words_in_path(reading.document.url) | words_in_path(url)
    if url != reading.document.url and reading.heading is not None:  # a search's heading names its town
        known |= reading.remembered(_names_in, reading.heading_text[:200])
    scored = _scored(reading, lines, known)
    if url == reading.document.url:
        scored = {index: one for index, one in scored.items() if not is_advertisers(reading, lines[index])}
        if not scored:
            lines = [part for line in lines for part in _streets_beside_facts(reading, line)]
            scored = _scored(reading, lines, known)
    elif not scored:
        lines = list(_parts_of(reading, lines))
        scored = _scored(reading, lines, known)
    if not scored:
        return
    best = max(scored, key=lambda index: scored[index][0])
    score, address = scored[best]
    address = _without_kind(reading, address)
    for other in sorted(scored, key=lambda index: abs(index - best)):
        part = _without_kind(reading, scored[other][1])
        is_slogan = lines[other].marks & HEADING and " | " in lines[other].text
        if 0 < abs(other - best) <= 4 and not is_slogan and _completes(reading, address, part, known):
            address = f"{part}, {address}" if other < best else f"{address}, {part}"
            break
    evidence = Evidence(Origin.TEXT, "address", lines[best].first)
    claims.add("address", address, evidence.times(min(0.6 + score / 3, 1.9)))


def as_place(reading: View, line: Line) -> str | None:
    """The line's text as a place, or None if its words speak against that."""
    text = _place_part(reading, line) if len(line.text) <= LONGEST else ""
    if len(text) < 3 or (DIGIT.search(text) and _states_figures(reading, text)):
        return None
    _, doubt, names = reading.remembered(_wording, text)
    if names and doubt and (place := _without_kind(reading, text)) != text:
        text, (_, doubt, names) = place, reading.remembered(_wording, place)
    return text if names and not doubt and not reading.words.notable.find(text) else None


def is_street(reading: View, place: str) -> bool:
    return bool(reading.words.streets.find(place) or _NAME_AND_NUMBER.match(place))


def _place_part(reading: View, line: Line) -> str:
    """A line's text without a link to the map, a time, a distance, or more spans after its town."""
    text = line.text
    if line.stop - line.first > 1:
        text = _without_map_link(reading, line)
        for piece in range(line.first, line.stop - 1) if len(text) > 60 else ():
            said = reading.screen.texts[piece]
            if reading.has_digit[piece] and postcode_and_town(said, reading.locale)[1]:
                text = text.partition(said)[0] + said
                break
    if " " in text:
        text = _without_facts(reading, _AFTERTHOUGHT.sub("", text) if " - " in text else text)
    return text.strip(" ,|·-→")


def _parts_of(reading: View, lines: list[Line]) -> Iterator[Line]:
    """Yield the parts of lines that may be a place.

    A card's place may share a line with its facts: in a span of its own, or as `2 bed flat, Mill Lane`.
    """
    for line in lines:
        if line.stop - line.first > 1:
            pieces = pieces_of(reading, line)
            yield from (
                piece for piece in pieces if not piece.text[0].islower() or _ABBREVIATED.match(piece.text)
            )
            for street, piece in pairwise(pieces):  # `Mill Lane 12`, then `Flat, Leith, Edinburgh`
                kind, _, town = piece.text.partition(", ")
                if (
                    town
                    and _NAME_AND_NUMBER.fullmatch(street.text)
                    and reading.words.property_types.exact(kind)
                ):
                    yield replace(street, text=f"{street.text}, {town}")
        yield from _streets_beside_facts(reading, line)
        facts, _, rest = line.text.partition(", ")
        is_headline = rest[:1].isupper() and len(facts) < 40 and reading.words.property_types.find(facts)
        if is_headline and not place_in_title(reading, line.text):
            yield replace(line, text=rest)


def _streets_beside_facts(reading: View, line: Line) -> Iterator[Line]:
    """Yield the street in a line such as `12 Mill Lane – 2 bed – £850 pcm`."""
    if (
        len(line.text) <= LONGEST
        and len(parts := _DASH.split(line.text)) > 1
        and _states_figures(reading, line.text)
    ):
        yield from (replace(line, text=part) for part in parts if is_street(reading, part))


def _scored(reading: View, lines: list[Line], known: frozenset[str]) -> dict[int, tuple[float, str]]:
    scored = {}
    for index, line in enumerate(lines):
        # A whole address may be the button that opens its map.
        is_silent = line.marks & MENU or (line.marks & CONTROL and line.text.count(",") < 2)
        if (
            len(line.text) > 2
            and not is_silent
            and len(line.text) <= LONGEST * min(line.stop - line.first, 2)
        ):
            text = _place_part(reading, line)
            if len(text) <= LONGEST and (score := _likeness(reading, line, text, known)) >= ENOUGH:
                scored[index] = score, text
    return scored


def _without_kind(reading: View, text: str) -> str:
    """The address in a headline such as `Flat to rent in Mill Lane`, or else the whole text."""
    words, flat = reading.words, flatten(text)
    kind = words.property_types.at(flat, 0) or words.room_counts.at(flat, 0)
    if kind is None:
        return text
    if place := place_in_title(reading, text):
        return place
    start = skip(flat, kind.end)
    located = words.located.at(flat, start)
    if located and postcode_and_town(rest := text[located.end :].strip(), reading.locale)[0]:
        return rest
    is_name = text[start : start + 1].isupper() or (
        words.streets.at(flat, start) and flat[start:].count(" ") > 1
    )
    return text[start:] if is_name else text


def _without_map_link(reading: View, line: Line) -> str:
    """A line's text without a closing link such as `Show on map`."""
    screen, last = reading.screen, line.stop - 1
    ending = screen.texts[last]
    if not reading.has_digit[last] and reading.words.side_matters.find(ending):
        is_named = all(word[0].isupper() for word in ending.split()) and " " in ending  # Video Lane
        return line.text if is_named else line.text.removesuffix(ending).rstrip()
    return line.text


def _completes(reading: View, address: str, part: str, known: frozenset[str]) -> bool:
    street = address.partition(",")[0]
    repeats = part in address or address in part or (DIGIT.search(street) and street in part)
    if repeats or flatten(part) == source_of(reading.document.url).partition(".")[0]:  # the portal's name
        return False
    score, doubt, names = reading.remembered(_wording, part)
    return not doubt and (score >= 1.2 or names <= known or (part.istitle() and len(names) < 5))


def address_in_title(reading: View, title: str) -> str | None:
    """The part of a page's title that is an address, as in `12 Mill Lane, Leith EH6 | Some Portal`."""
    for part in re.split(r" [|–—-] | \[", title):
        is_address = postcode_and_town(part, reading.locale)[0] or (
            "," in part and reading.words.streets.find(part)
        )
        if is_address and len(part) <= LONGEST and not reading.words.notable.find(part):
            return part.strip()
    return None


def place_in_title(reading: View, title: str) -> str | None:
    """The place that a headline names: `2 bed flat in Clapham, London` gives `Clapham, London`."""
    for hit in reversed(list(reading.words.located.scan(flatten(title)))):
        rest = _END_OF_PLACE.split(title[hit.end :], maxsplit=1)[0].strip(" ,.")
        is_name = rest[:1].isupper() and len(rest) < 100 and not rest.isupper()
        if is_name and title[hit.end] == " ":
            names = [part for part in rest.split(", ") if not reading.kinds_in(part) & (MONEY | AREA | COUNT)]
            return ", ".join(names) or None
    return None


@lru_cache(maxsize=256)
def words_in_path(url: str) -> frozenset[str]:
    return words_in(unquote(url.partition("://")[2].partition("/")[2]))


def words_in(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(flatten(text)))


def _names_in(heading: str, locale: Locale) -> set[str]:
    names = (name for name in _WORD.findall(heading)[1:] if name[0].isupper())
    return {
        flatten(name)
        for name in names
        if not (locale.words.notable.find(name) or locale.words.results.find(name))
    }


def _without_facts(reading: View, text: str) -> str:
    """A list of names without the home's facts: `Flat · Leith · Edinburgh` gives `Leith, Edinburgh`."""
    if not _SEPARATOR.search(text):
        return text
    parts = _SEPARATOR.split(text.rpartition(": ")[2])
    if text == reading.document.title:  # repeated for screen readers, with the portal's name at its end
        parts = parts[:-1]
    names = (part for part in parts if not part.islower())  # and not "2 hours ago"
    return ", ".join(
        name for name in names if not (reading.kinds_in(name) or reading.words.notable.find(name))
    )


def _likeness(reading: View, line: Line, text: str, known: frozenset[str]) -> float:
    if True in reading.has_digit[line.first : line.stop] and _states_figures(reading, text):
        return 0
    score, doubt, names = reading.remembered(_wording, text)
    if not names:
        return score
    in_url = len(names & known)
    if in_url and not text.isupper():
        score += WEIGHTS["address.in_url"] + WEIGHTS["address.share_in_url"] * in_url / len(names)
    if doubt >= 2 and line.marks & HEADING:
        score += WEIGHTS["address.wordy_heading"]
    if line.marks & HIDDEN:
        doubt += WEIGHTS["address.doubt_hidden"]
    if score - doubt + WEIGHTS["address.marked"] >= ENOUGH and _is_marked_as_place(reading, line):
        score += WEIGHTS["address.marked"]
    return score - doubt


def _states_figures(reading: View, text: str) -> bool:
    kinds = reading.kinds_in(text)
    if kinds == COUNT and _LETTERED.search(text):  # the postcode "WC1N" counts no toilets
        postcode, town = postcode_and_town(text, reading.locale)
        kinds = reading.kinds_in(text.replace(postcode, "")) if postcode and town else kinds
    return bool(kinds & (MONEY | AREA | COUNT))


def _wording(text: str, locale: Locale) -> tuple[float, float, set[str]]:
    """What speaks for and against an address in the words alone, and those words."""
    if locale.language in ("ja", "zh", "ko"):
        named = _ESTATE_AND_DISTRICT.fullmatch(text)
        is_estate = bool(named and locale.words.streets.find(named[1][-2:]))
        is_whole = bool(_EAST_ASIAN.match(text))
        return weigh({"address.east_asian": is_whole, "address.estate": is_estate and not is_whole}), 0, set()
    names = _WORD.findall(text)
    capitals = len([name for name in names if not name[0].islower()])
    if not capitals or _NOT_IN_ADDRESSES.search(text):
        return 0, 0, set()
    flat, words = flatten(text), locale.words
    label = match_label(names[0], locale) if len(names) == 1 else None  # `Ref. A-100`
    if words.contact.occurs(flat) or (label and label.field in ("reference", "external_id")):
        return 0, 0, set()
    province = _WITH_PROVINCE.fullmatch(text) if text[-1] == ")" else None
    has_province = province and (province[1].isalpha() or locale.language == "fr")
    parts = min(text.count(",") or text.count(" / ") == 1 or text.endswith(")"), 2)
    is_notable = words.property_types.occurs(flat) or words.transactions.occurs(flat)
    signs = {
        "address.postcode": bool(postcode_and_town(text, locale)[0]),
        "address.street": words.streets.occurs(flat),
        "address.parts_all_names" if capitals == len(names) else "address.parts": parts,
        "address.province": bool(has_province and not words.side_matters.occurs(flat)),
        "address.street_number_town": bool("," in text and _STREET_NUMBER_TOWN.match(text)),
    }
    doubts = {
        "address.doubt_lower_case": capitals * 2 < len(names),
        "address.doubt_long": len(names) > 9,
        "address.doubt_headline" if len(names) > 1 else "address.doubt_badge": is_notable,
    }
    return weigh(signs), weigh(doubts), set(_WORD.findall(flat))


def _is_marked_as_place(reading: View, line: Line) -> bool:
    """Whether a line's tag, class or pin marks it as a place.

    The answer is kept, as cards repeat their markup.
    """
    screen = reading.screen
    box = screen.holders[line.first]
    if line.stop - line.first > 1:
        box = screen.common_box(box, screen.holders[line.stop - 1])
    key = line.text, screen.tags[box], screen.tags[screen.parents[box]]
    if key not in reading.marked_as_place:
        is_named = "address" in key[1:] or reading.remembered(_names_a_place, reading.naming(box, 1))
        reading.marked_as_place[key] = is_named or is_pinned(reading, line.first)
    return reading.marked_as_place[key]


def _names_a_place(naming: str, _locale: Locale) -> bool:
    return bool(_NAMED_AS_PLACE.search(naming))
