"""Give each listing its property."""

from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext

from sqlalchemy import Connection, func, select

from doorstep.history.events import MATCH, release_events
from doorstep.history.listings import listing_rows, stored_listing
from doorstep.history.properties import create_properties, move_listings
from doorstep.installation import Installation
from doorstep.match.clones import mark_clones
from doorstep.match.index import Index, unpack_hashes
from doorstep.match.judgements import replace_model_judgements
from doorstep.match.regroup import Vicinity
from doorstep.match.reposts import reposts_among
from doorstep.match.sketch import Sketch, sketch_of
from doorstep.model.garbage import cycle_collector_paused
from doorstep.stage import Commit, Stage
from doorstep.store.bulk import among
from doorstep.store.database import lock_catalog
from doorstep.store.journal import has_journal, noting
from doorstep.store.rows import ListingRow
from doorstep.store.schema.history import listings
from doorstep.store.schema.match import listing_photos
from doorstep.store.work import Claim, by_run

_HASHES = select(*listing_photos.c["listing_id", "hashes"]).where(among(listing_photos.c.listing_id, "ids"))

BATCH = 500


def match_stage(
    installation: Installation, then: Callable[[Connection, Installation, list[int]], object]
) -> Stage:
    """The stage that matches new and changed listings.

    `then` is handed the listings that were matched, in the same transaction.
    """

    async def prepare(held: Claim) -> Commit:
        def commit(connection: Connection) -> None:
            lock_catalog(connection)
            for run_id, listing_ids in by_run(connection, held).items():
                # Undoing an import takes back the matching that it caused.
                with (
                    noting(connection, run_id)
                    if run_id and has_journal(connection, run_id)
                    else nullcontext()
                ):
                    assign_properties(connection, installation, listing_ids)
            then(connection, installation, held.subjects)

        return commit

    return Stage(MATCH, prepare, batch=BATCH)


@cycle_collector_paused()
def assign_properties(
    connection: Connection, installation: Installation, listing_ids: Collection[int]
) -> None:
    """Match listings that are new or have changed, regroup what they bear on, and release their events."""
    if not listing_ids:
        return
    lock_catalog(connection)
    index = Index(connection)
    rows = listing_rows(connection, listing_ids)
    changed = _fresh_sketches(connection, index, rows)
    in_order = sorted(changed, key=lambda one: one.id)
    index.file(changed, unlisted={one.id for copies in reposts_among(in_order) for one in copies.resting})
    around = Vicinity(connection, index, installation.settings.matching)
    around.gather(changed)
    grouping = around.regroup()
    groups = [[index.sketches[n] for n in members] for members in grouping.groups]
    founders = _house(connection, groups, rows)
    views = [around.surveys[one.id] for one in changed if one.id in around.surveys]
    mark_clones(connection, listing_ids, [clone for view in views for clone in view.clones])
    index.save(dict.fromkeys([*changed, *founders]))
    replace_model_judgements(connection, around.model, grouping, around.reconsidered(), installation.now())
    release_events(connection, listing_ids)


def _fresh_sketches(connection: Connection, index: Index, rows: Sequence[ListingRow]) -> list[Sketch]:
    earlier = {one.id: one for one in index.read(row["id"] for row in rows if row["property_id"])}
    photos = connection.execute(_HASHES, {"ids": [row["id"] for row in rows]})
    hashes = {row.listing_id: row.hashes for row in photos}
    sketches = []
    for row in rows:
        before = earlier.get(row["id"])
        sketch = sketch_of(stored_listing(row), before)
        sketch.id, sketch.property_id = row["id"], row["property_id"]
        sketch.since, sketch.removed_at = row["on_market_since"], row["off_market_at"]
        sketch.founded = before.founded if before else None
        sketch.photos = unpack_hashes(hashes.get(sketch.id))
        sketches.append(sketch)
    return sketches


def _house(
    connection: Connection, groups: Sequence[Sequence[Sketch]], rows: Sequence[ListingRow]
) -> list[Sketch]:
    """Give each group a property, and return the listings that have founded one.

    A property's id follows the listing that it was made for. So the older id survives a merge, and
    whenever the two part again, each has its own id back.
    """
    founders = _adopt_orphans([one for members in groups for one in members])
    unassigned = []
    moves: dict[int, int] = {}
    for members in groups:
        if founded := [one.founded for one in members if one.founded]:
            moves |= {one.id: min(founded) for one in members if one.property_id != min(founded)}
        else:
            unassigned.append(members)
    created = create_properties(connection, [[one.id for one in members] for members in unassigned], rows)
    for members, property_id in zip(unassigned, created, strict=True):
        members[0].founded = property_id
        founders.append(members[0])
    move_listings(connection, moves)
    return founders


def _adopt_orphans(sketches: Sequence[Sketch]) -> list[Sketch]:
    """Make its oldest listing the founder of each property whose founder was deleted. Returns those."""
    founded = {one.founded for one in sketches}
    heirs = []
    for one in sorted(sketches, key=lambda one: one.id):
        if one.property_id and one.property_id not in founded:
            one.founded = one.property_id
            founded.add(one.property_id)
            heirs.append(one)
    return heirs


def rematch(
    installation: Installation, report: Callable[[int, int | None], None] = lambda done, total: None
) -> int:
    """Match every listing again.

    A transaction for each batch, so that other work goes on. Returns how many listings there were.
    """
    with installation.db.read() as connection:
        total = connection.scalar(select(func.count()).select_from(listings))
    done = last = 0
    while True:
        with installation.db.write() as connection:
            batch = select(listings.c.id).where(listings.c.id > last).order_by(listings.c.id).limit(BATCH)
            ids = connection.scalars(batch).all()
            assign_properties(connection, installation, ids)
        if not ids:
            return done
        done, last = done + len(ids), ids[-1]
        report(done, total)
