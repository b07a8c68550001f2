"""The key and the place that a town of the world's list has, before anything is stored about it."""

from functools import lru_cache

from doorstep.places.place import Place, city_key, new_place
from doorstep.places.towns.municipalities import city_of
from doorstep.places.towns.regions import regions_named
from doorstep.places.towns.world import Town, cities_around, clear_favourite, is_country, towns_named


@lru_cache(maxsize=4096)
def possible_keys(town: Town) -> tuple[str, ...]:
    """The keys that a town may get, the best first: `us/portland`, `us/portland-or`, `us/portland-46n-123w`.

    They do not depend on how it is written, so a search can name it before any listing does.
    """
    plain = new_place(town.country.lower(), town.name)
    namesakes = [other for other in towns_named(town.name, town.country) if other.names[0] == town.names[0]]
    first_in_region = next(other for other in namesakes if other.region == town.region)
    keys = [plain.key] if clear_favourite(namesakes, town.name) == town else []
    if town == first_in_region and town.region.isalpha():
        keys.append(in_region(plain, town.region).key)
    return (*keys, plain.namesake_at(town.centre).key)


def in_region(place: Place, region: str) -> Place:
    return Place(
        new_place(place.parent_key, f"{place.name} {region}").key, place.name, "city", (), place.centre
    )


def region_in_key(city: Place) -> str | None:
    """The region that a city's key ends in. For an unlisted town, nothing else says it."""
    suffix = city.key.removeprefix(new_place(city.parent_key, city.name).key + "-")
    return regions_named(suffix).get(city.country or "") if suffix != city.key else None


def as_parts(town: Town) -> list[str]:
    """The keys that a town would have as a district: of the largest city around it, and of its known one."""
    cities = dict.fromkeys(filter(None, (*cities_around(town)[:1], city_of(town))))
    return [new_place(possible_keys(city)[0], town.name).key for city in cities]


@lru_cache(maxsize=4096)
def place_with_key(key: str) -> Place | None:
    """The listed town that a key names, as a city or as a part of one."""
    country, *slugs = key.split("/")
    if not is_country(country.upper()) or not 0 < len(slugs) <= 2:
        return None
    pieces = slugs[-1].split("-")
    for town in (
        town for cut in (None, -1, -2) for town in towns_named("".join(pieces[:cut]), country.upper())
    ):
        if key in possible_keys(town):
            return Place(key, town.name, "city", centre=town.centre)
        if key != city_key(key) and key in as_parts(town):
            return Place(key, town.name, "district", centre=town.centre)
    return None
