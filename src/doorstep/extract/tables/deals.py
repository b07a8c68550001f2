"""Whether a file's homes are for rent or for sale, from its words and the size of its prices.

The rows that say it come first, then the prices, and then the file's name, headers and descriptions.
"""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from statistics import median
from typing import NamedTuple

from doorstep import normalise
from doorstep.extract.tables.price_levels import is_too_low_for_rents
from doorstep.model import Listing, Transaction
from doorstep.normalise import Locale
from doorstep.places.countries import country_facts
from doorstep.places.exchange import per_dollar

# In US dollars: a price under the first is a rent, and one over the second is not.
_MONTHLY, _YEARLY = (7000, 20_000), (7000, 120_000)
_LEAST_RENT = 20
_ANOTHER_KIND = 40  # times the file's usual price, or that much less


class Deal(NamedTuple):
    """Rent or sale for a file's rows that don't say, and why. With no `usual`, each row's price tells."""

    usual: Transaction | None
    why: str
    price: Decimal | None = None  # the median


def decide_deal(listings: Sequence[Listing], labels: Sequence[str], locale: Locale) -> Deal | None:
    """Decide whether a file's rows are for rent or for sale, where they don't say.

    `labels` are the file's name and its headers. None where nothing tells.
    """
    prices = [one.price for one in listings if one.price]
    usual = median(prices) if prices else None
    stated = Counter(one.transaction for one in listings if one.transaction)
    sized = Counter(filter(None, map(_by_price, listings)))
    if _is_mixed(sized):
        return Deal(None, "each row's price")
    priced = _nearly_all(sized, len(prices) * 0.5)
    if said := _nearly_all(stated, len(listings) * 0.2):
        return Deal(said, "the other rows", usual) if priced in (None, said) else None
    worded = deal_by_words(listings, labels, locale)
    if priced == "rent" and worded and worded.usual == "sale":  # its prices may be in thousands
        return None
    currency = next((one.currency for one in listings if one.currency), None)
    if priced == "rent" and is_too_low_for_rents(listings, locale.country, currency):
        priced = None
    if priced:
        return Deal(priced, "the size of the prices", usual)
    return worded._replace(price=usual) if worded and not _is_mixed(stated) else None


def deal_by_words(listings: Sequence[Listing], labels: Sequence[str], locale: Locale) -> Deal | None:
    """Rent or sale by the file's name, headers, descriptions and deposits, and not by its prices."""
    named = Counter(filter(None, (normalise.read_transaction(label, locale) for label in labels)))
    if found := _nearly_all(named, 1):
        return Deal(found, "the name and the headers")
    texts = (normalise.read_transaction((one.description or "")[:400], locale) for one in listings)
    if found := _nearly_all(Counter(filter(None, texts)), max(3, len(listings) * 0.2)):
        return Deal(found, "the descriptions")
    with_terms = sum(bool(one.deposit) or one.bills_included is not None for one in listings)
    return Deal("rent", "the deposits and bills") if with_terms > len(listings) / 2 else None


def transaction_of(listing: Listing, deal: Deal) -> Transaction | None:
    """Rent or sale for one row: as decided for its file, unless its price is far from the file's usual."""
    ratio = listing.price / deal.price if listing.price and deal.price else 1
    is_unusual = not 1 / _ANOTHER_KIND < ratio < _ANOTHER_KIND
    return (_by_price(listing) or deal.usual) if deal.usual is None or is_unusual else deal.usual


def _by_price(listing: Listing) -> Transaction | None:
    rate = per_dollar(listing.currency)
    if not (listing.price and rate):
        return None
    is_yearly = country_facts(listing.country).rent_period in ("year", "mixed")
    most_rent, least_sale = _YEARLY if is_yearly else _MONTHLY
    dollars = float(listing.price) / rate
    if dollars > least_sale:
        return None if listing.price_period else "sale"
    is_home = listing.property_type not in ("land", "parking")
    return "rent" if is_home and _LEAST_RENT < dollars < most_rent else None


def _is_mixed(counts: Counter[Transaction]) -> bool:
    return len(counts) > 1 and min(counts.values()) > 0.1 * counts.total()


def _nearly_all(counts: Counter[Transaction], least: float) -> Transaction | None:
    return (
        max(counts, key=counts.__getitem__)
        if counts and counts.total() >= least and not _is_mixed(counts)
        else None
    )
