"""One import, from a file's bytes to a finished run: each source's share is stored a batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import zip_longest
from pathlib import PurePath

from sqlalchemy import Connection

from doorstep.collect.erased import keep_bytes
from doorstep.collect.files.batches import BATCH, Entry, finish_dump, one_batch, store_rows
from doorstep.collect.files.dating import refuse_a_purge, scrapes_of
from doorstep.collect.files.namesakes import refuse_a_namesake
from doorstep.collect.files.options import (
    LABELS,
    NAME_THE_SOURCE,
    TIME_ZONES_AHEAD,
    File,
    ImportOptions,
    Placing,
    refuse_future,
)
from doorstep.collect.files.staged_rows import Share, StagedRow, Staging, open_staging
from doorstep.collect.rejects import find_rejects, keep_rejects, reject_key
from doorstep.collect.runs import Run, save_progress, start_run, undoable
from doorstep.extract.tables import content_key
from doorstep.history.dumps.lookalikes import is_content_key
from doorstep.history.dumps.own_export import restore
from doorstep.history.dumps.series import Dump, is_newest, open_dump, same_file
from doorstep.history.dumps.sightings import Seen, remember
from doorstep.history.listings import source_ids
from doorstep.installation import Installation
from doorstep.model import DoorstepError, Listing, Reject, UsageError
from doorstep.model.cells import as_text
from doorstep.model.garbage import cycle_collector_paused
from doorstep.model.plain import MAPPING_KEYS, plain_listing
from doorstep.model.remedies import Medium, Remedy
from doorstep.store.batches import Values, batches, insert_rows
from doorstep.store.erasures import load_erased
from doorstep.store.schema.collect import documents

Report = Callable[[int, int | None], None]
REJECTS_SHOWN = 5

_UNSAID = {"transaction": "whether they are for rent or for sale", "currency": "their currency"}


@dataclass
class Landing:
    """One import under way."""

    installation: Installation
    run: Run
    document_id: int
    report: Report
    first_rejects: list[Reject] = field(default_factory=list)

    def land_rejects(self, dump: Dump, staging: Staging, share: Share, *, again: bool) -> None:
        for batch in batches(staging.rejects(share), BATCH):
            with one_batch(self.installation) as connection:
                self._keep(connection, dump, batch, again=again)

    def land_listings(self, dump: Dump, staging: Staging, share: Share, *, again: bool) -> None:
        remaining = staging.groups(share, BATCH)
        while self._land_next(dump, remaining, again=again):
            self.report(self.run.counts["read"] + self.run.counts["rejects"], self.run.counts["rows"])

    @cycle_collector_paused()
    def _land_next(self, dump: Dump, remaining: Iterator[dict[str, list[Entry]]], *, again: bool) -> bool:
        """Store one batch, if any is left."""
        if not (groups := next(remaining, None)):
            return False
        counts, clashes = _without_repeats(groups)
        exported = (group for group in groups.values() if group[0].past)
        plain = {key: group for key, group in groups.items() if not group[0].past}
        with one_batch(self.installation) as connection:
            self._keep(connection, dump, clashes, again=again)
            # A table that crawls were appended to has a listing once for each piece of news.
            for turn in zip_longest(*exported):
                restored = [(one.listing, one.past) for one in turn if one and one.past]
                counts += restore(connection, self.installation, dump, restored, self.run.id)
            if plain:
                newest = is_newest(connection, dump)
                counts += store_rows(connection, self.installation, dump, plain, self.run.id, newest=newest)
            self.run.counts += counts
            save_progress(connection, self.run)
        return True

    def note_rejects(self, found: Sequence[Reject]) -> None:
        self.run.counts["rejects"] += len(found)
        self.first_rejects = sorted([*self.first_rejects, *found], key=lambda one: one.row or 0)[
            :REJECTS_SHOWN
        ]

    def _keep(
        self, connection: Connection, dump: Dump, found: Sequence[tuple[str, Reject]], again: bool
    ) -> None:
        """Store a file's rejects.

        When a file is loaded `again`, a row of it that has been fixed since stays fixed.
        """
        self.note_rejects([reject for _, reject in found])
        keyed = [(reject_key(dump.source_id, reject), key, reject) for key, reject in found]
        if again:
            known = find_rejects(connection, [own for own, _, _ in keyed])
            keyed = [one for one in keyed if not (one[0] in known and known[one[0]]["closed_at"])]
        origin = {"source_id": dump.source_id, "run_id": self.run.id, "document_id": self.document_id}
        keep_rejects(connection, [reject for _, _, reject in keyed], self.installation.now(), **origin)
        seen = (
            Seen(key, dump.at, dump.id, one.row or 0, "rejected", own.encode()) for own, key, one in keyed
        )
        remember(connection, dump.source_id, seen)


@contextmanager
def landing_of(
    installation: Installation, file: File, sources: Sequence[str], as_of: datetime | None, report: Report
) -> Iterator[Landing]:
    """Store a file's bytes, start its run and yield its `Landing`. The run is ended whatever happens."""
    document = _keep_bytes(installation, file)
    with installation.db.write() as connection:
        ids = list(source_ids(connection, sources, "file", installation.now()).values())
        source_id = ids[0] if len(ids) == 1 else None
        run = start_run(connection, "import", installation.now(), source_id=source_id, as_of=as_of)
        origin = {"source_id": source_id, "run_id": run.id, "landed_at": installation.now()}
        [document_id] = insert_rows(connection, documents, [document | origin])
    with undoable(installation, run):
        yield Landing(installation, run, document_id, report)


