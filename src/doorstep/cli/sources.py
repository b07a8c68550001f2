"""`doorstep sources` and `doorstep reparse`."""

import re
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.corrections import (
    Correct,
    NotHomes,
    Slots,
    amendments_from,
    ask_amendments,
    corrections,
    show_slots,
)
from doorstep.cli.discovery import add_to_city, discover, export, is_site_list
from doorstep.cli.mailboxes import add_mailbox, mailbox_cells, remove_mailbox
from doorstep.cli.shared.collection import Delay, Details, Every, collecting, read_every
from doorstep.cli.shared.console import explain_troubles, note, progress, run_in_brief, say, show_table, when
from doorstep.cli.shared.file_options import Country, hints_from
from doorstep.cli.shared.installation import open_installation
from doorstep.cli.shared.previews import Previewing, conclude, open_or_rehearse
from doorstep.model import DoorstepError, UsageError
from doorstep.model.duration import write_duration
from doorstep.paths import installation_folder

if TYPE_CHECKING:
    from doorstep.collect.amendments import Amendments
    from doorstep.collect.collector import Collector
    from doorstep.collect.crawl.preview import Preview
    from doorstep.collect.feeds import Feed


app = typer.Typer()
group = typer.Typer(help="The searches that `run` and `serve` read, and how they fare.", no_args_is_help=True)


app.add_typer(group, name="sources")


@group.command("list")
def list_sources() -> None:
    """Show every source and its feeds."""
    from doorstep.collect.health import source_health
    from doorstep.collect.mail.mailboxes import find_mailboxes

    with open_installation() as installation, installation.db.read() as connection:
        now = installation.now()
        standings = source_health(connection, now)
        mailboxes = {mailbox.name: mailbox for mailbox in find_mailboxes(connection)}
    if not standings:
        note("There are no sources yet. Add one with `doorstep sources add URL`.")
        return
    rows = []
    for source in standings:
        own = [source.name, source.health, f"{source.active:,}"]
        for feed in source.feeds:
            every = (
                write_duration(timedelta(seconds=feed.every_seconds)) if feed.every_seconds else "on request"
            )
            due = "due" if feed.next_at and feed.next_at <= now else when(feed.next_at, now)
            rows.append([*own, feed.url, every, due, run_in_brief(feed.last_run, now)])
            own = ["", "", ""]
        if source.name in mailboxes:
            rows.append(mailbox_cells(mailboxes[source.name], source, now))
        elif not source.feeds:
            rows.append([*own, None, None, None, run_in_brief(source.last_run, now)])
    show_table(["source", "health", "active", "feed", "every", "next", "last run"], rows)
    explain_troubles(standings)


@group.command()
def add(
    urls: Annotated[
        list[str],
        typer.Argument(
            metavar="URL...",
            help="Any page of a site; a search, best newest first; feeds; sitemaps; imaps:// mailboxes; "
            "a file of a city's sites, or - to paste one.",
        ),
    ],
    every: Every = "normal",
    city: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Add them to this city's sites, each polled as often as it has news."
        ),
    ] = None,
    details: Details = True,
    country: Country = None,
) -> None:
    """Put searches on the schedule. Adding one again changes its interval."""
    from doorstep.collect.mail.imap import is_mailbox
    from doorstep.jobs.sites import lists_behind
    from doorstep.jobs.sources import schedule_feeds

    interval, country = read_every(every), hints_from(country, None, None).country
    if city or any(map(is_site_list, urls)):
        if any(map(is_mailbox, urls)) or every != "normal" or not details:
            raise UsageError("A city's sites are added without mailboxes, --every or --no-details.")
        add_to_city(urls, city, country)
        return
    for url in filter(is_mailbox, urls):
        mailbox = add_mailbox(url, interval, details=details, country=country)
        say(f"{mailbox.name} is read as mail arrives, and never changed.")
    pages = [url.strip() for url in urls if not is_mailbox(url)]

    async def job(it: "Collector") -> "list[Feed]":
        targets = await lists_behind(it, pages, None, country)
        return await it.installation.writing(
            schedule_feeds, it, targets, interval, details=details, country=country
        )

    for feed in collecting(job):
        say(f"{feed.source}: {feed.url} every {write_duration(interval)}")
    note("`doorstep run` and `doorstep serve` keep to the schedule. A first reading sends no alerts.")


@group.command()
def remove(
    target: Annotated[
        str, typer.Argument(metavar="URL_OR_SOURCE", help="A feed's URL, a source's name or a site's host.")
    ],
) -> None:
    """Stop reading a feed, or all of a source's. Listings and their history stay."""
    from doorstep.collect.mail.imap import is_mailbox
    from doorstep.jobs.sources import drop_sites_at, remove_feeds

    if is_mailbox(target):
        remove_mailbox(target)
        return
    with open_installation() as installation, installation.db.write() as connection:
        dropped = drop_sites_at(connection, target, installation.now())
        feeds, watches = ([], []) if dropped else remove_feeds(connection, target, installation.now())
    if dropped:
        say(f"Dropped {dropped[0].host}. Discovery will not bring it back.")
    for feed in feeds:
        say(f"Removed {feed.url}")
    for name in watches:
        say(f"Removed the search {name}, which had no other feed")


