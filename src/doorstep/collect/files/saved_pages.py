"""Import saved pages and messages, each as of its own date.

Only today's page of an advert that a feed follows can alert. Anything else is told if a feed shows it too.
"""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePath

from sqlalchemy import Connection

from doorstep.collect.documents import key_for, last_taken_at, note_taken, was_taken
from doorstep.collect.erased import keep_bytes
from doorstep.collect.feeds import is_followed
from doorstep.collect.files.batches import one_batch
from doorstep.collect.files.options import File, refuse_future
from doorstep.collect.mail.messages import keep_mail, land_mail, message_key
from doorstep.collect.rejects import keep_rejects
from doorstep.collect.runs import Run, start_run, undoable
from doorstep.extract.mail.message import NO_PROPERTY
from doorstep.extract.page.reader import listing_id, source_name
from doorstep.extract.saved import SUFFIXES, Saved, check_address, read_saved, unpack
from doorstep.history.aliases import known_listings
from doorstep.history.events import STILL_NEWS
from doorstep.history.intake import store_dated
from doorstep.history.listings import source_ids
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.history.twin_rows import with_stored_ids
from doorstep.installation import Installation
from doorstep.model import DoorstepError, Hints, Listing, Page
from doorstep.profiles import Profiles, load_profiles
from doorstep.store.batches import Values, insert_rows
from doorstep.store.rows import ListingRow
from doorstep.store.schema.collect import documents

log = logging.getLogger(__name__)

MOST_FROM_ONE_FILE = 3


def saved_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files to read, oldest first, and the others. Those include tables, which need their own options."""
    wanted: list[Path] = []
    others: list[Path] = []
    for parent, folders, names in os.walk(folder):
        pages = {Path(name).stem for name in names}
        # Beside `Flat.html`, a browser saves its frames and scripts in `Flat_files`.
        folders[:] = [one for one in folders if not one.startswith(".") and not _is_beside(one, pages)]
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            (wanted if path.name.lower().endswith(SUFFIXES) and path.is_file() else others).append(path)
    return sorted(wanted, key=lambda path: (path.stat().st_mtime, path)), sorted(others)


def _is_beside(folder: str, pages: set[str]) -> bool:
    """Whether a folder is named after a saved page, with a suffix such as `_files` in any language."""
    return any(mark in folder and folder.rpartition(mark)[0] in pages for mark in "_-")


@dataclass(frozen=True)
class Shown:
    name: str  # of its file
    saved: Saved
    key: str
    at: datetime
    hints: Hints
    page: Page
    url: str | None


def store_shown(installation: Installation, shown: Shown, run_id: int, profiles: Profiles) -> Counter[str]:
    page = shown.page
    document = (
        land_mail(installation, shown.saved.content, shown.page)
        if shown.saved.is_mail
        else _land_page(installation, shown)
    )
    with one_batch(installation) as connection:
        note_taken(connection, shown.key, shown.at, shown.hints)
        has_one = not shown.saved.is_mail and shown.url and page.kind != "search"
        row = listing_at(connection, document["url"], profiles) if has_one else None
        is_told = row and is_news(connection, row, shown.at, installation.now())
        sighting = Sighting(
            via="card" if page.kind == "search" else "check", at=shown.at, run_id=run_id, silent=not is_told
        )
        if shown.saved.is_mail:
            return keep_mail(connection, installation, profiles, document, page, sighting)
        document |= {"run_id": run_id, "landed_at": shown.at}
        if page.listings:
            return _keep_listings(connection, installation, document, page, sighting)
        return _keep_removal(connection, installation, document, page, sighting, row) if row else Counter()


def is_news(connection: Connection, row: ListingRow, at: datetime, now: datetime) -> bool:
    """Whether a listing's own page, as it was shown at that time, alerts like a check."""
    return at > now - STILL_NEWS and is_followed(connection, row["id"])


def listing_at(connection: Connection, url: str, profiles: Profiles) -> ListingRow | None:
    key = (source_name(url, profiles), listing_id(url, profiles))
    return known_listings(connection, {key: Listing(url=url)}).get(key)


def _land_page(installation: Installation, shown: Shown) -> Values:
    """Keep a saved page in the raw store, and return the values of its document.

    With its address, it is a page like a crawled one, which `reparse` reads again.
    """
    saved = shown.saved
    role = "file" if shown.url is None else "search" if shown.page.kind == "search" else "detail"
    about = {"status": saved.status, "content_type": saved.content_type, "size": len(saved.content)}
    digest = keep_bytes(installation, saved.content, shown.page.listings)
    return about | {"hash": digest, "role": role, "url": shown.url or shown.name}


def _keep_listings(
    connection: Connection, installation: Installation, document: Values, page: Page, sighting: Sighting
) -> Counter[str]:
    page = with_stored_ids(connection, page)
    recorded, source = (
        store_dated(connection, installation, page.listings, sighting),
        page.listings[0].source or "",
    )
    source_id = source_ids(connection, [source], "portal", installation.now())[source]
    own = next(iter(recorded.ids.values()), None) if page.kind == "listing" else None
    [document_id] = insert_rows(
        connection, documents, [document | {"source_id": source_id, "listing_id": own}]
    )
    keep_rejects(
        connection,
        page.rejects,
        installation.now(),
        source_id=source_id,
        run_id=sighting.run_id,
        document_id=document_id,
    )
    return recorded.counts + Counter(pages=1, listings=len(page.listings), rejects=len(page.rejects))


