"""Which listing field a page's label, a table's header or a JSON key names."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from doorstep.model.text import fold
from doorstep.normalise.currencies import currency_signs
from doorstep.normalise.locales import Locale
from doorstep.normalise.terms import Terms, flatten
from doorstep.normalise.words import languages, vocabulary

_CAMEL_HUMP = re.compile(
    r"[A-Z](?:(?<=[a-z]{2}.)(?=[a-zA-Z])|(?<=[A-Z]{3})(?=[a-z]{2})|(?<=[a-z][A-Z][a-z].)(?=[a-z]))"
)
_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~°’·]+")
_ASCII_PUNCTUATION = bytes(code for code in range(128) if _PUNCTUATION.match(chr(code)))
_WORD = re.compile(r"[^\W\d_]+")
_BRACKETS = re.compile(r"[(\[][^()\[\]]*[)\]]")
_LONGEST_LABEL = 80
_MONEY = ("price", "deposit", "service_charge")
_AREAS = ("area_m2", "plot_m2")


class Label(NamedTuple):
    field: str
    rank: int  # of two labels for one field, the lower is the more telling


def field_for_label(label: str, locale: Locale) -> str | None:
    """The field of `Listing` that a label names. None for `Price per m²` or `Previous price`."""
    found = match_label(label, locale)
    return found.field if found else None


@lru_cache(maxsize=16384)
def match_label(label: str, locale: Locale) -> Label | None:
    if len(label) > _LONGEST_LABEL:
        return None
    known, fillers = _labels(locale.language)
    if found := known.get(_key(label)):
        return found if found.field != "none" else None
    words, flat = locale.words, flatten(split_words(label))
    if not _may_be_trimmed_to_a_label(flat, locale):
        return None
    has_unit = words.units.find(flat)
    if "%" in flat or words.price_roles.find(" ".join(_BRACKETS.findall(flat))) not in (None, "asking"):
        return None
    # What is left without remarks in brackets, units, currency and period: "Rent (€ per month)".
    bare = _BRACKETS.sub(" ", flat)
    for terms in (None, words.units, words.periods, words.time_units, words.per, fillers):
        bare = _without(terms, bare) if terms else bare
        found = known.get(_key(bare)) or known.get(_key(_without(currency_signs(locale), bare)))
        if found:
            break
    if found is None or found.field == "none" or (has_unit and found.field not in _AREAS):
        return None
    if found.field not in _MONEY and (words.periods.find(flat) or _has_per(flat, locale)):
        return None
    return Label(found.field, found.rank + 1)


def language_of_labels(labels: list[str], likely: str) -> str:
    """The language that knows most of these labels as they stand; `likely` unless another knows more."""
    keys = {_key(label) for label in labels if len(label) <= _LONGEST_LABEL}
    return max((likely, "en", *languages()), key=lambda language: len(keys & _labels(language)[0].keys()))


def split_words(text: str) -> str:
    """Split a key into words: `livingArea` and `living_area` give `living Area` and `living area`."""
    has_hump = not text[1:].islower() and _CAMEL_HUMP.search(text)
    return (_CAMEL_HUMP.sub(lambda hump: f" {hump[0]}", text) if has_hump else text).replace("_", " ")


def _may_be_trimmed_to_a_label(flat: str, locale: Locale) -> bool:
    """Whether a text may be a label with padding. It is quick, and most of a page's texts fail it."""
    trimmable = _trimmable(locale)
    if locale.words.is_unspaced:
        return trimmable.occurs(flat)
    written, known = _WORD.findall(flat), _label_words(locale.language)
    if known.isdisjoint(written) or not trimmable.occurs(flat):
        return False
    if "(" not in flat and "[" not in flat:
        spelt = _spellings(locale)
        for word in written:
            if word not in known and word.isascii() and word not in spelt:
                return word not in _without(trimmable, flat)  # it may hold a stem, as in `square metres`
    return True


def _has_per(flat: str, locale: Locale) -> bool:
    return bool(locale.words.per.find(flat) and locale.words.time_units.find(flat))


def _without(terms: Terms, flat: str) -> str:
    for hit in reversed(list(terms.scan(flat))):
        flat = f"{flat[: hit.start]} {flat[hit.end :]}"
    return flat


def _key(label: str) -> str:
    """A label's letters and digits alone, so that spacing, case and punctuation do not matter."""
    flat = flatten(label)
    if flat.isascii():
        return flat.encode().translate(None, _ASCII_PUNCTUATION).decode()
    return _PUNCTUATION.sub("", fold(flat))


@cache
def _label_words(language: str) -> frozenset[str]:
    """Every word of every label. A text with none of them is no label, whatever is left out of it."""
    labels = [
        label
        for table in vocabulary(language).labels
        for field in table
        for label in table[field]
        if field != "filler"
    ]
    words = {word for label in labels for word in _WORD.findall(flatten(label))}
    return frozenset(words | {_key(label) for label in labels} | {word.replace("ß", "ss") for word in words})


@lru_cache(maxsize=64)
def _trimmable(locale: Locale) -> Terms:
    """Everything that may be left out of a label. A text with none of it is a label as it stands, or none."""
    words = locale.words
    tables = (words.units, words.periods, words.time_units, words.per, currency_signs(locale))
    phrases = [phrase for table in (*tables, _labels(locale.language)[1]) for phrase in table.written]
    return Terms(dict.fromkeys([*phrases, "(", "["], "trimmable"))


@lru_cache(maxsize=64)
def _spellings(locale: Locale) -> str:
    """Every label and all that may be left out of one, as a text in which to look a word up."""
    return " ".join([*_labels(locale.language)[0], *map(flatten, _trimmable(locale).written)])


@cache
def _labels(language: str) -> tuple[dict[str, Label], Terms]:
    known: dict[str, Label] = {}
    fillers: dict[str, str] = {}
    for table in vocabulary(language).labels:
        fillers |= dict.fromkeys(table.get("filler", ()), "filler")
        for field, labels in table.items():
            if field != "filler":
                known |= {_key(label): Label(field, rank) for rank, label in enumerate(labels)}
    return known, Terms(fillers)
