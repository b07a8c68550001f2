"""The checks on money: price, price per m² and monthly cost, each as SQL and in memory."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Double, Table, case, cast, func, literal, literal_column

from doorstep.model import Period
from doorstep.places.exchange import rough_rates
from doorstep.search import terms
from doorstep.search.filters import Rule
from doorstep.search.outcomes import (
    Candidate,
    Condition,
    Outcomes,
    Query,
    Verdict,
    among_constants,
    between,
    between_sql,
)
from doorstep.store.rows import Facts

Number = ColumnElement[Any]


class _Rates(NamedTuple):
    """One end of how much a dollar may buy."""

    by_currency: dict[str, float]
    by_country: dict[str, float]  # in its own currency


def price_sql(query: Query, rule: Rule, ends: Sequence[Decimal | None]) -> Outcomes:
    table, (low, high) = query.table, ends
    amount: Number = cast(table.c.comparable_price, Double)
    if rule.kind == "price_per_m2":
        amount /= func.nullif(table.c.area_m2, 0, type_=Double)
    if query.period:
        amount = case((table.c.price_period.is_not(None), amount))
    return _money_between_sql(
        query,
        amount,
        None if low is None else _limit_sql(query, low) - terms.HALF_CENT,
        None if high is None else _limit_sql(query, high) + terms.HALF_CENT,
    )


def price(candidate: Candidate, rule: Rule, ends: Sequence[Decimal | None]) -> Verdict:
    (facts, _, filters), (low, high) = candidate, ends
    amount, period = _cents(facts["comparable_price"]), filters.period or bare_period(facts)
    if rule.kind == "price_per_m2":
        amount = amount / facts["area_m2"] if amount is not None and facts["area_m2"] else None
    return _money_between(
        candidate,
        None if filters.period and not facts["price_period"] else amount,
        None if low is None else terms.monthly_cents(low, period) - terms.HALF_CENT,
        None if high is None else terms.monthly_cents(high, period) + terms.HALF_CENT,
    )


def monthly_cost_sql(query: Query, _: Rule, most: Decimal) -> Outcomes:
    home = query.table.c
    times = cast(case(terms.TIMES_A_MONTH, value=home.price_period), Double)
    summed = cast(home.comparable_price, Double) + func.coalesce(cast(home.service_charge, Double), 0) * times
    total = func.coalesce(cast(home.total_cost, Double), summed)
    limit = terms.monthly_cents(most, None) + terms.HALF_CENT
    fits, may_fit = _money_between_sql(query, total, None, limit)
    complete = home.total_cost.is_not(None) | home.service_charge.is_not(None) | home.bills_included.is_(True)
    return Outcomes(fits & complete, fits | may_fit)


def monthly_cost(candidate: Candidate, _: Rule, most: Decimal) -> Verdict:
    """Test the total cost a month.

    A total that the advert states counts before our own sum, which lacks such costs as heating.
    """
    facts = candidate.facts
    total, rent, charge = map(
        _cents, (facts["total_cost"], facts["comparable_price"], facts["service_charge"])
    )
    complete = total is not None or charge is not None or facts["bills_included"]
    if total is None and rent is not None and facts["price_period"]:
        total = rent + (charge or 0) * terms.TIMES_A_MONTH[facts["price_period"]]
    fits = _money_between(candidate, total, None, terms.monthly_cents(most, None) + terms.HALF_CENT)
    return None if fits and not complete else fits


def own_cents(facts: Facts) -> float | None:
    """The comparable price, unless it is in another currency than its country's."""
    return None if _is_foreign(facts) else _cents(facts["comparable_price"])


def bare_period(facts: Facts) -> Period | None:
    """The period that an amount stands for, for this home, when the search names none."""
    return terms.usual_periods().get(facts["country"] or "") if facts["price_period"] else None


def _cents(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount * 100)


def _limit_sql(query: Query, amount: Decimal) -> Number:
    table, asked = query.table, query.period
    if asked:
        return literal(float(terms.monthly_cents(amount, asked)), Double)
    as_given = float(terms.monthly_cents(amount, None))
    by_country = [
        (table.c.country == country, float(terms.monthly_cents(amount, period)))
        for country, period in terms.usual_periods().items()
    ]
    return cast(case((table.c.price_period.is_(None), as_given), *by_country, else_=as_given), Double)


def _money_between_sql(query: Query, amount: Number, low: Any, high: Any) -> Outcomes:
    table, currency = query.table, query.currency
    if currency:
        return between_sql(amount, low, high)

    def exchanged(own: _Rates, foreign: _Rates) -> Number:
        into = _lookup_sql(table, "country", own.by_country)
        return amount * into / _lookup_sql(table, "currency", foreign.by_currency)

    own, pair = terms.own_currencies(), table.c.country + table.c.currency
    usual: Condition = among_constants(pair, map("".join, own.items()))
    at_home = pair.is_(None) | usual | ~among_constants(table.c.country, own)
    least, most = _rates()
    return between_sql(case((at_home, amount)), low, high, exchanged(least, most), exchanged(most, least))


def _money_between(
    candidate: Candidate, amount: float | None, low: float | None, high: float | None
) -> Verdict:
    """Test an amount against a range.

    An amount in a foreign currency never surely passes, but fails if it would at any believable rate.
    """
    facts = candidate.facts
    if amount is None or candidate.filters.currency or not _is_foreign(facts):
        return between(amount, low, high)

    def exchanged(own: _Rates, foreign: _Rates) -> float | None:
        into = own.by_country.get(facts["country"] or "")
        out_of = foreign.by_currency.get(facts["currency"] or "")
        return amount * into / out_of if into and out_of else None

    least, most = _rates()
    return between(None, low, high, exchanged(least, most), exchanged(most, least))


def _is_foreign(facts: Facts) -> bool:
    own = terms.own_currencies().get(facts["country"] or "")
    return own is not None and facts["currency"] not in (None, own)


def _lookup_sql(table: Table, column: str, numbers: Mapping[str, float]) -> Number:
    """A CASE that gives the number for a column's code, written out as in `among_constants`."""
    cases = " ".join(f"WHEN '{code}' THEN {number}" for code, number in numbers.items())
    return cast(literal_column(f"CASE {table.name}.{column} {cases} END"), Double)


@cache
def _rates() -> tuple[_Rates, _Rates]:
    """The least and the most believable exchange rates."""
    data = rough_rates()

    def scaled(rates: dict[str, float], factor: float) -> _Rates:
        rates = {code: round(rate * factor, 3) for code, rate in rates.items()}
        owners = terms.own_currencies().items()
        return _Rates(rates, {country: rates[code] for country, code in owners if code in rates})

    return scaled(data["steady"] | data["sliding"], 1 / data["margin"]), scaled(
        data["steady"], data["margin"]
    )
