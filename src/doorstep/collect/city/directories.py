"""Where a city's sites are gathered from. An outside directory's answer is kept, and credited."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, select

from doorstep.collect.city.addresses import MOST_SITES, Lead, leads_in
from doorstep.collect.city.agents import agents_in_listings
from doorstep.collect.city.cities import KnownCity
from doorstep.collect.city.openstreetmap import ask_overpass
from doorstep.collect.city.overture import ask_overture, box_around
from doorstep.collect.collector import Collector
from doorstep.model import DoorstepError
from doorstep.normalise import source_of
from doorstep.store.batches import upsert
from doorstep.store.schema.cities import directory_answers

ADVERTS, USER = "adverts", "user"
TITLES = {
    "overture": "Overture",
    "openstreetmap": "OpenStreetMap",
    ADVERTS: "Stored adverts",
    USER: "Your own list",
}
AFTER_A_FAILURE = timedelta(seconds=30)  # what Overpass asks for


class Credit(NamedTuple):
    words: str
    url: str


CREDITS = {
    "overture": Credit(
        "Overture Maps Foundation, under CDLA Permissive 2.0 and Apache 2.0",
        "https://docs.overturemaps.org/attribution/",
    ),
    "openstreetmap": Credit(
        "© OpenStreetMap contributors, under the ODbL", "https://www.openstreetmap.org/copyright"
    ),
}


@dataclass(frozen=True)
class Answer:
    directory: str
    asked_at: datetime
    sites: int
    problem: str | None

    @property
    def title(self) -> str:
        return TITLES[self.directory]


def credits_for(origins: Iterable[str]) -> list[Credit]:
    named = set(origins)
    return [credit for name, credit in CREDITS.items() if name in named]


def answers_for(connection: Connection, city: KnownCity) -> list[Answer]:
    columns = directory_answers.c["directory", "asked_at", "sites", "problem"]
    rows = connection.execute(select(*columns).where(directory_answers.c.city_id == city.id)).mappings()
    return sorted((Answer(**row) for row in rows), key=lambda answer: list(TITLES).index(answer.directory))


def keep_answer(connection: Connection, city: KnownCity, answer: Answer) -> None:
    insert = upsert(connection, directory_answers).values(city_id=city.id, **vars(answer))
    connection.execute(
        insert.on_conflict_do_update(index_elements=["city_id", "directory"], set_=vars(answer))
    )


def forget_answers(connection: Connection, city: KnownCity, now: datetime) -> None:
    """Forget the directories' answers for a city, so that they are asked again. Its sites stay."""
    settled = directory_answers.c.asked_at <= now - AFTER_A_FAILURE
    connection.execute(directory_answers.delete().filter_by(city_id=city.id).where(settled))


async def ask_directories(collector: Collector, city: KnownCity) -> list[tuple[Answer, list[Lead]]]:
    """Ask the directories that have not answered lately for a city's sites. A failure holds up no other."""
    installation = collector.installation
    settings, now = installation.settings.discovery, installation.now()
    fresh = {
        answer.directory
        for answer in await installation.reading(answers_for, city)
        if now - answer.asked_at < (AFTER_A_FAILURE if answer.problem else settings.keep_for)
    }

    async def answer(directory: str) -> tuple[Answer, list[Lead]]:
        try:
            leads = await _ask(collector, city, directory)
        except DoorstepError as error:
            return Answer(directory, now, 0, str(error)), []
        leads = list({source_of(lead.url): lead for lead in reversed(leads)}.values())[::-1]
        excess = f"Only {MOST_SITES:,} of its {len(leads):,} sites are taken." * (len(leads) > MOST_SITES)
        return Answer(directory, now, min(len(leads), MOST_SITES), excess or None), leads[:MOST_SITES]

    wanted = dict.fromkeys(name for name in settings.directories if name not in fresh)
    return await asyncio.gather(*map(answer, [*wanted, ADVERTS]))


async def _ask(collector: Collector, city: KnownCity, directory: str) -> list[Lead]:
    settings = collector.installation.settings.discovery
    if directory == ADVERTS:
        return await asyncio.to_thread(agents_in_listings, collector.installation, city)
    if city.centre is None:
        raise DoorstepError(f"It was not asked, as Doorstep does not know where {city.name} is.")
    if directory == "openstreetmap":
        return await ask_overpass(collector.client, settings.overpass_url, city, city.centre)
    places = await ask_overture(box_around(city.centre, city.radius_km), settings.overture_file)
    return [lead for website, name in places for lead in leads_in(website, name)]
