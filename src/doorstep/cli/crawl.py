"""`doorstep crawl`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.console import note, progress
from doorstep.cli.reading_options import Country, hints_from
from doorstep.cli.running import Delay, Details, collecting
from doorstep.exports.table import Format
from doorstep.model import UsageError

if TYPE_CHECKING:
    from doorstep.catalog.runs import Run
    from doorstep.collect.landing import Collector

app = typer.Typer()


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
    from doorstep.collect.crawl import Reach
    from doorstep.exports.crawl_output import check_crawl_output, write_crawl_output
    from doorstep.jobs import once
    from doorstep.jobs.reports import summary

    country = hints_from(country, None, None).country
    if output:
        check_crawl_output(output, append=append, format=format, pages=save_pages)
    elif append or format or save_pages:
        raise UsageError("--append, --format and --save-pages go with --output.")

    async def job(collector: "Collector") -> "list[Run]":
        home = collector.home
        feeds = await home.writing(once.feeds_for, collector, targets, country)
        with progress("Crawling") as report:
            reach = Reach(
                max_pages=max_pages or home.settings.schedule.max_pages,
                details=details,
                report=lambda run, trail: report(len(trail.ids), trail.total),
            )
            runs = await once.crawl(
                collector, feeds, reach, lambda feed, run: note(summary(feed.source, run)), report
            )
        if output:
            for path in write_crawl_output(
                home, runs, output, append=append, format=format, pages=save_pages
            ):
                note(f"Wrote {path}")
        return runs

    if any(run.failed for run in collecting(job, delay=delay)):
        raise typer.Exit(1)
