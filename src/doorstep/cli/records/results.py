"""Finish the work on files of records, and say how each went or would go."""

import asyncio
from collections.abc import Collection, Iterable, Mapping
from typing import cast

from doorstep.cli.shared.console import note, progress, say, show_table
from doorstep.collect.rejects import first_rejects
from doorstep.installation import Installation
from doorstep.jobs.once import settle_records
from doorstep.model import DoorstepError
from doorstep.model.remedies import install_extra, restated
from doorstep.records.collect.report import PREVIEWED, Preview, Report
from doorstep.records.collect.wording import effects, outcome, states_in_words
from doorstep.records.counties import has_roll
from doorstep.records.queries import FileRow, SignalFilter, count_states, find_files
from doorstep.records.read.columns import IGNORE
from doorstep.records.read.headers import bare
from doorstep.records.read.roll import NAME_THE_ID
from doorstep.records.read.signals import NAME_THE_KIND, NAME_THE_PROPERTY

MOST_REJECTS = 5
_STORED_REMEDIES = (NAME_THE_ID, NAME_THE_PROPERTY, NAME_THE_KIND, install_extra("records"))


def finish_work(installation: Installation) -> None:
    with progress("Reading and matching") as report:
        asyncio.run(settle_records(installation, report))


def read_and_report(
    installation: Installation, file_ids: Collection[int], corrections: Mapping[str, str] | None = None
) -> None:
    finish_work(installation)
    with installation.db.read() as connection:
        files = find_files(connection, file_ids)
        layouts = {
            str(file["columns"]): file for file in reversed(files) if file["columns"] and file["report"]
        }
        for file in reversed(layouts.values()):
            _show_reading(file["columns"] or {}, cast(Report, file["report"]))
        _note_idle(corrections or {}, (header for file in files for header in file["columns"] or ()))
        for file in files:
            if file["waiting"]:
                say(f"{file['url']} is waiting. {file['waiting']} Then run: doorstep records extract")
            elif file["outcome"] == "complete":
                _show_outcome(file)
                for reject in first_rejects(connection, file["run_id"], MOST_REJECTS):
                    _show_reject(reject["row"], reject["reason"])
        for county_id, county in {file["county_id"]: file["county"] for file in files}.items():
            if states := count_states(connection, SignalFilter(county)):
                say(f"Signals in {county}: {states_in_words(states)}.")
                if not has_roll(connection, county_id):
                    note(f"No roll is loaded under the name '{county}'. Load it with: doorstep records roll")
    if loaded := [str(file["id"]) for file in files if file["outcome"] == "complete"]:
        how = f"undo {' '.join(loaded)}" if len(loaded) <= 10 else "undo --source NAME"
        note(f"To take it back: doorstep records {how}")
    failed = (file for file in files if not file["waiting"] and file["outcome"] != "complete")
    faults = [f"{file['url']}: {file['message'] or 'Not read. See: doorstep status'}" for file in failed]
    _fail([restated(fault, "terminal", *_STORED_REMEDIES) for fault in faults])


def show_previews(previews: Iterable[Preview], corrections: Mapping[str, str]) -> None:
    faults, headers = [], set[str]()
    for one in previews:
        headers.update(one.columns)
        _show_reading(one.columns, one.report)
        if one.fault:
            faults.append(f"{one.name}: {one.fault.worded('terminal')}")
            continue
        first = "the first " if one.rows == PREVIEWED else ""
        say(f"{one.name}: {first}{one.rows:,} read, {len(one.rejects):,} rejected. Nothing is stored.")
        for warning in one.report["warnings"]:
            note(f"Warning: {warning}")
        for reject in one.rejects[:MOST_REJECTS]:
            _show_reject(reject.row, reject.reason)
    _note_idle(corrections, headers)
    _fail(faults)


def _show_reading(columns: dict[str, str], report: Report) -> None:
    if columns:
        width = min(max(map(len, columns)), 40)
        note("Columns (correct one with --map HEADER=FIELD):")
        for header, field in columns.items():
            note(f"  {header:<{width}}  {field}")
    if report["unused"]:
        note(f"Not used: {', '.join(report['unused'])}")
    if samples := report["samples"]:
        labels = [label for label in samples[0] if any(row[label] for row in samples)]
        show_table(labels, ([row[label] for label in labels] for row in samples))


def _show_outcome(file: FileRow) -> None:
    say(f"{file['url']}: {outcome(file)}")
    for line in effects(file):
        say(f"  {line}")
    counts = file["counts"] or {}
    if counts.get("doubtful"):
        note("  If it is the whole list, load it again with --complete.")
    elif counts.get("ended") and not file["complete"]:
        note("  If it is only a part, load it again with --partial.")
    for warning in file["report"]["warnings"] if file["report"] else ():
        note(f"Warning: {warning}")


def _show_reject(row: int | None, reason: str) -> None:
    say(f"  {f'row {row}' if row else 'rejected'}: {reason}")


def _note_idle(corrections: Mapping[str, str], headers: Iterable[str]) -> None:
    mapped = set(map(bare, headers))
    for header, field in corrections.items():
        if header not in mapped and field != IGNORE:
            note(f"--map had no effect on {field}: no column has that header.")


def _fail(faults: list[str]) -> None:
    for line in faults[:-1]:
        note(line)
    if faults:
        raise DoorstepError(faults[-1])