def _say_so(option: str) -> Remedy:
    return Remedy(
        "Say so, and import the file again.",
        in_terminal=f"Import the file again with --{option}.",
        on_page=f"Say so under “{LABELS[option]}”.",
    )


def _keep_bytes(installation: Installation, file: File) -> Values:
    content = file.read()
    return {"hash": keep_bytes(installation, content), "role": "file", "url": file.name, "size": len(content)}


def _without_repeats(groups: dict[str, list[Entry]]) -> tuple[Counter[str], list[tuple[str, Reject]]]:
    """Drop the rows whose id came earlier, and return the counts and the rejects.

    An id counts at its first row. A later row that says the same is a repeat; any other is rejected.
    """
    counts, clashes = Counter(read=sum(map(len, groups.values()))), []
    for key, entries in groups.items():
        if len(entries) > 1 and not is_content_key(key) and not all(one.past for one in entries):
            first, *others = entries
            groups[key] = [first]
            differing = [one for one in others if _gist(one.listing) != _gist(first.listing)]
            clashes += [(key, _clash(one, first)) for one in differing]
            counts.update(read=-len(differing), repeated=len(others) - len(differing))
    return counts, clashes


def _gist(listing: Listing) -> tuple[object, ...]:
    return listing.price, listing.currency, listing.price_period, content_key(listing)


def _clash(entry: Entry, first: Entry) -> Reject:
    """The reject for a row that repeats an id with other facts.

    It has no external id of its own, so that the first row's being read doesn't close it.
    """
    values = plain_listing(entry.listing)
    for key in MAPPING_KEYS:
        values |= {f"{key}.{name}": value for name, value in values.pop(key).items()}
    written = {
        name: "" if value is None else as_text(value) for name, value in values.items() if name != "row"
    }
    reason = f"its id is already on row {first.sheet_row or first.row}, with other values"
    return Reject(
        row=entry.row, sheet_row=entry.sheet_row, reason=reason, values=written, source=entry.listing.source
    )


@dataclass(frozen=True)
class Loaded:
    """The outcome of one import.

    `rows` is `read` plus `rejects`; `read` is the sum of `new`, `updated`, `unchanged` and the like.
    """

    sources: list[str]
    counts: Counter[str]
    first_rejects: list[Reject] = field(default_factory=list)
    already: bool = False  # it had been imported before, so nothing was done
    unsaid: Counter[str] = field(default_factory=Counter)  # prices with no `transaction`, or no `currency`
    days: list[datetime] = field(default_factory=list)  # that its rows are dated at
    run_id: int | None = None

    def dates(self) -> str | None:
        if not (days := [f"{day:%Y-%m-%d}" for day in self.days]):
            return None
        return f"Dated {days[0]}." if len(days) == 1 else f"{len(days):,} dates, {days[0]} to {days[-1]}."

    def warnings(self, medium: Medium = "message") -> list[str]:
        return [
            f"{count:,} prices don't say {_UNSAID[option]}. {_say_so(option).worded(medium)}"
            for option, count in self.unsaid.items()
            if count > self.counts["read"] / 10
        ]


