"""A property's address and its owner's, each put together from a row's cells."""

import re
from functools import lru_cache

from doorstep.model.signal import Parcel
from doorstep.places.address.doors import read_doors
from doorstep.places.address.postcodes import Ending, read_ending, read_town, state_code, zip_code
from doorstep.records.read.column_values import is_street_line
from doorstep.records.read.sheet import NEXT_COLUMN, Stated

_NO_ADDRESS = re.compile(
    r"[\W0Xx]*(?:$|(?:no (?:site |situs |street )?(?:address|situs)|unknown|unassigned|undetermined)\b)", re.I
).match
_NUMBER_APART = re.compile(r"(\d+[A-Z]?)\n").match  # a house number in a column of its own
_LINES = re.compile("\n| ?, ").split
_NUMBERED = re.compile(r"\d+(?!\d|st|nd|rd|th)", re.I)  # and not 5TH AVE


def address_of(stated: Stated) -> str | None:
    """A row's street address, put together from however many columns it is spread over."""
    address, number = stated.get("address"), stated.get("house_number", "").lstrip("0")
    if not address or (
        number and not address.lstrip("0").startswith(number) and not _NUMBERED.match(address)
    ):
        address = _put_together(number, stated.get("street") or address, stated)
    if address and (unit := stated.get("unit", "")).strip("0") and not _has_unit(address, unit):
        street_line, comma, rest = address.partition(",")
        address = f"{street_line} {unit if ' ' in unit or '#' in unit else f'#{unit}'}{comma}{rest}"
    return address


def _has_unit(address: str, unit: str) -> bool:
    """Whether the address already names this unit, after its number and the first word of its street."""
    words = re.findall(r"[\w-]+", unit.upper())
    return not words or words[-1] in re.findall(r"[\w-]+", address.upper())[2:]


def fullest_address(stated: Stated) -> str | None:
    """A row's address: from its parts if they say more than its whole address does, and else that one."""
    whole = address_of(stated)
    if not whole or "address" not in stated or "street" not in stated:
        return whole
    parts = address_of({field: text for field, text in stated.items() if field != "address"}) or ""
    return parts if set(whole.upper().split()) < set(parts.upper().split()) else whole


def _put_together(number: str, street: str | None, stated: Stated) -> str | None:
    if not street:
        return None
    fraction, words = stated.get("fraction", ""), street.upper().split()
    number += f" {fraction}" if "/" in fraction else fraction
    before, kind, after = (stated.get(part, "") for part in ("direction", "street_type", "direction_after"))
    # The street's own column may have these too.
    before = "" if len(words) > 1 and words[0] == before.upper() else before
    kind, after = ("" if word.upper() in words[1:][-2:] else word for word in (kind, after))
    return " ".join(filter(None, (number, before, street, kind, after)))


def split_address(parcel: Parcel) -> None:
    """Move a town, state and ZIP code from the end of the address to their own fields."""
    if not parcel.address or _NO_ADDRESS(parcel.address):
        parcel.address = None
        return
    if parcel.town and parcel.address.upper().endswith(f" {parcel.town.upper()}"):
        line, town = _without_town(parcel.address)
        parcel.address = line.rstrip(",") if town and line else parcel.address
    before, state, postcode = read_ending(parcel.address)
    if not (state or postcode or (parcel.postcode and not parcel.town and ", " in before)):
        return
    line, comma, town = before.rpartition(", ")
    if not comma or any(map(str.isdigit, town)):
        line, town = _without_town(before)
    words = town.lower().split()
    if not line or (words and (words[0] in ("to", "and") or words[-1] in ("st", "ave", "rd") or "&" in line)):
        line, town = before, ""  # a corner, or a stretch of road
    if state or (postcode and (town or "," in parcel.address)):
        parcel.address = line or None
        parcel.state, parcel.postcode = parcel.state or state, parcel.postcode or postcode
    parcel.town = parcel.town or town or None


def add_mailing(parcel: Parcel, stated: Stated) -> None:
    written = stated.get("mail_address", "")
    if number := _NUMBER_APART(written):
        written = f"{number[1]} {written[number.end() :]}"
    lines = [one for one in dict.fromkeys(_LINES(written)) if one not in ("", parcel.owner, parcel.mail_name)]
    street = stated.get("mail_street", "").replace(NEXT_COLUMN, " ")
    town, state, postcode = town_in(stated, "mail_")
    before, its_state, its_postcode = read_town(", ".join(lines))
    if its_state or its_postcode:
        lines, state, postcode = before.split(", "), state or its_state, postcode or its_postcode
        if len(lines) > 1 and not any(map(str.isdigit, lines[-1])):
            town = lines.pop()
        elif not town:
            lines[-1], town = _without_town(lines[-1])
    if street and not (lines and lines[-1].endswith(street)):
        lines.append(street)
    if not (parcel.owner or parcel.mail_name) and len(lines) > 1 and _is_a_name(lines[0], lines[1]):
        parcel.owner = lines.pop(0)
    parcel.mail_address, parcel.mail_town = ", ".join(lines) or None, town or None
    abroad = stated.get("mail_postcode", "")
    parcel.mail_state, parcel.mail_postcode = state, postcode or (abroad if abroad.strip("0") else None)


def town_in(stated: Stated, side: str = "") -> Ending:
    """The town, state and ZIP code in their own columns. `side` begins their fields' names."""
    return _town(
        stated.get(f"{side}town", ""), stated.get(f"{side}state", ""), stated.get(f"{side}postcode", "")
    )


@lru_cache(maxsize=10_000)
def _town(town: str, state: str, postcode: str) -> Ending:
    within = read_town(town)
    return Ending(within.before, state_code(state) or within.state, zip_code(postcode) or within.postcode)


def _is_a_name(line: str, following: str) -> bool:
    """Whether a line of a mailing address is the owner's name, as one cell may hold both."""
    return is_street_line(following) and not re.search(r"\d|^(?:C/O|%|ATTN)", line, re.I)


def _without_town(line: str) -> tuple[str, str]:
    """Split a line with no comma, such as `12 ELM ST OAK PARK`, into its street or box and its town."""
    if not any(map(str.isdigit, line)):
        return "", line
    box = re.search(r"BOX \d+ (\D+)$", line, re.I)
    town = box[1] if box else next((door.town for door in read_doors(line)), "")
    is_last = town and line.lower().endswith(f" {town.lower()}")
    return (line[: -len(town) - 1], line[-len(town) :]) if is_last else (line, "")
