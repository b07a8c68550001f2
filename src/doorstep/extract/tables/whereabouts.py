"""The country and the city of a whole file, from all that its rows say of where they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from babel.core import get_global
from babel.languages import get_official_languages

from doorstep import normalise
from doorstep.model import Listing
from doorstep.model.text import squeeze
from doorstep.places.towns import (
    clues_of,
    country_at,
    country_of,
    country_of_postcode,
    country_of_url,
    towns_named,
)
from doorstep.places.towns.clues import own_point
from doorstep.places.towns.evidence import weigh
from doorstep.places.towns.pieces import read_pieces
from doorstep.places.towns.world import is_country

Shares = dict[str, float]  # by country

_ROWS, _NAMES = 24, 30
_ENOUGH, _LEAD = 1.0, 0.7  # of the weights in `decide_country`
_A_TOWN, _A_CITY = 5000, 200_000
_WIDELY_SPOKEN = ("en", "es", "pt", "fr", "de", "ar", "ru")


class Decided(NamedTuple):
    """What holds for a whole file, and the evidence for it."""

    value: str
    why: str


def spread(listings: Sequence[Listing]) -> Sequence[Listing]:
    return listings[:: len(listings) // _ROWS + 1]


def spans_countries(listings: Sequence[Listing]) -> bool:
    """Whether a good part of the rows is surely in another country than the rest."""
    counts = Counter(filter(None, map(_sure_country, spread(listings))))
    return len(counts) > 1 and max(counts.values()) < 0.8 * counts.total()


def decide_country(listings: Sequence[Listing], currency: str | None, language: str) -> Decided | None:
    """Decide a file's country from its rows, its currency and its language.

    None where the evidence is thin, or fits two countries alike. `currency` may be a bare `$`.
    """
    rows = spread(listings)
    postal = (country_of_postcode((one.postcode or one.address or "")[:200]) for one in rows)
    links = (country_of_url(one.url or next(iter(one.photos), "")) for one in rows)
    by_name, by_row = _by_names(listings), _shares(country_of(clues_of(one)) for one in rows)
    evidence = {
        "coordinates": (4.0, _shares(_pinned(one) for one in rows if own_point(one))),
        "place names": (1.5, {code: by_name.get(code, 0) + by_row.get(code, 0) for code in by_name | by_row}),
        "postcodes": (2.0, _shares(postal)),
        "URLs": (1.5, _shares(links)),
    }
    named = {code for _, shares in evidence.values() for code in shares}
    evidence["currency"] = (1.5, _by_currency(currency, named))
    evidence["language"] = (1.2, _by_language(language, named))
    scores: dict[str, float] = defaultdict(float)
    for weight, shares in evidence.values():
        for code, share in shares.items():
            scores[code] += weight * share
    best, *others = sorted(scores, key=lambda code: -scores[code]) or [""]
    if scores[best] < _ENOUGH or (others and scores[best] - scores[others[0]] < _LEAD):
        return None
    reasons = (name for name, (_, shares) in evidence.items() if shares.get(best, 0) >= 0.3)
    return Decided(best, ", ".join(reasons))


def own_country(listing: Listing, usual: str | None) -> str | None:
    """A row's own country, if it is surely not where the rest are, or its file has no one country."""
    if usual is None:
        return country_of(clues_of(listing))
    if own_point(listing):
        return None if _pinned(listing) == usual else country_of(clues_of(listing))
    return _sure_country(listing) if listing.city and not towns_named(listing.city, usual) else None


def decide_city(listings: Sequence[Listing]) -> Decided | None:
    """The city for rows that name no town, if nearly all the others name the same one."""
    rows = spread(listings)
    placed = [(town, verdict) for one in rows if (town := (verdict := weigh(clues_of(one))).town)]
    if len(placed) < max(5, len(rows) / 3) or len(placed) == len(rows):
        return None
    [(town, count)] = Counter(town for town, _ in placed).most_common(1)
    written = next((verdict.written for one, verdict in placed if one == town and verdict.written), None)
    is_the_one = count >= 0.9 * len(placed) and town.core_km
    return Decided(town.spelt_as(written), "other rows") if is_the_one else None


def names_no_town(listing: Listing) -> bool:
    return not (listing.city or own_point(listing) or weigh(clues_of(listing)).towns)


def _pinned(listing: Listing) -> str | None:
    point = own_point(listing)
    return _country_near(round(point[0], 1), round(point[1], 1)) if point else None


@lru_cache(maxsize=4096)
def _country_near(north: float, east: float) -> str | None:
    return country_at((north, east)) if abs(north) <= 90 and abs(east) <= 180 else None


def _sure_country(listing: Listing) -> str | None:
    """A listing's country, by its own column, its pin, or the name of a city that has no large namesake."""
    if found := listing.country or _pinned(listing):
        return found
    name = listing.city or (listing.address or "").rpartition(",")[2].strip()
    cities = [town for town in towns_named(name[:60], None, _A_CITY) if town.names[0] == squeeze(name)]
    return cities[0].country if len(cities) == 1 else None


def _shares(countries: Iterable[str | None]) -> Shares:
    counts = Counter(countries)
    return {code: count / counts.total() for code, count in counts.items() if code}


def _by_names(listings: Sequence[Listing]) -> Shares:
    """Each country's share of the place names in the listings.

    Each name is shared among the countries that have such a town. Few have all of a file's.
    """
    texts = chain.from_iterable(
        (c.address, c.neighbourhood, c.city, c.region) for c in map(clues_of, listings)
    )
    names = Counter(name for text in texts if text for name in read_pieces(text, None).names[-2:])
    votes: Shares = defaultdict(float)
    total = 0.0
    for name, count in names.most_common(_NAMES):
        towns = towns_named(name, None, _A_TOWN)
        people = sum(town.weight_of(name) for town in towns)
        total += count**0.5 * (1 if towns else 0.2)
        for town in towns:
            votes[town.country] += count**0.5 * town.weight_of(name) / people
    return {code: vote / total for code, vote in votes.items()}


def _by_currency(currency: str | None, named: set[str]) -> Shares:
    """The weight that a currency gives to each country.

    Dollars and euros are asked the world over, so they only back a country that is named otherwise.
    """
    if currency == "$":
        return {code: 0.4 for code in named if _writes_dollar_sign(code)}
    if currency and currency != "USD" and currency != "EUR" and is_country(currency[:2]):
        return {currency[:2]: 1}
    return {code: 0.4 for code in named if currency and normalise.currency_of(code) == currency}


def _writes_dollar_sign(country: str) -> bool:
    price = normalise.read_price("$1000", normalise.locale_for(country=country))
    return price is not None and price.currency == normalise.currency_of(country)


def _by_language(language: str, named: set[str]) -> Shares:
    if language == "en":  # scrapers write it everywhere
        return {}
    speakers = {code: 0.7 for code in named if language in get_official_languages(code, de_facto=True)}
    home = str(get_global("likely_subtags").get(language, "")).rpartition("_")[2]
    return speakers if language in _WIDELY_SPOKEN or not is_country(home) else speakers | {home: 1}
