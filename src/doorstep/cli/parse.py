"""`doorstep parse`: what Doorstep reads in a saved page, a table or a filing."""

import json
import sys
from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated, Any

import typer

from doorstep.cli.shared import file_options as reading
from doorstep.cli.shared.console import printable
from doorstep.files import read_file
from doorstep.model import Hints, Page
from doorstep.model.plain import plain_page
from doorstep.model.signal import Signal, plain_signal
from doorstep.paths import installation_folder

app = typer.Typer()


@app.command()
def parse(
    file: Annotated[Path, typer.Argument(help="A saved page, a portal's JSON reply, a table or a filing.")],
    url: reading.Url = None,
    generic: Annotated[bool, typer.Option("--generic", help="Ignore the portals' profiles.")] = False,
    filing: Annotated[bool, typer.Option("--filing", help="Read it as a public record.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Add where each value was read.")] = False,
    country: reading.Country = None,
    city: reading.City = None,
    currency: reading.Currency = None,
    transaction: reading.RentOrSale = None,
    columns: reading.Columns = None,
    mapping: reading.Mapping = None,
    decimal: reading.DecimalMark = None,
    date_order: reading.DateOrder = None,
) -> None:
    """Print what Doorstep reads in a file, as JSON. Stores nothing and uses no network."""
    from doorstep.extract.tables import table_options, table_page
    from doorstep.places import locate

    hints = reading.hints_from(country, currency, transaction)
    content = read_file(file)
    if filing or content.startswith(b"%PDF-"):
        _print(_read_filing(content, file.name))
        return
    if columns or mapping or _is_table(file, content, url):
        options = table_options(
            columns=columns, mapping=mapping, decimal=decimal, date_order=date_order, city=city
        )
        page = table_page(content, file.name, hints, options)
    else:
        page = _read_page(file, content, url, hints, generic=generic)
    for listing in page.listings:
        locate(listing)
    _print(_explained(page) if explain else plain_page(page))


def _is_table(file: Path, content: bytes, url: str | None) -> bool:
    """Whether to read a file as a table. JSON that came from a URL is a portal's reply instead."""
    from doorstep.extract.saved import saved_format
    from doorstep.extract.tables import is_table

    start = content[:4096]
    is_reply = url is not None and start.removeprefix(BOM_UTF8).lstrip().startswith((b"[", b"{"))
    return not is_reply and not saved_format(file.name, start) and is_table(file.name, start)


def _read_page(file: Path, content: bytes, url: str | None, hints: Hints, *, generic: bool) -> Page:
    from doorstep.extract.saved import read_saved_file
    from doorstep.profiles import load_profiles

    profiles = None if generic else load_profiles(installation_folder() / "profiles")
    return read_saved_file(file.name, content, url, hints, profiles)


def _read_filing(content: bytes, name: str) -> dict[str, Any]:
    from doorstep.records.read.filing import read_filing

    found = read_filing(content)
    return {
        "kind": "filing",
        "listings": [],
        "next_url": None,
        "signals": [plain_signal(one) | {"document": name} for one in found if isinstance(one, Signal)],
        "rejects": [{"row": one.row, "reason": one.reason} for one in found if not isinstance(one, Signal)],
    }


def _explained(page: Page) -> dict[str, Any]:
    shown = plain_page(page)
    for listing, values in zip(page.listings, shown["listings"], strict=True):
        values["origins"] = {name: at for name, at in listing.origins.items() if values.get(name) is not None}
    return shown | {"drifted": page.drifted}


def _print(values: dict[str, Any]) -> None:
    """Print values as JSON, always in UTF-8, whatever the console's own encoding."""
    text = json.dumps(values, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    sys.stdout.buffer.write(f"{printable(text)}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()
