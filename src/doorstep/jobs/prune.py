"""Clear what nothing needs any more, so that an installation that polls for years stays small."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Select, Table, exists, func, select

from doorstep.collect.files.upload_folders import clear_uploads
from doorstep.collect.health import FAILURES_IN_A_ROW
from doorstep.history.properties import SPELL_GAP
from doorstep.installation import Installation, system_time
from doorstep.settings.sections import OperationsSettings
from doorstep.store.batches import batches
from doorstep.store.database import lock_catalog, lock_outbox
from doorstep.store.journal import KEPT_FOR, drop_journals, journals_begun_before
from doorstep.store.raw import KEPT, PARTIAL, SET_ASIDE
from doorstep.store.schema import all_tables
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.collect import documents, rejects, runs
from doorstep.store.schema.history import listings, properties
from doorstep.store.schema.work import work

# Far longer than bytes ever wait for their document's row, and short of the next daily turn.
GRACE = timedelta(hours=12)
BATCH = 500

_WORK_ON_A_LISTING = ("detail", "match", "photos")


def prune(
    installation: Installation, *, as_of: datetime | None = None, grace: timedelta = GRACE
) -> Counter[str]:
    """Delete what has outlived its retention.

    Safe beside any other work. Counts the `documents`, `runs`, `deliveries`, `files` and `bytes` freed.
    """
    installation.raw.claim()
    keep, now = installation.settings.operations, as_of or installation.now()
    with installation.db.write() as connection:
        lock_catalog(connection)
        drop_journals(connection, journals_begun_before(connection, now - KEPT_FOR))
    clear_uploads(installation)
    counts = Counter(
        documents=_delete(installation, documents, _old_pages(keep, now)),
        runs=_delete(installation, runs, _uneventful_runs(keep, now)),
        deliveries=_delete(installation, deliveries, _spent_deliveries(keep, now)),
    )
    return counts + _sweep_raw_store(installation, grace)


def _old_pages(keep: OperationsSettings, now: datetime) -> Select[int]:
    role, landed_at = documents.c.role, documents.c.landed_at
    return select(documents.c.id).where(
        ((role == "search") & (landed_at < now - keep.keep_search_pages))
        | ((role == "detail") & (landed_at < now - keep.keep_other_pages)),
        ~exists().where(rejects.c.document_id == documents.c.id, rejects.c.closed_at.is_(None)),
        ~exists().where(work.c.kind.in_(_WORK_ON_A_LISTING), work.c.subject == documents.c.listing_id),
        *_not_needed_by_other_rows(documents),
    )


def _uneventful_runs(keep: OperationsSettings, now: datetime) -> Select[int]:
    """Select the old polls and offline runs that can be deleted.

    A feed's last few of each outcome stay, as its health is read from them.
    """
    alike = (runs.c.feed_id, runs.c.kind, runs.c.outcome)
    place = func.row_number().over(partition_by=alike, order_by=runs.c.started_at.desc()).label("place")
    routine = (
        select(runs.c.id, place).where((runs.c.kind == "poll") | (runs.c.outcome == "offline")).subquery()
    )
    return select(runs.c.id).where(
        runs.c.id.in_(select(routine.c.id).where(routine.c.place > FAILURES_IN_A_ROW)),
        runs.c.ended_at < now - keep.keep_polls,
        *_not_needed_by_other_rows(runs),
    )


def _spent_deliveries(keep: OperationsSettings, now: datetime) -> Select[int]:
    """Select the old deliveries that can be deleted.

    While its spell lasts, or may yet go on, a delivery is what keeps a home from alerting twice.
    """
    in_its_spell = exists().where(
        listings.c.id == deliveries.c.listing_id,
        properties.c.id == listings.c.property_id,
        properties.c.on_market_since <= deliveries.c.happened_at,
        properties.c.off_market_at.is_(None) | (properties.c.off_market_at >= now - SPELL_GAP),
    )
    return select(deliveries.c.id).where(
        deliveries.c.submission_id.is_(None),  # a submission shows its webhook's state for good
        deliveries.c.status.in_(("sent", "cancelled")),
        func.coalesce(deliveries.c.sent_at, deliveries.c.created_at) < now - keep.keep_deliveries,
        deliveries.c.topic.is_(None)
        | deliveries.c.cleared_at.is_not(None),  # it says who hears of a recovery
        ~in_its_spell,
    )


def _not_needed_by_other_rows(table: Table) -> Iterator[ColumnElement[bool]]:
    """Conditions that no other row refers to a row of this table.

    A reference that says what happens on delete can do without its target.
    """
    for other in all_tables().sorted_tables:
        for key in other.foreign_keys:
            if key.references(table) and key.ondelete is None:
                yield ~exists().where(key.parent == key.column)


def _delete(installation: Installation, table: Table, unwanted: Select[int]) -> int:
    """Delete the selected rows in batches, and return how many went.

    Each batch is looked at again under the lock: a crawl may have met one of its pages anew.
    """
    with installation.db.read() as connection:
        ids = connection.scalars(unwanted).all()
    deleted = 0
    for batch in batches(ids, BATCH):
        with installation.db.write() as connection:
            (lock_outbox if table is deliveries else lock_catalog)(connection)
            still = connection.scalars(unwanted.where(table.c.id.in_(batch))).all()
            deleted += connection.execute(table.delete().where(table.c.id.in_(still))).rowcount
    return deleted


def _sweep_raw_store(installation: Installation, grace: timedelta) -> Counter[str]:
    """Delete the raw store's files that no document needs.

    Bytes land before their row does, so a file with no row is first set aside, where it can be read. Only if
    it still has no row after another `grace` is it deleted.
    """
    settled = system_time() - grace  # files are dated by the real clock
    old = [file for file in installation.raw.files() if file.written_at < settled]
    old.sort(key=lambda file: file.name.suffix == KEPT)  # last, or what is set aside now could be deleted now
    counts: Counter[str] = Counter()
    for batch in batches(old, BATCH):
        named = select(documents.c.hash).where(documents.c.hash.in_([file.name.stem for file in batch]))
        with installation.db.read() as connection:
            wanted = set(connection.scalars(named))
        for file in batch:
            digest, state = file.name.stem, file.name.suffix
            if not _is_ours(file.name.parent.as_posix(), digest, state):
                continue
            if digest in wanted:
                if state == SET_ASIDE:
                    installation.raw.take_back(digest)
            elif state == KEPT:
                installation.raw.set_aside(digest)
            else:
                installation.raw.discard(file)
                counts.update(files=1, bytes=file.size)
    return counts


def _is_ours(folder: str, stem: str, suffix: str) -> bool:
    """Whether a file's name is one that the raw store gives.

    The raw store may have been given a folder or a bucket that holds other things too.
    """
    if suffix == PARTIAL:
        return len(folder) == 2 and stem.startswith("tmp")
    return suffix in (KEPT, SET_ASIDE) and len(stem) == 64 and folder == stem[:2]
