"""The properties that a filing is about. The court, the lawyer and the agency have addresses too."""

import re
from itertools import pairwise, zip_longest
from typing import NamedTuple

from doorstep.model.signal import OR
from doorstep.places.address.doors import read_doors
from doorstep.places.address.postcodes import STATES
from doorstep.places.address.words import US_LAST_WORDS, US_TYPES, US_UNITS

_TYPE = "|".join(sorted(US_TYPES.keys() - {"la", "bl", "cr", "tr", "pk", "wy"}, key=len, reverse=True))
_LAST_WORD = "|".join(sorted(US_LAST_WORDS))
_QUARTER = "north|south|east|west|[nsew]"
_STATE = "|".join(sorted((name if len(name) > 2 else f"(?-i:{name.upper()})" for name in STATES), key=len))
_WORD = r"(?!(?:and|at|in|on|to|is|as|by|feet|for|from|lot|block)\b)[\w'’°\"”.-]+"
_UNIT_WORD = "|".join(word for word in US_UNITS if word != "lot")
_UNIT = rf"(?:[,\s]+(?:(?:{_UNIT_WORD})\b\.?\s*(?:no\.|#)?|#)\s*[\w-]+)"
_ADDRESS = re.compile(
    r"(?P<door>(?<![\w$/#-])(?<!\d[.,:])\d{1,6}[a-z]?(?:\s?[-/&]\s?\d{1,5}[a-z]?)?(?:\s1/2)?[\s.]+"
    rf"(?:(?:{_WORD}\s+){{0,2}}?avenue\s+(?:[a-z]|of\s+the\s+\w+)\b"
    rf"|(?:{_WORD}\s+){{1,5}}?(?:{_TYPE})\b(?:[ ](?:{_TYPE})\b)?"
    r"(?:\s+(?:north|south|east|west|[ns][ew]|[nsew])\b(?=\s*[,\n]))?"
    rf"|(?:{_QUARTER})\.?\s+\d{{2,5}}\s+(?:{_QUARTER})\b"
    rf"|(?:(?:{_QUARTER})\.?\s+)?(?-i:(?=[A-Z]))(?:camino|calle|via|avenida|paseo)(?:[ ]{_WORD}){{1,3}}"
    rf"|(?:(?-i:(?=[A-Z])){_WORD}\s+){{1,3}}?(?:{_LAST_WORD})(?:\s+[ns][ew])?(?=\s*[,.\n]|$)"
    rf"|(?:(?:{_QUARTER})\.?\s+)?(?:broadway|bowery|(?:state\s+)?(?:route|highway)\s+\d+)\b"
    rf"|(?:{_WORD}\s+){{0,3}}{_WORD}(?=,[a-z\s]{{3,25}},\s*(?:{_STATE})\s+\d{{5}})))"
    rf"\.?{_UNIT}?(?:[,\s]+(?:[a-z.']+\s+){{0,2}}?[a-z.']+[,\s]+(?:{_STATE}|n\.y\.)(?!\w)(?:\.?,?\s+\d{{5}}\b)?)?",
    re.I,
)
_NUMBERLESS = re.compile(
    rf"\bno\s?#\s+(?:{_WORD}\s+){{1,4}}?(?:{_TYPE})\b(?:,[a-z\s]+,\s*(?:{_STATE})\s+\d{{5}})?", re.I
)
# What comes just before the subject's address.
_SUBJECT = re.compile(
    r"(?:known(?:\s+and\s+designated)?\s+(?:as|by)|\b[acf]?/?k/a|\baka|street\s+(?:address|number)|foreclosure\s+of"
    r"|purported\s+to\s+be|job\s?site"
    r"|(?:property|premises?|site|violation|common|situs|subject)\s+(?:address|location)(?:es)?|(?<!place\sof\s)(?<!bar\s)"
    r"\b(?:premises|property|properties|real\s+estate|dwelling|building|structure|land)"
    r"(?:\s+(?:is|are|being|purportedly))*(?:\s+(?:located|situated?))?(?:\s+at)?|location\s+of\s+(?:violation|property)|\bre:)"
    r"(?:\W+(?:and|by|the|of|is|as|k/a|street|number|no|address)\b)*\W*$",
    re.I,
)
_LABELLED = re.compile(r"\b(?:address|location)(?:\s+is)?\W*$", re.I)
_OFFICE = re.compile(
    r"\b(?:court\s?house|court\s?room|court(?=\W+(?:located|at|room|of|\d))|esq|attorneys?|counsel|law|llp|pllc|p\.?c\b"
    r"|offices?|mail(?:ed|ing)?|clerk|department|sheriff|auction|city\s+hall|c/o|last\s+known|resid\w+|whose|return\s+to)\b",
    re.I,
)
_COMPANY_AFTER = re.compile(r"\.?,?\s+(?:[a-z]+,?\s+){0,2}?(?:llc|corp|inc|realty|associates|l\.?p)\b", re.I)
_UNIT_BEFORE = re.compile(
    r"\b(?:unit|apartment)\s+(?:no\.\s*|#)?([a-z]?\d[\w-]*),?\s+(?:at|in|of)\b[^.]*$", re.I
)
_LIST_GOES_ON = re.compile(r"[\s,;]*(?:and|&)?[\s,;]*", re.I)
_ALIAS = re.compile(r"\W*(?:a/?k/?a|a\.k\.a|also\s+known\s+as)\W*", re.I)

