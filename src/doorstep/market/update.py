"""Bring the stored figures up to date, reading only the properties that have changed."""

import asyncio
import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta
from operator import itemgetter

import numpy as np
from sqlalchemy import Connection

from doorstep.installation import Installation
from doorstep.market import blocks, coverage, freshness
from doorstep.market.arrays import runs
from doorstep.market.batches import load_batch, load_marks
from doorstep.market.figures import Census
from doorstep.market.groups import LABELS
from doorstep.market.ledger import Ledger, read_ledger, stored_edition, write_ledger
from doorstep.market.periods import (
    SPANS,
    Array,
    Span,
    day_of,
    first_day,
    first_moment,
    microseconds,
    number_of,
    numbers_at,
)
from doorstep.market.stints import property_of, stints_of
from doorstep.market.terms import parent_of
from doorstep.market.valuation import refresh_estimates
from doorstep.model.garbage import cycle_collector_paused
from doorstep.stage import Stage, recurring_stage
from doorstep.store.batches import Values, batches
from doorstep.store.bulk import execute_many
from doorstep.store.database import lock
from doorstep.store.schema.columns import MICROSECOND
from doorstep.store.schema.market import market_blocks, market_figures, market_strata

_SHOWN = ("since", "source", "cut", "undated", *(name for name, _ in LABELS))
_MIXER = np.uint64(0x9E3779B97F4A7C15)

_BATCH = 16384  # properties read at once
_CATCHING_UP = threading.Lock()


def changed_periods(old: Array, new: Array, now: int) -> dict[Span, list[int]]:
    """By span, the past periods whose figures change when the `old` stints give way to the `new`.

    Each stint adds a checksum to the periods that it counts in; the old ones are then taken away. So a
    stint that has merely ended leaves its earlier periods alone.
    """
    stints = np.concatenate([old, new], dtype=new.dtype)
    sign = np.where(np.arange(len(stints)) < len(old), -1, 1).astype(np.uint64)
    shown = _mixed(np.zeros(len(stints), np.uint64), stints["property"])
    if len(old):  # else nothing can cancel out
        shown = _mixed(shown, *(stints[name] for name in _SHOWN))
        shown = _mixed(shown, stints["price"].view(np.uint64), stints["area"].view(np.uint64))
    as_begun, as_ended = _mixed(shown, stints["start"] * 2 + stints["new"]), _mixed(shown, ~stints["end"])
    moments = [np.minimum(stints[name], now) for name in ("start", "end", "removed_at", "back_at")]
    changed = {}
    for span in SPANS:
        start, end, removed, back = (numbers_at(span, moment) for moment in moments)
        current = int(numbers_at(span, np.array(now)))
        first = int(start.min(initial=current))
        steps = np.zeros(current - first + 2, np.uint64)
        for checksums, opens, closes in (
            (shown, start, end),
            (as_begun, start, start + 1),
            (as_ended * (back > removed), removed, removed + 1),
            (~as_ended * (np.minimum(back, removed) > end), end, end + 1),  # lapsed
        ):
            np.add.at(steps, opens - first, checksums * sign)
            np.subtract.at(steps, closes - first, checksums * sign)
        changed[span] = (np.flatnonzero(np.cumsum(steps)[:-2]) + first).tolist()
    return changed


def _mixed(checksums: Array, *columns: Array) -> Array:
    for column in columns:
        checksums = (checksums + column.astype(np.uint64) + _MIXER) * _MIXER
        checksums ^= checksums >> np.uint64(29)
    return checksums


@dataclass
class _Update:
    ledger: Ledger
    afresh: bool
    days_before: dict[str, list[int]]  # of collection, as the last update knew them
    periods: dict[Span, list[int]] = field(default_factory=dict)
    blocks: list[Values] = field(default_factory=list)
    figures: list[Values] = field(default_factory=list)
    strata: list[Values] = field(default_factory=list)


@cycle_collector_paused()
def update_market(
    installation: Installation, spans: Collection[Span] = SPANS, *, rebuild: bool = False
) -> int:
    """Bring the stored figures up to date, and return how many periods were worked out.

    Blocks, but holds the write lock only to store the result.
    """
    while True:
        with installation.db.read() as connection:
            if connection.dialect.name == "postgresql":  # one view throughout, as SQLite gives anyway
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            update = _work_out(connection, installation, spans, rebuild)
        with installation.db.write() as connection:
            lock(connection, "market")
            if stored_edition(connection) == update.ledger.edition:  # else another update came between
                _store(connection, update)
                return sum(map(len, update.periods.values()))


def catch_up(installation: Installation) -> None:
    """Update the figures if they are behind, so that a page shows an import at once. Cheap if they aren't."""
    with _CATCHING_UP:  # requests that arrive together share one update
        with installation.db.read() as connection:
            is_behind = freshness.is_behind(connection)
        if is_behind:
            update_market(installation)


