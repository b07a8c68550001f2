"""`doorstep crawl`, `check` and `run`, which a cron line calls, and `doorstep rewind`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.collection import Delay, Details, collecting
from doorstep.cli.shared.console import note, progress, say
from doorstep.cli.shared.file_options import Country, hints_from
from doorstep.cli.shared.installation import open_installation
from doorstep.exports.table import Format
from doorstep.model import UsageError

if TYPE_CHECKING:
    from doorstep.collect.collector import Collector
    from doorstep.collect.runs import Run


app = typer.Typer()

Force = Annotated[bool, typer.Option("--force", help="Check even if the last check was under 22 hours ago.")]


@app.command()
def crawl(
    targets: Annotated[
        list[str], typer.Argument(metavar="URL_OR_SOURCE...", help="Search URLs, or sources' names.")
    ],
    max_pages: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many pages of each search.")
    ] = None,
    delay: Delay = None,
    details: Details = True,
    country: Country = None,
    output: Annotated[
        Path | None, typer.Option(help="Also write what was found: to a file, or to a folder for each run.")
    ] = None,
    append: Annotated[bool, typer.Option("--append", help="Add to the --output file what it lacks.")] = False,
    format: Annotated[
        Format | None, typer.Option(help="Of the output. Default: by its name, or csv.")
    ] = None,
    save_pages: Annotated[
        bool, typer.Option("--save-pages", help="Put the pages in the run's folder.")
    ] = False,
) -> None:
    """Read every page of a search once, and store its listings."""
    from doorstep.collect.crawl.feed import Reach
    from doorstep.exports.crawl_output import check_crawl_output, write_crawl_output
    from doorstep.jobs import once
    from doorstep.jobs.reports import summary

    country = hints_from(country, None, None).country
    if output:
        check_crawl_output(output, append=append, format=format, pages=save_pages)
    elif append or format or save_pages:
        raise UsageError("--append, --format and --save-pages go with --output.")

    async def job(collector: "Collector") -> "list[Run]":
        installation = collector.installation
        feeds = await installation.writing(once.feeds_for, collector, targets, country)
        with progress("Crawling") as report:
            reach = Reach(
                max_pages=max_pages or installation.settings.schedule.max_pages,
                details=details,
                report=lambda run, trail: report(len(trail.ids), trail.total),
            )
            runs = await once.crawl(
                collector, feeds, reach, lambda feed, run: note(summary(feed.source, run)), report
            )
        if output:
            for path in write_crawl_output(
                installation, runs, output, append=append, format=format, pages=save_pages
            ):
                note(f"Wrote {path}")
        return runs

    if any(run.failed for run in collecting(job, delay=delay)):
        raise typer.Exit(1)


@app.command()
def check(
    everything: Annotated[
        bool, typer.Option("--all", help="Check every active listing, due or not.")
    ] = False,
    force: Force = False,
    delay: Delay = None,
) -> None:
    """Ask the listings that are due whether they are still on the market."""
    from doorstep.jobs import once

    with _skipped_when_offline(), progress("Checking") as report:
        run = collecting(
            lambda it: once.check(it, force=force, everything=everything, report=report), delay=delay
        )
        _conclude(
            [("check", run)] if run else [], "The last check was under 22 hours ago; --force checks anyway."
        )


@app.command()
def run(force: Force = False, delay: Delay = None) -> None:
    """Do whatever is due, then exit. One hourly cron line is enough."""
    from doorstep.jobs import once

    with _skipped_when_offline():
        _conclude(
            collecting(lambda it: once.whatever_is_due(it, force=force), delay=delay), "Nothing is due."
        )


@app.command()
def rewind() -> None:
    """Bring back to today what was dated by a clock that ran ahead. Check the clock first."""
    from doorstep.jobs import clock

    with open_installation() as installation:
        latest = clock.rewind(installation)
    say(f"Dates up to {latest:%Y-%m-%d %H:%M} UTC are now today's." if latest else "No run is in the future.")


def _conclude(runs: "list[tuple[str, Run]]", if_none: str) -> None:
    from doorstep.jobs.reports import summary

    offline = [run for _, run in runs if run.outcome == "offline"]
    if offline and not any(+run.counts for _, run in runs):
        note(f"Offline, so this run is skipped: {offline[0].message}")
        return
    note("\n".join(summary(name, run) for name, run in runs) or if_none)
    if any(run.failed and run not in offline for _, run in runs):
        raise typer.Exit(1)


@contextmanager
def _skipped_when_offline() -> Iterator[None]:
    from doorstep.store.database import DatabaseUnavailable

    try:
        yield
    except DatabaseUnavailable as error:
        if not error.offline:
            raise
        note("Offline, so this run is skipped: the database's host can't be found.")
