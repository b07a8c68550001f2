"""The part of `doorstep import` that takes saved pages and mail."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from doorstep.cli.console import note, progress, say
from doorstep.cli.running import finish_up
from doorstep.model import DoorstepError

if TYPE_CHECKING:
    from doorstep.collect.loading.options import File, Reading
    from doorstep.collect.loading.saved import Taken
    from doorstep.store.home import Home

MOST_NAMED = 30  # of each kind


def folder_files(folder: Path, how: "Reading") -> "list[File]":
    from doorstep.collect.loading.folders import saved_in
    from doorstep.collect.loading.options import File

    wanted, others = saved_in(folder)
    if not wanted:
        raise DoorstepError(f"{folder} holds no saved page and no mail. To import tables, name the files.")
    if others:
        names = ", ".join(path.name for path in others[:3]) + (", ..." if len(others) > 3 else "")
        note(f"Passed over, as not pages or mail: {len(others):,} ({names})")
    return [File(path.relative_to(folder).as_posix(), path, how) for path in wanted]


def import_pages(home: "Home", files: "Sequence[File]", as_of: datetime | None) -> None:
    from doorstep.collect.loading.saved import import_saved

    with progress("Importing") as report:

        def one_by_one() -> "Iterator[File]":
            for done, file in enumerate(files):
                report(done, len(files))
                yield file

        taken = import_saved(home, one_by_one(), as_of)
    _show_remarks(taken)
    if taken.gave_nothing:
        raise DoorstepError("No listing was found, so nothing was stored.")
    say(_summary(taken))
    finish_up(home)


def _show_remarks(taken: "Taken") -> None:
    for kind in ("blocked", "gone", "empty", "unreadable"):
        remarks = sorted((one for one in taken.remarks if one.kind == kind), key=lambda one: one.name)
        for remark in remarks[:MOST_NAMED]:
            say(f"{kind}: {remark.name}" + (f" ({remark.why})" if remark.why else ""))
        if len(remarks) > MOST_NAMED:
            say(f"{kind}: {len(remarks) - MOST_NAMED:,} more")
    if taken.counts["other_mail"]:
        say(f"Messages that advertise no home, and were not stored: {taken.counts['other_mail']:,}")


def _summary(taken: "Taken") -> str:
    counts = taken.counts
    already = f"Already imported: {counts['already']:,}."
    if not counts["pages"]:
        return f"{already} Nothing changed."
    names = ("new", "updated", "unchanged", "removed")
    shares = ", ".join(f"{counts[name]:,} {name}" for name in names if counts[name])
    return (
        f"Pages and messages stored: {counts['pages']:,}. Listings: {counts['listings']:,}"
        + (f" ({shares})." if shares else ".")
        + (f" Rejected: {counts['rejects']:,}." if counts["rejects"] else "")
        + (f" {already}" if counts["already"] else "")
    )
