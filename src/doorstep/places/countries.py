"""What differs from country to country, from `countries.toml`."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from doorstep.model import Period


class Country(NamedTuple):
    """A country's habits in adverts and addresses. The defaults hold where they are unknown."""

    nicknames: Sequence[str] = ()
    own_names: Sequence[str] = ()  # that tell the country at the end of an address
    language: str | None = None  # of its portals, where most people speak another
    vanity_domain: bool = False  # sold worldwide, so it says nothing about where a portal is
    calling_code: str | None = None  # only where `$`, `Rs`, `kr` or a rent's period needs the country
    second_currency: str | None = None
    homes_priced_in: str | None = None  # a foreign currency that many adverts use
    least_rent: float = 0  # roughly the median of its cheapest towns, in US dollars a m² a month
    rent_period: Period | Literal["mixed"] = "month"  # of a rent that states none
    short_let_period: Period | None = None
    yearly_charges: bool = False
    area_unit: Literal["m2", "ft2"] = "m2"
    counts_rooms: bool = True  # and not only bedrooms
    month_first: bool = False
    postcodes: Sequence[str] = ()  # regular expressions: the whole code, then any shorter form
    postcode_first: bool = True  # `10115 Berlin`; elsewhere such a number is a house's
    number_first: bool = False  # `12 High Street`
    five_digit_numbers: bool = False  # `10455 Broadway` starts with no postcode
    compass_after_number: bool = False  # `1200 NW` is no Dutch postcode
    unit_before_number: bool = False  # `3/12 Smith Street` is unit 3, and no range
    unit_after: Literal["/", "-"] | None = None  # `Długa 8/12` is unit 12, and `Kase 5-7` unit 7
    ends_with: Literal["town", "state"] | None = None  # else an address's last part may be a county
    numbered_districts: bool = False  # `Paris 15e`
    city_state: bool = False  # the city has the country's name
    states: Mapping[str, str] = {}  # names by code


_FILE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_USUAL = Country()
COUNTRIES = {code: Country(**facts) for code, facts in _FILE.items()}


def country_facts(code: str | None) -> Country:
    return COUNTRIES.get(code or "", _USUAL)
