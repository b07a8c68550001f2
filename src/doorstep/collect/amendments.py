"""Making and undoing a user's corrections. The stored homes follow at once, and nobody is alerted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import Connection, select

from doorstep.collect.feeds import find_feeds
from doorstep.collect.reparse import reparse
from doorstep.collect.templates import (
    StoredCorrection,
    add_correction,
    find_corrections,
    keep_learned,
    remove_corrections,
    template_of,
)
from doorstep.extract.page.template.amendments import name_slot, rule_out, supersedes
from doorstep.extract.page.template.corrections import Correction, changed_fields
from doorstep.installation import Installation
from doorstep.model import Page, UsageError
from doorstep.store import work
from doorstep.store.database import lock_catalog
from doorstep.store.schema.collect import sources

LONGEST_PAUSE = timedelta(minutes=30)  # of a source's feeds, should the process die before it ends the pause


@dataclass(frozen=True)
class Amendments:
    """What a user says of one page."""

    slots: Sequence[tuple[str, str]] = ()  # a slot's name, and what it is
    not_homes: Sequence[str] = ()  # ids or URLs

    def __bool__(self) -> bool:
        return bool(self.slots or self.not_homes)


def amend(installation: Installation, source: str, uncorrected: Page, amendments: Amendments) -> None:
    """Store a user's corrections and apply them. If one makes no sense for the page, none is kept."""
    made: list[Correction] = [name_slot(uncorrected, *said) for said in amendments.slots]
    made += [rule_out(uncorrected, advert) for advert in amendments.not_homes]
    with _changing(installation, source) as connection:
        for new in made:
            stored = find_corrections(connection, source)
            if new not in [one.correction for one in stored]:
                replaced = [one.id for one in stored if supersedes(uncorrected, new, one.correction)]
                remove_corrections(connection, replaced)
                add_correction(connection, source, new, installation.now())


def undo(installation: Installation, correction_id: int) -> StoredCorrection:
    with installation.db.read() as connection:
        found = next((one for one in find_corrections(connection) if one.id == correction_id), None)
    if found is None:
        raise UsageError(f"There is no correction {correction_id}. It may have been undone already.")
    with _changing(installation, found.source) as connection:
        remove_corrections(connection, [found.id])
    return found


@contextmanager
def _changing(installation: Installation, source: str) -> Iterator[Connection]:
    """Give a transaction in which to change a source's corrections, and then read its stored pages again.

    Its feeds wait meanwhile, or a corrected price would be news.
    """
    now = installation.now()
    with installation.db.write() as connection:
        lock_catalog(connection)
        before = template_of(connection, source).corrections
        yield connection
        template = template_of(connection, source)
        learned, corrected = template.learned, changed_fields(before, template.corrections)
        keep_learned(connection, source, replace(learned, price=None), now)  # the cards will show it anew
        is_stored = connection.scalar(select(sources.c.id).filter_by(name=source)) is not None
        paused = [
            (kind, feed, due_at)
            for feed in find_feeds(connection, sources.c.name == source)
            for kind in ("poll", "sweep")
            for due_at in work.take_over(connection, kind, [feed.id]).values()
        ]
        for kind, feed, due_at in paused:
            work.enqueue(connection, kind, [feed.id], max(due_at, now + LONGEST_PAUSE), lane=feed.lane)
    if is_stored:
        reparse(installation, source, corrected=corrected)
    with installation.db.write() as connection:
        for kind, feed, due_at in paused:
            work.enqueue(connection, kind, [feed.id], due_at, lane=feed.lane)
