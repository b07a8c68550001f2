"""`doorstep report`: a place's market as one page, written to a file or sent each month."""

import sys
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from doorstep.cli.destinations import as_operator, completed
from doorstep.cli.shared.console import Output, note, show_table
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError

if TYPE_CHECKING:
    from doorstep.installation import Installation
    from doorstep.market import Span

app = typer.Typer()


@app.command()
def report(
    place: Annotated[str | None, typer.Option(help="A place or a country.")] = None,
    output: Output = None,
    period: Annotated[Literal["week", "month", "quarter"], typer.Option(help="What it covers.")] = "month",
    at: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], help="The last period with data up to this day. Default: the latest."
        ),
    ] = None,
    monthly: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL_OR_NUMBER", help="Send it to a destination now, and each month. Repeatable."
        ),
    ] = None,
    stop: Annotated[bool, typer.Option("--stop", help="Stop sending the report of --place.")] = False,
    listed: Annotated[bool, typer.Option("--list", help="Show the reports that are sent monthly.")] = False,
) -> None:
    """Write a place's market report, as one HTML page that prints well, or send it monthly."""
    writes = bool(output or at or period != "month")
    if writes + bool(monthly) + stop + listed > 1:
        raise UsageError("--monthly, --stop and --list each go alone, with no --output, --period or --at.")
    if listed:
        _list()
    elif not place:
        raise UsageError("Say which place to report on: --place NAME")
    elif monthly:
        _send_monthly(place, monthly)
    elif stop:
        _stop(place)
    else:
        _write(place, output, period, at.date() if at else None)


def _write(place: str, output: Path | None, span: "Span", at: date | None) -> None:
    from doorstep.files import replacing
    from doorstep.market.report import make_report

    if output and output.suffix.lower() not in (".html", ".htm", ""):
        raise UsageError(
            "A report is an HTML page, so end its name in .html. A browser can print it as a PDF."
        )
    if output is None and sys.stdout.isatty():
        raise UsageError("A terminal can't show the report. Add --output FILE.html.")
    with open_installation() as installation:
        key = _brought_up_to_date(installation, place, span)
        with installation.db.read() as connection:
            made = make_report(connection, key, installation.now().date(), span, at)
    if output:
        with replacing(output) as file:
            file.write(made.html.encode())
        note(f"Wrote “{made.title}” to {output}.")
    else:
        sys.stdout.buffer.write(made.html.encode())


def _send_monthly(place: str, targets: list[str]) -> None:
    import asyncio

    from doorstep.alerts.destinations import add_destination, owned_destinations
    from doorstep.alerts.monthly_reports import owe_due_reports, send_monthly
    from doorstep.jobs.pipeline import settle

    with as_operator() as (installation, owner_id):
        key = _brought_up_to_date(installation, place, "month")
        ids = [int(one) for one in targets if one.isdecimal()]
        urls = [completed(installation, owner_id, one) for one in targets if not one.isdecimal()]
        with installation.db.write() as connection:
            for url in urls:
                ids += add_destination(connection, owner_id, url, installation.now(), trusted=True)
            send_monthly(connection, owner_id, key, ids, installation.now())
        owe_due_reports(installation)
        asyncio.run(settle(installation))
        with installation.db.read() as connection:
            for one in owned_destinations(connection, owner_id, ids):
                trouble = f" Sending has failed so far: {one.error}" if one.error else ""
                note(
                    f"{one.label} gets this report monthly, from `doorstep serve`, `watch` or `run`.{trouble}"
                )


def _stop(place: str) -> None:
    from doorstep.alerts.monthly_reports import stop_monthly
    from doorstep.market import find_place_key

    with as_operator() as (installation, owner_id), installation.db.write() as connection:
        if not stop_monthly(connection, owner_id, find_place_key(connection, place)):
            raise UsageError(f"No report on {place} is sent monthly. See: doorstep report --list")
    note("Stopped.")


def _list() -> None:
    from doorstep.alerts.monthly_reports import list_monthly_reports

    with as_operator() as (installation, owner_id), installation.db.read() as connection:
        reports = list_monthly_reports(connection, owner_id)
    if reports:
        show_table(
            ("Place", "Key", "Sent to"), ((one.place, one.place_key, one.destination) for one in reports)
        )
    else:
        note("No report is sent monthly. Add one: doorstep report --place NAME --monthly URL")


def _brought_up_to_date(installation: "Installation", place: str, span: "Span") -> str:
    """Bring the market figures up to date, and return the place's key."""
    from doorstep.market import find_place_key, update_market

    with installation.db.read() as connection:
        key = find_place_key(connection, place)
    update_market(installation, [span])
    return key
