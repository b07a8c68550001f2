"""`doorstep records`: county rolls, and the public records that sit on their parcels."""

from pathlib import Path
from typing import Annotated

import typer

from doorstep.cli.duplicates import OPERATOR
from doorstep.cli.shared.console import note, say, show_table
from doorstep.cli.shared.installation import open_installation
from doorstep.model import DoorstepError, UsageError
from doorstep.model.duration import read_duration
from doorstep.model.plain import plain
from doorstep.model.signal import SIGNAL_KINDS, read_kind

County = Annotated[str, typer.Option(metavar="NAME", help="Any name, as long as it is always the same.")]
Kind = Annotated[
    str | None,
    typer.Option(
        "--kind",
        metavar="KIND",
        help=f"{', '.join(SIGNAL_KINDS)}. Default: a filing's title, or a `kind` column.",
    ),
]
Mappings = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="HEADER=FIELD", help="Correct a column. It is remembered for the county."),
]

Complete = Annotated[
    bool | None,
    typer.Option(
        "--complete/--partial",
        help="Whether what an earlier file had, and this one lacks, has ended. Default: told from the rows.",
        show_default=False,
    ),
]
Previewing = Annotated[bool, typer.Option("--preview", help="Show how it would be read, and store nothing.")]

app = typer.Typer()
group = typer.Typer(help="Load parcel rolls and public records, and match them.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The source's name.")]


def file_holds(kind: str | None, *, roll: bool) -> str:
    from doorstep.records.collect.files import ANY_KIND, ROLL

    if roll and kind:
        raise UsageError("A roll has no --kind.")
    return ROLL if roll else read_kind(kind) if kind else ANY_KIND


def column_corrections(mapping: list[str] | None, what: str) -> dict[str, str]:
    from doorstep.records.collect.report import fields_of
    from doorstep.records.read.columns import read_corrections

    return read_corrections(mapping or (), fields_of(what))


app.add_typer(group, name="records")

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, ZIPs or folders.")]


@group.command()
def roll(
    files: Files,
    county: County,
    mapping: Mappings = None,
    complete: Complete = None,
    previewing: Previewing = False,
) -> None:
    """Load a county's parcels from CSV, xlsx, GeoJSON or a shapefile. A newer roll updates them."""
    holds = file_holds(None, roll=True)
    if previewing:
        _preview(files, county, holds, mapping)
    else:
        _load(files, county, holds, None, mapping, complete)


@group.command()
def add(
    files: Files,
    county: County,
    kind: Kind = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the file's name.")] = None,
    mapping: Mappings = None,
    complete: Complete = None,
    previewing: Previewing = False,
) -> None:
    """Load signals from tables and filings, and match them to the county's parcels."""
    holds = file_holds(kind, roll=False)
    if previewing:
        _preview(files, county, holds, mapping)
    else:
        _load(files, county, holds, source, mapping, complete)


@group.command()
def loads(limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 20) -> None:
    """Show the latest files that were loaded, and how each went."""
    from doorstep.records.collect.wording import outcome
    from doorstep.records.queries import latest_files

    with open_installation() as installation, installation.db.read() as connection:
        files = latest_files(connection, None, limit).items
    if not files:
        say("Nothing is loaded. Start with: doorstep records roll")
        return
    rows = (
        (one["id"], one["landed_at"].date(), one["source"], one["url"], one["holds"], outcome(one))
        for one in files
    )
    show_table(("load", "day", "source", "file", "holds", "outcome"), rows)


