"""`doorstep check` and `doorstep run`, which a cron line calls, and `doorstep rewind`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.console import note, progress, say
from doorstep.cli.running import Delay, collecting

if TYPE_CHECKING:
    from doorstep.catalog.runs import Run

app = typer.Typer()

Force = Annotated[bool, typer.Option("--force", help="Check even if the last check was under 22 hours ago.")]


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
    from doorstep.store.home import open_home

    with open_home() as home:
        latest = clock.rewind(home)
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
