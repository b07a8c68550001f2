"""Weighs all that a listing says to tell its country and its town.

The city field comes first, then the address, the postcode, the URL and the coordinates. Each later one still
tells namesakes apart, and shows when a stated "city" is a part of one.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from doorstep.model.text import squeeze
from doorstep.places.countries import country_facts
from doorstep.places.place import Point, kilometres
from doorstep.places.towns.clues import Clues
from doorstep.places.towns.municipalities import city_of, neighbour_among
from doorstep.places.towns.pieces import Pieces, read_pieces
from doorstep.places.towns.postcodes import (
    country_of_postcode,
    is_postcode_elsewhere,
    region_of_postcode,
    town_of_postcode,
)
from doorstep.places.towns.regions import regions_named
from doorstep.places.towns.urls import country_of_url, towns_in_url
from doorstep.places.towns.world import (
    Town,
    cities_around,
    clear_favourite,
    country_at,
    is_country,
    town_at,
    towns_named,
)
from doorstep.places.words import LONGEST_TEXT, is_street, words

PIN_KM = 30  # beyond a town's outskirts, as a municipality has farms and villages
PROVINCE_KM = 80
# The people that a town needs to be believed on its name: in an address, in no country, and against a pin.
_IN_AN_ADDRESS, _ANYWHERE, _AGAINST_A_PIN = 5000, 15_000, 200_000
_FAMOUS = 1_000_000
_DISTRICTS_A_CITY = 10  # a place that is a larger share of the city beside it is a town, as Salford is

Source = Literal["name", "postcode", "url", "point"]


class Verdict(NamedTuple):
    towns: tuple[Town, ...] = ()  # several, where nothing tells namesakes apart
    by: Source = "name"
    written: str | None = None  # the town's name, as the listing has it
    part: str | None = None  # a place in the town, which the listing gave as if it were one
    country: str | None = None
    region: str | None = None
    postcode: str | None = None

    @property
    def town(self) -> Town | None:
        return clear_favourite(self.towns, self.written or "")


class _Named(NamedTuple):
    written: str
    towns: tuple[Town, ...]  # the likeliest first, and at least one


class _Bounds(NamedTuple):
    """What says roughly where a listing is, and so which towns of a name it may be in."""

    country: str | None
    regions: dict[str, str]  # by country
    posted: Town | None  # the town of its postcode
    point: Point | None
    postcode: str | None

    def named(self, names: Iterable[str]) -> list[_Named]:
        """Each name that is a town's, with the towns that it may mean."""
        least = 0 if self.country or self.regions else _ANYWHERE
        found = (_Named(name, self.allowed(_towns_called(name, self.country, least))) for name in names)
        return [one for one in found if one.towns]

    def allowed(self, towns: tuple[Town, ...]) -> tuple[Town, ...]:
        """The namesakes that the postcode, the pin and the region leave possible."""
        if self.posted in towns and self.posted:
            return (self.posted,)
        if near := _near_pin(towns, self.point):
            return near[:1]
        if self.regions:
            towns = tuple(town for town in towns if self.regions.get(town.country) == town.region)
        if self.posted and (inside := tuple(filter(self.posted.may_hold, towns))):
            return inside[:1]
        if self.postcode and not self.posted and len(towns) > 1:
            towns = tuple(town for town in towns if not is_postcode_elsewhere(self.postcode, town)) or towns
        return tuple(town for town in towns[:1] if town.population >= _AGAINST_A_PIN) if self.point else towns


def town_of(clues: Clues) -> Town | None:
    """The listed town that the clues name. None if they name none, or several alike."""
    return weigh(clues).town


def country_of(clues: Clues) -> str | None:
    return weigh(clues).country


@lru_cache(maxsize=4096)
def weigh(clues: Clues) -> Verdict:
    """Decide the country, the region and the town that the clues give."""
    if country := clues.country or _evident_country(clues):
        return _weigh(clues, country)
    # Portals list homes abroad, and price them in dollars, so these two only say where to look first.
    portals = country_of_url(clues.url or "")
    likely = portals or _country_of_currency(clues.currency or "")
    if likely and (at_home := _weigh(clues, likely)).towns:
        return at_home
    anywhere = _weigh(clues._replace(url=None) if portals else clues, None)
    return anywhere if anywhere.towns or not portals else _weigh(clues, portals)