def _work_out(
    connection: Connection, installation: Installation, spans: Collection[Span], rebuild: bool
) -> _Update:
    now = microseconds(installation.now())
    update = _begin(connection, installation.settings.checks.stale_after // MICROSECOND, rebuild)
    ledger = update.ledger
    signature = freshness.signature(connection)
    marks = load_marks(connection, now - ledger.patience)
    changed = np.flatnonzero(marks) if update.afresh else blocks.changed_properties(connection, marks)
    held, old, new = _renew_stints(connection, update, changed, now)
    cities = blocks.city_codes(ledger)
    update.blocks = [blocks.block_row(n, stints, marks, ledger, cities) for n, stints in held.items()]

    for span, numbers in changed_periods(old, new, now).items():
        due = {*numbers, *ledger.overdue.pop(span, ())}
        # The period that was current at the last update, and all since, have moved on with time alone.
        last, current = (number_of(span, day_of(at)) for at in (ledger.as_of.get(span, now), now))
        due.update(range(min(last, current), max(last, current) + 1))
        if not update.afresh:
            due.update(coverage.rewatched_periods(update.days_before, ledger.collected_days, span, current))
        if span in spans:
            update.periods[span], ledger.as_of[span] = sorted(due), now
            ledger.signatures[span] = signature
        else:
            ledger.overdue[span] = sorted(due)

    earliest = min(first_moment(span, numbers[0]) for span, numbers in update.periods.items())
    if not update.afresh:
        held |= blocks.read_blocks(connection, blocks.blocks_reaching(connection, earliest) - held.keys())
    stints = blocks.joined(
        stints.compress(blocks.last_moments(stints) >= earliest) for _, stints in sorted(held.items())
    )
    del held, old, new
    _count(update, Census(stints, ledger), now)
    return update


def _begin(connection: Connection, patience: int, rebuild: bool) -> _Update:
    """Start an update from the stored ledger, or from an empty one if all must be made again.

    It must when what is known of a source as a whole changes, as that can alter any home's history.
    """
    ledger = read_ledger(connection)
    beginnings, silences = coverage.beginnings(connection), coverage.silences(connection, patience)
    retold = any(
        beginnings.get(source) != began or silences.get(source, []) != ledger.silences.get(source, [])
        for source, began in ledger.beginnings.items()
    )
    afresh = rebuild or retold or ledger.patience != patience
    if afresh:
        ledger = Ledger(edition=ledger.edition, patience=patience)
    ledger.beginnings, ledger.silences = beginnings, silences
    days_before = ledger.collected_days
    coverage.note_collections(connection, ledger)
    return _Update(ledger, afresh, days_before)


def _renew_stints(
    connection: Connection, update: _Update, changed: Array, now: int
) -> tuple[dict[int, Array], Array, Array]:
    """Remake the changed homes' stints. Returns their updated blocks, the old stints and the new."""
    new = blocks.joined(
        stints_of(load_batch(connection, changed[start : start + _BATCH]), update.ledger, now)
        for start in range(0, len(changed), _BATCH)
    )
    added = {number: new[where] for number, where in runs(property_of(new) // blocks.SIZE)}
    numbers = np.unique(changed // blocks.SIZE).tolist()
    held = {number: added.get(number, new[:0]) for number in numbers}
    is_changed = np.zeros((max(numbers, default=0) + 1) * blocks.SIZE, bool)
    is_changed[changed] = True
    old = []
    for number, stored in ({} if update.afresh else blocks.read_blocks(connection, numbers)).items():
        replaced = is_changed[property_of(stored)]
        old.append(stored.compress(replaced))
        stints = blocks.joined([stored.compress(~replaced), held[number]])
        held[number] = stints.take(np.argsort(stints["property"], kind="stable"))
    return held, blocks.joined(old), new


def _count(update: _Update, census: Census, now: int) -> None:
    places = update.ledger.places
    parents = [parent_of(key) for key in places]
    for span, numbers in update.periods.items():
        for number in numbers:
            start, stop = first_moment(span, number), first_moment(span, number + 1)
            if start > now:  # the clock has been put back
                continue
            figures, cities, strata = census.period(start, min(stop, now + 1))
            when = {"period": span, "start": first_day(span, number)}
            update.figures += (
                when | {"place_key": places[n], "parent_key": parents[n], "figures": figures[where].tobytes()}
                for n, where in runs(figures["place"])
            )
            update.strata += (
                when | {"place_key": places[n], "strata": strata[where].tobytes()}
                for n, where in runs(cities)
            )


def _store(connection: Connection, update: _Update) -> None:
    for table in (market_figures, market_strata, market_blocks) if update.afresh else ():
        connection.execute(table.delete())
    for span, numbers in update.periods.items():
        for starts in batches(first_day(span, number) for number in numbers):
            for table in (market_figures, market_strata):
                connection.execute(table.delete().where(table.c.period == span, table.c.start.in_(starts)))
    replaced = [row["number"] for row in update.blocks]
    connection.execute(market_blocks.delete().where(market_blocks.c.number.in_(replaced)))
    for rows in (update.figures, update.strata):  # in their keys' order, they are stored faster
        rows.sort(key=itemgetter("period", "place_key"))
    for table, rows in (
        (market_blocks, update.blocks),
        (market_figures, update.figures),
        (market_strata, update.strata),
    ):
        execute_many(connection, table.insert(), rows)
    update.ledger.sources_by_city = blocks.sources_by_city(connection)
    write_ledger(connection, update.ledger)


def market_stages(installation: Installation) -> list[Stage]:
    """The recurring stages that keep a server's figures and estimates up to date.

    A command needs neither: it works them out when it is asked.
    """

    async def market() -> timedelta:
        await asyncio.to_thread(update_market, installation)
        return timedelta(minutes=10)

    async def estimates() -> timedelta:
        # A thread can't be cancelled, so each turn is short.
        done = await asyncio.to_thread(
            refresh_estimates, installation, on_market_only=True, limit=2000, seconds=1
        )
        return timedelta(seconds=5) if done else timedelta(minutes=3)

    return [
        recurring_stage(installation, "market", market),
        recurring_stage(installation, "estimates", estimates),
    ]
