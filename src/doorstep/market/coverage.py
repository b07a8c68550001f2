"""When each source was collected, and when it was not."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sqlalchemy import BigInteger, Connection, func, select, type_coerce

from doorstep.market.ledger import Ledger
from doorstep.market.periods import DAY, Array, Span, day_of, first_moment, microseconds, number_of
from doorstep.places.place import city_key
from doorstep.store.schema.collect import runs, sources
from doorstep.store.schema.dumps import dumps
from doorstep.store.schema.history import listings


def beginnings(connection: Connection) -> dict[str, int]:
    """When each source's first listing was seen."""
    first = select(func.min(listings.c.first_seen_at)).where(listings.c.source_id == sources.c.id)
    rows = connection.execute(select(sources.c.id, first.scalar_subquery()))
    return {str(source): microseconds(moment) for source, moment in rows if moment}


def silences(connection: Connection, patience: int) -> dict[str, list[list[int]]]:
    """By file source, the pairs of consecutive dumps so far apart that listings lapsed between them."""
    query = select(dumps.c.source_id, dumps.c.at).join_from(dumps, sources).where(sources.c.kind == "file")
    moments = defaultdict(list)
    for source, moment in connection.execute(query.order_by(dumps.c.at)):
        moments[str(source)].append(microseconds(moment))
    return {
        source: [[one, later] for one, later in pairwise(series) if later - one > patience]
        for source, series in moments.items()
    }


def note_collections(connection: Connection, ledger: Ledger) -> None:
    """Record in the ledger the days on which each source was collected.

    A source that has dumps was collected on their dates, whenever they were imported.
    """
    moment = type_coerce(func.coalesce(runs.c.as_of, runs.c.started_at), BigInteger)
    by_runs = select(runs.c.source_id, moment // DAY).where(
        runs.c.kind.in_(("sweep", "poll"))
        | ((runs.c.kind == "import") & runs.c.source_id.not_in(select(dumps.c.source_id))),
        runs.c.outcome.in_(("complete", "partial", "incomplete")),
        runs.c.source_id.is_not(None),
    )
    by_dumps = select(dumps.c.source_id, type_coerce(dumps.c.at, BigInteger) // DAY).where(dumps.c.finished)
    ledger.collected_days = {}
    for source, day in sorted(connection.execute(by_runs.union(by_dumps))):
        ledger.collected_days.setdefault(str(source), []).append(day)
    ledger.source_names = {str(n): name for n, name in connection.execute(select(*sources.c["id", "name"]))}


class Watch(NamedTuple):
    """What was seen of one source in one period."""

    collected: bool  # as it is taken to be where no runs are on record
    until: int  # the moment that its homes are counted at: the end of the week in which it was last read
    days: float  # how long its removals took to happen


def watch(days: Sequence[int], start: int, stop: int) -> Watch:
    """How a source was watched over a period, from the days on which it was collected."""
    first, after = bisect_left(days, start // DAY), bisect_left(days, -(-stop // DAY))
    if first == after:
        return Watch(first == 0, stop, (stop - start) / DAY)
    last = days[after - 1]
    week_ends = first_moment("week", number_of("week", day_of(last * DAY)) + 1)
    return Watch(True, min(stop, week_ends), last - days[max(first - 1, 0)])


def watches(ledger: Ledger, start: int, stop: int) -> tuple[Array, Array, Array]:
    """How every source was watched over a period: an array for each field of `Watch`, by source id."""
    ids = range(max(map(int, ledger.source_names), default=0) + 1)
    found = (watch(ledger.collected_days.get(str(n), ()), start, stop) for n in ids)
    collected, until, days = map(np.array, zip(*found, strict=True))
    return collected, until, days


def rewatched_periods(
    old: Mapping[str, list[int]], new: Mapping[str, list[int]], span: Span, current: int
) -> Iterator[int]:
    """The past periods whose figures depend on days of collection that have been added or taken away."""
    for source in old.keys() | new.keys():
        before, after = old.get(source, []), new.get(source, [])
        if before != after:
            for number in range(number_of(span, day_of(min(set(before) ^ set(after)) * DAY)), current):
                bounds = first_moment(span, number), first_moment(span, number + 1)
                if watch(before, *bounds) != watch(after, *bounds):
                    yield number


def sources_around(ledger: Ledger, place_key: str) -> list[str]:
    """The ids of the sources with homes in the place's city, or in any city of a country."""
    if "/" in place_key:
        return [str(source) for source in ledger.sources_by_city.get(city_key(place_key), ())]
    cities = (found for key, found in ledger.sources_by_city.items() if key.partition("/")[0] == place_key)
    return list({str(source) for found in cities for source in found})


def not_collected(ledger: Ledger, among: list[str], span: Span, number: int) -> tuple[str, ...]:
    """The names of the sources that were expected in a period, but not collected.

    A source is missed from its first run until its last listings have lapsed.
    """
    start, stop = first_moment(span, number) // DAY, first_moment(span, number + 1) // DAY
    missed = []
    for source in among:
        days = ledger.collected_days.get(source)
        expected = days and days[0] < start <= days[-1] + ledger.patience // DAY
        if days and expected and bisect_left(days, start) == bisect_left(days, stop):
            missed.append(ledger.source_names[source])
    return tuple(sorted(missed))
