"""`doorstep watch`."""

from contextlib import suppress
from typing import Annotated

import typer

from doorstep.cli.console import note, say
from doorstep.cli.filter_options import with_filters
from doorstep.cli.reading_options import Country, hints_from
from doorstep.cli.running import Delay, Details, Every, collecting, read_every
from doorstep.model.filters import Filters

app = typer.Typer()


@app.command()
@with_filters
def watch(
    urls: Annotated[
        list[str], typer.Argument(metavar="URL...", help="Search pages, best sorted newest first.")
    ],
    filters: Filters,
    notify: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL", help="Where to send matches: tgram://, mailto://, https:// and more. Repeatable."
        ),
    ] = None,
    every: Every = "2m",
    delay: Delay = None,
    details: Details = True,
    country: Country = None,
) -> None:
    """Poll search pages until stopped, printing and sending each new match."""
    from doorstep.jobs import watching

    wanted = watching.Watch(
        urls=urls,
        filters=filters,
        notify=notify or (),
        every=read_every(every),
        details=details,
        country=hints_from(country, None, None).country,
    )
    with suppress(KeyboardInterrupt):
        collecting(
            lambda it: watching.watch(it, wanted, lambda message: say(f"{message.text()}\n")), delay=delay
        )
    note("Stopped.")
