"""Import saved pages and messages, each as of its own date. None of it sends an alert."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import PurePath

from doorstep.catalog.runs import Outcome, Run, end_run, start_run
from doorstep.catalog.taken_in import key_for, last_taken_at, was_taken
from doorstep.collect.loading.options import File
from doorstep.collect.loading.shown import Shown, listing_at, store_shown
from doorstep.collect.mail.keeping import message_key
from doorstep.extract.mail.message import NO_HOME
from doorstep.extract.saved import Saved, read_saved, unpack
from doorstep.model import DoorstepError, Hints, Page, UsageError
from doorstep.normalise import is_web_url
from doorstep.sources import Profiles, load_profiles
from doorstep.store.home import Home

log = logging.getLogger(__name__)

MOST_FROM_ONE_FILE = 3
_TIME_ZONES_AHEAD = timedelta(hours=14)


@dataclass(frozen=True)
class Remark:
    """A page or a file that gave no listing."""

    name: str
    kind: str  # blocked, gone, empty or unreadable
    why: str | None


@dataclass
class Taken:
    """`counts` has `pages` that were stored, `already` and `other_mail`, and `listings` with their shares."""

    counts: Counter[str] = field(default_factory=Counter)
    sources: set[str] = field(default_factory=set)
    remarks: list[Remark] = field(default_factory=list)

    @property
    def gave_nothing(self) -> bool:
        return not (self.counts["pages"] or self.counts["already"])


def import_saved(home: Home, files: Iterable[File], as_of: datetime | None = None) -> Taken:
    """A file that can't be read is a remark, and the others go on."""
    if as_of and as_of > home.now() + _TIME_ZONES_AHEAD:
        raise UsageError(f"--as-of {as_of:%Y-%m-%d} is in the future.")
    intake = _Intake(home, load_profiles(home.folder / "profiles"), as_of)
    outcome: Outcome = "failed"
    try:
        for file in files:
            intake.take_file(file)
        intake.take_removals()
        outcome = "complete"
    except KeyboardInterrupt:
        outcome = "interrupted"
        raise
    finally:
        if intake.run:
            intake.run.counts = intake.taken.counts
            with home.db.write() as connection:
                end_run(connection, intake.run, home.now(), outcome)
    return intake.taken


def _in_brief(name: str, remarks: list[Remark]) -> list[Remark]:
    """An archive holds every frame and call that its pages made, which would bury a block page."""
    others = [one for one in remarks if one.kind != "blocked"]
    if len(others) <= MOST_FROM_ONE_FILE:
        return remarks
    summary = Remark(name, "unreadable", f"{len(others):,} of its responses show no listing")
    return [*(one for one in remarks if one.kind == "blocked"), summary]


@dataclass
class _Intake:
    home: Home
    profiles: Profiles
    as_of: datetime | None
    taken: Taken = field(default_factory=Taken)
    gone: list[Shown] = field(default_factory=list)
    run: Run | None = None  # begun by the first page that is stored

    def take_file(self, file: File) -> None:
        url, is_empty = file.reading.url, True
        if url is not None and not is_web_url(url):
            raise UsageError("--url must start with http:// or https://.")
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
        home, hints, counts = self.home, file.reading.hints, self.taken.counts
        key = (
            message_key(saved.content)
            if saved.is_mail
            else key_for(saved.content, (saved.url or "").encode())
        )
        with home.db.read() as connection:
            # A copy of a file has a new date on disk, and is no newer for that.
            before = last_taken_at(connection, key)
            stated = self.as_of or saved.at
            at = min(stated or before or file.saved_at or home.now(), home.now())
            is_repeat = before and (saved.is_mail or (stated and stated > home.now()))
            if is_repeat or was_taken(connection, key, at, hints):
                counts["already"] += 1
                return
        page, url = self._read(file, saved, hints)
        if page.evidence == NO_HOME:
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
        """Last, so that it doesn't matter whether a listing's card comes before or after its last page."""
        for shown in self.gone:
            with self.home.db.read() as connection:
                is_known = listing_at(connection, shown.url or "", self.profiles) is not None
            if is_known:
                self._store(shown)

    def _store(self, shown: Shown) -> None:
        if self.run is None:
            with self.home.db.write() as connection:
                self.run = start_run(connection, "import", self.home.now(), as_of=self.as_of)
        self.taken.counts += store_shown(self.home, shown, self.run.id, self.profiles)
        self.taken.sources.update(listing.source or "" for listing in shown.page.listings)
