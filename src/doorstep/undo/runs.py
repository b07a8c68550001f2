"""List the imports and reparses that can be undone, and undo one."""

from collections import Counter
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select

from doorstep.alerts.outbox import UNSENT, cancel
from doorstep.collect.runs import get_run
from doorstep.history.events import MATCH, cancel_alerts
from doorstep.history.placement import PLACE_ROWS, PlaceRow, place_again
from doorstep.history.properties import refresh_properties
from doorstep.installation import Installation
from doorstep.model import UsageError
from doorstep.places.stored import new_edition
from doorstep.store import work
from doorstep.store.batches import batches
from doorstep.store.database import lock, lock_catalog, lock_outbox
from doorstep.store.journal import KEPT_FOR, NOTED, drop_journals, has_journal, read_rows
from doorstep.store.rows import fetch
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.collect import documents, rejects, runs, sources
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.journal import journal_entries, journals
from doorstep.store.schema.market import estimates, market_ledger
from doorstep.store.schema.match import judgements, match_sketches
from doorstep.store.schema.places import place_moves, places
from doorstep.undo.footprint import MATCHED, Footprint, among, read_footprint
from doorstep.undo.matches import unmatch
from doorstep.undo.obstacles import LAPSED, PLACED, refuse_if_unsafe
from doorstep.undo.rows import put_back

_OWN_RULES = (places, listings, rejects, match_sketches, judgements)


class Undoable(NamedTuple):
    id: int
    kind: str
    source: str | None
    file: str | None
    started_at: datetime
    outcome: str | None
    counts: dict[str, int]


class Undone(NamedTuple):
    run_id: int
    kind: str
    counts: Counter[str]  # listings `deleted` and `restored`, `events`, and alerts `cancelled` and `sent`

    def summary(self) -> str:
        counts = self.counts
        return (
            f"Undid run {self.run_id}. Adverts deleted: {counts['deleted']:,}, "
            f"restored: {counts['restored']:,}. Events taken back: {counts['events']:,}."
            + (f" Alerts cancelled: {counts['cancelled']:,}." if counts["cancelled"] else "")
            + (f" Alerts that had already been sent: {counts['sent']:,}." if counts["sent"] else "")
            + (" Fix the profile too, or a crawl repeats it." if self.kind == "reparse" else "")
        )


def undoable_runs(connection: Connection, limit: int | None = None) -> list[Undoable]:
    """The runs that have a journal to undo, newest first.

    Later changes may yet stand in the way, which only `undo_run` finds out.
    """
    file = select(func.min(documents.c.url)).where(
        documents.c.role == "file", documents.c.run_id == runs.c.id
    )
    query = select(*runs.c["id", "kind"], sources.c.name.label("source"), file.label("file"))
    query = query.add_columns(*runs.c["started_at", "outcome", "counts"])
    query = query.select_from(runs.join(journals).outerjoin(sources))
    query = query.where(exists().where(journal_entries.c.run_id == runs.c.id))
    return [
        Undoable(**row)
        for row in connection.execute(query.order_by(runs.c.id.desc()).limit(limit)).mappings()
    ]


def undo_run(connection: Connection, installation: Installation, run_id: int) -> Undone:
    """Undo a whole run, or refuse if later data would be lost. The caller then settles the matching."""
    lock_catalog(connection)
    lock_outbox(connection)
    run, now = get_run(connection, run_id), installation.now()
    if run["outcome"] == "undone":
        raise UsageError(f"Run {run_id} has been undone already.")
    if not has_journal(connection, run_id):
        raise UsageError(
            f"Run {run_id} can't be undone. An import of adverts or a reparse can, for {KEPT_FOR.days} days "
            "or until something is erased."
        )
    footprint = read_footprint(connection, run_id)
    refuse_if_unsafe(connection, footprint)

    counts = _take_back_alerts(connection, footprint)
    unsettled = unmatch(connection, footprint, work.withdraw(connection, MATCH, run_id))
    homes = _homes(connection, footprint)
    moved = _placed_since(connection, footprint)
    _take_back_lapses(connection, footprint)
    _restore_rows(connection, footprint)
    _delete_listings(connection, footprint.added)
    for batch in batches(homes):
        emptied = refresh_properties(connection, batch)
        connection.execute(properties.delete().where(properties.c.id.in_(emptied)))
    _forget_places(connection, footprint)
    for batch in batches(moved):
        rows = fetch(connection, PlaceRow, PLACE_ROWS.where(listings.c.id.in_(batch)))
        place_again(connection, installation, rows, geocoded={})
    work.enqueue(connection, MATCH, unsettled, now)
    _forget_figures(connection, run["started_at"], now)

    drop_journals(connection, [run_id])
    ended = {"outcome": "undone", "ended_at": run["ended_at"] or now}
    connection.execute(runs.update().filter_by(id=run_id).values(ended))
    counts.update(
        deleted=len(footprint.added), restored=len(footprint.changed), events=len(footprint.changes[events])
    )
    return Undone(run_id, run["kind"], counts)