_NUMBER = r"\d{1,6}(?:\.\d{1,3})?[a-z]?\b"
_LABEL_END = r"(?:\(s\))?[\s.:;#-]*(?:(?:nos?|numbers?)\b[\s.:]*)?"
_BLOCK_AND_LOTS = re.compile(
    rf"\b(?:block|blk){_LABEL_END}(?P<block>{_NUMBER})[\s,;.-]*(?:and\s+|&\s*)?(?:tax\s+)?lots?{_LABEL_END}"
    rf"(?P<lots>{_NUMBER}(?:(?:\s*,\s*(?:and\s+|&\s*)?|\s+and\s+|\s*&\s*)(?:lot\s+)?{_NUMBER}(?![/-]|\s+\w+\s+(?:{_TYPE})\b))*)",
    re.I,
)
_LOT_IN_BLOCK = re.compile(
    rf"\btax\s+lot{_LABEL_END}(?P<lots>{_NUMBER})[\s,]*(?:in\s+|of\s+)?(?:tax\s+)?block{_LABEL_END}(?P<block>{_NUMBER})",
    re.I,
)
# A subdivision's lots are numbered apart from the tax map's.
_OF_A_PLAT = re.compile(r"[^.;]{0,80}?\b(?:subdivision|addition|plat)\b", re.I)
_ID = r"(?-i:[A-Z]{0,3}\d[\dA-Z]*(?:(?:[-./:]|-\s)[A-Z]{0,2}\d[\dA-Z]*| \d{3,}\b(?! [A-Za-z]+ [A-Z]))*)"
_PARCEL_IDS = re.compile(
    r"\b(?:parcel|a\.?p\.?n|p\.?i\.?n|ppn|bbl|sbl|folio|tms|tmk|gpin|strap|tax\s+(?:id|map|account|key)"
    r"|(?:permanent|property|real\s+estate)\s+index|property\s+(?:id|identification))\b"
    rf"(?:[\s.:#]+(?:id|i\.d|identification|nos?|numbers?|is)\b)*(?:\(s\))?[\s.:#]*(?P<ids>{_ID}(?:\s*(?:,|;|&|and)\s+{_ID})*)",
    re.I,
)

_SOMEBODY_ELSES, _MENTIONED, _UNDER_A_LABEL, _NAMED = range(4)
_MOST_ALTERNATIVES = 10


class Premises(NamedTuple):
    address: str | None
    parcel_id: str | None


def find_premises(text: str) -> list[Premises]:
    """The properties that a filing is about.

    Of several, an id gets the address that stands with it. If none does, it gets all as alternatives.
    """
    parcel_ids = _ids(text)
    addresses = _addresses(text, len(parcel_ids) or 1)
    if len(addresses) == 1:
        addresses *= len(parcel_ids) or 1
    if len(parcel_ids) == 1 and len(addresses) > 1:
        addresses = [" a/k/a ".join(addresses)]
    if len(set(addresses)) > 1 and parcel_ids:
        addresses = _tied(text, addresses, parcel_ids) or [
            *(_any_of(addresses, place) for place in range(len(parcel_ids))),
            *addresses[len(parcel_ids) :],
        ]
    return [Premises(address or None, one) for address, one in zip_longest(addresses, parcel_ids)]


def _any_of(addresses: list[str], place: int) -> str:
    """The addresses as alternatives for the id at this place in its list, the likeliest first.

    Empty if they are too many to say anything.
    """
    if len(addresses) > _MOST_ALTERNATIVES:
        return ""
    return OR.join(addresses[place:] + addresses[:place])


def _tied(text: str, addresses: list[str], parcel_ids: list[str]) -> list[str] | None:
    """Each id's address, if the text gives them in turns: always the address first, or always the id."""
    by_door = {_first_door(address): address for address in addresses}
    patterns = [_PARCEL_IDS] if _parcel_ids(text) else [_BLOCK_AND_LOTS, _LOT_IN_BLOCK]
    spans = sorted(found.span() for pattern in patterns for found in pattern.finditer(text))
    readings = set()
    for cuts in zip(*spans, strict=True):  # before each id, and then after each
        beside: dict[str, str] = {}
        for start, end in pairwise([0, *cuts, len(text)]):
            doors = {_first_door(_tidy(found[0])) for found in _ADDRESS.finditer(text, start, end)}
            if len(own := doors & by_door.keys()) == 1:
                beside = dict.fromkeys(_ids(text[start:end]), by_door[own.pop()]) | beside
        if beside.keys() == set(parcel_ids) and set(beside.values()) == set(addresses):
            readings.add(tuple(beside[one] for one in parcel_ids))
    return list(readings.pop()) if len(readings) == 1 else None


