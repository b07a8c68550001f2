"""Gather a city's sites, try each, and follow the good ones. Only a user's command asks for this work."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection

from doorstep.collect.city import sites
from doorstep.collect.city.addresses import Lead, write_site_list
from doorstep.collect.city.cities import KnownCity, get_city, start_following
from doorstep.collect.city.directories import USER, ask_directories, credits_for, forget_answers, keep_answer
from doorstep.collect.city.sites import Site
from doorstep.collect.city.trial import try_site
from doorstep.collect.collector import Collector
from doorstep.jobs.follow import follow_sites
from doorstep.jobs.pipeline import Report, alongside
from doorstep.model import Transaction
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.database import lock_catalog

log = logging.getLogger(__name__)

GATHER, TRY_SITE = "gather_sites", "try_site"
SITES_AT_ONCE = 16


def discovery_stages(collector: Collector) -> list[Stage]:
    installation = collector.installation

    async def gather(held: work.Claim) -> Commit:
        city = await installation.reading(get_city, held.subjects[0])
        answers = await ask_directories(collector, city)

        def commit(connection: Connection) -> None:
            lock_catalog(connection)
            for answer, leads in answers:
                keep_answer(connection, city, answer)
                sites.add_sites(connection, city, leads, answer.directory)
            if due := _try_what_is_due(connection, city, installation.now()):
                log.info("Trying %s of %s.", f"{due:,} sites" if due > 1 else "one site", city.name)

        return commit

    async def try_one(held: work.Claim) -> Commit:
        site = await installation.reading(sites.site_with_id, held.subjects[0])
        if site is None or not site.is_waiting:
            return lambda connection: None
        verdict = await try_site(collector, await installation.reading(get_city, site.city_id), site)

        def commit(connection: Connection) -> None:
            lock_catalog(connection)
            latest = sites.site_with_id(connection, site.id)
            if latest and latest.is_waiting and latest.url == site.url:  # the user may have had their say
                sites.keep_verdict(connection, latest, verdict, installation.now())
                city, tried = get_city(connection, site.city_id), sites.site_with_id(connection, site.id)
                follow_sites(connection, collector, city, city.following, only=[tried or latest])

        return commit

    return [Stage(GATHER, gather), Stage(TRY_SITE, try_one, workers=SITES_AT_ONCE)]


def start_discovery(
    connection: Connection,
    collector: Collector,
    city: KnownCity,
    follow: Collection[Transaction] = (),
    *,
    again: bool = False,
) -> None:
    """Queue the search for a city's sites.

    `again` asks the directories anew, and tries every site that gave nothing.
    """
    lock_catalog(connection)
    now = collector.installation.now()
    start_following(connection, city, follow)
    follow_sites(connection, collector, city, follow)
    if again:
        forget_answers(connection, city, now)
        _try_what_is_due(connection, city, now, all_now=True)
    work.enqueue(connection, GATHER, [city.id], now)


def add_own_sites(
    connection: Connection, collector: Collector, city: KnownCity, leads: Sequence[Lead]
) -> None:
    """Add sites that a user has given to a city.

    They are tried, and no directory is asked. In a city that is not followed yet, all homes are wanted.
    """
    lock_catalog(connection)
    if not get_city(connection, city.id).following:
        start_following(connection, city, ("rent", "sale"))
    untried = sites.add_sites(connection, city, leads, USER)
    work.enqueue(connection, TRY_SITE, untried, collector.installation.now())
    follow_sites(connection, collector, city, get_city(connection, city.id).following)


async def finish_discovery(collector: Collector, report: Report | None = None) -> None:
    """Run the discovery stages in this process until they have nothing left to do."""
    await alongside(collector.installation, discovery_stages(collector), asyncio.sleep(0), report)


def is_gathering(connection: Connection, city: KnownCity) -> bool:
    return bool(work.pending(connection, GATHER, [city.id]))


def shared_list(connection: Connection, city: KnownCity) -> str:
    """Write a city's sites that have homes as a list that `sources add FILE` can read."""
    good: list[Site] = [one for one in sites.sites_of(connection, city) if one.is_good]
    credits = credits_for(origin for one in good for origin in one.origins)
    return write_site_list(
        city.place or city.name,
        city.country,
        sorted((Lead(one.url, one.name) for one in good), key=lambda lead: lead.url),
        (f"Partly from: {credit.words}, {credit.url}" for credit in credits),
    )


def _try_what_is_due(connection: Connection, city: KnownCity, now: datetime, *, all_now: bool = False) -> int:
    due = sites.reopen_sites(connection, city, now, all_now=all_now)
    work.enqueue(connection, TRY_SITE, due, now)
    return len(due)
