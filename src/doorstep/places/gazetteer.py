"""The known places."""

from collections.abc import Iterable

from doorstep.model.text import fold
from doorstep.places.place import Place


class Gazetteer:
    def __init__(self, extra_places: Iterable[Place] = ()) -> None:
        self._places: dict[str, Place] = {}
        self.add(extra_places)

    def add(self, places: Iterable[Place]) -> None:
        self._places.update((place.key, place) for place in places)

    def get(self, key: str) -> Place | None:
        return self._places.get(key)

    def chain(self, key: str) -> list[Place]:
        """The place and its ancestors, from the most specific to the city."""
        place = self.get(key)
        return [place, *self.chain(place.parent_key)] if place else []

    def find(self, name: str, country: str | None = None) -> list[Place]:
        """The places that a user may mean by a name."""
        return [
            place
            for place in self._places.values()
            if fold(name) in map(fold, (place.name, *place.aliases)) and country in (None, place.country)
        ]