def _ids(text: str) -> list[str]:
    return _parcel_ids(text) or _lots(text)


def _first_door(address: str) -> tuple[object, ...]:
    return tuple((door.numbers, door.suffix, door.street.name, door.unit) for door in read_doors(address)[:1])


def _addresses(text: str, properties: int) -> list[str]:
    """The subject's addresses. Of those under a bare `Address:`, one counts for each of its `properties`."""
    ranked: list[tuple[int, str]] = []
    end, rank = 0, _SOMEBODY_ELSES
    for found in _ADDRESS.finditer(text):
        between, address = text[end : found.start()], _tidy(found[0])
        if ranked and _ALIAS.fullmatch(between):
            ranked[-1] = (rank, f"{ranked[-1][1]} a/k/a {address}")
        else:
            if not (ranked and rank > _MENTIONED and _LIST_GOES_ON.fullmatch(between) and between.strip()):
                rank = _rank(between, text[found.end("door") :][:60], text[found.end() :][:40])
            ranked.append((rank, _with_unit(address, found, between)))
        end = found.end()
    best = max((rank for rank, _ in ranked), default=_SOMEBODY_ELSES)
    if best < _NAMED and (numberless := _NUMBERLESS.search(text)):
        return [_tidy(numberless[0])]
    chosen = _distinct([address for rank, address in ranked if rank == best >= _MENTIONED])
    return (
        chosen
        if best == _NAMED or len(chosen) == 1
        else chosen[:properties]
        if best == _UNDER_A_LABEL
        else []
    )


def _with_unit(address: str, found: re.Match[str], before: str) -> str:
    """The address with a unit that stands before it in the text.

    A condominium's unit comes first: `Unit 4B in the building known as 12 Alder Street`.
    """
    unit = _UNIT_BEFORE.search(before[-200:])
    if not unit or any(door.unit for door in read_doors(address)):
        return address
    door = _tidy(found["door"])
    return f"{door}, Unit {unit[1]}{address.removeprefix(door)}"


def _rank(before: str, after_door: str, after: str) -> int:
    """How surely the words around an address make it the subject's."""
    before = before[-200:]
    if _COMPANY_AFTER.match(after_door):
        return _SOMEBODY_ELSES
    if (lead := _SUBJECT.search(before)) and not re.search(
        r"court\s?house\W*$", before[: lead.start()], re.I
    ):
        return _NAMED
    if lead := _LABELLED.search(before):
        line = before[: lead.start()].rpartition("\n")[2][-40:]
        return _SOMEBODY_ELSES if _OFFICE.search(line) else _UNDER_A_LABEL
    return _SOMEBODY_ELSES if _OFFICE.search(before[-110:]) or _OFFICE.search(after) else _MENTIONED


def _distinct(addresses: list[str]) -> list[str]:
    """The addresses with each house once, in its fullest form."""
    fullest: dict[object, str] = {}
    units: dict[object, str] = {}
    for address in addresses:
        for door in read_doors(address)[:1]:
            house = (door.numbers, door.suffix, door.street.name)
            key = (house, door.unit if units.setdefault(house, door.unit) not in ("", door.unit) else "")
            fullest[key] = max(fullest.get(key, ""), address, key=len)
    return list(fullest.values())


def _lots(text: str) -> list[str]:
    """The blocks and lots that a text names.

    The same lot again under a block that is one digit off is a slip, not a second property.
    """
    lots: list[tuple[str, str]] = []
    for found in list(_BLOCK_AND_LOTS.finditer(text)) or _LOT_IN_BLOCK.finditer(text):
        if _OF_A_PLAT.match(text, found.end()):
            continue
        for lot in re.findall(_NUMBER, found["lots"], re.I):
            if not any(
                lot.lstrip("0") == old.lstrip("0") and _alike(found["block"], block) for block, old in lots
            ):
                lots.append((found["block"], lot))
    return [f"Block {block} Lot {lot}" for block, lot in lots]


def _alike(block: str, other: str) -> bool:
    block, other = block.lstrip("0"), other.lstrip("0")
    slips = sum(ours != theirs for ours, theirs in zip_longest(block, other))
    return slips <= (len(block) > 2)


def _parcel_ids(text: str) -> list[str]:
    written = (one for found in _PARCEL_IDS.finditer(text) for one in re.findall(_ID, found["ids"]))
    by_digits = {
        digits: re.sub(r"-\s", "-", one) for one in written if len(digits := re.sub(r"\D", "", one)) > 5
    }
    return list(by_digits.values())


def _tidy(text: str) -> str:
    return " ".join(text.split()).strip(" ,.")
