"""Finish the work on files of records, and say how each went."""

import asyncio
from collections import Counter
from collections.abc import Collection, Mapping

from doorstep.cli.shared.console import note, progress, say
from doorstep.collect.rejects import first_rejects
from doorstep.installation import Installation
from doorstep.jobs.once import settle_records
from doorstep.model import DoorstepError
from doorstep.records.collect.files import ROLL
from doorstep.records.counties import has_roll
from doorstep.records.queries import FileRow, SignalFilter, count_states, find_files
from doorstep.records.read.columns import IGNORE
from doorstep.records.read.headers import bare

_SHARES = {
    "new": "new",
    "updated": "updated",
    "unchanged": "unchanged",
    "repeated": "repeating an earlier row",
}
_STATES = {
    "matched": "matched",
    "review": "to review",
    "unmatched": "unmatched",
    "pending": "still to be matched",
}


def read_and_report(
    installation: Installation, file_ids: Collection[int], corrections: Mapping[str, str] | None = None
) -> None:
    with progress("Reading and matching") as report:
        asyncio.run(settle_records(installation, report))
    with installation.db.read() as connection:
        files = find_files(connection, file_ids)
        for columns in {str(file["columns"]): file["columns"] for file in files if file["columns"]}.values():
            _show_columns(columns)
        mapped = {bare(header) for file in files for header in file["columns"] or ()}
        for header, field in (corrections or {}).items():
            if header not in mapped and field != IGNORE:
                note(f"--map had no effect on {field}: no column has that header.")
        for file in files:
            if file["waiting"]:
                say(f"{file['url']} is waiting. {file['waiting']} Then run: doorstep records extract")
            elif file["outcome"] == "complete":
                say(_summary(file))
                for reject in first_rejects(connection, file["run_id"], 5):
                    place = f"row {reject['row']}" if reject["row"] else "rejected"
                    say(f"  {place}: {reject['reason']}")
        for county_id, county in {file["county_id"]: file["county"] for file in files}.items():
            if states := count_states(connection, SignalFilter(county)):
                say(f"Signals in {county}: {_listed(Counter(states), _STATES)}.")
                if not has_roll(connection, county_id):
                    note(f"No roll is loaded under the name '{county}'. Load it with: doorstep records roll")
    if failed := [file for file in files if not file["waiting"] and file["outcome"] != "complete"]:
        *others, last = [
            f"{file['url']}: {file['message'] or 'Not read. See: doorstep status'}" for file in failed
        ]
        for line in others:
            note(line)
        raise DoorstepError(last)


def _show_columns(columns: dict[str, str]) -> None:
    width = min(max(map(len, columns)), 40)
    note("Columns (correct one with --map HEADER=FIELD):")
    for header, field in columns.items():
        note(f"  {header:<{width}}  {field}")


def _summary(file: FileRow) -> str:
    counts: Counter[str] = Counter(file["counts"])
    read, shares = counts["rows"] - counts["rejects"], _listed(counts, _SHARES)
    noun = ("parcel" if file["holds"] == ROLL else "signal") + ("" if read == 1 else "s")
    return (
        f"{file['url']}: {read:,} {noun}{f' ({shares})' if shares else ''}, {counts['rejects']:,} rejected."
    )


def _listed(counts: Counter[str], words: dict[str, str]) -> str:
    return ", ".join(f"{counts[key]:,} {label}" for key, label in words.items() if counts[key])