@group.command()
def undo(
    numbers: Annotated[
        list[int] | None,
        typer.Argument(metavar="[LOAD]...", min=1, max=2**62, help="As `records loads` numbers them."),
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Every file of this source.")] = None,
) -> None:
    """Take loads back. What only they gave is removed, and the rest is as the other files say."""
    from doorstep.cli.records.results import finish_work
    from doorstep.records.collect.undo import undo_load
    from doorstep.records.collect.wording import removed_in_words
    from doorstep.records.queries import get_file, latest_files

    if bool(numbers) == bool(source):
        raise UsageError("Give either the loads' numbers or --source. See: doorstep records loads")
    with open_installation() as installation:
        with installation.db.write() as connection:
            named = [get_file(connection, number) for number in dict.fromkeys(numbers or ())]
            files = named or latest_files(connection, None, 1_000_000, source).items
            if not (standing := [file for file in files if not file["undone_at"]]):
                raise UsageError("There is no such load left to undo. See: doorstep records loads")
            removed = [undo_load(connection, file["id"], installation.now()) for file in standing]
        finish_work(installation)
    for file, counts in zip(standing, removed, strict=True):
        say(f"{file['url']} is undone. {removed_in_words(counts)}")


@group.command()
def unmatched(
    county: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    review: Annotated[bool, typer.Option("--review", help="Only those with a likely parcel.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000)] = 50,
) -> None:
    """Show signals that have no parcel, and why."""
    from doorstep.records.queries import SignalFilter, count_states, find_signals

    wanted = SignalFilter(county, states=["review"] if review else ["review", "unmatched"])
    with open_installation() as installation, installation.db.read() as connection:
        rows = find_signals(connection, wanted, owners=False, limit=limit)
        total = sum(count_states(connection, wanted).values())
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
                    for one in row["evidence"] or ()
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

    from doorstep.jobs.once import settle_records
    from doorstep.records.queries import get_signal
    from doorstep.records.rulings import match_by_hand, standing_ruling

    if none == (parcel_id is not None):
        raise UsageError("Give either a parcel id or --none.")
    with open_installation() as installation:
        with installation.db.write() as connection:
            earlier = standing_ruling(connection, signal)
            match_by_hand(connection, signal, parcel_id, installation.now(), by=OPERATOR)
            placed = get_signal(connection, signal, owners=False)["parcel_id"]
        asyncio.run(settle_records(installation))
    say(f"Signal {signal} is on {f'parcel {placed}' if placed else 'no parcel'}.")
    if earlier and earlier["decided_by"] != OPERATOR:
        note(f"That replaces what {earlier['decided_by']} had decided.")


def _preview(paths: list[Path], county: str, holds: str, mapping: list[str] | None) -> None:
    from doorstep.cli.records.results import show_previews
    from doorstep.records.collect.files import files_at, table_of
    from doorstep.records.collect.report import preview
    from doorstep.records.counties import corrected, corrections_of

    given = column_corrections(mapping, holds)
    with open_installation() as installation, installation.db.read() as connection:
        corrections = corrected(corrections_of(connection, county, table_of(holds)), given)
        limit = installation.settings.records.max_bytes
    files = (file for path in paths for file in files_at(path, limit))
    show_previews((preview(content, name, holds, corrections) for name, content in files), given)


def _load(
    paths: list[Path],
    county: str,
    holds: str,
    source: str | None,
    mapping: list[str] | None,
    complete: bool | None,
) -> None:
    from doorstep.cli.records.results import read_and_report
    from doorstep.records.collect.files import files_at
    from doorstep.records.stages import land_files, source_of

    corrections = column_corrections(mapping, holds)
    for path in paths:
        path.stat()  # a slip in the last name is told before the first file is loaded
    with open_installation() as installation:
        file_ids = []
        for path in paths:
            name = (source or "").strip() or source_of(county, path.resolve().name)
            files = files_at(path, installation.settings.records.max_bytes)
            landed = land_files(
                installation,
                files,
                county=county,
                holds=holds,
                source=name,
                corrections=corrections,
                complete=complete,
            )
            if not landed:
                raise DoorstepError(f"{path} holds no table and no filing.")
            file_ids += landed
        read_and_report(installation, file_ids, corrections)


@group.command()
def schedule(
    name: Name,
    url: Annotated[str, typer.Argument(metavar="URL", help="A download, a JSON API or a portal's page.")],
    county: County,
    kind: Kind = None,
    roll: Annotated[bool, typer.Option("--roll", help="It gives the county's parcels.")] = False,
    every: Annotated[str, typer.Option(metavar="TIME", help="Such as 6h or 7d.")] = "1d",
    profile: Annotated[Path | None, typer.Option(metavar="FILE", help="Which links to follow.")] = None,
    mapping: Mappings = None,
) -> None:
    """Collect records from a URL, again and again, under `serve` or `run`."""
    from doorstep.normalise import is_web_url
    from doorstep.records.collect.portal import read_profile
    from doorstep.records.collect.sources import save_source
    from doorstep.records.stages import prepare_county

    if not is_web_url(url) or not name.strip():
        raise UsageError("Give the source a name, and then a URL that starts with http:// or https://.")
    holds = file_holds(kind, roll=roll)
    corrections = column_corrections(mapping, holds)
    values = {
        "url": url,
        "holds": holds,
        "every_seconds": read_duration(every).total_seconds(),
        "profile": read_profile(profile).model_dump(exclude_defaults=True) if profile else {},
    }
    with open_installation() as installation, installation.db.write() as connection:
        county_id = prepare_county(connection, county, holds, corrections, installation.now())
        save_source(connection, name.strip(), values | {"county_id": county_id}, installation.now())
    say(f"`serve` and `run` collect {name} every {every}. Try it now: doorstep records collect {name}")


@group.command()
def unschedule(name: Name) -> None:
    """Stop collecting a source. Its records stay."""
    from doorstep.records.collect.sources import remove_source

    with open_installation() as installation, installation.db.write() as connection:
        remove_source(connection, name, installation.now())
    say(f"{name} is no longer collected.")


@group.command()
def sources() -> None:
    """Show the scheduled sources, and how each last fared."""
    from doorstep.records.collect.fetch import public_url
    from doorstep.records.collect.sources import find_sources

    with open_installation() as installation, installation.db.read() as connection:
        found = find_sources(connection)
    if not found:
        say("No records source is scheduled. Add one with: doorstep records schedule")
        return
    shown = ("name", "county", "holds", "ended_at", "outcome", "message")
    rows = ([*(plain(row.get(name)) for name in shown), public_url(row["url"])] for row in found)
    show_table(("source", "county", "holds", "last run", "outcome", "message", "URL"), rows)


@group.command()
def collect(
    name: Name,
    afresh: Annotated[bool, typer.Option("--afresh", help="Also fetch the filings that are stored.")] = False,
    delay: Annotated[float | None, typer.Option(min=0, metavar="S", help="Seconds between requests.")] = None,
) -> None:
    """Collect a scheduled source now."""
    import asyncio

    from doorstep.cli.records.results import read_and_report
    from doorstep.jobs.once import collect_now
    from doorstep.records.collect.sources import source_named, unread_files

    with open_installation() as installation:
        with installation.db.read() as connection:
            source = source_named(connection, name)
        run = asyncio.run(collect_now(installation, source, afresh=afresh, delay=delay))
        if run.failed:
            raise DoorstepError(f"{name} could not be collected. {run.message}")
        say(f"{name}: {run.counts['files']:,} found, {run.counts['new_files']:,} new or changed.")
        if run.message:
            note(run.message)
        with installation.db.read() as connection:
            file_ids = unread_files(connection, source["source_id"])
        read_and_report(installation, file_ids)


@group.command()
def extract(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Default: files that are waiting.")
    ] = None,
) -> None:
    """Read a source's stored files again, with no new request."""
    from doorstep.cli.records.results import read_and_report
    from doorstep.records.collect.sources import extract_again

    with open_installation() as installation:
        with installation.db.write() as connection:
            file_ids = extract_again(connection, name, installation.now())
        if not file_ids:
            say("No file is waiting.")
        read_and_report(installation, file_ids)
