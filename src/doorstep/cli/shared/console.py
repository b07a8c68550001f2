"""Results go to standard output or to `--output`; progress and logs go to standard error."""

import io
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.exports.formats import FORMATS, save_table, write_table
from doorstep.exports.table import Format, Table
from doorstep.model import UsageError
from doorstep.model.duration import write_duration
from doorstep.model.errors import logged_words

if TYPE_CHECKING:
    from doorstep.collect.health import PastRun, SourceHealth


_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

Output = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="Default: standard output.")
]


def use_utf8() -> None:
    """Write UTF-8 to pipes and files, as the system's code page on Windows can't spell most places."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def printable(text: object) -> str:
    """The text without control characters, so that a portal's text can't drive the terminal."""
    return _CONTROL.sub("", str(text))


def say(text: str) -> None:
    print(printable(text), flush=True)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def complain(text: str) -> None:
    note(f"error: {' '.join(text.split())}")


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, title: str | None = None) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, title=title and printable(title), title_justify="left", box=SIMPLE_HEAD)
    for row in rows:
        table.add_row(*("" if cell is None else printable(cell) for cell in row))
    width = None if sys.stdout.isatty() else 240
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Yields `report(done, total)`, which draws a bar on a terminal and nothing elsewhere."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(escape(printable(label)), total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # the log may be on the disk that it says is full
            note(self.format(record))  # looks the stream up each time, as a progress bar replaces it


class _ForTheTerminal(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        record.message = logged_words(record, "terminal")
        return super().formatMessage(record)


def start_logging(*, debug: bool) -> None:
    """Send Doorstep's log to standard error. Other libraries' logs are dropped, as they hold secrets."""
    handler = _ToStandardError()
    handler.setFormatter(_ForTheTerminal("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.getLogger().handlers = [logging.NullHandler()]
    logger = logging.getLogger("doorstep")
    logger.handlers = [handler]
    logger.setLevel(logging.DEBUG if debug else logging.INFO)


def when(moment: datetime | None, now: datetime) -> str | None:
    if moment is None:
        return None
    gap = write_duration(timedelta(seconds=round(abs(moment - now).total_seconds())))
    return f"in {gap}" if moment > now else f"{gap} ago"


def size(count: int) -> str:
    unit, scale = next((pair for pair in (("GB", 1e9), ("MB", 1e6)) if count >= pair[1]), ("kB", 1e3))
    return f"{count / scale:,.1f} {unit}"


def run_in_brief(run: "PastRun | None", now: datetime) -> str:
    if run is None:
        return "never"
    outcome = f"{run.outcome}: {run.message}" if run.message else run.outcome or "unfinished"
    return f"{run.kind} {when(run.started_at, now)}, {outcome}"


def explain_troubles(sources: "Iterable[SourceHealth]") -> None:
    for source in sources:
        if source.trouble:
            say(f"{source.name}: {source.health}. {source.trouble.explained('terminal')}")


def check_output(format: Format, output: Path | None) -> None:
    if output is None and FORMATS[format].binary and sys.stdout.isatty():
        raise UsageError(f"A terminal can't show {format}. Add --output FILE.")


def write_output(table: Table, format: Format, output: Path | None) -> None:
    if output:
        count = save_table(table, format, output)
        note(f"Wrote {count:,} {'row' if count == 1 else 'rows'} to {output}.")
    else:
        write_table(table, format, sys.stdout.buffer)
        sys.stdout.buffer.flush()