def _evident_country(clues: Clues) -> str | None:
    address, city = read_pieces(clues.address, None), read_pieces(clues.city, None)
    if clues.point and (nearest := country_at((round(clues.point[0], 2), round(clues.point[1], 2)))):
        names = (*city.names, *address.names[::-1])[:2]
        if any(_near_pin(towns_named(name, nearest), clues.point) for name in names):
            return nearest
        across_a_border = (town for name in names for town in _near_pin(towns_named(name), clues.point))
        return next((town.country for town in across_a_border), nearest)
    by_shape = (country_of_postcode(text[:LONGEST_TEXT]) for text in (clues.postcode, clues.address) if text)
    if country := address.country or city.country or next(filter(None, by_shape), None):
        return country
    postcode = clues.postcode or address.postcode or ""
    regions = regions_named(city.region or address.region or clues.region or "")
    return next((code for code, one in regions.items() if region_of_postcode(postcode, code) == one), None)


def _country_of_currency(currency: str) -> str | None:
    """The country of a national currency, whose ISO 4217 code starts with the country's."""
    return currency[:2] if is_country(currency[:2]) else None


def _weigh(clues: Clues, country: str | None) -> Verdict:
    city, address = read_pieces(clues.city, country), read_pieces(clues.address, country)
    postcode = clues.postcode or city.postcode or address.postcode
    regions = _regions(city.region or address.region, clues.region, postcode, country)
    posted = town_of_postcode(postcode, country) if postcode and country else None
    bounds = _Bounds(country, regions, posted, clues.point, postcode)
    area = read_pieces(clues.neighbourhood, country).names
    wider = () if regions else read_pieces(clues.region, country).names  # Lagos, as Lekki's state
    names = bounds.named(dict.fromkeys((*area, *address.names, *city.names[1:], *wider)))
    if stated := city.names[0] if city.names else address.marked:
        verdict = _from_stated(stated, names, bounds)
    else:
        named = _from_names(_believed(names, address, bounds), bounds, address.region)
        if named is None or (area == (named.written,) and named.written not in wider):
            # A neighbourhood alone may be called what a town is.
            named = _from_the_rest(clues.url, bounds) or (named if named and _is_a_city(named) else None)
        verdict = named or Verdict()
    verdict = _in_its_municipality(verdict, names, bounds)
    if len({town.country for town in verdict.towns}) > 1:
        verdict = verdict._replace(towns=(verdict.town,) if verdict.town else ())
    country = country or next((town.country for town in verdict.towns), None)
    return verdict._replace(country=country, region=regions.get(country or ""), postcode=postcode)


def _in_its_municipality(verdict: Verdict, names: list[_Named], bounds: _Bounds) -> Verdict:
    """Correct a verdict that gives a city for its neighbour, or a district for its city.

    `Getafe, Madrid` is in Getafe, unless the postcode is Madrid's. `Chamberí` is in Madrid.
    """
    town = verdict.town
    if town is None or town == bounds.posted or verdict.by == "point":
        return verdict
    names = [*bounds.named([verdict.part] if verdict.part else []), *names]
    beside = [(one, named.written) for named in names if (one := neighbour_among(named.towns, town))]
    if beside:
        town, written = max(beside, key=lambda pair: pair[0].population)
        verdict = Verdict((town,), verdict.by, written)
    if city := city_of(town):
        # Unless this city counts as named, the one that the listing does name would win.
        return Verdict((city,), verdict.by, city.name if beside else None, town.spelt_as(verdict.written))
    return verdict


def _is_a_city(verdict: Verdict) -> bool:
    """Whether the verdict is a city that is named by its own name, or is known the world over."""
    town, name = verdict.town, squeeze(verdict.written or "")
    return town is not None and town.core_km > 0 and (town.names[0] == name or town.population >= _FAMOUS)


def _regions(
    in_address: str | None, field: str | None, postcode: str | None, country: str | None
) -> dict[str, str]:
    """The region that the clues give, by country. A full name comes last, as Washington may be the city."""
    code, name = (in_address, None) if in_address and len(in_address) <= 3 else (None, in_address)
    posted = region_of_postcode(postcode, country) if postcode and country else None
    for text in filter(None, (code, field, posted, name)):
        if regions := {key: one for key, one in regions_named(text).items() if country in (None, key)}:
            return regions
    return {}


def _towns_called(name: str, country: str | None, least: int) -> tuple[Town, ...]:
    """The towns with this name.

    Of a name that reads as a street, only a town's own counts: Chester-le-Street.
    """
    if not is_street(words(name)):
        return towns_named(name, country, least)
    return tuple(town for town in towns_named(name, country, _ANYWHERE) if town.names[0] == squeeze(name))


def _near_pin(towns: Sequence[Town], point: Point | None) -> tuple[Town, ...]:
    """Those of the towns that are near a point, the nearest first."""
    gaps = [(kilometres(town.centre, point) - town.outskirts_km, town) for town in towns if point]
    return tuple(town for gap, town in sorted(gaps) if gap <= PIN_KM)