@group.command("test")
def try_out(
    url: Annotated[str, typer.Argument(metavar="URL", help="A search page.")],
    write_profile: Annotated[
        bool, typer.Option("--write-profile", help="Save a starter profile in the home's profiles folder.")
    ] = False,
    correct: Correct = False,
    slots: Slots = None,
    not_homes: NotHomes = None,
    country: Country = None,
    delay: Delay = None,
) -> None:
    """Show what is read on a search page and on one listing's page, and correct it."""
    from doorstep.collect.crawl.preview import preview
    from doorstep.jobs.pipeline import settle

    if "://" not in url:
        raise UsageError(f"'{url}' is not a URL that starts with https://.")
    country = hints_from(country, None, None).country

    def tried(amendments: "Amendments") -> "Preview":
        async def job(collector: "Collector") -> "Preview":
            installation = collector.installation
            found = await preview(
                installation,
                url,
                trusted=True,
                country=country,
                starter=write_profile,
                amendments=amendments,
                delay=delay,
            )
            if amendments:
                await settle(installation)
            return found

        found = collecting(job)
        if not found.problem:
            _show(found)
            show_slots(found)
        return found

    found = tried(amendments_from(slots or [], not_homes or []))
    if correct and found.kind == "search" and found.listings and (said := ask_amendments(found)):
        found = tried(said)
    elif found.slots and not correct:
        note("If a slot is read wrongly, or a card is not a home, say so with --correct.")
    for one in found.lists:
        say(f"The site has {one.what}: {one.url}")
    for offer in found.offers:
        say(f"The portal offers {offer.what}: {offer.url}")
    if found.lists or found.offers:
        note("Follow one with `doorstep sources add URL`.")
    if found.problem and found.lists and not write_profile:
        return
    if found.problem:
        advice = found.advice("terminal")
        none_found = " It found none here." if advice and not found.offers else ""
        raise DoorstepError(f"{found.source}: {found.problem.removesuffix('.')}. {advice}{none_found}")
    if write_profile:
        say(f"Wrote {_write_profile(found, installation_folder() / 'profiles')}")


group.command()(corrections)
group.command()(discover)
group.command()(export)


@group.command()
def retry(name: Annotated[str, typer.Argument(metavar="SOURCE", help="As `sources list` shows it.")]) -> None:
    """Try a source that is in trouble again, without waiting for its turn."""
    from doorstep.jobs.sources import retry_source, source_id_of

    async def job(collector: "Collector") -> str:
        return await retry_source(collector, await collector.installation.reading(source_id_of, name))

    say(collecting(job))
    note("What is on the schedule is read by `doorstep run`, or by a `serve` or `watch` that is running.")


@app.command()
def reparse(
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only this source's pages.")] = None,
    preview: Previewing = False,
) -> None:
    """Read the stored pages again, and correct what was misread. No requests, and no alerts."""
    from doorstep.collect import reparse as rereading

    with open_or_rehearse(preview) as installation:
        with progress("Reading") as report:
            run = rereading.reparse(installation, source, report)
        counts = run.counts
        say(
            f"Pages: {counts['pages']:,}. Listings: {counts['listings']:,}, "
            f"of which {counts['corrected']:,} corrected and {counts['new']:,} added."
        )
        if counts["bad_pages"]:
            note(f"warning: pages skipped as missing or damaged in the raw store: {counts['bad_pages']:,}")
        conclude(installation, run.id, preview)


def _show(found: "Preview") -> None:
    reader = f"the profile {found.profile}" if found.profile else "the generic reader"
    say(f"Source: {found.source}, read by {reader}")
    if found.sitemap:
        say(f"This is {found.sitemap}. One listing was tried.")
    if found.left_out and not found.listings:
        return
    if not found.listings:
        say("The portal says that this search has no results. Try a wider one, to see what is read.")
        return
    say(f"Listings: {len(found.listings)}" + (f" of {found.total:,}" if found.total else ""))
    for reason in sorted(set(found.rejects)):
        say(f"Rejected: {found.rejects.count(reason)}, as {reason}")
    say(f"Next page: {found.next_url or 'none found'}")
    unread = f" was not read: {found.detail_problem}" if found.detail_problem else ""
    say(f"Listing's page: {found.detail_url or 'none'}{unread}")
    rows = (
        [one.name, f"{one.cards}/{len(found.listings)}", _cell(one.on_card), _cell(one.on_page), one.note]
        for one in found.fields
    )
    show_table(["field", "cards", "on its card", "on its page", "note"], rows)


def _cell(value: object) -> str:
    text = "" if value is None else " ".join(str(value).split())
    return text if len(text) <= 50 else f"{text[:49]}…"


def _write_profile(found: "Preview", folder: "Path") -> "Path":
    if found.starter is None:
        reason = f"{found.source} has a profile already" if found.profile else "this is no page of listings"
        raise DoorstepError(f"No profile was written, as {reason}.")
    path = folder / f"{re.sub(r'[^A-Za-z0-9.-]', '-', found.source)}.toml"
    folder.mkdir(exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(found.starter)
    return path