def _keep_removal(
    connection: Connection,
    installation: Installation,
    document: Values,
    page: Page,
    sighting: Sighting,
    row: ListingRow,
) -> Counter[str]:
    insert_rows(connection, documents, [document | {"source_id": row["source_id"], "listing_id": row["id"]}])
    proof = Proof(page.removal_reason or "unknown", page.evidence or "the saved page says so")
    # As a file, so that the date of a later check stands.
    as_file = replace(sighting, via="file")
    return Counter(pages=1, removed=remove_listings(connection, installation, {row["id"]: proof}, as_file))


@dataclass(frozen=True)
class Remark:
    """A page or a file that gave no listing."""

    name: str
    kind: str  # blocked, gone, empty or unreadable
    why: str | None


@dataclass
class Taken:
    """The outcome of importing saved pages and mail.

    `counts` has `pages` that were stored, `already` and `other_mail`, and `listings` with their shares.
    """

    counts: Counter[str] = field(default_factory=Counter)
    sources: set[str] = field(default_factory=set)
    remarks: list[Remark] = field(default_factory=list)
    run_id: int | None = None

    @property
    def gave_nothing(self) -> bool:
        return not (self.counts["pages"] or self.counts["already"])


def import_saved(installation: Installation, files: Iterable[File], as_of: datetime | None = None) -> Taken:
    """Import saved pages, archives and mail. A file that can't be read is noted, and the others go on."""
    refuse_future(as_of, installation.now())
    with ExitStack() as running:
        intake = _Intake(installation, load_profiles(installation.folder / "profiles"), as_of, running)
        for file in files:
            intake.take_file(file)
        intake.take_removals()
    return intake.taken


def _in_brief(name: str, remarks: list[Remark]) -> list[Remark]:
    """The remarks on one file, with all but those on block pages summed up if they are many.

    An archive holds every frame and call that its pages made, which would bury a block page.
    """
    others = [one for one in remarks if one.kind != "blocked"]
    if len(others) <= MOST_FROM_ONE_FILE:
        return remarks
    summary = Remark(name, "unreadable", f"{len(others):,} of its responses show no listing")
    return [*(one for one in remarks if one.kind == "blocked"), summary]


@dataclass
class _Intake:
    installation: Installation
    profiles: Profiles
    as_of: datetime | None
    running: ExitStack
    taken: Taken = field(default_factory=Taken)
    gone: list[Shown] = field(default_factory=list)
    run: Run | None = None  # begun by the first page that is stored

    def take_file(self, file: File) -> None:
        url, is_empty = file.reading.url, True
        check_address(url)
        pages, first_remark = unpack(file.name, file.content), len(self.taken.remarks)
        while True:
            try:
                saved = next(pages, None)
            except (DoorstepError, OSError) as error:
                self.taken.remarks.append(Remark(file.name, "unreadable", str(error)))
                return
            if saved is None:
                break
            is_empty = False
            self._take(file, replace(saved, url=url or saved.url))
        if is_empty:
            self.taken.remarks.append(Remark(file.name, "unreadable", "it holds no page and no message"))
        self.taken.remarks[first_remark:] = _in_brief(file.name, self.taken.remarks[first_remark:])

    def _take(self, file: File, saved: Saved) -> None:
        installation, hints, counts = self.installation, file.reading.hints, self.taken.counts
        key = (
            message_key(saved.content)
            if saved.is_mail
            else key_for(saved.content, (saved.url or "").encode())
        )
        with installation.db.read() as connection:
            # A copy of a file has a new date on disk, and is no newer for that.
            before = last_taken_at(connection, key)
            stated = self.as_of or saved.at
            at = min(stated or before or file.saved_at or installation.now(), installation.now())
            is_repeat = before and (saved.is_mail or (stated and stated > installation.now()))
            if is_repeat or was_taken(connection, key, at, hints):
                counts["already"] += 1
                return
        page, url = self._read(file, saved, hints)
        if page.evidence == NO_PROPERTY:
            counts["other_mail"] += 1
        elif not page.listings:
            name = (
                f"{file.name}: {url.partition('?')[0]}"
                if url and saved.content_type and saved.at
                else file.name
            )
            self.taken.remarks.append(Remark(name, page.kind, page.evidence))
        shown = Shown(file.name, saved, key, at, hints, page, url)
        if page.listings:
            self._store(shown)
        elif url and page.kind == "gone":
            self.gone.append(shown)

    def _read(self, file: File, saved: Saved, hints: Hints) -> tuple[Page, str | None]:
        try:
            return read_saved(saved, PurePath(file.name).stem, hints, self.profiles)
        except DoorstepError as error:
            return Page(kind="unreadable", evidence=str(error)), saved.url
        except Exception as error:
            log.debug("Could not read %s", file.name, exc_info=True)
            return Page(
                kind="unreadable", evidence=f"the reader failed with {type(error).__name__}"
            ), saved.url

    def take_removals(self) -> None:
        """Store the pages that say their advert has gone.

        Last, so that it doesn't matter whether a listing's card comes before or after its last page.
        """
        for shown in self.gone:
            with self.installation.db.read() as connection:
                is_known = listing_at(connection, shown.url or "", self.profiles) is not None
            if is_known:
                self._store(shown)

    def _store(self, shown: Shown) -> None:
        if self.run is None:
            with self.installation.db.write() as connection:
                self.run = start_run(connection, "import", self.installation.now(), as_of=self.as_of)
            self.run.counts, self.taken.run_id = self.taken.counts, self.run.id
            self.running.enter_context(undoable(self.installation, self.run))
        self.taken.counts += store_shown(self.installation, shown, self.run.id, self.profiles)
        self.taken.sources.update(listing.source or "" for listing in shown.page.listings)
