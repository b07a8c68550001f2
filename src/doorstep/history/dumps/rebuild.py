"""Bring listings and their events into line with their sightings."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from datetime import datetime

import orjson
from sqlalchemy import Connection, select

from doorstep.history.dumps.lookalikes import sparing_key
from doorstep.history.dumps.replay import Life, replay
from doorstep.history.dumps.series import Dump, find_dumps
from doorstep.history.dumps.sightings import ELSEWHERE, Kind, Seen, describe, listings_under, recall, remember
from doorstep.history.events import append_events, cancel_alerts
from doorstep.history.intake import save_changes
from doorstep.history.listings import stated_listing
from doorstep.history.properties import property_ids_of, refresh_properties
from doorstep.history.sightings import Change, Sighting, merged
from doorstep.installation import Installation
from doorstep.model import Listing
from doorstep.store.batches import Values, batches, update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.rows import EventRow, ListingRow, fetch, pick
from doorstep.store.schema.dumps import dumps
from doorstep.store.schema.history import events

_LIFE = ("status", "first_seen_at", "last_seen_at", "on_market_since", "off_market_at")
_REPLAYED = ("listed", "price_changed", "relisted", "removed", "stale", "corrected")


def rebuild(
    connection: Connection,
    installation: Installation,
    dump: Dump,
    keys: Collection[str],
    run_id: int,
    *,
    news: bool = False,
) -> Counter[str]:
    """Work out the history of these listings again from all their sightings.

    Counts the events that are new at the dump's moment. With `news`, those owe alerts.
    """
    lock_catalog(connection)
    groups = listings_under(connection, dump.source, dump.source_id, dict.fromkeys(keys, 1))
    rows = {name: row for group in groups.values() for name, row in group.items()}
    history = _stored_events(connection, [row["id"] for row in rows.values()])
    series = find_dumps(connection, dumps.c.source_id == dump.source_id)
    moments = {one.at for one in series}
    elsewhere = (seen for row in rows.values() for seen in _seen_elsewhere(row, history[row["id"]], moments))
    remember(connection, dump.source_id, elsewhere)

    sighted = recall(connection, dump.source_id, {*groups, *rows, *map(sparing_key, groups)})
    complete_at = [one.at for one in series if one.complete]
    lives: dict[str, Life] = {}
    for key, group in groups.items():
        spared_at = {one.at for one in sighted[sparing_key(key)] if one.kind == "rejected"}
        own = {name: sighted[name] for name in (key, *group)}
        lives |= replay(dump.source, key, own, complete_at, spared_at, installation.settings)
    for name in rows.keys() - lives.keys():
        lives[name] = _never_live(rows[name])

    only_files = {name for name in rows if all(one.dump_id != ELSEWHERE for one in sighted[name])}
    changes = {
        (dump.source, name): _change(rows.get(name), life, name in only_files) for name, life in lives.items()
    }
    stored = {(dump.source, name): row for name, row in rows.items()}
    sighting = Sighting(via="file", at=dump.at, run_id=run_id, silent=True)
    ids = save_changes(connection, installation, {dump.source: dump.source_id}, stored, changes, sighting).ids
    told = {ids[dump.source, name]: life.events for name, life in lives.items()}
    added, retold = _retell(connection, history, told)
    origin = {"run_id": run_id}
    append_events(
        connection,
        installation,
        [one | origin | {"silent": not news or one["at"] != dump.at} for one in added],
    )
    moved = retold | {ids[key] for key, change in changes.items() if change.values}
    refresh_properties(connection, property_ids_of(row for row in rows.values() if row["id"] in moved))

    counts = Counter(one["kind"] for one in added if one["at"] == dump.at and one["kind"] != "listed")
    updated = sum(row["id"] in retold or changes[key].restated for key, row in stored.items())
    return counts + Counter(new=len(lives) - len(rows), updated=updated)


def _stored_events(connection: Connection, listing_ids: Collection[int]) -> defaultdict[int, list[EventRow]]:
    history: defaultdict[int, list[EventRow]] = defaultdict(list)
    for batch in batches(listing_ids):
        query = select(events).where(events.c.listing_id.in_(batch), events.c.kind.in_(_REPLAYED))
        for row in fetch(connection, EventRow, query.order_by(events.c.id)):
            history[row["listing_id"]].append(row)
    return history


def _seen_elsewhere(
    row: ListingRow, history: Sequence[EventRow], moments: Container[datetime]
) -> Iterator[Seen]:
    """What no file accounts for, such as a crawl's findings. It is remembered before its events change."""
    known: dict[tuple[datetime, Kind], bytes] = {}
    priced_at = None
    for one in history:
        if one["kind"] in ("removed", "stale"):
            known[one["at"], one["kind"]] = orjson.dumps(pick(one, ("reason", "evidence")))
        elif one["kind"] != "corrected":
            priced_at = one["at"]
            known[priced_at, "live"] = _price_in(one)
        elif priced_at and (one["new_price"] or one["old_price"]):  # it was misread, and never changed
            known[priced_at, "live"] = _price_in(one)
    last_seen = row["last_seen_at"] or row["first_seen_at"]
    if last_seen not in moments:
        stated = stated_listing(row)
        if row["last_seen_at"] and stated.availability == "gone":
            stated.availability = None
        known[last_seen, "live"] = describe(stated)
    for (at, kind), content in known.items():
        if at not in moments:
            yield Seen(row["external_id"], at, ELSEWHERE, int(kind != "live"), kind, content)


