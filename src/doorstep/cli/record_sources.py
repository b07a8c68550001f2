"""The `records` commands for sources that are collected on a schedule."""

from pathlib import Path
from typing import Annotated

import typer

from doorstep.cli import record_options as options
from doorstep.cli.console import note, say, show_table
from doorstep.model import DoorstepError, UsageError
from doorstep.model.duration import read_duration

group = typer.Typer()

Name = Annotated[str, typer.Argument(metavar="NAME", help="The source's name.")]


@group.command()
def schedule(
    name: Name,
    url: Annotated[str, typer.Argument(metavar="URL", help="A download, a JSON API or a portal's page.")],
    county: options.County,
    kind: options.Kind = None,
    roll: Annotated[bool, typer.Option("--roll", help="It gives the county's parcels.")] = False,
    every: Annotated[str, typer.Option(metavar="TIME", help="Such as 6h or 7d.")] = "1d",
    profile: Annotated[Path | None, typer.Option(metavar="FILE", help="Which links to follow.")] = None,
    mapping: options.Mapping = None,
) -> None:
    """Collect records from a URL, again and again, under `serve` or `run`."""
    from doorstep.catalog.record_sources import save_source
    from doorstep.collect.records.portal import read_profile
    from doorstep.jobs.records import prepare_county
    from doorstep.normalise import is_web_url
    from doorstep.store.home import open_home

    if not is_web_url(url) or not name.strip():
        raise UsageError("Give the source a name, and then a URL that starts with http:// or https://.")
    holds = options.holds(kind, roll=roll)
    corrections = options.corrections(mapping, holds)
    values = {
        "url": url,
        "holds": holds,
        "every_seconds": read_duration(every).total_seconds(),
        "profile": read_profile(profile).model_dump(exclude_defaults=True) if profile else {},
    }
    with open_home() as home, home.db.write() as connection:
        county_id = prepare_county(connection, county, holds, corrections)
        save_source(connection, name.strip(), values | {"county_id": county_id}, home.now())
    say(f"`serve` and `run` collect {name} every {every}. Try it now: doorstep records collect {name}")


@group.command()
def unschedule(name: Name) -> None:
    """Stop collecting a source. Its records stay."""
    from doorstep.catalog.record_sources import remove_source
    from doorstep.store.home import open_home

    with open_home() as home, home.db.write() as connection:
        remove_source(connection, name)
    say(f"{name} is no longer collected.")


@group.command()
def sources() -> None:
    """Show the scheduled sources, and how each last fared."""
    from doorstep.catalog.record_sources import find_sources
    from doorstep.collect.records.gathering import public_url
    from doorstep.model.plain import plain
    from doorstep.store.home import open_home

    with open_home() as home, home.db.read() as connection:
        found = find_sources(connection)
    if not found:
        say("No records source is scheduled. Add one with: doorstep records schedule")
        return
    shown = ("name", "county", "holds", "ended_at", "outcome", "message")
    rows = ([*(plain(row[name]) for name in shown), public_url(row["url"])] for row in found)
    show_table(("source", "county", "holds", "last run", "outcome", "message", "URL"), rows)


@group.command()
def collect(
    name: Name,
    afresh: Annotated[bool, typer.Option("--afresh", help="Also fetch the filings that are stored.")] = False,
    delay: Annotated[float | None, typer.Option(min=0, metavar="S", help="Seconds between requests.")] = None,
) -> None:
    """Collect a scheduled source now."""
    import asyncio

    from doorstep.catalog.record_sources import source_named, unread_files
    from doorstep.cli.record_results import read_and_report
    from doorstep.jobs.records import collect_now
    from doorstep.store.home import open_home

    with open_home() as home:
        with home.db.read() as connection:
            source = source_named(connection, name)
        run = asyncio.run(collect_now(home, source, afresh=afresh, delay=delay))
        if run.failed:
            raise DoorstepError(f"{name} could not be collected. {run.message}")
        say(f"{name}: {run.counts['files']:,} found, {run.counts['new_files']:,} new or changed.")
        if run.message:
            note(run.message)
        with home.db.read() as connection:
            file_ids = unread_files(connection, source["source_id"])
        read_and_report(home, file_ids)


@group.command()
def extract(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Default: files that are waiting.")
    ] = None,
) -> None:
    """Read a source's stored files again, with no new request."""
    from doorstep.catalog.record_sources import extract_again
    from doorstep.cli.record_results import read_and_report
    from doorstep.store.home import open_home

    with open_home() as home:
        with home.db.write() as connection:
            file_ids = extract_again(connection, name, home.now())
        if not file_ids:
            say("No file is waiting.")
        read_and_report(home, file_ids)
