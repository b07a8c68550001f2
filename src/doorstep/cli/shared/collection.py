"""What the commands that fetch pages have in common."""

import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from doorstep.cli.shared.console import note, progress
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError
from doorstep.model.duration import read_duration

if TYPE_CHECKING:
    from doorstep.collect.collector import Collector
    from doorstep.installation import Installation

T = TypeVar("T")

Delay = Annotated[
    float | None,
    typer.Option(
        min=0, metavar="SECONDS", help="The least gap between two requests to one host. Default: 1."
    ),
]
Details = Annotated[bool, typer.Option(help="Fetch the page behind each new or changed card.")]
Every = Annotated[
    str,
    typer.Option(metavar="TIME", help="How often to poll: 30s, 2m, 1h... or fast, normal, hourly, weekly."),
]


def read_every(text: str) -> timedelta:
    from doorstep.settings.sections import TIERS

    try:
        every = TIERS.get(text.strip().lower()) or read_duration(text)
    except ValueError as error:
        raise UsageError(f"--every: {error}, or name one of {', '.join(TIERS)}.") from None
    if every < timedelta(seconds=30):
        note("warning: polling more often than every 30 seconds can get your address blocked.")
    return every


def finish_up(installation: "Installation") -> None:
    """Match the listings that a command has changed, and send what is due, before it exits."""
    import asyncio

    from doorstep.jobs.pipeline import settle

    with progress("Matching") as report:
        asyncio.run(settle(installation, report))


def collecting(job: "Callable[[Collector], Awaitable[T]]", *, delay: float | None = None) -> T:
    """Run a job. Ctrl-C or SIGTERM hands its work back, then raises KeyboardInterrupt."""
    import asyncio

    from doorstep.jobs.pipeline import open_collector

    async def run() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None

        def stop() -> None:
            installation.db.hurry()
            task.cancel()

        with suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(signal.SIGTERM, stop)
            loop.add_signal_handler(signal.SIGINT, stop)
        async with open_collector(installation, delay=delay) as collector:
            return await job(collector)

    with open_installation() as installation:
        try:
            return asyncio.run(run())
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
