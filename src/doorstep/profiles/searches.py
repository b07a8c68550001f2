"""Search URLs for a city, for a user who has none to paste."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from doorstep.model import Transaction
from doorstep.model.text import fold
from doorstep.profiles.files import Profiles
from doorstep.profiles.profile import SearchTemplate


@dataclass(frozen=True, slots=True)
class SearchUrl:
    source: str
    url: str
    newest_first: bool  # so a poll for new listings can stop at the first page


def search_urls(
    profiles: Profiles, city: str, country: str | None, transaction: Transaction
) -> list[SearchUrl]:
    """The portals' search URLs for a city.

    Without a country, only the portals that name this city are known to serve it.
    """
    slug = re.sub(r"\W+", "-", fold(city).replace("'", "")).strip("-")
    if not slug:
        return []
    name = " ".join(city.split())
    return [
        SearchUrl(
            profile.name,
            template.url.replace("{city}", quote(slug)).replace("{city_name}", quote(name, safe="")),
            template.newest_first,
        )
        for profile in profiles
        if country is None or country.upper() == profile.country
        for template in profile.search_templates
        if template.transaction == transaction and _serves(template, city, in_country=country is not None)
    ]


def _serves(template: SearchTemplate, city: str, *, in_country: bool) -> bool:
    return fold(city) in map(fold, template.cities) if template.cities else in_country