def _price_in(one: EventRow) -> bytes:
    priced = Listing(price=one["new_price"], currency=one["currency"], price_period=one["price_period"])
    return describe(priced)


def _never_live(row: ListingRow) -> Life:
    """The life of a listing that no file mentions any more, as its file was read again differently."""
    since = row["first_seen_at"]
    values = {"first_seen_at": since, "on_market_since": since, "off_market_at": since, "last_seen_at": None}
    return Life(stated_listing(row), values | {"status": "removed"})


def _change(row: ListingRow | None, life: Life, only_files: bool) -> Change:
    if row is None:
        return Change(life.stated, restated=True, values=life.values)
    known, stated, values = stated_listing(row), life.stated, life.values
    if row["card_digest"] or row["checked_at"] or not only_files:
        # Its portal may have said more of it than any sighting holds.
        stated = merged(stated, known, overrule=False)
        stated.availability = (
            life.stated.availability if values["status"] == "active" else stated.availability
        )
        values = {name: values[name] for name in _LIFE}
    return Change(
        stated, stated != known, {name: value for name, value in values.items() if value != row.get(name)}
    )


def _retell(
    connection: Connection, history: Mapping[int, Sequence[EventRow]], told: Mapping[int, Sequence[Values]]
) -> tuple[list[Values], set[int]]:
    """Bring the stored events into line with the replayed ones.

    An event keeps its row while something happened at its moment, so nothing is announced twice. Returns the
    events to add, and the listings whose history changes.
    """
    added, changed, dropped, retold = [], {}, [], set()
    for listing_id, happened in told.items():
        unclaimed = [old for old in history.get(listing_id, ()) if not _still_corrects(old, happened)]
        for one in happened:
            same = next((old for old in unclaimed if old["at"] == one["at"]), None)
            if same is None:
                added.append(one | {"listing_id": listing_id})
            else:
                unclaimed.remove(same)
                if all(same.get(name) == one[name] for name in one.keys() - {"silent"}):
                    continue
                changed[same["id"]] = one
            retold.add(listing_id)
        if unclaimed:
            dropped += [old["id"] for old in unclaimed]
            retold.add(listing_id)
    update_rows(connection, events, changed)
    cancel_alerts(connection, dropped)
    for batch in batches(dropped):
        connection.execute(events.delete().where(events.c.id.in_(batch)))
    return added, retold


def _still_corrects(old: EventRow, happened: Sequence[Values]) -> bool:
    """Whether a `corrected` event still applies. It doesn't once a dump has put another price before it."""
    if old["kind"] != "corrected":
        return False
    prices = [one["new_price"] for one in happened if one["new_price"] and one["at"] <= old["at"]]
    return not (old["new_price"] and prices and prices[-1] != old["new_price"])
