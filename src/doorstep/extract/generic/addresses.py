"""Which lines of text are an address, and the postcode and town in one."""

import re
from urllib.parse import unquote

from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.lines import Line
from doorstep.extract.generic.reading import AREA, COUNT, MONEY, Reading
from doorstep.extract.screen import CONTROL, HEADING, HIDDEN, MENU
from doorstep.normalise import flatten

LONGEST = 130

_TOWN = r"[^\W\d_a-z][^\W\d_]+(?:[ '’-][^\W\d_]+){0,3}"
_POSTCODE_THEN_TOWN = re.compile(
    rf"(?:^|[,(|] ?| )(?P<postcode>\d{{4}} ?[A-Z]{{2}}|\d{{2}}-\d{{3}}|\d{{4}}-\d{{3}}|\d{{3}} \d{{2}}|\d{{4,5}}),? (?P<city>{_TOWN})"
)
_TOWN_THEN_POSTCODE = re.compile(
    rf"(?:^|, )(?P<city>{_TOWN})(?:,? (?:[A-Z]{{2,3}},? )(?P<postcode>\d{{4,5}}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"
    r"|,? (?P<british>[A-Z]{1,2}\d[A-Z\d]?(?: \d[A-Z]{2})?)$| \((?P<french>\d{5})\))"
)
_JAPANESE = re.compile(r"[^\s\d]{1,4}[都道府県]?[^\s\d]{1,6}[市区町村][^\s/]{1,14}")
_NAMED_AS_PLACE = re.compile(
    "addr|adres|locat|locali|ubicac|suburb|district|(?<![a-z])(?:city|geo|place(?!h))"
)
_SEPARATOR = re.compile(" [|·•∙] ")
_WORD = re.compile(r"[^\W\d_]{3,}")
_NOT_IN_ADDRESSES = re.compile(r"[!?@%©]|https?:|\d[./]\d\d?[./]\d|\d:\d\d|\b20[0-3]\d$")


def claim_address(reading: Reading, lines: list[Line], claims: Claims, url: str, weight: float = 1) -> None:
    """Takes the line most like an address, with a neighbour that completes it: a street, then its town."""
    paths = (address.partition("://")[2].partition("/")[2] for address in (url, reading.document.url))
    known = set(_WORD.findall(flatten(unquote(" ".join(paths)))))
    lines = [_without_facts(reading, line) for line in lines]
    scores = [_likeness(reading, line, known) for line in lines]
    best = max(range(len(lines)), key=scores.__getitem__, default=None)
    if best is None or scores[best] < 1:
        return
    parts = [lines[best].text]
    for other in sorted(range(best - 4, best + 5), key=lambda other: abs(other - best)):
        is_part = 0 <= other < len(lines) and scores[other] >= 1
        if is_part and len(parts) < 2 and not _overlap(lines[other].text, parts[0]):
            parts.insert(other > best, lines[other].text)
    address = ", ".join(part.strip(" ,|·-") for part in parts)
    claims.add("address", address, weight * min(0.6 + scores[best] / 3, 1.9), "text: address")


def address_in_title(reading: Reading, title: str) -> str | None:
    """`12 Mill Lane, Leith EH6 | Some Portal` begins with its address."""
    for part in re.split(r" [|–—-] | \[", title):
        is_address = postcode_and_town(part)[0] or ("," in part and reading.words.streets.find(part))
        if is_address and len(part) <= LONGEST and not reading.words.notable.find(part):
            return part.strip()
    return None


def place_in_title(reading: Reading, title: str) -> str | None:
    """`2 bed flat in Clapham, London` names `Clapham, London`."""
    for hit in reversed(list(reading.words.located.scan(flatten(title)))):
        rest = re.split(r" [|–—-] |[|(:!•]| [a-z]{3,} ", title[hit.end :])[0].strip(" ,.")
        if (
            title[hit.end : hit.end + 1] == " "
            and rest[:1].isupper()
            and len(rest) < 80
            and not rest.isupper()
        ):
            return None if reading.kinds_in(rest) else rest
    return None


def postcode_and_town(address: str) -> tuple[str | None, str | None]:
    if found := _TOWN_THEN_POSTCODE.search(address):
        return found["postcode"] or found["british"] or found["french"], found["city"]
    if found := _POSTCODE_THEN_TOWN.search(address):
        return found["postcode"], found["city"]
    return None, None


def _without_facts(reading: Reading, line: Line) -> Line:
    """`Flat · Leith · Edinburgh` is an address once the kind of home is taken out."""
    parts = _SEPARATOR.split(line.text)
    if len(parts) == 1:
        return line
    kept = [part for part in parts if not (reading.kinds_in(part) or reading.words.notable.find(part))]
    return line._replace(text=", ".join(kept))


def _likeness(reading: Reading, line: Line, known: set[str]) -> float:
    text, screen, words = line.text, reading.screen, reading.words
    if not 2 < len(text) <= LONGEST or line.marks & (CONTROL | MENU) or _NOT_IN_ADDRESSES.search(text):
        return 0
    has_digit = any(reading.has_digit[line.first : line.stop])
    if has_digit and reading.kinds_in(text) & (MONEY | AREA | COUNT):
        return 0
    if reading.locale.language in ("ja", "zh"):
        return 3 if _JAPANESE.match(text) and not re.search("[駅線、。]", text) else 0
    names = _WORD.findall(text)
    capitals = sum(not name[0].islower() for name in names)
    if not capitals:
        return 0
    flat = flatten(text)
    in_url = sum(name in known for name in _WORD.findall(flat))
    box = screen.common_box(screen.holders[line.first], screen.holders[line.stop - 1])
    is_marked = "address" in (screen.tags[box], screen.tags[screen.parents[box]]) or _is_named_as_place(
        reading, box
    )
    score = (
        2.0 * bool(has_digit and postcode_and_town(text)[0])
        + 1.2 * words.streets.occurs(flat)
        + 1.6 * is_marked
        + (0.6 if capitals == len(names) else 0.5) * min(text.count(","), 2)
        + (0.5 + 0.7 * in_url / len(names) if in_url else 0)
    )
    if score < 1:
        return 0
    score -= 1.5 * (capitals * 2 < len(names)) + 0.6 * (len(names) > 9) + 0.5 * bool(line.marks & HIDDEN)
    if words.property_types.occurs(flat) or words.transactions.occurs(flat):
        score -= 0.9 if len(names) > 1 or line.marks & HEADING else 2
    return score


def _is_named_as_place(reading: Reading, box: int) -> bool:
    return bool(_NAMED_AS_PLACE.search(reading.naming(box, 1)))


def _overlap(one: str, other: str) -> bool:
    return one in other or other in one
