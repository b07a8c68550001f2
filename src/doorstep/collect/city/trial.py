"""Try one site: whether it has lists of homes, and whether those are the city's."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from doorstep.collect.city.cities import KnownCity, keys_of
from doorstep.collect.city.directories import USER
from doorstep.collect.city.sites import HomeList, Site, Verdict
from doorstep.collect.collector import Collector
from doorstep.collect.crawl.site import find_searches
from doorstep.model import Listing
from doorstep.normalise import clean_url
from doorstep.places import locate
from doorstep.places.stored import stored_gazetteer

MOST_SECONDS = 180
ENOUGH_TO_TELL = 5  # homes, all elsewhere

# What an agent with no site gives a directory instead.
_NETWORKS = (
    *("facebook.com", "fb.com", "instagram.com", "linkedin.com", "x.com", "twitter.com", "tiktok.com"),
    *("youtube.com", "wa.me", "whatsapp.com", "t.me", "linktr.ee", "goo.gl", "g.page", "maps.google.com"),
)


async def try_site(collector: Collector, city: KnownCity, site: Site) -> Verdict:
    """Find a site's lists of homes, and judge whether those homes are in the city.

    A site that the user named is taken wherever its homes are.
    """
    is_named, profile = USER in site.origins, collector.profiles.for_url(site.url)
    is_network = f".{site.host}".endswith(tuple(f".{host}" for host in _NETWORKS))
    if is_network or (profile and profile.search_templates and not is_named):
        return Verdict(reason="not_its_own")
    try:
        async with asyncio.timeout(MOST_SECONDS):
            found = await find_searches(collector, site.url, country=city.country)
    except TimeoutError:
        return Verdict(reason="dead", detail=f"it took over {MOST_SECONDS} seconds")
    if not found.searches:
        return Verdict(reason=found.reason, detail=found.detail and found.detail[:300].replace("\0", ""))
    homes = [one for search in found.searches for one in search.listings]
    if not is_named and (towns := await collector.installation.reading(_other_towns, city, homes)):
        return Verdict(reason="elsewhere", detail=", ".join(towns[:3]))
    return Verdict(
        [
            HomeList(clean_url(one.url), one.transaction, max(one.total or 0, len(one.listings)))
            for one in found.searches
        ]
    )


def _other_towns(connection: Connection, city: KnownCity, homes: Sequence[Listing]) -> list[str]:
    """The towns that the homes are in, if every one is known to be outside the city. Otherwise empty."""
    inside = tuple(f"{key}/" for key in keys_of(connection, city))
    if not inside or len(homes) < ENOUGH_TO_TELL:
        return []
    gazetteer, copies = stored_gazetteer(connection), [replace(one) for one in homes]
    for copy in copies:
        if (place := locate(copy, gazetteer)) is None or f"{place.key}/".startswith(inside):
            return []
    return list(dict.fromkeys(one.city for one in copies if one.city))
