"""`doorstep records`: county rolls, and the public records that sit on their parcels."""

from pathlib import Path
from typing import Annotated

import typer

from doorstep.cli import record_options as options
from doorstep.cli.console import note, say, show_table
from doorstep.cli.record_sources import group as source_commands
from doorstep.model import DoorstepError, UsageError

app = typer.Typer()
group = typer.Typer(help="Load parcel rolls and public records, and match them.", no_args_is_help=True)
app.add_typer(group, name="records")

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, ZIPs or folders.")]


@group.command()
def roll(files: Files, county: options.County, mapping: options.Mapping = None) -> None:
    """Load a county's parcels from CSV, xlsx, GeoJSON or a shapefile. A newer roll updates them."""
    _load(files, county, options.holds(None, roll=True), None, mapping)


@group.command()
def add(
    files: Files,
    county: options.County,
    kind: options.Kind = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the file's name.")] = None,
    mapping: options.Mapping = None,
) -> None:
    """Load signals from tables and filings, and match them to the county's parcels."""
    _load(files, county, options.holds(kind, roll=False), source, mapping)


@group.command()
def unmatched(
    county: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    review: Annotated[bool, typer.Option("--review", help="Only those with a likely parcel.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 50,
) -> None:
    """Show signals that have no parcel, and why."""
    from doorstep.catalog.browsing_signals import UNPLACED, count_states, find_signals
    from doorstep.catalog.counties import find_county
    from doorstep.store.home import open_home
    from doorstep.store.schema.records import signals

    with open_home() as home, home.db.read() as connection:
        wanted = [signals.c.state == "review" if review else UNPLACED]
        if county:
            wanted.append(signals.c.county_id == find_county(connection, county)["id"])
        rows = find_signals(connection, *wanted, owners=False, limit=limit)
        total = sum(count_states(connection, *wanted).values())
    if not rows:
        say("No signal is waiting for a parcel.")
        return
    show_table(
        ("signal", "county", "kind", "property", "why", "candidates"),
        (
            (
                *(row[name] for name in ("signal_id", "county", "kind")),
                "\n".join(filter(None, (row["address"], row["stated_parcel_id"]))),
                row["reason"],
                "\n".join(
                    f"{one['parcel_id']}  {one['address']}  {one['probability']:.0%}"
                    for one in row["evidence"]
                ),
            )
            for row in rows
        ),
    )
    note(f"{len(rows):,} of {total:,}. Settle one with: doorstep records match SIGNAL PARCEL_ID")


@group.command()
def match(
    signal: Annotated[int, typer.Argument(min=1, max=2**62, help="As `records unmatched` numbers it.")],
    parcel_id: Annotated[str | None, typer.Argument(metavar="[PARCEL_ID]")] = None,
    none: Annotated[bool, typer.Option("--none", help="The signal sits on no parcel.")] = False,
) -> None:
    """Put a signal on a parcel by hand, or take it off one."""
    import asyncio

    from doorstep.catalog.browsing_signals import get_signal
    from doorstep.jobs.records import settle_records
    from doorstep.match.parcels.assign import match_by_hand
    from doorstep.store.home import open_home

    if none == (parcel_id is not None):
        raise UsageError("Give either a parcel id or --none.")
    with open_home() as home:
        with home.db.write() as connection:
            match_by_hand(connection, signal, parcel_id, home.now())
            placed = get_signal(connection, signal, owners=False)["parcel_id"]
        asyncio.run(settle_records(home))
    say(f"Signal {signal} is on {f'parcel {placed}' if placed else 'no parcel'}.")


group.add_typer(source_commands)


def _load(paths: list[Path], county: str, holds: str, source: str | None, mapping: list[str] | None) -> None:
    from doorstep.cli.record_results import read_and_report
    from doorstep.collect.records.unpacking import files_at
    from doorstep.jobs.records import land_files
    from doorstep.store.home import open_home

    corrections = options.corrections(mapping, holds)
    for path in paths:
        path.stat()  # a slip in the last name is told before the first file is loaded
    with open_home() as home:
        file_ids = []
        for path in paths:
            name = (source or "").strip() or f"{county.strip()}/{path.resolve().stem}"
            files = files_at(path, home.settings.records.max_bytes)
            landed = land_files(home, files, county=county, holds=holds, source=name, corrections=corrections)
            if not landed:
                raise DoorstepError(f"{path} holds no table and no filing.")
            file_ids += landed
        read_and_report(home, file_ids, corrections)
