"""What an owner's name and mailing address say."""

import re
from functools import lru_cache

from doorstep.match.parcels.evidence import same_house
from doorstep.model.signal import Parcel
from doorstep.model.text import fold
from doorstep.normalise.postal import Door, read_doors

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


@lru_cache(maxsize=4096)
def is_company(owner: str | None) -> bool | None:
    """A family's trust is not a company."""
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
    """A ZIP code alone may be a slip, and a post town is often not the municipality."""
    if parcel.state and parcel.mail_state and parcel.state != parcel.mail_state:
        return True
    if not (parcel.postcode and parcel.mail_postcode) or parcel.postcode == parcel.mail_postcode:
        return False
    towns_differ = parcel.town and parcel.mail_town and fold(parcel.town) != fold(parcel.mail_town)
    return bool(towns_differ) or parcel.postcode[:3] != parcel.mail_postcode[:3]


def _may_be_one_house(ours: Door, theirs: Door) -> bool:
    """The same number on a street of another name is seldom chance: roads have several names."""
    return bool(ours.numbers) and ours.numbers == theirs.numbers and ours.street.name != theirs.street.name
