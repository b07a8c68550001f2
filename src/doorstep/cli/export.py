"""`doorstep export`: stored data, as a file."""

from typing import Annotated

import typer

from doorstep.cli.shared.console import Output, check_output, write_output
from doorstep.cli.shared.filter_options import value_what_is_due, with_filters
from doorstep.cli.shared.installation import open_installation
from doorstep.exports.formats import choose_format, is_flat
from doorstep.exports.table import Format
from doorstep.search.filters import Filters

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
    output: Output = None,
    estimates: Annotated[
        bool, typer.Option("--estimates", help="First value the properties that have no current estimate.")
    ] = False,
) -> None:
    """Write stored data, removed listings included."""
    from doorstep.exports.datasets import open_dataset

    format = choose_format(format, output)
    check_output(format, output)
    if estimates:
        value_what_is_due()
    with (
        open_installation() as installation,
        open_dataset(installation, dataset, filters, flat=is_flat(format)) as table,
    ):
        write_output(table, format, output)
