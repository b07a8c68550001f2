"""Rejects that were exported and fixed by hand go back into the imports that they came from."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, select

from doorstep.collect.files.batches import BATCH, Entry, finish_dump, one_batch, store_rows
from doorstep.collect.files.load import Landing, Loaded, Report, landing_of
from doorstep.collect.files.options import File, ImportOptions
from doorstep.collect.files.staged_rows import rows_to_stage
from doorstep.collect.rejects import RejectRow, close_rejects, find_rejects, restate_rejects
from doorstep.extract.tables import Cells, Row, Table, read_table, table_from
from doorstep.history.dumps.lookalikes import is_content_key, key_of
from doorstep.history.dumps.series import Dump, find_dumps
from doorstep.history.dumps.sightings import REJECTED, describe
from doorstep.history.intake import store_sightings
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import DoorstepError, Listing, Reject
from doorstep.model.cells import unguarded
from doorstep.store.batches import batches
from doorstep.store.schema.dumps import sightings

_VALUE = "values."
_ID_TAKEN = "its id is already on another row of its file"


class Fix(NamedTuple):
    reject: RejectRow
    values: dict[str, str]
    problem: str | None
    places: list[tuple[Dump, int]]  # each file that had the row, and where; none for a crawl's reject


def is_rejects_export(headers: Sequence[str]) -> bool:
    return "reject_id" in headers and any(name.startswith(_VALUE) for name in headers)


def mend(installation: Installation, file: File, cells: Cells, report: Report) -> Loaded:
    with installation.db.read() as connection:
        fixes = list(_fixes(connection, cells))
    names = sorted({fix.reject["source"] for fix in fixes})
    still_open = {fix.reject["key"]: fix for fix in fixes if not fix.reject["closed_at"]}
    if not still_open:
        return Loaded(names, Counter(rows=len(fixes)), already=True)
    alike = defaultdict(list)
    for fix in still_open.values():
        alike[fix.reject["source"], fix.places[0][0].id if fix.places else None, *fix.values].append(fix)
    read = [
        (fix, one.reject or one.listing)
        for group in alike.values()
        for fix, one in zip(group, rows_to_stage(_table(installation, group)), strict=True)
    ]
    with landing_of(installation, file, names, None, report) as landing:
        done_before = len(fixes) - len(read)
        landing.run.counts.update(rows=len(fixes), read=done_before, unchanged=done_before)
        for batch in batches(read, BATCH):
            with one_batch(installation) as connection:
                _apply(landing, connection, batch)
        for dump in {dump.id: dump for fix, _ in read for dump, _ in fix.places}.values():
            if dump.complete:  # a row that has no id may have been sparing its look-alikes
                landing.run.counts += finish_dump(installation, dump, landing.run.id, complete=True)
    return Loaded(names, +landing.run.counts, landing.first_rejects, run_id=landing.run.id)


def _fixes(connection: Connection, cells: Cells) -> Iterator[Fix]:
    series = {dump.id: dump for dump in find_dumps(connection)}
    for batch in batches(cells.rows()):
        texts = ([unguarded(cell) if cells.is_csv else cell for cell in row.cells] for row in batch)
        rows = [dict(zip(cells.headers, row, strict=False)) for row in texts]
        known = find_rejects(connection, [row["reject_id"].strip() for row in rows])
        sources = {reject["source_id"] for reject in known.values()}
        query = select(sightings).where(
            sightings.c.source_id.in_(sources), REJECTED, sightings.c.digest.in_(known)
        )
        places = defaultdict(list)
        for seen in connection.execute(query.order_by(sightings.c.at)):
            places[seen.digest].append((series[seen.dump_id], seen.row))
        for line, row in zip(batch, rows, strict=True):
            if not (reject := known.get(row["reject_id"].strip())):
                raise DoorstepError(
                    f"Row {line.line}: there is no reject '{row['reject_id'][:40]}' here, so nothing was "
                    "imported. Leave the reject_id column as it was exported."
                )
            values = {name: row.get(_VALUE + name, old) for name, old in reject["raw_values"].items()}
            yield Fix(reject, values, line.problem, places[reject["key"]])


def _table(installation: Installation, fixes: Sequence[Fix]) -> Table:
    """The fixed rows as a table, with the original file's columns and notations: a few rows can't tell."""
    first, rows = fixes[0], [Row(n, list(fix.values.values()), fix.problem) for n, fix in enumerate(fixes, 1)]
    cells = Cells(list(first.values), lambda: iter(rows))
    source, options = first.reject["source"], ImportOptions()
    if first.places:
        dump = first.places[0][0]
        options = ImportOptions.from_json(dump.reading)
        with suppress(DoorstepError):  # it has been pruned, or was a saved page
            original = read_table(installation.raw.get(dump.hash), source, options.hints, options.table)
            if original.cells.headers == cells.headers:
                return replace(original, cells=cells, source=source)
    mapping = tuple(pair for pair in options.table.mapping if pair[0] in cells.headers)
    return table_from(cells, source, options.hints, replace(options.table, mapping=mapping, source=source))


def _apply(landing: Landing, connection: Connection, batch: Sequence[tuple[Fix, Listing | Reject]]) -> None:
    good, taken = [], _taken_ids(connection, batch)
    still_wrong: dict[int, Reject] = {}
    for fix, read in batch:
        ids = {(dump.id, read.external_id) for dump, _ in fix.places}
        if isinstance(read, Listing) and not ids & taken:
            good.append((fix, read))
            taken |= set() if is_content_key(key_of(str(read.external_id))) else ids
        else:
            reason = read.reason if isinstance(read, Reject) else _ID_TAKEN
            still_wrong[fix.reject["id"]] = Reject(
                row=fix.reject["row"], sheet_row=fix.reject["sheet_row"], reason=reason, values=fix.values
            )
    restate_rejects(connection, still_wrong)
    landing.note_rejects(list(still_wrong.values()))
    new = _store(connection, landing.installation, good, landing.run.id)["new"]
    landing.run.counts.update(read=len(good), new=new, updated=len(good) - new)


def _store(
    connection: Connection, installation: Installation, good: Sequence[tuple[Fix, Listing]], run_id: int
) -> Counter[str]:
    """Store fixed rows at the moments when they were first met, so that they overrule nothing newer."""
    keys = [fix.reject["key"] for fix, _ in good]
    of_sources = sightings.c.source_id.in_({fix.reject["source_id"] for fix, _ in good})
    connection.execute(sightings.delete().where(of_sources, REJECTED, sightings.c.digest.in_(keys)))
    close_rejects(connection, keys, installation.now())
    series = {dump.id: dump for fix, _ in good for dump, _ in fix.places}
    groups: defaultdict[int, defaultdict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    crawled = defaultdict(list)
    for fix, listing in good:
        key, description = key_of(str(listing.external_id)), describe(listing)
        for dump, row in fix.places:
            groups[dump.id][key].append(Entry(row, copy(listing), description))
        if not fix.places:
            crawled[fix.reject["created_at"]].append(listing)
    counts: Counter[str] = Counter()
    for dump_id, rows in groups.items():
        counts += store_rows(connection, installation, series[dump_id], rows, run_id, newest=False)
    for at, seen in crawled.items():
        counts += store_sightings(
            connection, installation, seen, Sighting(via="file", at=at, run_id=run_id, silent=True)
        ).counts
    return counts


def _taken_ids(
    connection: Connection, batch: Sequence[tuple[Fix, Listing | Reject]]
) -> set[tuple[int, str | None]]:
    query = select(sightings.c.dump_id, sightings.c.key).where(
        sightings.c.source_id.in_({fix.reject["source_id"] for fix, _ in batch}),
        sightings.c.key.in_({read.external_id for _, read in batch}),
        ~REJECTED,
    )
    return {(row.dump_id, row.key) for row in connection.execute(query)}
