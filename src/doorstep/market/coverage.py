"""When each source was collected, and when it was not."""

from bisect import bisect_left
from collections import defaultdict
from itertools import pairwise

from sqlalchemy import BigInteger, Connection, func, select, type_coerce

from doorstep.market.ledger import Ledger
from doorstep.market.periods import DAY, Span, first_moment, microseconds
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
    """For sources known from files alone, each two dumps so far apart that their listings lapsed between."""
    query = select(dumps.c.source_id, dumps.c.at).join_from(dumps, sources).where(sources.c.kind == "file")
    moments = defaultdict(list)
    for source, moment in connection.execute(query.order_by(dumps.c.at)):
        moments[str(source)].append(microseconds(moment))
    return {
        source: [[one, later] for one, later in pairwise(series) if later - one > patience]
        for source, series in moments.items()
    }


def note_collections(connection: Connection, ledger: Ledger) -> None:
    moment = type_coerce(func.coalesce(runs.c.as_of, runs.c.started_at), BigInteger)
    query = select(runs.c.source_id, moment // DAY).where(
        runs.c.kind.in_(("sweep", "poll", "import")),
        runs.c.outcome.in_(("complete", "partial", "incomplete")),
        runs.c.source_id.is_not(None),
    )
    ledger.collected_days = {}
    for source, day in sorted(connection.execute(query.distinct())):
        ledger.collected_days.setdefault(str(source), []).append(day)
    ledger.source_names = {str(n): name for n, name in connection.execute(select(*sources.c["id", "name"]))}


def sources_around(ledger: Ledger, place_key: str) -> list[str]:
    """Those with homes in the place's city, or in any city of a country."""
    if "/" in place_key:
        return [str(source) for source in ledger.sources_by_city.get(city_key(place_key), ())]
    cities = (found for key, found in ledger.sources_by_city.items() if key.partition("/")[0] == place_key)
    return list({str(source) for found in cities for source in found})


def not_collected(ledger: Ledger, among: list[str], span: Span, number: int) -> tuple[str, ...]:
    """A source is missed from its first run until its last listings have lapsed."""
    start, stop = first_moment(span, number) // DAY, first_moment(span, number + 1) // DAY
    missed = []
    for source in among:
        days = ledger.collected_days.get(source)
        expected = days and days[0] < start <= days[-1] + ledger.patience // DAY
        if days and expected and bisect_left(days, start) == bisect_left(days, stop):
            missed.append(ledger.source_names[source])
    return tuple(sorted(missed))
