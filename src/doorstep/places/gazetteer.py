"""The known places: those that ship with Doorstep, and those that a user added or a portal taught."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from doorstep.model import UsageError
from doorstep.places.names import NameIndex
from doorstep.places.place import Place, Point, city_key
from doorstep.places.starter import starter_countries, starter_places
from doorstep.places.words import parts

if TYPE_CHECKING:
    from doorstep.places.boundaries import Boundaries

EVERYWHERE = ""


class Gazetteer:
    """A country's starter places are read when it is first asked about."""

    def __init__(self, extra_places: Iterable[Place] = ()) -> None:
        self.matches: dict[Hashable, Place | None] = {}  # remembered until a place is added
        self._countries: dict[str, dict[str, Place]] = {}
        self._keys_by_city: dict[str, dict[str, None]] = defaultdict(dict)
        self._indexes: dict[str, NameIndex] = {}
        self._bounded: dict[str, Place] = {}
        self._boundaries: Boundaries | None = None
        self.add(extra_places)

    def add(self, places: Iterable[Place]) -> None:
        """A place that is known already gains the aliases, centre and boundary that it is given."""
        for given in places:
            country, city = given.key.partition("/")[0], city_key(given.key)
            place = self._country(country)[given.key] = (self.get(given.key) or given).enriched(given)
            self._keys_by_city[city][place.key] = None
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
            if place := self.get(key):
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

    def find(self, name: str, country: str | None = None) -> list[Place]:
        """What a user may mean by a key, a name, or `Centrum, Utrecht`. Larger places come first."""
        if "/" in name and (place := self.get(name)):
            return [place]
        index = self.names(country.lower() if country else EVERYWHERE)
        mentions = [index.named(part, fuzzy=True) for part in parts(name)]
        if not mentions:
            return []
        keys, *owners = (mention.keys if mention else () for mention in mentions)
        chains = sorted(map(self.chain, keys), key=len)
        return [chain[0] for chain in chains if all(any(p.key in owner for p in chain) for owner in owners)]

    def find_one(self, name: str, country: str | None = None) -> Place:
        """As `find`, with an error that says what to type where there is not exactly one."""
        named = self.find(name, country)
        found = [place for place in named if not any(other.holds(place) for other in named if other != place)]
        if not found:
            raise UsageError(f"No place is called '{name}'. See: doorstep places list")
        if len(found) > 1:
            keys = ", ".join(place.key for place in found[:10])
            raise UsageError(f"Several places are called '{name}'. Give one of these: {keys}")
        return found[0]

    def names(self, scope: str) -> NameIndex:
        """Of everywhere, a country or a city."""
        if scope not in self._indexes:
            self._indexes[scope] = NameIndex(self.within(scope))
        return self._indexes[scope]

    def centre(self, key: str) -> Point | None:
        """The place's own, or else that of the smallest place around it that has one."""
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
