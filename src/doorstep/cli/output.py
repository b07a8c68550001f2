"""Where a command's table goes: to `--output`, or else to standard output."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from doorstep.cli.console import note
from doorstep.exports.formats import FORMATS, save_table, write_table
from doorstep.exports.table import Format, Table
from doorstep.model import UsageError

Output = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="Default: standard output.")
]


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
