"""Refuse an undo that would lose something which came after the run, and say what to do."""

from collections.abc import Collection, Iterator

from sqlalchemy import Connection, Table, select

from doorstep.model import UsageError
from doorstep.store.journal import NOTED, read_rows
from doorstep.store.schema import all_tables
from doorstep.store.schema.alerts import deliveries, searches
from doorstep.store.schema.collect import rejects, sources
from doorstep.store.schema.dumps import dumps
from doorstep.store.schema.history import events, listings
from doorstep.store.schema.journal import journals
from doorstep.store.schema.match import judgements, listing_photos, match_sketches
from doorstep.store.schema.places import geocoder_misses
from doorstep.store.schema.search import marks
from doorstep.undo.footprint import MATCHED, Footprint, among, read_footprint

# The columns of a listing that a gazetteer or a geocoder may change, with no news from its source.
PLACED = {
    *("places", "place_key", "neighbourhood", "city", "postcode", "country", "words"),
    *("latitude", "longitude", "geo_precision", "coordinates_from"),
}
LAPSED = (events.c.kind == "stale") & events.c.run_id.is_(None)  # by the clock alone

_WORKED_OUT = MATCHED | PLACED | {"next_check_at"}
_LIFE = {"status", "off_market_at"}
_GO_WITH_A_LISTING = (events, deliveries, judgements, match_sketches, listing_photos, geocoder_misses)
_SAYS_SOMETHING = marks.c.favourite | marks.c.hidden | (marks.c.note != "") | marks.c.application.is_not(None)
_NAMED = 3


def refuse_if_unsafe(connection: Connection, footprint: Footprint) -> None:
    start = f"Run {footprint.run_id} was not undone"
    if later := list(_later_runs(connection, footprint)):
        which = f"run {later[0]}" if len(later) == 1 else f"runs {', '.join(map(str, later))}, in that order,"
        raise UsageError(f"{start}: the same data has been changed since. Undo {which} first.")
    if seen := {*_restated(connection, footprint), *_referred_to(connection, footprint)}:
        raise UsageError(
            f"{start}: newer information has come in about {_named(connection, seen)}, and would be lost. "
            "To correct the run, import a corrected file or reparse again. Only a backup goes further back."
        )
    ruled = select(*judgements.c["listing_a", "listing_b"]).where(judgements.c.decision_id.is_not(None))
    for query, what, remedy in (
        (select(marks.c.listing_id).where(_SAYS_SOMETHING), "marked, or written a note on,", "Clear that"),
        (select(searches.c.followed_listing_id), "followed", "Delete that saved search"),
        (ruled, "merged or split", "Undo that decision on duplicates"),
    ):
        if held := footprint.added.intersection(n for row in connection.execute(query) for n in row):
            raise UsageError(f"{start}: somebody has {what} {_named(connection, held)}. {remedy} first.")


def _later_runs(connection: Connection, footprint: Footprint) -> Iterator[int]:
    """Yield the later runs that changed the same data, newest first.

    A later file of the same source counts even if it changed nothing: it may have agreed.
    """
    later = select(journals.c.run_id).where(journals.c.run_id > footprint.run_id)
    series = _series(connection, footprint)
    for run_id in connection.scalars(later.order_by(journals.c.run_id.desc())).all():
        other = read_footprint(connection, run_id, (listings, events, dumps, rejects))
        same_rejects = other.changes[rejects].keys() & footprint.changes[rejects].keys()
        if other.touched & footprint.touched or same_rejects or series & _series(connection, other):
            yield run_id


def _series(connection: Connection, footprint: Footprint) -> set[int]:
    """The sources whose dumps the run added or changed."""
    ids = [n for (n,) in footprint.changes[dumps]]
    return {n for (n,) in among(connection, select(dumps.c.source_id), dumps.c.id, ids)}


def _restated(connection: Connection, footprint: Footprint) -> Iterator[int]:
    """Listings that no longer are as the run left them, or that have had events since."""
    left = {key: change.after or {} for key, change in footprint.changes[listings].items()}
    names = {name for after in left.values() for name in after} - _WORKED_OUT
    for key, now in read_rows(connection, listings, left, names | {"status"}).items():
        compared = names - _LIFE if now["status"] == "stale" else names
        if any(now[name] != value for name, value in left[key].items() if name in compared):
            yield key[0]
    since = select(*events.c["id", "listing_id"]).where(footprint.later(events), ~LAPSED)
    for n, listing_id in connection.execute(since).all():
        if listing_id in footprint.touched and (n,) not in footprint.changes[events]:
            yield listing_id


def _referred_to(connection: Connection, footprint: Footprint) -> Iterator[int]:
    """The run's new listings to which anything else has been tied since, such as a crawled page."""
    for table in all_tables().sorted_tables:
        for reference in table.foreign_keys:
            is_judged_elsewhere = table in (*_GO_WITH_A_LISTING, marks, searches)
            if (
                reference.references(listings)
                and reference.ondelete != "SET NULL"
                and not is_judged_elsewhere
            ):
                query = select(reference.parent, *(table.c[name] for name in _key(table)))
                own = footprint.changes.get(table, {})
                rows = among(connection, query, reference.parent, footprint.added)
                yield from (row[0] for row in rows if row[1:] not in own)


def _key(table: Table) -> tuple[str, ...]:
    return NOTED[table].key if table in NOTED else ()


def _named(connection: Connection, ids: Collection[int]) -> str:
    query = (
        select(sources.c.name, listings.c.external_id).join_from(listings, sources).order_by(listings.c.id)
    )
    first = among(connection, query, listings.c.id, sorted(ids)[:_NAMED])
    names = ", ".join(f"{source} {external_id}" for source, external_id in first)
    return f"{len(ids):,} of its adverts ({names}{', ...' if len(ids) > _NAMED else ''})"
