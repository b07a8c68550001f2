"""Fields with a short fixed list of values: rent or sale, the kind of property, yes or no."""

import re
from typing import cast

from doorstep.model import Availability, Period, PropertyType, RemovalReason, Transaction
from doorstep.normalise.labels import split_words
from doorstep.normalise.locales import Locale
from doorstep.normalise.prices import stated_period
from doorstep.normalise.terms import Hit, flatten

_ENERGY_CLASS = re.compile(r"(?<![\w'/-])([A-G](?:\+{1,5}|[1-4](?!\d))?|H(?!\w))(?:20\d\d)?(?![\w'/])")
_COUNTED = re.compile(r"(?<!m)\d(?:[ +.-]{0,2}| - )$")
_SEVERAL = re.compile(r"(?<!m)[2-9][ +.-]{0,2}$")
_UP_TO = re.compile(r" ?(?:-|to) ?[2-9] ?")
_UNIT_CODES = {"day": "day", "wee": "week", "mon": "month", "ann": "year"}  # schema.org's, from UN/CEFACT
_AVAILABILITY = {"sold": "gone", "let": "gone", "gone": "gone", "under_offer": "under_offer"}


def read_yes_no(text: str, locale: Locale) -> bool | None:
    first_word = re.split(r"[\s,(]", text.strip(), maxsplit=1)[0]
    answer = locale.words.answers.exact(text) or locale.words.answers.exact(first_word)
    return None if answer is None else answer == "yes"


def read_transaction(text: str, locale: Locale) -> Transaction | None:
    """Rent or sale, from words such as `to let`, `ForRent` or `/te-koop/`. None if a text has both."""
    named = set(locale.words.transactions.meanings(split_words(text)))
    return cast(Transaction, named.pop()) if len(named) == 1 else None


def read_period(text: str, locale: Locale) -> Period | None:
    """The value of a period field: `monthly`, `per annum`, `week`, `MON`."""
    text = split_words(text)
    period = stated_period(text, locale) or locale.words.time_units.exact(text)
    return cast("Period | None", period or _UNIT_CODES.get(text.strip().lower()))


def read_property_type(text: str, locale: Locale) -> PropertyType | None:
    """The first kind named, so `house with garage` is a house."""
    flat = flatten(split_words(text))
    hits = [hit for hit in locale.words.property_types.scan(flat) if _names_the_kind(hit, flat, locale)]
    if not hits:
        return None
    if len(hits) > 1 and not flat[hits[0].end : hits[1].start].strip(" -"):
        pair = (hits[0].meaning, hits[1].meaning)
        if pair in (("apartment", "studio"), ("house", "room"), ("room", "apartment"), ("room", "house")):
            return cast(PropertyType, hits[1].meaning)
    return cast(PropertyType, hits[0].meaning)


def _names_the_kind(hit: Hit, flat: str, locale: Locale) -> bool:
    """Whether a word says what type of property this is.

    `3 room flat` and `4 bed room duplex` are no rooms, and `3 rooms, balcony, garage` is no garage.
    """
    if hit.meaning == "studio" and (upper := _UP_TO.match(flat, hit.end)):  # "Studio - 2 beds" is a building
        counted = locale.words.counts.at(flat, upper.end())
        return not (counted and counted.meaning == "bedrooms")
    if hit.meaning not in ("room", "parking", "land"):
        return hit.meaning != "none"
    several = [
        word for word in locale.words.counts.scan(flat, 0, hit.start) if _follows(_SEVERAL, word, flat)
    ]
    if hit.meaning != "room":
        return not several
    return not (_follows(_COUNTED, hit, flat) or (several and flat[several[-1].end : hit.start] == " "))


def _follows(figure: re.Pattern[str], word: Hit, flat: str) -> bool:
    return bool(figure.search(flat, max(0, word.start - 5), word.start))


def read_availability(text: str, locale: Locale) -> Availability | None:
    """The availability that a badge or a status field states. It is not meant for running text."""
    badges = locale.words.badges.meanings(split_words(text))
    for badge in ("under_offer", "sold", "let", "gone"):
        if badge in badges:
            return cast(Availability, _AVAILABILITY[badge])
    return "available" if "available" in badges else None


def read_removal_reason(text: str, locale: Locale) -> RemovalReason | None:
    named = {"sold", "let"}.intersection(locale.words.badges.meanings(text))
    return cast(RemovalReason, named.pop()) if len(named) == 1 else None


def read_furnished(text: str, locale: Locale) -> bool | None:
    """Whether a text says furnished. None for `part furnished` and for `furnished or unfurnished`."""
    return _one_answer(locale.words.furnishing.meanings(split_words(text)))


def read_bills_included(text: str, locale: Locale) -> bool | None:
    return _one_answer(locale.words.bills.meanings(text))


def read_energy_class(text: str) -> str | None:
    """The value beside an energy label. None for a whole scale, `A B C D E F G`."""
    text = text.strip()
    classes = set(_ENERGY_CLASS.findall(text.upper() if len(text.rstrip("+")) <= 2 else text))
    return classes.pop() if len(classes) == 1 else None


def _one_answer(answers: list[str]) -> bool | None:
    return answers[0] == "yes" if set(answers) in ({"yes"}, {"no"}) else None