def _take_back_alerts(connection: Connection, footprint: Footprint) -> Counter[str]:
    added = [n for (n,), change in footprint.changes[events].items() if change.before is None]
    query = select(deliveries.c.id, UNSENT.label("unsent"), deliveries.c.status)
    owed = list(among(connection, query, deliveries.c.event_id, added))
    unsent = [row.id for row in owed if row.unsent]
    for batch in batches(unsent):
        cancel(connection, deliveries.c.id.in_(batch), "Its import was undone.")
    cancel_alerts(connection, added)
    return Counter(cancelled=len(unsent), sent=sum(row.status == "sent" for row in owed))


def _homes(connection: Connection, footprint: Footprint) -> set[int]:
    """The properties that the run's listings are in, and those that were made for its new ones."""
    written = footprint.touched | {n for (n,) in footprint.changes[listings]}
    now = among(connection, select(listings.c.property_id), listings.c.id, written)
    founded = among(
        connection, select(match_sketches.c.founded), match_sketches.c.listing_id, footprint.added
    )
    return {n for (n,) in (*now, *founded) if n}


def _placed_since(connection: Connection, footprint: Footprint) -> list[int]:
    """Listings whose earlier place can't just be put back, as a gazetteer or a geocoder has had its say."""
    changes = {
        key: after
        for key, (before, after) in footprint.changes[listings].items()
        if before and after and before.keys() & {"address", *PLACED}
    }
    moved = []
    for key, now in read_rows(connection, listings, changes, sorted(PLACED)).items():
        after = changes[key]
        pinned_since = "address" in after and now["coordinates_from"] == "geocoder"
        if pinned_since:  # at an address that it is about to lose
            connection.execute(listings.update().filter_by(id=key[0]).values(coordinates_from=None))
        if pinned_since or any(now[name] != after[name] for name in PLACED & after.keys()):
            moved.append(key[0])
    return moved


def _take_back_lapses(connection: Connection, footprint: Footprint) -> None:
    """Make the run's listings that have gone stale since active again, and delete those events.

    Going stale follows from when a listing was last seen. It is marked again if it is still due.
    """
    for batch in batches(footprint.touched):
        lapses = events.delete().where(LAPSED, footprint.later(events), events.c.listing_id.in_(batch))
        lapsed = connection.scalars(lapses.returning(events.c.listing_id)).all()
        stale = listings.update().where(listings.c.id.in_(lapsed), listings.c.status == "stale")
        connection.execute(stale.values(status="active", off_market_at=None))


def _restore_rows(connection: Connection, footprint: Footprint) -> None:
    changes = footprint.changes
    now = read_rows(connection, rejects, changes[rejects], NOTED[rejects].watched)
    not_met_since = {
        key: change
        for key, change in changes[rejects].items()
        if key in now
        and all((change.after or {}).get(name, value) == value for name, value in now[key].items())
    }
    put_back(connection, rejects, not_met_since)
    for table in reversed(NOTED):
        if table not in _OWN_RULES:
            put_back(connection, table, changes[table])
    put_back(connection, listings, changes[listings], only=set(listings.c.keys()) - MATCHED)


def _delete_listings(connection: Connection, ids: Collection[int]) -> None:
    for batch in batches(ids):
        told = deliveries.c.listing_id.in_(batch)
        cancel(connection, told, "Its import was undone.")
        title = select(func.coalesce(listings.c.title, listings.c.url)).filter_by(id=deliveries.c.listing_id)
        connection.execute(
            deliveries.update().where(told).values(listing_id=None, text=title.scalar_subquery())
        )
        connection.execute(listings.delete().where(listings.c.id.in_(batch)))
    for kind in (MATCH, "detail", "photos"):
        work.take_over(connection, kind, ids)


def _forget_places(connection: Connection, footprint: Footprint) -> None:
    """Delete the places that only the run's listings taught, such as from a column taken for the city."""
    taught = {key for (key,), change in footprint.changes[places].items() if change.before is None}
    if not taught:
        return
    needed = [
        *connection.scalars(select(listings.c.place_key).distinct()),
        *connection.scalars(select(place_moves.c.new_key)),
        *(
            key
            for key, learned in connection.execute(select(*places.c["key", "learned"]))
            if not (learned and key in taught)
        ),
    ]
    for key in needed:
        while key:
            taught.discard(key)
            key = key.rpartition("/")[0]
    for batch in batches(taught):
        connection.execute(places.delete().where(places.c.key.in_(batch)))
    new_edition(connection)


def _forget_figures(connection: Connection, since: datetime, now: datetime) -> None:
    """Discard the market's figures and the estimates made since the run, so that they are made again.

    An update of the market looks for homes that have changed, and would miss those that are gone.
    """
    lock(connection, "market")
    connection.execute(market_ledger.delete())
    connection.execute(estimates.delete().where(estimates.c.valued_at >= since))
    work.enqueue(connection, "market", [0], now)
