"""`doorstep watch`."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.discovery import discover_sites
from doorstep.cli.mailboxes import add_mailbox
from doorstep.cli.shared.collection import Delay, Details, collecting, read_every
from doorstep.cli.shared.console import note, say
from doorstep.cli.shared.file_options import Country, hints_from
from doorstep.cli.shared.filter_options import with_filters
from doorstep.model import UsageError
from doorstep.search.filters import Filters

if TYPE_CHECKING:
    from doorstep.collect.collector import Collector

app = typer.Typer()


@app.command()
@with_filters
def watch(
    filters: Filters,
    urls: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[URL]...",
            help="Any page of a site; a search, best newest first; feeds; sitemaps; imaps:// mailboxes.",
        ),
    ] = None,
    city: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="In place of URLs: this city's known portals, and its agents' own sites."
        ),
    ] = None,
    rent: Annotated[bool, typer.Option("--rent", help="Short for --transaction rent.")] = False,
    sale: Annotated[bool, typer.Option("--sale", help="Short for --transaction sale.")] = False,
    notify: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL", help="Where to send matches: tgram://, mailto://, https:// and more. Repeatable."
        ),
    ] = None,
    every: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="How often to poll: 30s, 2m, 1h... or fast, normal, hourly, weekly. "
            "Default: 2m, or with --city as often as each site has news.",
        ),
    ] = None,
    discover: Annotated[
        bool, typer.Option(help="With --city, look for sites that are not known yet.")
    ] = True,
    delay: Delay = None,
    details: Details = True,
    country: Country = None,
) -> None:
    """Poll search pages until stopped, printing and sending each new match."""
    from doorstep.collect.mail.imap import is_mailbox
    from doorstep.jobs.follow import City
    from doorstep.jobs.watch import Watch, watch_searches

    if rent or sale:
        if (rent and sale) or filters.transaction == ("sale" if rent else "rent"):
            raise UsageError("Watch either homes for rent or homes for sale.")
        filters = replace(filters, transaction="rent" if rent else "sale")
    if not (urls or city):
        raise UsageError("Give the URL of a search, or a city, as in --city Amsterdam --rent.")
    if city and filters.transaction is None:
        raise UsageError("--city needs --rent or --sale.")
    country = hints_from(country, None, None).country
    interval = read_every(every or "fast")
    mailboxes = [
        add_mailbox(url, interval, details=details, country=country, keep_password=True)
        for url in filter(is_mailbox, urls or ())
    ]
    wanted = Watch(
        urls=[url for url in urls or () if not is_mailbox(url)],
        mailboxes=mailboxes,
        city=City(city, filters.transaction, country) if city and filters.transaction else None,
        filters=filters,
        notify=notify or (),
        every=read_every(every) if every else None,
        details=details,
        country=country,
    )

    async def job(collector: "Collector") -> None:
        finding = partial(discover_sites, collector, city, country) if city and discover else None
        await watch_searches(
            collector, replace(wanted, discover=finding), lambda message: say(f"{message.text()}\n")
        )

    with suppress(KeyboardInterrupt):
        collecting(job, delay=delay)
    note("Stopped.")
