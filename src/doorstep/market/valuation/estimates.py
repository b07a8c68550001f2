"""Each property's one estimate, which cards, pages, filters, exports and alerts all show."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, select

from doorstep.history.properties import surviving_id
from doorstep.installation import Installation
from doorstep.market.valuation.candidates import PROPERTIES, Candidate, read_candidates
from doorstep.market.valuation.value import Valuation, stored_market, value_stored
from doorstep.search.overview import latest_property_id
from doorstep.store.batches import Values, batches, upsert
from doorstep.store.schema.history import properties
from doorstep.store.schema.market import estimates

KEEPS = timedelta(days=14)
_GROWTH = 1.25  # with this many times the properties, there is more to go on
_SHORTAGE = "there were too few comparable homes when it was last valued"
_SQUARE = 0.02  # degrees
_SEASON = timedelta(days=180).total_seconds()


def value_property(connection: Connection, property_id: int) -> Valuation | None:
    """Return a property's stored estimate, with the homes most like it. None if there is no such property.

    A fit moves with the homes that share it, so a new one speaks only where none is stored.
    """
    surviving = surviving_id(connection, property_id) if 0 < property_id < 2**63 else None
    if surviving is None:
        return None
    own = properties.c.id == surviving
    [fresh] = value_stored(connection, read_candidates(connection, PROPERTIES.where(own)))
    is_current = estimates.c.revision == properties.c.revision
    stored = connection.execute(
        select(estimates, is_current.label("is_current")).join_from(estimates, properties).where(own)
    ).first()
    if stored is None or (stored.estimate_currency, stored.estimate_period) != fresh.terms[1:]:
        return fresh
    if stored.estimate is None:
        lacking = Valuation(fresh.terms, fresh.price, shortage=fresh.shortage or _SHORTAGE)
        return lacking if stored.is_current else fresh
    as_of = min(fresh.as_of or date.max, stored.valued_at.date())
    amounts = {"estimate": stored.estimate, "low": stored.estimate_low, "high": stored.estimate_high}
    return replace(fresh, **amounts, as_of=as_of, shortage=None)


def refresh_estimates(
    installation: Installation,
    *,
    among: Collection[int] | None = None,
    on_market_only: bool = False,
    limit: int | None = None,
    seconds: float = math.inf,
    report: Callable[[int, int | None], None] = lambda done, total: None,
) -> int:
    """Value the properties that are due, those on the market first, and return how many. Blocks.

    After `seconds` it stops at the end of a group of neighbours, so it always gets somewhere.
    """
    on_market = properties.c.status == "active"
    with installation.db.read() as connection:
        query = (
            select(properties.c.id)
            .outerjoin_from(properties, estimates)
            .where(_due(connection, installation.now()))
        )
        if among is not None:
            query = query.where(properties.c.id.in_(among))
        if on_market_only:
            query = query.where(on_market)
        order = (~on_market, *properties.c["place_key", "transaction", "id"])
        due = connection.scalars(query.order_by(*order).limit(limit)).all()
    done, deadline = 0, time.monotonic() + seconds
    for batch in batches(due, 1000):
        rows: list[Values] = []
        with installation.db.read() as connection:
            for group in _valued(connection, batch, installation.now()):
                rows += group
                if time.monotonic() >= deadline:
                    break
        with installation.db.write() as connection:
            _save(connection, rows)
        done += len(rows)
        report(done, len(due))
        if time.monotonic() >= deadline:
            break
    return done


def ensure_estimates(connection: Connection, property_ids: Collection[int], now: datetime) -> None:
    """Value those of a few properties that are due, in the caller's transaction: for an alert."""
    for batch in batches(property_ids):
        query = select(properties.c.id).outerjoin_from(properties, estimates)
        due = connection.scalars(query.where(properties.c.id.in_(batch), _due(connection, now))).all()
        _save(connection, [row for group in _valued(connection, due, now) for row in group])


def _due(connection: Connection, now: datetime) -> ColumnElement[bool]:
    changed = estimates.c.revision.is_distinct_from(properties.c.revision)
    dated = (properties.c.status == "active") & (estimates.c.valued_at < now - KEEPS)
    outgrown = estimates.c.newest_property < int(latest_property_id(connection) / _GROWTH)
    return properties.c.merged_into.is_(None) & (changed | dated | outgrown)


def _valued(connection: Connection, ids: Collection[int], now: datetime) -> Iterator[list[Values]]:
    """Value these properties, and yield rows of `estimates` for each group that shares its comparables."""
    alike = defaultdict(list)
    order = properties.c["address", "area_m2", "id"]
    for row in read_candidates(connection, PROPERTIES.where(properties.c.id.in_(ids)).order_by(*order)):
        alike[_shares_comparables(row)].append(row)
    when = {"valued_at": now, "newest_property": latest_property_id(connection)}
    for rows in alike.values():
        valued = zip(rows, value_stored(connection, rows), strict=True)
        yield [
            when | {"property_id": row.id, "revision": row.revision} | _columns(found)
            for row, found in valued
        ]


def _columns(found: Valuation) -> Values:
    return {
        "estimate_currency": found.terms.currency,
        "estimate_period": found.terms.price_period,
        "estimate": found.estimate,
        "estimate_low": found.low,
        "estimate_high": found.high,
    }


def _shares_comparables(row: Candidate) -> Hashable:
    """A key that is equal for homes that can be valued together. In a whole city, only neighbours can."""
    facts, square = row.facts, None
    if facts.is_pinned and facts.place_key.count("/") < 2:
        square = (facts.latitude or 0) // _SQUARE, (facts.longitude or 0) // _SQUARE
    return stored_market(row), square, row.status == "active", facts.seen_at.timestamp() // _SEASON


def _save(connection: Connection, rows: list[Values]) -> None:
    if rows:
        insert = upsert(connection, estimates)
        newer = insert.on_conflict_do_update(
            index_elements=["property_id"],
            set_={name: insert.excluded[name] for name in rows[0]},
            where=estimates.c.revision <= insert.excluded.revision,
        )
        connection.execute(newer, sorted(rows, key=lambda row: row["property_id"]))
