"""The known places: those that ship with Doorstep, and those that a user added or a portal taught."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING

from doorstep.places.listed import place_with_key, possible_keys, region_in_key
from doorstep.places.names import NameIndex
from doorstep.places.place import Place, Point, city_key, kilometres
from doorstep.places.starter import is_starter, starter_countries, starter_places
from doorstep.places.towns.postcodes import postal_name
from doorstep.places.towns.world import Town, clear_favourite, towns_named
from doorstep.places.words import words

if TYPE_CHECKING:
    from doorstep.places.boundaries import Boundaries

EVERYWHERE = ""
SAME_TOWN_KM = 15  # between two accounts of a centre


class Gazetteer:
    """The known places, by key, name and position. A country's starter places are read on first use."""

    def __init__(self, extra_places: Iterable[Place] = (), moves: Mapping[str, str] = {}) -> None:
        self.countries_in_use: set[str] = set()  # those of the added places, as in a key
        self._moves = moves  # the key of what replaced a place, by its old key
        self.matches: dict[Hashable, Place | None] = {}  # remembered until a place is added
        self._countries: dict[str, dict[str, Place]] = {}
        self._keys_by_city: dict[str, dict[str, None]] = defaultdict(dict)
        self._indexes: dict[str, NameIndex] = {}
        self._bounded: dict[str, Place] = {}
        self._boundaries: Boundaries | None = None
        self.add(extra_places)

    def add(self, places: Iterable[Place]) -> None:
        """Add places. One that is known already gains the aliases, centre and boundary that it is given."""
        for given in places:
            country, city = given.key.partition("/")[0], city_key(given.key)
            place = self._country(country)[given.key] = (self.get(given.key) or given).enriched(given)
            self._keys_by_city[city][place.key] = None
            self.countries_in_use.add(country)
            for scope in (EVERYWHERE, country, city):
                if scope in self._indexes:
                    self._indexes[scope].add(place)
            if place.boundary:
                self._bounded[place.key] = place
                self._boundaries = None
            self.matches.clear()

    def get(self, key: str) -> Place | None:
        return self._country(key.partition("/")[0]).get(key)

    def chain(self, key: str) -> list[Place]:
        """The place and its ancestors, from the most specific to the city."""
        chain = []
        while "/" in key:
            if place := self.get(key) or place_with_key(key):
                chain.append(place)
            key = key.rpartition("/")[0]
        return chain

    def within(self, scope: str = EVERYWHERE) -> list[Place]:
        """Every place under a key or a country's code, with the place of that key itself."""
        if scope == EVERYWHERE:
            countries = sorted({*starter_countries(), *self._countries})
            return [place for country in countries for place in self._country(country).values()]
        places = self._country(scope.partition("/")[0])
        keys = self._keys_by_city.get(city_key(scope), ()) if "/" in scope else places
        return [places[key] for key in keys if f"{key}/".startswith(f"{scope}/")]

    def resolve(self, key: str) -> Place | None:
        """The place for a key that a user holds: a known one, its replacement, or a town of the world."""
        if place := self.get(key) or self.get(self._moves.get(key, "")):
            return place
        listed = place_with_key(key)
        town = listed and listed.level == "city" and self.town_of(listed)
        return self.place_of(town) if town else listed

    def town_of(self, place: Place) -> Town | None:
        """The listed town that a city is."""
        if place.level != "city" or not place.country or not (centre := place.centre):
            return None
        towns = towns_named(place.name, place.country)
        near = (town for town in towns if kilometres(town.centre, centre) <= town.outskirts_km + SAME_TOWN_KM)
        return min(near, key=lambda town: kilometres(town.centre, centre) - town.outskirts_km, default=None)

    def region_of(self, city: Place) -> str | None:
        return town.region if (town := self.town_of(city)) else region_in_key(city)

    def place_of(self, town: Town, written: str | None = None) -> Place:
        """The known place that a town is, under any of its names. Else a new city, which is not added."""
        if (found := self.matches.get((town, written))) is None:
            found = self.matches[town, written] = self._known_as(town, written) or self._new_city(
                town, written
            )
        return found

    def _known_as(self, town: Town, written: str | None) -> Place | None:
        index = self.names(town.country.lower())
        asked = [(words(name), False, True) for name in (written or "", town.name)]
        asked += [*(((name,), False, False) for name in town.names), (words(town.name), True, False)]
        for name, fuzzy, is_own_name in asked:
            mention = index.named(name, fuzzy=fuzzy) if name else None
            for key in sorted(mention.keys if mention else (), key=len):
                if (place := self.get(key)) and self._is_town(place, town, is_own_name=is_own_name):
                    return place
        return None

    def _is_town(self, place: Place, town: Town, *, is_own_name: bool) -> bool:
        """Whether a known place that has one of a listed town's names is that town."""
        is_near = place.centre is not None and kilometres(place.centre, town.centre) <= SAME_TOWN_KM
        if place.level != "city":  # a learned area may be a town that an advertiser put in the city next door
            return is_near and is_own_name and bool(is_starter(place.key) or place.boundary)
        if place.centre:
            listed = self.town_of(place)
            return listed == town or (is_near and (is_own_name or listed is None))
        is_meant = is_own_name or clear_favourite(towns_named(place.name, town.country), place.name) == town
        return is_meant and region_in_key(place) in (None, town.region)

    def _new_city(self, town: Town, written: str | None) -> Place:
        keys = possible_keys(town)
        free = next((key for key in keys if not self.get(key)), keys[-1])
        return Place(free, town.spelt_as(written or postal_name(town)), "city", centre=town.centre)

    def names(self, scope: str) -> NameIndex:
        """The index of place names everywhere, in a country or in a city."""
        if scope not in self._indexes:
            self._indexes[scope] = NameIndex(self.within(scope))
        return self._indexes[scope]

    def centre(self, key: str) -> Point | None:
        """A place's centre, or else that of the smallest place around it that has one."""
        return next((place.centre for place in self.chain(key) if place.centre), None)

    def at(self, point: Point) -> Place | None:
        """The most specific place whose boundary holds a point."""
        if not self._bounded:
            return None
        if self._boundaries is None:
            from doorstep.places.boundaries import Boundaries  # shapely is slow to import

            self._boundaries = Boundaries(self._bounded.values())
        return self._boundaries.at(point)

    def _country(self, code: str) -> dict[str, Place]:
        if code not in self._countries:
            self._countries[code] = dict(starter_places(code))
            for key in self._countries[code]:
                self._keys_by_city[city_key(key)][key] = None
        return self._countries[code]
