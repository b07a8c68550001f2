"""The words of street addresses, from `words.toml`, which says what each list holds."""

import tomllib
from pathlib import Path

from doorstep.model.text import fold

_FILE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_LANGUAGES, _US = _FILE["languages"], _FILE["us"]


def _spellings(*texts: str) -> dict[str, str]:
    """Each word, folded, with the spelling that is compared."""
    entries = [entry.split() for text in texts for entry in fold(text).split(",")]
    return {word: entry[0] for entry in entries for word in entry}


def _street_words(*, leading: bool) -> set[str]:
    chosen = (words for words in _LANGUAGES.values() if words.get("leads", False) == leading)
    found = _spellings(*(words.get(key, "") for words in chosen for key in ("types", "streets")))
    return {word.rstrip(".") for word in found}


TYPES = _spellings(*(words.get("types", "") for words in _LANGUAGES.values()))
DIRECTIONS = _spellings(_FILE["directions"])
NAMES = _spellings(_FILE["names"])
PARTICLES = _spellings(_FILE["particles"])
UNITS = _spellings(_FILE["units"], _FILE["other_units"])
UNITS_AFTER_NUMBER = _spellings(_FILE["units_after_number"])
SIDES = _spellings(_FILE["sides"])
DWELLINGS = _spellings(_FILE["dwellings"])
BEFORE_TOWN = _spellings(_FILE["before_town"])
BEFORE_OTHER_NUMBERS = _spellings(_FILE["before_other_numbers"])
COUNTED = _spellings(_FILE["counted"])

_IN_PLACE_NAMES = set(_spellings(_FILE["in_place_names"]))
STREET_BEFORE = _street_words(leading=True) - _IN_PLACE_NAMES
STREET_AFTER = {word.lstrip("*") for word in _street_words(leading=False)} - _IN_PLACE_NAMES
STREET_ENDINGS = tuple(word[1:] for word in _street_words(leading=False) if word[0] == "*")

_ENGLISH_TYPES = _spellings(_LANGUAGES["en"]["types"], _US["types"])
US_TYPES = {word: kind for word, kind in _ENGLISH_TYPES.items() if kind not in _US["not_types"].split(", ")}
US_LAST_WORDS = _spellings(_US["last_words"])
US_DIRECTIONS = DIRECTIONS | _spellings(_US["directions"])
US_ORDINALS = list(_spellings(_US["ordinals"]))
US_TENS = list(_spellings(_US["tens"]))
US_NAMES = _spellings(_US["names"]) | {word: str(number) for number, word in enumerate(US_ORDINALS, 1)}
US_UNITS = _spellings(_FILE["units"], _US["units"])


def address_words(language: str) -> list[str]:
    """The words, unfolded, that show a line of a page in this language to be an address."""
    words, in_prose = _LANGUAGES.get(language, {}), _spellings(_FILE["in_prose"])
    written = " ".join(words.get(key, "") for key in ("types", "streets", "hints"))
    return [word for word in written.replace(",", " ").split() if word not in in_prose]
