"""The places that a user may mean by what they type."""

from collections.abc import Callable, Mapping
from itertools import islice

from doorstep.model import UsageError
from doorstep.model.text import fold, squeeze
from doorstep.places.gazetteer import EVERYWHERE, Gazetteer
from doorstep.places.listed import as_parts
from doorstep.places.locality import country_named
from doorstep.places.place import Place
from doorstep.places.towns.regions import regions_named
from doorstep.places.towns.world import (
    CLEAR_LEAD_ABROAD,
    Town,
    clear_favourite,
    is_country,
    large_towns_starting,
    towns_named,
)
from doorstep.places.words import parts, split

Count = Callable[[], Mapping[str, int]]  # listings by key, which only an error needs

MOST_CHOICES = 6
_VILLAGE = 15_000  # people


def find_places(
    gazetteer: Gazetteer, name: str, country: str | None = None, *, fuzzy: bool = True
) -> list[Place]:
    """The places that a key or a name such as `Centrum, Utrecht` may mean, the larger first."""
    if "/" in name and (place := gazetteer.resolve(name)):
        return [place]
    return (
        _known(gazetteer, name, country, fuzzy=False)
        or [
            *dict.fromkeys(
                gazetteer.place_of(town, split(name)[0]) for town in _listed(gazetteer, name, country)
            )
        ]
        or _known(gazetteer, name, country, fuzzy=fuzzy)
    )


def find_place(gazetteer: Gazetteer, name: str, country: str | None = None, count: Count = dict) -> Place:
    """The one place that a name means. If there are none or several, the error says what to type."""
    named = find_places(gazetteer, name, country)
    found = [place for place in named if not any(other.holds(place) for other in named if other != place)]
    if len(found) == 1:
        return found[0]
    homes = count()
    if found:
        found.sort(key=lambda place: -homes.get(place.key, 0))
        choices = "; ".join(unique_name(gazetteer, place) for place in found[:MOST_CHOICES])
        raise UsageError(f"Several places are called '{name}'. Choose one of: {choices}.")
    if alike := suggest_places(gazetteer, name, homes, MOST_CHOICES):
        raise UsageError(f"No known place has the whole name '{name}'. Did you mean: {'; '.join(alike)}?")
    raise UsageError(
        f"No place is called '{name}'. Try a city, or a small town with its country after a comma."
    )


def filter_keys(gazetteer: Gazetteer, name: str, count: Count = dict) -> list[str]:
    """The keys that a filter needs for the place with this name.

    A place beside a city is taken as a town and as a district, until listings show which it is.
    """
    place = find_place(gazetteer, name, count=count)
    town = None if gazetteer.get(place.key) or name == place.key else gazetteer.town_of(place)
    return [place.key, *(as_parts(town) if town else ())]


def suggest_places(gazetteer: Gazetteer, typed: str, homes: Mapping[str, int], most: int) -> list[str]:
    """The names of places that hold the text, those with homes first. Each finds its place again."""
    if not (wanted := fold(next(iter(split(typed)), ""))):
        return []
    known = [one for one in gazetteer.within() if any(wanted in fold(n) for n in (one.name, *one.aliases))]
    towns = (
        [*towns_named(wanted)[:most], *islice(large_towns_starting(wanted), most)] if len(wanted) > 2 else []
    )
    places = {place.key: place for place in (*map(gazetteer.place_of, towns), *known)}

    def rank(place: Place) -> tuple[bool, bool, bool, int]:
        is_abroad = place.key[:2] not in gazetteer.countries_in_use
        return (
            not homes.get(place.key),
            is_abroad,
            not fold(place.name).startswith(wanted),
            place.key.count("/"),
        )

    return [unique_name(gazetteer, place) for place in sorted(places.values(), key=rank)[:most]]


def unique_name(gazetteer: Gazetteer, place: Place) -> str:
    """A name that finds only this place: with its city, region or country if need be, or else its key."""
    city, town = gazetteer.chain(place.key)[-1:], gazetteer.town_of(place)
    if place.level != "city":
        endings = [one.name for one in city]
    else:
        region = town.region if town and town.region.isalpha() else ""
        endings = ["", region, place.country or "", f"{region}, {place.country}"]
    for name in (f"{place.name}, {ending}".strip(", ") for ending in endings):
        if [found.key for found in find_places(gazetteer, name)][:2] == [place.key]:
            return name
    return place.key


def _known(gazetteer: Gazetteer, name: str, country: str | None, *, fuzzy: bool) -> list[Place]:
    index = gazetteer.names(country.lower() if country else EVERYWHERE)
    mentions = [index.named(part, fuzzy=fuzzy) for part in parts(name)]
    if not mentions:
        return []
    keys, *owners = (mention.keys if mention else () for mention in mentions)
    chains = sorted(map(gazetteer.chain, keys), key=len)
    found = [chain[0] for chain in chains if all(any(p.key in owner for p in chain) for owner in owners)]
    return found or [chain[0] for chain in chains if all(_is_of(chain[0], one) for one in split(name)[1:])]


def _is_of(place: Place, owner: str) -> bool:
    """Whether a place is in the country that `owner` names. `CA` is California before it is Canada."""
    code = owner.upper() if is_country(owner.upper()) and not regions_named(owner).get("US") else None
    return place.country is not None and place.country == (code or country_named(owner))


def _listed(gazetteer: Gazetteer, name: str, country: str | None) -> list[Town]:
    first, *owners = split(name) or [""]
    countries = (owner.upper() if is_country(owner.upper()) else country_named(owner) for owner in owners)
    regions = (code for owner in owners for code in regions_named(owner))
    within = [country] if country else dict.fromkeys(filter(None, (*regions, *countries)))
    towns = [town for code in within for town in towns_named(first, code)] or [*towns_named(first, country)]
    for owner in owners:
        towns = [town for town in towns if regions_named(owner).get(town.country) == town.region] or [
            town for town in towns if owner.upper() == town.region or _lies_in(town, owner)
        ]
    towns = [town for town in towns if town.country.lower() in gazetteer.countries_in_use] or towns
    towns.sort(key=lambda town: -town.weight_of(first))
    favourite = clear_favourite(towns, first, CLEAR_LEAD_ABROAD)
    is_obscure = favourite is None or favourite.population < _VILLAGE
    if not owners and is_obscure and _is_part_of_a_name(gazetteer, first):
        return []
    return [favourite] if favourite else towns


def _lies_in(town: Town, owner: str) -> bool:
    cities = towns_named(owner, town.country)
    return town.country in (owner.upper(), country_named(owner)) or any(c.may_hold(town) for c in cities)


def _is_part_of_a_name(gazetteer: Gazetteer, text: str) -> bool:
    """Whether the text is a word of a known place's name, which a user more likely means than a village."""
    stored = (place for country in gazetteer.countries_in_use for place in gazetteer.within(country))
    return any(squeeze(text) in map(squeeze, place.name.replace("-", " ").split()) for place in stored)