def _from_stated(stated: str, names: list[_Named], bounds: _Bounds) -> Verdict:
    """The verdict for a listing that states its town.

    A town is taken at its word, unless its postcode, its address or its pin puts it in a city.
    """
    towns, posted = next((one.towns for one in bounds.named([stated])), ()), bounds.posted
    first, *rest = re.split(" ?[-/] ?", stated, maxsplit=1)
    for half in bounds.named([first] if rest and not towns else []):
        if half.towns[0].core_km and posted in (None, half.towns[0]):  # Köln-Nippes
            return Verdict(half.towns[:1], "name", first, rest[0] if "-" in stated else None)
    if posted and posted not in towns and _is_in(posted, towns):
        return Verdict(
            (posted,), "postcode", next((one.written for one in names if posted in one.towns), None), stated
        )
    for written, (city, *_) in reversed(names if posted is None else []):
        if any(map(city.holds, towns)):
            return Verdict((city,), "name", written, stated)
    around = town_at(bounds.point, bounds.country) if bounds.point and not towns else None
    if around and bounds.point and kilometres(bounds.point, around.centre) < around.core_km:
        return Verdict((around,), "point", None, stated)
    return Verdict(towns, "name", stated)


def _is_in(posted: Town, towns: Sequence[Town]) -> bool:
    """Whether a name beside a city's postcode is a part of that city.

    Another city's shows a wrong postcode.
    """
    return not towns or posted.may_hold(towns[0]) or not towns[0].core_km or city_of(towns[0]) is not None


def _believed(names: list[_Named], address: Pieces, bounds: _Bounds) -> list[_Named]:
    """The names to take for towns, as streets, estates and districts are often named like some village."""
    if not names or bounds.point or bounds.regions:
        return names
    written, (town, *_) = names[-1]
    ends_with_town = country_facts(bounds.country).ends_with == "town"
    if written not in address.names[:-1]:
        is_where_a_town_is = ends_with_town and len(address.names) > 1
    elif bounds.country is None or (ends_with_town and not town.core_km):  # "Lagos, Algarve"
        return []
    else:
        is_where_a_town_is = False
    return names if is_where_a_town_is or town.population >= _IN_AN_ADDRESS or len(names) > 1 else []


def _from_names(names: list[_Named], bounds: _Bounds, region: str | None = None) -> Verdict | None:
    """The verdict from the towns that an address names.

    Of places that may lie in one another, as `Wannsee, Berlin`, or in a province, as `Zaria, Kaduna`.
    """
    if not names:
        return None
    last, posted = names[-1], bounds.posted
    if posted and not any(posted in one.towns for one in names):
        if _is_in(posted, last.towns):
            return Verdict(
                (posted,), "postcode", None, last.written if posted.may_hold(last.towns[0]) else None
            )
        return Verdict(last.towns, "name", last.written)
    for outer in sorted(names, key=lambda one: -one.towns[0].population):
        for city in (town for town in outer.towns if posted in (None, town)):
            inner = [one.written for one in names if one != outer and any(map(city.may_hold, one.towns))]
            if inner or posted:
                return Verdict((city,), "name", outer.written, inner[-1] if inner else None)
    if last.written == region or country_facts(bounds.country).ends_with != "town":
        last = _in_province(names[:-1], last.towns[0], is_region=last.written == region) or last
    town = clear_favourite(last.towns, last.written)
    for city in cities_around(town) if town else ():
        if town and city.holds(town) and city.population >= _DISTRICTS_A_CITY * town.population:
            return Verdict((city,), "name", None, last.written)
    return Verdict(last.towns, "name", last.written)


def _in_province(names: list[_Named], seat: Town, *, is_region: bool) -> _Named | None:
    """The town, among earlier names, that lies in the province whose seat an address ends with."""
    for written, towns in reversed(names):
        for town in (town for town in towns if town.region == seat.region):
            is_near = (
                town.population >= _IN_AN_ADDRESS and kilometres(town.centre, seat.centre) <= PROVINCE_KM
            )
            if is_region or is_near or town.core_km:
                return _Named(written, (town,))
    return None


def _from_the_rest(url: str | None, bounds: _Bounds) -> Verdict | None:
    if bounds.posted:
        return Verdict((bounds.posted,), "postcode")
    found = (_Named(name, bounds.allowed(towns)) for name, towns in towns_in_url(url or "", bounds.country))
    in_url = [one for one in found if one.towns and (not bounds.point or _near_pin(one.towns, bounds.point))]
    # A URL starts with the province, and no country's ends with the town.
    verdict = _from_names(in_url[::-1], bounds._replace(country=None))
    if verdict and verdict.town:
        return verdict._replace(by="url", part=verdict.part and verdict.part.title())
    town = town_at(bounds.point, bounds.country) if bounds.point else None
    return Verdict((town,), "point") if town else None
