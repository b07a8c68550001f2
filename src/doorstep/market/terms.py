"""Which prices belong together."""

from typing import NamedTuple, get_args

from doorstep.model import Period, PropertyType, Transaction
from doorstep.normalise import usual_rent_period
from doorstep.places.countries import country_facts
from doorstep.places.place import NO_COUNTRY

PROPERTY_TYPES: tuple[PropertyType, ...] = get_args(PropertyType)
NOT_PROPERTIES: tuple[PropertyType, ...] = ("land", "commercial", "parking")


class PriceTerms(NamedTuple):
    """What a price is for: rent or sale, currency and period. Different terms never share a figure."""

    transaction: Transaction | None
    currency: str | None
    price_period: Period | None

    def describe(self) -> str:
        currency = self.currency or "an unknown currency"
        if self.transaction == "rent":
            return f"rent in {currency} " + (
                f"a {self.price_period}" if self.price_period else "over an unknown period"
            )
        return f"sale in {currency}" if self.transaction else f"rent or sale, not stated, in {currency}"


def is_short_let(period: Period | None, country: str | None) -> bool:
    """Whether a rent over this period is a holiday let's: daily, or weekly where rents are yearly."""
    return period == "day" or (period == "week" and usual_rent_period(country) == "year")


def long_let_period(country: str | None) -> Period:
    return usual_rent_period(country) or "month"


def market_terms(stated: PriceTerms, country: str | None) -> PriceTerms:
    """The terms under which an advertised price is counted."""
    if stated.transaction != "rent":
        return stated._replace(price_period=None)
    if stated.price_period is None or is_short_let(stated.price_period, country):
        return stated
    return stated._replace(price_period=long_let_period(country))


def country_of(place_key: str) -> str | None:
    code = place_key.partition("/")[0]
    return None if code == NO_COUNTRY else code.upper()


def area_unit(place_key: str) -> str:
    """The unit of floor area in the place's country: "ft²" or "m²"."""
    return "ft²" if country_facts(country_of(place_key)).area_unit == "ft2" else "m²"


def parent_of(place_key: str) -> str:
    """The key of the place that holds this one. Empty for a country."""
    return place_key.rpartition("/")[0]
