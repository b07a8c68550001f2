"""The agents' own sites, as the city's stored adverts link to them."""

import re
from contextlib import suppress

from sqlalchemy import func, or_, select

from doorstep.collect.city.addresses import Lead, leads_in
from doorstep.collect.city.cities import KnownCity, keys_of
from doorstep.history.listings import listing_rows, stated_listing
from doorstep.installation import Installation
from doorstep.model.text import fold, squeeze
from doorstep.normalise import source_of
from doorstep.search.checks import place_ranges
from doorstep.store.raw import DocumentLost
from doorstep.store.schema.collect import documents
from doorstep.store.schema.history import listings

MOST_AGENTS = 500

# In a link, in a script's JSON, or in the text.
_SITE = re.compile(r"(?:https?:(?:\\?/){2}|\bwww\.)[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}(?::\d{1,5})?", re.I)


def agents_in_listings(installation: Installation, city: KnownCity) -> list[Lead]:
    """Find agents' own sites in the text and the stored page of each one's latest advert in the city."""
    with installation.db.read() as connection:
        inside, _ = place_ranges(tuple(keys_of(connection, city) or [city.key]), listings.c.place_key)
        latest = select(func.max(listings.c.id)).where(or_(*inside), listings.c.agent.is_not(None))
        chosen = latest.group_by(listings.c.agent).order_by(func.count().desc()).limit(MOST_AGENTS)
        adverts = [stated_listing(row) for row in listing_rows(connection, connection.scalars(chosen).all())]
        landed = select(documents.c.url, documents.c.hash).order_by(documents.c.id)
        urls = [advert.url for advert in adverts if advert.url]
        pages = {row.url: row.hash for row in connection.execute(landed.where(documents.c.url.in_(urls)))}
    leads: list[Lead] = []
    for advert in adverts:
        text = " ".join(map(str, (advert.description, *advert.attributes.values())))
        if advert.url in pages:
            with suppress(DocumentLost):
                text += " " + installation.raw.get(pages[advert.url]).decode("utf-8", "replace")
        leads += own_sites(advert.agent or "", text, source_of(advert.url or ""))[:1]
    return leads


def own_sites(agent: str, text: str, portal: str) -> list[Lead]:
    """The links in a text whose domain is mostly made of the agent's name, the likeliest first."""
    words = {word for word in re.findall(r"\w+", fold(agent)) if len(word) > 2} | {squeeze(agent)}

    def share(lead: Lead) -> float:
        *labels, _ = source_of(lead.url).split(".") or [""]
        label = squeeze(max(labels, key=len, default=""))
        rest = label
        for word in sorted(words, key=len, reverse=True):
            rest = rest.replace(word, "")
        return 1 - len(rest) / len(label) if label else 0

    addresses = dict.fromkeys(found.replace("\\", "") for found in _SITE.findall(text))
    leads = (lead for address in addresses for lead in leads_in(address, agent))
    others = (lead for lead in leads if not f".{source_of(lead.url)}".endswith(f".{portal}"))
    return sorted((lead for lead in others if share(lead) >= 0.5), key=share, reverse=True)
