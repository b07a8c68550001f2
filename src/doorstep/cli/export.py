"""`doorstep export`: stored data, as a file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from doorstep.cli.console import note
from doorstep.cli.filter_options import value_what_is_due, with_filters
from doorstep.exports.formats import FORMATS, choose_format, is_flat, save_table, write_table
from doorstep.exports.table import Format
from doorstep.model import UsageError
from doorstep.model.filters import Filters

app = typer.Typer()


@app.command()
@with_filters
def export(
    dataset: Annotated[
        str, typer.Argument(help="listings, properties, events, rejects, duplicates, signals or runs.")
    ],
    filters: Filters,
    format: Annotated[
        Format | None, typer.Option(help="Default: what --output's suffix says, else jsonl.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Default: standard output.")
    ] = None,
    estimates: Annotated[
        bool, typer.Option("--estimates", help="First value the properties that have no current estimate.")
    ] = False,
) -> None:
    """Write stored data, removed listings included."""
    from doorstep.exports.datasets import open_dataset
    from doorstep.store.home import open_home

    format = choose_format(format, output)
    if output is None and FORMATS[format].binary and sys.stdout.isatty():
        raise UsageError(f"A terminal can't show {format}. Add --output FILE.")
    if estimates:
        value_what_is_due()
    with open_home() as home, open_dataset(home, dataset, filters, flat=is_flat(format)) as table:
        if output:
            count = save_table(table, format, output)
            note(f"Wrote {count:,} {'row' if count == 1 else 'rows'} to {output}.")
        else:
            write_table(table, format, sys.stdout.buffer)
            sys.stdout.buffer.flush()
