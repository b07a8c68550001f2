"""`doorstep report`: a place's market as one page."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from doorstep.cli.shared.console import Output, note
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError

app = typer.Typer()


@app.command()
def report(
    place: Annotated[str, typer.Option(help="A place or a country.")],
    output: Output = None,
    period: Annotated[Literal["week", "month", "quarter"], typer.Option(help="What it covers.")] = "month",
    at: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], help="The last period with data up to this day. Default: the latest."
        ),
    ] = None,
) -> None:
    """Write a place's market report: one HTML page that prints well."""
    _write(place, output, period, at)


def _write(
    place: str, output: Path | None, period: Literal["week", "month", "quarter"], at: datetime | None
) -> None:
    from doorstep.files import replacing
    from doorstep.market import find_place_key, update_market
    from doorstep.market.report import make_report

    if output and output.suffix.lower() not in (".html", ".htm", ""):
        raise UsageError(
            "A report is an HTML page, so end its name in .html. A browser can print it as a PDF."
        )
    if output is None and sys.stdout.isatty():
        raise UsageError("A terminal can't show the report. Add --output FILE.html.")
    with open_installation() as installation:
        with installation.db.read() as connection:
            key = find_place_key(connection, place)
        update_market(installation, [period])
        with installation.db.read() as connection:
            made = make_report(connection, key, installation.now().date(), period, at.date() if at else None)
    if output:
        with replacing(output) as file:
            file.write(made.html.encode())
        note(f"Wrote “{made.title}” to {output}.")
    else:
        sys.stdout.buffer.write(made.html.encode())
