"""The sum beside the words for a total, and the date beside the words for the end of a let."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal

from doorstep.model import Listing
from doorstep.model.money import per_period
from doorstep.normalise.dates import read_date
from doorstep.normalise.features.sentence import Statement
from doorstep.normalise.locales import Locale
from doorstep.normalise.prices import Price, find_prices, find_prices_or_number

LONGEST_TEMPORARY = timedelta(days=366)

_MOST_RENTS = Decimal("2.5")  # a total over this is for something else, such as moving in
_ANOTHER_CLAUSE = re.compile(r"\d|[,;] |(?:^|\w{4})[.!] ")
_DATE_AFTER = re.compile(
    r"[^\n]{0,24}?(?:20\d\d(?:[./年-] ?\d\d?){0,2}|\d[./]\d\d?(?:[./]\d{2,4})?)|[ :]*\S*"
)


def is_plausible_total(total: Decimal, listing: Listing) -> bool:
    if listing.transaction == "sale" or listing.price is None:
        return False
    rent = per_period(listing.price, listing.price_period, "month")
    return rent <= total <= rent * _MOST_RENTS


def read_total(said: Sequence[Statement], listing: Listing, locale: Locale) -> Decimal | None:
    """Read the stated total cost, by the month. One with no period has that of the rent, or else a month."""
    totals = (
        round(per_period(price.amount, period, "month"), 2)
        for statement in said
        for price in _sums_beside(statement, locale)
        if price.role != "per_area" and price.currency in (None, listing.currency or price.currency)
        for period in (price.period or listing.price_period, price.period)
    )
    return next((total for total in totals if is_plausible_total(total, listing)), None)


def _sums_beside(statement: Statement, locale: Locale) -> Iterator[Price]:
    """Yield the sum behind a statement's words, and then the one just before them, as in `950 € warm`."""
    after = statement.text[statement.end : statement.end + 50].partition("\n")[0]
    for price in find_prices(after, locale)[:1]:
        if not _ANOTHER_CLAUSE.search(after, 0, price.span[0]):
            yield price
    if statement.kind == "fact":
        yield from find_prices_or_number(after.rpartition(":")[2].strip(), locale)[:1]
    before = statement.text[max(statement.start - 24, 0) : statement.start].rstrip(" (")
    yield from (price for price in find_prices(before, locale)[-1:] if price.span[1] == len(before))


def read_term(said: Sequence[Statement], listing: Listing, locale: Locale) -> tuple[date | None, str | None]:
    """The let's last day, and the words that make it a temporary one unless it lasts over a year."""
    start = listing.available_from or (listing.listed_at.date() if listing.listed_at else None)
    end = listing.available_until
    words = f"until {end}" if end else None
    for statement in said[:1]:
        text = statement.text
        written = found[0] if (found := _DATE_AFTER.match(text, statement.end)) else ""
        words = statement.words + written
        start = read_date(text[max(statement.start - 30, 0) : statement.end], locale) or start
        end = end or read_date(written, locale)
    if start and end and end < start:
        return None, None
    return end, None if start and end and end - start > LONGEST_TEMPORARY else words
