"""What speaks for and against a parcel, field by field. Weights are natural log odds, and add up."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from rapidfuzz.distance import OSA

from doorstep.model.signal import Parcel
from doorstep.model.text import fold
from doorstep.places.address.doors import Door, Street, read_doors
from doorstep.records.match.house_numbers import compare_numbers

Evidence = dict[str, str]  # field: verdict. A field that either side lacks is absent

WEIGHTS: dict[str, dict[str, float]] = {
    "parcel id": {"same spelling": 12, "same": 9, "another of its ids": 6, "same block and lot": 4},
    "number": {"same": 3, "end of range": 1.5, "inside range": 0.5, "none on either": -4},
    "letter": {"same": 1, "only in record": -2.5, "only in roll": -4},
    "street": {"same": 3, "cut short": 1, "one slip": 1.5, "two slips": -0.5},
    "type": {"different": -2, "another street's": -5},
    "written street": {"another in the roll": -4},  # so what looked like a slip is probably none
    "building": {"none": -2.5},
    "direction": {"same": 0.5, "on one only": -2, "different": -9},
    "unit": {"same": 3, "only in roll": -2.5},
    "ZIP": {"same": 1.5, "nearby": -2, "one slip": -3, "far": -6},
    "town": {"same": 1, "different": -5},
    "owner": {"same": 4, "same surname": 1.5},
}

_COMMON_WORDS = (
    "and the llc inc corp corporation company ltd trust trustee trs estate heirs unknown bank national "
    "association assoc mortgage federal realty holdings holding properties group street avenue aka etal "
    "deceased iii east west north south"
)
_MAIN_ROADS = {"st", "ave", "rd", "dr", "blvd"}
_OPPOSITES = re.compile(r"north|south|east|west|(?<=\d)[nsew]$")
_NOT_A_NAME = frozenset(_COMMON_WORDS.split())

_COMPANY = re.compile(
    r"\b(?:L ?L ?C|L ?L ?P|L ?P|PLLC|INC|INCORPORATED|CORP\w*|COMPANY|CO(?![ -]+(?:TR|OWN|EXEC))|LTD"
    r"|LIMITED|BANK|MORTGAGE|ASSOC\w*|ASSN|HOLDINGS?|PROPERTIES|REALTY|INVESTMENTS?|PARTNERS\w*"
    r"|ENTERPRISES?|VENTURES|DEVELOPMENT|MANAGEMENT"
    r"|GROUP|FUND|CREDIT UNION|AUTHORITY"
    r"|(?:CITY|COUNTY|STATE|TOWN|VILLAGE|BOARD|SEC|SECRETARY|DEPT|DEPARTMENT) OF"
    r"|H ?U ?D|FANNIE MAE|FREDDIE MAC|FEDERAL|NATIONAL|UNITED STATES|TOWNSHIP|DISTRICT|SCHOOLS?|UNIVERSITY"
    r"|HOSPITAL|HOUSING|COMMUNITY|FOUNDATION|MINISTRIES|CHURCH OF|BAPTIST|REAL ESTATE|PROPERTY|HOMES"
    r"|RENTALS?|BUILDERS|CONSTRUCTION|SERVICES|SERVICING|SAVINGS|LOANS|LENDING|FINANCIAL|CAPITAL|EQUITY)\b"
)
_BOX = re.compile(r"\b(?:P\W*O\W*)?BOX\W*\d|\bP\W*O\W*B\W*\d", re.I)


def weight(evidence: Evidence) -> float:
    return sum(WEIGHTS[field][verdict] for field, verdict in evidence.items())


def compare_doors(ours: Door, theirs: Door, *, hyphenated: bool) -> Evidence | None:
    """How far two street addresses agree, part by part.

    None if `theirs`, the roll's, is another house, whatever else agrees.
    """
    if ours.numbers and theirs.numbers:
        number = compare_numbers(ours.numbers, theirs.numbers, hyphenated=hyphenated)
    else:
        number = None if theirs.numbers or ours.numbers else "none on either"
    if not number or not (street := _compare_streets(ours.street, theirs.street)):
        return None
    evidence = {"number": number, **street}
    letter, other_letter, unit, other_unit = ours.suffix, theirs.suffix, ours.unit, theirs.unit
    if (letter and letter == other_unit) or (unit and unit == other_letter):  # 12B, and 12 Unit B
        return evidence | {"unit": "same"}
    if (letter and other_letter and letter != other_letter) or (unit and other_unit and unit != other_unit):
        return None
    if letter or other_letter:
        evidence["letter"] = "only in roll" if not letter else "same" if other_letter else "only in record"
    if other_unit:
        evidence["unit"] = "same" if unit else "only in roll"
    return evidence


def same_house(ours: Door, theirs: Door) -> bool:
    evidence = compare_doors(ours, theirs, hyphenated=False)
    return evidence is not None and weight(evidence) > 0


@lru_cache(maxsize=50_000)
def _compare_streets(ours: Street, theirs: Street) -> Evidence | None:
    if ours.direction != theirs.direction and ours.whole == theirs.whole:
        ours = theirs._replace(type=ours.type)
    if ours.name + ours.type == theirs.name or ours.name == theirs.name + theirs.type:  # Elm Trail (Road)
        ours = theirs._replace(direction=ours.direction)
    if not (name := _compare_names(ours, theirs)):
        return None
    evidence = {"street": name}
    if ours.type and theirs.type and ours.type != theirs.type and name != "cut short":
        evidence["type"] = "different"
    if ours.direction and theirs.direction:
        evidence["direction"] = "same" if ours.direction == theirs.direction else "different"
    elif ours.direction or theirs.direction:
        evidence["direction"] = "on one only"
    if "type" in evidence and _is_a_namesake(ours, theirs, name):
        evidence["type"] = "another street's"
    return evidence


def _is_a_namesake(ours: Street, theirs: Street, name: str) -> bool:
    """Whether two streets of a like name and another type are different streets.

    People write Street for Avenue. With a second difference, a Place or a Court is a street of its own.
    """
    differs_again = name != "same" or ours.direction != theirs.direction
    lacks_direction = bool(theirs.direction) and not ours.direction
    return lacks_direction or (differs_again and not {ours.type, theirs.type} <= _MAIN_ROADS)


def _compare_names(ours: Street, theirs: Street) -> str | None:
    if ours.name == theirs.name:
        return "same"
    if re.findall(r"\d+", ours.name) != re.findall(r"\d+", theirs.name):  # 81st Street is no slip for 82nd
        return None
    if _OPPOSITES.sub("", ours.name) == _OPPOSITES.sub("", theirs.name):  # nor Eastview for Westview
        return None
    short, long = sorted((ours, theirs), key=lambda street: len(street.name))
    # A roll's column is too narrow for the name, or a town follows a street that has no type.
    if len(short.name) >= 8 and not short.type and long.name.startswith(short.name):
        return "cut short"
    slips = OSA.distance(short.name, long.name, score_cutoff=2)
    if slips == 1 and len(long.name) >= 6:
        return "one slip"
    return "two slips" if slips <= 2 and len(short.name) >= 7 else None


def compare_postcodes(ours: str, theirs: str) -> str:
    if ours == theirs:
        return "same"
    return "nearby" if ours[:3] == theirs[:3] else "one slip" if OSA.distance(ours, theirs) == 1 else "far"


@lru_cache(maxsize=10_000)
def towns_meant(written: str, towns: frozenset[str]) -> frozenset[str]:
    """Which of the roll's towns this is. A roll may have codes, such as BK for Brooklyn."""
    if (name := fold(written)) in towns:
        return frozenset([name])
    codes = (town for town in towns if len(town) in (2, 3) and town.isalpha())
    return frozenset(code for code in codes if re.match(".*".join(code), name))


