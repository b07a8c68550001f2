"""`doorstep crawl`."""

from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.console import note, progress
from doorstep.cli.reading_options import Country
from doorstep.cli.running import Delay, Details, collecting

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
) -> None:
    """Read every page of a search once, and store its listings."""
    from doorstep.collect.crawl import Reach
    from doorstep.jobs import once
    from doorstep.jobs.reports import summary

    async def job(collector: "Collector") -> "list[Run]":
        home = collector.home
        feeds = await home.writing(once.feeds_for, collector, targets, country)
        with progress("Crawling") as report:
            reach = Reach(
                max_pages=max_pages or home.settings.schedule.max_pages,
                details=details,
                report=lambda run, trail: report(len(trail.ids), trail.total),
            )
            return await once.crawl(
                collector, feeds, reach, lambda feed, run: note(summary(feed.source, run)), report
            )

    if any(run.failed for run in collecting(job, delay=delay)):
        raise typer.Exit(1)