def load_staged(
    installation: Installation,
    file: File,
    records: Iterable[StagedRow],
    placing: Placing,
    report: Report = lambda done, total: None,
) -> Loaded:
    now = installation.now()
    refuse_future(placing.as_of, now)
    with open_staging() as staging:
        left_out: Counter[str] = Counter()
        unsaid: Counter[str] = Counter()
        placed = _placed(_noting_gaps(records, unsaid), file.name, placing, left_out, report)
        staging.add(_admitted(installation, placed, left_out))
        if not staging.rows and not (placing.complete and placing.source):
            raise DoorstepError(
                f"{file.name} holds no listings to import. Choose a file with rows under its headers."
            )
        names = sorted(staging.rows) or [str(placing.source)]
        digest = file.digest()
        with installation.db.read() as connection:
            scrapes = {name: scrapes_of(connection, staging, name, digest, placing, now) for name in names}
            newest = {name: scrapes[name][-1][1] for name in names}
            wanted = [name for name in names if not _is_loaded(connection, name, digest, file, newest[name])]
            by_name = placing.series or PurePath(file.name).stem
            if by_name in wanted and not placing.source:
                refuse_a_namesake(connection, staging, by_name, digest)
            for name in wanted if placing.complete and not placing.force else ():
                refuse_a_purge(connection, staging, scrapes[name], digest, now)
        days = sorted(
            {day for name in names for share, at in scrapes[name] if (day := share.until or at.as_of)}
        )
        if days and days[-1] > now + TIME_ZONES_AHEAD:
            raise DoorstepError(
                f"{file.name} is dated {days[-1]:%Y-%m-%d}, which is in the future. "
                "Give the day on which it was made."
            )
        if not wanted:
            if not left_out["erased"]:
                keep_bytes(installation, file.read())  # which mends a copy that was damaged or pruned
            return Loaded(names, Counter(rows=staging.rows.total() + left_out.total()), already=True)
        skipped = sum(staging.rows[name] for name in names if name not in wanted)
        with landing_of(installation, file, wanted, max(days, default=None), report) as landing:
            if left_out["erased"]:
                installation.raw.erase(digest)
            landing.run.counts.update(left_out, unchanged=skipped, read=skipped + left_out.total())
            landing.run.counts["rows"] = staging.rows.total() + left_out.total()
            for share, dated in (scrape for name in wanted for scrape in scrapes[name]):
                _land(landing, staging, share, digest, file.reading, dated)
        return Loaded(
            names,
            +landing.run.counts,
            landing.first_rejects,
            unsaid=+unsaid,
            days=days,
            run_id=landing.run.id,
        )


def _noting_gaps(records: Iterable[StagedRow], unsaid: Counter[str]) -> Iterator[StagedRow]:
    for record in records:
        if record.listing.price and not record.reject:
            unsaid["transaction"] += record.listing.transaction is None
            unsaid["currency"] += record.listing.currency is None
        yield record


def _admitted(
    installation: Installation, records: Iterable[StagedRow], left_out: Counter[str]
) -> Iterator[StagedRow]:
    with installation.db.read() as connection:
        erased = load_erased(connection)
    for record in records:
        if not erased:
            yield record
        elif erased.bars(record.listing) or (record.reject and erased.bars_reject(record.reject)):
            left_out["erased"] += 1
        else:
            yield record._replace(listing=erased.cleaned(record.listing))


def _placed(
    records: Iterable[StagedRow], file_name: str, placing: Placing, left_out: Counter[str], report: Report
) -> Iterator[StagedRow]:
    """Give each row its source. A series of dumps has its own dates, so there an export's are set aside."""
    in_series = bool(placing.as_of or placing.series or placing.complete)
    for n, record in enumerate(records, 1):
        listing = record.listing
        if in_series and not (placing.source or listing.source or placing.series):
            raise UsageError(
                "A dated or complete file needs to say whose series it is, and row "
                f"{record.sheet_row or listing.row} names no source.",
                NAME_THE_SOURCE,
            )
        listing.source = placing.source or listing.source or placing.series or PurePath(file_name).stem
        if not (in_series and record.past):
            yield record
        elif record.past.status == "active":
            yield record._replace(past=None)
        else:
            left_out["left_out"] += 1
        if n % 1000 == 0:
            report(n, None)


def _is_loaded(connection: Connection, source: str, digest: str, file: File, placing: Placing) -> bool:
    last = next(reversed(same_file(connection, source, digest, placing.as_of)), None)
    if last is None or last.reading != file.reading.to_json():
        return False
    return last.finished and (last.complete or not placing.complete)


def _land(
    landing: Landing, staging: Staging, share: Share, digest: str, reading: ImportOptions, placing: Placing
) -> None:
    installation, options, source = landing.installation, reading.to_json(), share.source
    with one_batch(installation) as connection:
        earlier = {dump.id for dump in same_file(connection, source, digest, placing.as_of)}
        source_id = source_ids(connection, [source], "file", installation.now())[source]
        dump = open_dump(
            connection,
            source_id,
            source,
            digest,
            options,
            placing.as_of,
            installation.now(),
            is_news=placing.is_news,
        )
    landing.land_rejects(dump, staging, share, again=dump.id in earlier)
    landing.land_listings(dump, staging, share, again=dump.id in earlier)
    landing.run.counts += finish_dump(installation, dump, landing.run.id, complete=placing.complete)
