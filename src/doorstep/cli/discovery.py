"""`doorstep sources discover` and `sources export`, and adding sites to a city."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.collection import Delay, collecting
from doorstep.cli.shared.console import Output, note, progress, say, show_table
from doorstep.cli.shared.file_options import Country, hints_from
from doorstep.cli.shared.installation import open_installation
from doorstep.files import read_file, replacing
from doorstep.model import DoorstepError, Transaction, UsageError

if TYPE_CHECKING:
    from doorstep.collect.city.addresses import SiteList
    from doorstep.collect.city.cities import KnownCity
    from doorstep.collect.city.directories import Answer
    from doorstep.collect.city.sites import Site
    from doorstep.collect.collector import Collector

CityName = Annotated[str, typer.Argument(metavar="CITY", help="Such as Delft, or 'Portland, ME'.")]

NEXT = "`doorstep run`, `doorstep serve` and `doorstep watch --city` read them."


def discover(
    name: CityName,
    rent: Annotated[bool, typer.Option("--rent", help="Follow only the homes for rent.")] = False,
    sale: Annotated[bool, typer.Option("--sale", help="Follow only the homes for sale.")] = False,
    follow: Annotated[bool, typer.Option(help="Put the sites that have homes on the schedule.")] = True,
    again: Annotated[
        bool, typer.Option("--again", help="Ask the directories anew, and retry the sites that gave nothing.")
    ] = False,
    country: Country = None,
    delay: Delay = None,
) -> None:
    """Find the sites of a city's agents and landlords, try each, and follow those that have homes."""
    country = hints_from(country, None, None).country
    wanted: list[Transaction] = ["rent", "sale"] if rent == sale else ["rent" if rent else "sale"]
    found = collecting(
        lambda it: discover_sites(it, name, country, wanted if follow else (), again=again), delay=delay
    )
    _show(found)
    if not any(site.is_good for site in found):
        raise DoorstepError(
            f"No site with homes was found. Add your own: doorstep sources add --city '{name}' URL"
        )
    note(NEXT if follow else "Without --no-follow, the sites that have homes are put on the schedule.")


def export(name: CityName, output: Output = None, country: Country = None) -> None:
    """Write a city's sites that have homes as a list, which `sources add FILE` reads."""
    from doorstep.collect.city.cities import city_named
    from doorstep.jobs.discovery import shared_list

    with open_installation() as installation, installation.db.read() as connection:
        text = shared_list(connection, city_named(connection, name, hints_from(country, None, None).country))
    if output is None:
        say(text.rstrip("\n"))
        return
    with replacing(output) as file:
        file.write(text.encode())
    note(f"Wrote {output}.")


def is_site_list(target: str) -> bool:
    return target == "-" or ("://" not in target and Path(target).is_file())


def add_to_city(targets: Sequence[str], name: str | None, country: str | None) -> None:
    """Add sites to a city, try them and show the result.

    `targets` are addresses, files of them, or `-` for those that are pasted.
    """
    from doorstep.collect.city.cities import add_city
    from doorstep.jobs.discovery import add_own_sites
    from doorstep.normalise import source_of

    lists = [_read_list(target) for target in targets]
    if not all(name or one.city for one in lists):
        raise UsageError("Say which city these sites are for, as in --city Delft.")
    hosts = {source_of(lead.url) for one in lists for lead in one.leads}

    async def job(collector: "Collector") -> "list[Site]":
        writing, cities = collector.installation.writing, {}
        for one in lists:
            city = await writing(add_city, name or one.city or "", country or (None if name else one.country))
            await writing(add_own_sites, collector, city, one.leads)
            cities[city.id] = city
        return [site for city in cities.values() for site in await _see_through(collector, city)]

    _show([site for site in collecting(job) if site.host in hosts])
    note(NEXT)


async def discover_sites(
    collector: "Collector",
    name: str,
    country: str | None,
    follow: Sequence[Transaction] = (),
    *,
    again: bool = False,
) -> "list[Site]":
    from doorstep.collect.city.cities import add_city
    from doorstep.jobs.discovery import start_discovery

    city = await collector.installation.writing(add_city, name, country)
    await collector.installation.writing(start_discovery, collector, city, follow, again=again)
    return await _see_through(collector, city)


async def _see_through(collector: "Collector", city: "KnownCity") -> "list[Site]":
    """Finish the queued discovery with a progress bar, print a summary, and return the city's sites."""
    from doorstep.collect.city.directories import answers_for, credits_for
    from doorstep.collect.city.sites import REASONS, sites_of
    from doorstep.jobs.discovery import finish_discovery

    with progress(f"Finding the sites of {city.name}") as report:
        await finish_discovery(collector, report)
    sites = await collector.installation.reading(sites_of, city)
    for answer in await collector.installation.reading(answers_for, city):
        note(_in_words(answer))
    for credit in credits_for(origin for site in sites for origin in site.origins):
        note(f"Partly from: {credit.words}, {credit.url}")
    good = [site for site in sites if site.is_good]
    homes = sum(one.homes for site in good for one in site.lists)
    note(
        f"{city.name}: {len(good):,} of {len(sites):,} sites have a list of homes. Homes on them: {homes:,}."
    )
    others = Counter(
        REASONS[site.reason] if site.reason and not site.dropped else site.why_not
        for site in sites
        if not site.is_good
    )
    for why, count in others.most_common():
        note(f"{count:6,}  {why}")
    return sites


def _in_words(answer: "Answer") -> str:
    return f"{answer.title}: {answer.problem or f'{answer.sites:,} site' + 's' * (answer.sites != 1)}"


def _read_list(target: str) -> "SiteList":
    from doorstep.collect.city.addresses import LARGEST_LIST, read_site_list

    if target == "-":
        listed = read_site_list(sys.stdin.buffer.read(LARGEST_LIST + 1))
    elif is_site_list(target):
        listed = read_site_list(read_file(Path(target), LARGEST_LIST))
    elif "://" not in target and target.lower().endswith((".txt", ".csv")):
        raise UsageError(f"There is no file {target}.")
    else:
        listed = read_site_list(target)
    for line in listed.passed_over[:5]:
        note(f"warning: this line has no address: {line}")
    return listed


def _show(sites: "Sequence[Site]") -> None:
    rows = [
        [site.host, site.name, site.homes_in_words, "followed" if site.is_followed else None]
        if site.is_good
        else [site.host, site.name, None, site.why_not]
        for site in sites
    ]
    if rows:
        show_table(["site", "name", "homes", "note"], rows)
