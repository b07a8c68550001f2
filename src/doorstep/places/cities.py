"""Decides which city an address is in, before any smaller place is looked for."""

from collections import defaultdict
from typing import NamedTuple

from doorstep.places import words
from doorstep.places.gazetteer import EVERYWHERE, Gazetteer
from doorstep.places.locality import is_wider_than_a_town
from doorstep.places.names import Mention
from doorstep.places.place import Point, city_key, kilometres
from doorstep.places.starter import is_starter
from doorstep.places.words import Words, is_street

SAME_CITY_KM = 100


class Clue(NamedTuple):
    position: int  # of the part
    mention: Mention
    names_city: bool  # and not a place in it


class Choice(NamedTuple):
    key: str
    is_named: bool  # and not only known by a place in it


def choose_city(
    gazetteer: Gazetteer,
    parts: list[Words],
    stated: list[Words],
    country: str | None,
    near: Point | None,
    region: str | None,
) -> Choice | None:
    """Choose an address's city among the known ones. Nothing overrules `stated`, the portal's own field."""
    everything = parts + stated
    for fuzzy in (False, True):
        clues = _gather(gazetteer, everything, country, near, fuzzy)
        if stated:
            credible = [city for city in clues if _is_stated(city, clues[city], len(parts), country)]
        else:
            credible = [city for city in clues if _is_credible(clues[city], parts, country)]
        credible = [city for city in credible if _may_be_in(gazetteer, city, region)]
        ranked = sorted(credible, key=lambda city: _rank(clues[city], len(everything)), reverse=True)
        best = [city for city in ranked if clues[city] == clues[ranked[0]]]
        # Of two towns with one name, the first known is meant. Of two districts, there is no telling.
        is_named = bool(best) and any(clue.names_city for clue in clues[best[0]])
        if len(best) == 1 or is_named:
            return Choice(best[0], is_named)
    return None


def _gather(
    gazetteer: Gazetteer, parts: list[Words], country: str | None, near: Point | None, fuzzy: bool
) -> dict[str, list[Clue]]:
    index = gazetteer.names(country.lower() if country else EVERYWHERE)
    clues = defaultdict(list)
    for position, part in enumerate(parts):
        for mention in index.mentions(part, fuzzy=fuzzy):
            for city in dict.fromkeys(map(city_key, mention.keys)):
                clue = Clue(position, mention, names_city=city in mention.keys)
                if _counts(clue) and not _is_too_far(gazetteer, city, clue, near):
                    clues[city].append(clue)
    return clues


def _counts(clue: Clue) -> bool:
    if not clue.names_city:
        return not clue.mention.generic
    if clue.mention.similarity < 100:
        return clue.mention.whole
    return not clue.mention.road


def _is_too_far(gazetteer: Gazetteer, city: str, clue: Clue, near: Point | None) -> bool:
    """Whether a city is too far from the listing's pin to be its own.

    Portals misplace pins, so a starter city that is named outright is believed wherever the pin is.
    """
    if near is None or (clue.names_city and clue.mention.similarity == 100 and is_starter(city)):
        return False
    centre = gazetteer.centre(city)
    return centre is not None and kilometres(centre, near) > SAME_CITY_KM


def _may_be_in(gazetteer: Gazetteer, key: str, region: str | None) -> bool:
    city = gazetteer.get(key)
    return not (region and city) or gazetteer.region_of(city) in (None, region)


def _is_stated(city: str, clues: list[Clue], first_stated: int, country: str | None) -> bool:
    """Whether the portal's city field bears out this city.

    Portals also fill the field with a district ("Lekki"), or with a council that no gazetteer has.
    """
    for position, mention, names_city in clues:
        if position < first_stated:
            continue
        if names_city and (mention.whole or (mention.opens and is_starter(city))):
            return True
        if mention.whole and mention.similarity == 100 and country and is_starter(city):
            return True
    return len({clue.names_city for clue in clues}) == 2


def _is_credible(clues: list[Clue], parts: list[Words], country: str | None) -> bool:
    """Whether the names in an address are enough to show their city.

    In "Kaleva, Kemi" the unknown last part may be the town, so Tampere's Kaleva proves nothing.
    """
    if len({clue.mention.keys for clue in clues}) > 1:
        return True
    last = clues[-1]
    if last.names_city and country and (last.mention.whole or last.mention.opens or last.mention.closes):
        return True
    if not (last.names_city or country):
        return False
    return all(_is_no_town(part, country) for part in parts[last.position + 1 :])


def _is_no_town(part: Words, country: str | None) -> bool:
    return is_street(part) or part[0] in words.ELSEWHERE or is_wider_than_a_town(part, country)


def _rank(clues: list[Clue], part_count: int) -> tuple[tuple[bool, bool, bool], int, int]:
    """A city's sort key: its strongest clue, its number of clues, and how early it is named.

    The first of two equal cities wins, as the second is its province: "Zaria, Kaduna".
    """

    def strength(clue: Clue) -> tuple[bool, bool, bool]:
        at_an_end = clue.position == part_count - 1 and (clue.mention.opens or clue.mention.closes)
        return not clue.mention.road, clue.mention.whole or (clue.names_city and at_an_end), clue.names_city

    return max(map(strength, clues)), len(clues), -clues[0].position
