"""What the price per square metre says of bare prices: their scale, their currency, and if they are rents."""

from collections.abc import Sequence
from math import log
from statistics import StatisticsError, correlation, median

from doorstep.model import Listing
from doorstep.places.countries import country_facts
from doorstep.places.exchange import per_dollar

COUNTED_IN_LAKHS = ("INR", "PKR", "BDT", "NPR")
_COUNTED_IN_WAN = ("CNY", "TWD", "JPY", "KRW")

# A file's median, in US dollars a square metre. A sale's range is so narrow that one scale at most fits.
_SALE, _MONTHLY_RENT = (250, 15_000), (3, 50)
_SALE_IN_HARD_CURRENCY = (600, 6000)  # in the towns where sellers ask for it
_LONGEST_SHORTENED = 20_000
_ENOUGH = 12  # rows


def is_too_low_for_rents(listings: Sequence[Listing], country: str | None, currency: str | None) -> bool:
    """Whether the prices per m² are below any usual rent in the country.

    Flats at 350 in Utrecht are more likely for sale, in thousands, than for rent.
    """
    level = _level(listings, currency)
    return level is not None and level < country_facts(country).least_rent


def scale_of_sales(listings: Sequence[Listing], currency: str | None) -> int:
    """The factor that gives shortened sale prices a likely price per m², or 1.

    1,000 for homes that are for sale at 350, if the prices rise with the size, as those per m² do not.
    """
    priced, level = _priced_sizes(listings), _level(listings, currency)
    if not level or len(priced) < _ENOUGH or median(price for price, _ in priced) >= _LONGEST_SHORTENED:
        return 1
    try:
        if correlation([log(price) for price, _ in priced], [log(size) for _, size in priced]) < 0.4:
            return 1
    except StatisticsError:  # one of them is constant
        return 1
    scales: tuple[int, ...] = (10**5, 10**7) if currency in COUNTED_IN_LAKHS else (10**3, 10**6, 10**9)
    scales = (10**4, 10**8) if currency in _COUNTED_IN_WAN else scales
    return next((scale for scale in scales if _is_within(level * scale, _SALE)), 1)


def hard_currency(listings: Sequence[Listing], country: str | None, currency: str | None) -> str | None:
    """The foreign currency in which a country's homes are often priced, if these prices fit only that."""
    other = country_facts(country).homes_priced_in
    as_local, as_other = _level(listings, currency), _level(listings, other)
    ranges = (_MONTHLY_RENT, _SALE_IN_HARD_CURRENCY)
    if not (as_local and as_other) or any(_is_within(as_local, one) for one in ranges):
        return None
    return other if any(_is_within(as_other, one) for one in ranges) else None


def _level(listings: Sequence[Listing], currency: str | None) -> float | None:
    rate, priced = per_dollar(currency), _priced_sizes(listings)
    return median(price / size for price, size in priced) / rate if rate and priced else None


def _priced_sizes(listings: Sequence[Listing]) -> list[tuple[float, float]]:
    """The price and floor area of each whole home. Without an area, the rooms give a rough one."""
    homes = (one for one in listings if one.property_type not in ("land", "parking", "commercial", "room"))
    sizes = ((one, one.area_m2 or 25 * (one.rooms or (one.bedrooms or -1) + 1)) for one in homes)
    return [(float(one.price), size) for one, size in sizes if one.price and size > 0]


def _is_within(level: float, bounds: tuple[int, int]) -> bool:
    return bounds[0] <= level <= bounds[1]
