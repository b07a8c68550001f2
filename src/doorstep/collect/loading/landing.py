"""One source's share of a staged file, into the catalog, a batch to a transaction."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import zip_longest

from sqlalchemy import Connection

from doorstep.catalog.dumps.finishing import BATCH, one_batch
from doorstep.catalog.dumps.lookalikes import is_content_key
from doorstep.catalog.dumps.restoring import restore
from doorstep.catalog.dumps.series import Dump, is_newest
from doorstep.catalog.dumps.sightings import Seen, remember
from doorstep.catalog.dumps.storing import Entry, store_rows
from doorstep.catalog.rejects import find_rejects, keep_rejects, reject_key
from doorstep.catalog.runs import Run, ending, save_progress, start_run
from doorstep.catalog.sources import source_ids
from doorstep.collect.loading.options import File
from doorstep.collect.loading.staging import Staging
from doorstep.extract.tables import content_key
from doorstep.model import Listing, Reject
from doorstep.model.cells import as_text
from doorstep.model.plain import plain_listing
from doorstep.store.batches import Values, batches, insert_rows
from doorstep.store.home import Home
from doorstep.store.schema.collection import documents

Report = Callable[[int, int | None], None]
REJECTS_SHOWN = 5


@dataclass
class Landing:
    """One import under way."""

    home: Home
    run: Run
    document_id: int
    report: Report
    first_rejects: list[Reject] = field(default_factory=list)

    def land_rejects(self, dump: Dump, staging: Staging, *, again: bool) -> None:
        for batch in batches(staging.rejects(dump.source), BATCH):
            with one_batch(self.home) as connection:
                self._keep(connection, dump, batch, again=again)

    def land_listings(self, dump: Dump, staging: Staging, *, again: bool) -> None:
        for groups in staging.groups(dump.source, BATCH):
            counts, clashes = _without_repeats(groups)
            exported = (group for group in groups.values() if group[0].past)
            plain = {key: group for key, group in groups.items() if not group[0].past}
            with one_batch(self.home) as connection:
                self._keep(connection, dump, clashes, again=again)
                # A table that crawls were appended to has a listing once for each piece of news.
                for turn in zip_longest(*exported):
                    restored = [(one.listing, one.past) for one in turn if one and one.past]
                    counts += restore(self.home, connection, dump, restored, self.run.id)
                if plain:
                    newest = is_newest(connection, dump)
                    counts += store_rows(self.home, connection, dump, plain, self.run.id, newest=newest)
                self.run.counts += counts
                save_progress(connection, self.run)
            self.report(self.run.counts["read"] + self.run.counts["rejects"], self.run.counts["rows"])

    def note_rejects(self, found: Sequence[Reject]) -> None:
        self.run.counts["rejects"] += len(found)
        self.first_rejects = sorted([*self.first_rejects, *found], key=lambda one: one.row or 0)[
            :REJECTS_SHOWN
        ]

    def _keep(
        self, connection: Connection, dump: Dump, found: Sequence[tuple[str, Reject]], again: bool
    ) -> None:
        """When a file is loaded `again`, a row of it that has been fixed since stays fixed."""
        self.note_rejects([reject for _, reject in found])
        keyed = [(reject_key(dump.source_id, reject), key, reject) for key, reject in found]
        if again:
            known = find_rejects(connection, [own for own, _, _ in keyed])
            keyed = [one for one in keyed if not (one[0] in known and known[one[0]]["closed_at"])]
        origin = {"source_id": dump.source_id, "run_id": self.run.id, "document_id": self.document_id}
        keep_rejects(connection, [reject for _, _, reject in keyed], self.home.now(), **origin)
        seen = (
            Seen(key, dump.at, dump.id, one.row or 0, "rejected", own.encode()) for own, key, one in keyed
        )
        remember(connection, dump.source_id, seen)


@contextmanager
def landing_of(
    home: Home, file: File, sources: Sequence[str], as_of: datetime | None, report: Report
) -> Iterator[Landing]:
    """Keeps the file's bytes and starts its run, which is ended whatever happens."""
    document = _keep_bytes(home, file)
    with home.db.write() as connection:
        ids = list(source_ids(connection, sources, "file", home.now()).values())
        source_id = ids[0] if len(ids) == 1 else None
        run = start_run(connection, "import", home.now(), source_id=source_id, as_of=as_of)
        origin = {"source_id": source_id, "run_id": run.id, "landed_at": home.now()}
        [document_id] = insert_rows(connection, documents, [document | origin])
    with ending(home, run):
        yield Landing(home, run, document_id, report)


def _keep_bytes(home: Home, file: File) -> Values:
    content = file.read()
    return {"hash": home.raw.put(content), "role": "file", "url": file.name, "size": len(content)}


def _without_repeats(groups: dict[str, list[Entry]]) -> tuple[Counter[str], list[tuple[str, Reject]]]:
    """An id counts at its first row. A later row that says the same is a repeat; any other is rejected."""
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
    """It has no external id of its own, so that the first row's being read doesn't close it."""
    values = plain_listing(entry.listing)
    values |= {f"attributes.{name}": value for name, value in values.pop("attributes").items()}
    written = {
        name: "" if value is None else as_text(value) for name, value in values.items() if name != "row"
    }
    reason = f"its id is already on row {first.row}, with other values"
    return Reject(row=entry.row, reason=reason, values=written, source=entry.listing.source)