def name_words(names: Iterable[str | None]) -> set[str]:
    words = re.findall(r"[a-z\d]{3,}", fold(" ".join(filter(None, names))).replace("'", ""))
    return set(words) - _NOT_A_NAME


def compare_owners(ours: Collection[str], names: Iterable[str | None]) -> str | None:
    """`same` or `same surname` if a record's names fit an owner's, and otherwise None.

    Another owner says nothing: the property may have been sold since.
    """
    shared = max(len(name_words([name]).intersection(ours)) for name in names)
    return "same" if shared > 1 else "same surname" if shared else None


@lru_cache(maxsize=4096)
def is_company(owner: str | None) -> bool | None:
    """Whether an owner's name is a company's. A family's trust is not one."""
    return bool(_COMPANY.search(owner.upper().replace(".", ""))) if owner else None


def is_absentee(parcel: Parcel, doors: list[Door]) -> bool | None:
    """Whether the owner's post goes somewhere else. Unknown unless both addresses are."""
    if not parcel.mail_address or not doors:
        return None
    if _is_another_town(parcel):
        return True
    if parcel.mail_address == parcel.address:
        return False
    # A line may be a name or "care of", so each is read with the lines after it.
    lines = parcel.mail_address.split(", ")
    texts = (", ".join(lines[at:]) for at, line in enumerate(lines) if not _BOX.search(line))
    pairs = [(ours, theirs) for text in texts for ours in read_doors(text) for theirs in doors]
    if any(same_house(ours, theirs) for ours, theirs in pairs):
        return False
    if not any(map(str.isdigit, parcel.mail_address)):  # only a name, or "address withheld"
        return None
    return None if any(_may_be_one_house(ours, theirs) for ours, theirs in pairs) else True


def _is_another_town(parcel: Parcel) -> bool:
    """Whether the mailing address is in another town than the parcel.

    A ZIP code alone may be a slip, and a post town is often not the municipality.
    """
    if parcel.state and parcel.mail_state and parcel.state != parcel.mail_state:
        return True
    if not (parcel.postcode and parcel.mail_postcode) or parcel.postcode == parcel.mail_postcode:
        return False
    towns_differ = parcel.town and parcel.mail_town and fold(parcel.town) != fold(parcel.mail_town)
    return bool(towns_differ) or parcel.postcode[:3] != parcel.mail_postcode[:3]


def _may_be_one_house(ours: Door, theirs: Door) -> bool:
    """Whether two addresses have the same number on streets of different names.

    That is seldom chance, as roads have several names.
    """
    return bool(ours.numbers) and ours.numbers == theirs.numbers and ours.street.name != theirs.street.name
