"""The other ids that a stored listing goes by: after a redesign or a re-post, or with a token in its URL.

A listing keeps the id that it was first stored under, and so its history.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from doorstep.history.events import MATCH
from doorstep.history.likeness import likeness
from doorstep.history.listings import Identity, find_listings, listing_rows
from doorstep.model import Listing
from doorstep.normalise import external_id_of
from doorstep.normalise.url_parts import Noise, url_parts
from doorstep.store import work
from doorstep.store.batches import batches, insert_rows, upsert
from doorstep.store.bulk import among
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import sources
from doorstep.store.schema.history import listing_aliases, listings
from doorstep.store.schema.match import judgements, match_decisions

DISTINCT = 0.8  # of stored URLs; the rest may be copies that an edited slug has made

_KEY = "~"  # marks an alias that is a URL without its noise
_ALIASES = select(listing_aliases).where(
    listing_aliases.c.source == bindparam("source"), among(listing_aliases.c.alias, "aliases")
)
_SOURCES = select(*sources.c["name", "id", "url_noise"]).where(among(sources.c.name, "names"))


def known_listings(connection: Connection, seen: Mapping[Identity, Listing]) -> dict[Identity, ListingRow]:
    """The stored listing that each of these is: by its id, by an alias, or by its URL without the noise."""
    named = connection.execute(_SOURCES, {"names": list({source for source, _ in seen})}).all()
    ids = {row.name: row.id for row in named}
    rows = find_listings(connection, ids, [key for key in seen if key[0] in ids])
    unknown = {key: listing for key, listing in seen.items() if key not in rows}
    keys = _keys(unknown, {row.name: row.url_noise for row in named})
    aliased = _aliased(connection, [*unknown, *keys.values()])
    shown_as_itself = {row["id"] for row in rows.values()}
    for key, listing in unknown.items():
        if key in aliased:
            rows[key] = aliased[key]
        # What was learnt of a portal's URLs may be wrong, so it never outweighs what the advert says.
        elif (
            key in keys
            and (row := aliased.get(keys[key]))
            and row["id"] not in shown_as_itself
            and not likeness(row, listing).is_contradicted
        ):
            rows[key] = row
    return rows


def add_aliases(connection: Connection, aliases: Mapping[Identity, int]) -> None:
    if aliases:
        insert = upsert(connection, listing_aliases)
        connection.execute(
            insert.on_conflict_do_update(
                index_elements=["source", "alias"], set_={"listing_id": insert.excluded.listing_id}
            ),
            [{"source": source, "alias": alias, "listing_id": n} for (source, alias), n in aliases.items()],
        )


def add_keys(connection: Connection, new: Mapping[Identity, Listing], ids: Mapping[Identity, int]) -> None:
    """Give new listings an alias from the stable part of their URL, by which later URLs find them."""
    if new:
        named = connection.execute(_SOURCES, {"names": list({source for source, _ in new})})
        keys = _keys(new, {row.name: row.url_noise for row in named})
        add_aliases(connection, {alias: ids[key] for key, alias in keys.items()})


def learn_noise(
    connection: Connection, source: str, shape: str, parts: Collection[str], *, if_unique: bool = False
) -> None:
    """Record which parts of a source's URLs change without the advert changing.

    From here on, URLs of this shape that differ only in these parts are one advert. With `if_unique`, only if
    the rest tells the stored listings apart, as a postcode does not.
    """
    known = connection.execute(_SOURCES, {"names": [source]}).one()
    noise = known.url_noise or {}
    if set(parts) <= set(noise.get(shape, ())):
        return
    noise = noise | {shape: sorted({*noise.get(shape, ()), *parts})}
    stored = select(*listings.c["id", "url"]).filter_by(source_id=known.id).where(listings.c.url.is_not(None))
    # Of copies that were stored before this was known, the first that is live has the history.
    last_wins = stored.order_by(listings.c.status == "active", listings.c.id.desc())
    keys = [(_KEY + key, n) for n, url in connection.execute(last_wins) if (key := url_parts(url).key(noise))]
    if if_unique and len(dict(keys)) + 1 < DISTINCT * len(keys):
        return
    connection.execute(sources.update().filter_by(id=known.id).values(url_noise=noise))
    add_aliases(connection, {(source, key): n for key, n in keys})


def note_same_property(connection: Connection, one: int, other: int, now: datetime) -> None:
    """Record that the portal redirects one listing to the other, unless a person has ruled on the pair."""
    pair = {"listing_a": min(one, other), "listing_b": max(one, other)}
    ruled = select(judgements.c.id).filter_by(**pair).where(judgements.c.decision_id.is_not(None))
    if connection.scalar(ruled.limit(1)):
        return
    decision = {"kind": "merge", "decided_by": "the portal's redirect", "decided_at": now}
    [decision_id] = insert_rows(connection, match_decisions, [decision])
    verdict = {"verdict": "same", "score": 1, "evidence": {}, "decided_at": now, "decision_id": decision_id}
    connection.execute(judgements.insert().values(pair | verdict))
    work.enqueue(connection, MATCH, pair.values(), now)


def _keys(seen: Mapping[Identity, Listing], noise: Mapping[str, Noise | None]) -> dict[Identity, Identity]:
    """Map each listing's identity to the alias made from its URL without the noise.

    Only an id that was guessed from the URL can be bettered: not a profile's, nor one from the page.
    """
    return {
        (source, external_id): (source, _KEY + key)
        for (source, external_id), listing in seen.items()
        if (learnt := noise.get(source))
        and listing.url
        and external_id == external_id_of(listing.url)
        and (key := url_parts(listing.url).key(learnt))
    }


def _aliased(connection: Connection, aliases: Iterable[Identity]) -> dict[Identity, ListingRow]:
    wanted = defaultdict(list)
    for source, alias in aliases:
        wanted[source].append(alias)
    ids = {
        (row.source, row.alias): row.listing_id
        for source, names in wanted.items()
        for batch in batches(names)
        for row in connection.execute(_ALIASES, {"source": source, "aliases": batch})
    }
    rows = {row["id"]: row for row in listing_rows(connection, set(ids.values()))}
    return {alias: rows[n] for alias, n in ids.items()}
