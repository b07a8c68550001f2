"""A listing's features, stated total, end date and signs of a scam, from its facts, title and description."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from babel.languages import get_official_languages

from doorstep.model import FEATURES, Attribute, Listing
from doorstep.model.scams import SIGNS
from doorstep.normalise.choices import read_property_type
from doorstep.normalise.counts import find_counts
from doorstep.normalise.features.figures import read_term, read_total
from doorstep.normalise.features.phrases import Phrases
from doorstep.normalise.features.sentence import Statement
from doorstep.normalise.features.statements import statements
from doorstep.normalise.features.wordings import wordings
from doorstep.normalise.labels import split_words
from doorstep.normalise.locales import Locale, locale_for
from doorstep.normalise.words import language_among, vocabulary

FEATURE_FIELDS = ("furnished", "bills_included")  # read like features, and kept in fields of their own
LONGEST_TEXT = 20_000
LONGEST_WORDS = 120

_OF_A_LET = (
    "temporary",
    "students_only",
    "students",
    "sharers",
    "furniture",
    "bills_included",
    "available_until",
)
_OF_ANY_KIND = ("balcony", "parking")  # `no balcony, but a terrace` has one
# Scrapers run lines together: `per monthAvailable now`.
_LOST_BREAK = re.compile("[A-Z](?<=[a-zß-ž]{3}.)(?=[a-zß-ž])")
_NO_LETTER = re.compile(r"[\W\d_]")
_ANSWERS = {"true": "✓", "y": "✓", "false": "✗", "n": "✗"}


class Finding(NamedTuple):
    value: bool
    words: str


def read_features(listing: Listing, locale: Locale) -> None:
    """Fills in what the listing's words state. A value that it already has stays."""
    languages = _languages(listing, locale)
    said: defaultdict[str, list[Statement]] = defaultdict(list)
    for statement in _statements(listing, languages):
        if listing.transaction != "sale" or _holds_for_a_sale(statement):
            said[statement.subject].append(statement)
    if not (said or listing.available_until):
        return
    locale = locale_for(languages[-1], listing.country or locale.country, listing.currency)
    found = {
        name: one for name in (*FEATURES, *FEATURE_FIELDS) if name in said and (one := _decide(said[name]))
    }
    if "swap" in found and found["swap"].value:  # whoever swaps also looks for a home
        found.pop("wanted", None)
    if "wanted" in found and found["wanted"].value:  # the rest are wishes
        _fill(listing, {"wanted": found["wanted"]})
        return
    end, term = read_term(said["available_until"], listing, locale)
    listing.available_until = listing.available_until or end
    listing.total_cost = listing.total_cost or read_total(said["total_cost"], listing, locale)
    implied = _implied(said, found, listing, locale) | ({"temporary": Finding(True, term)} if term else {})
    _fill(listing, implied | found)
    signs = {sign: _quote(said[sign][0].words) for sign in SIGNS if sign in said}
    listing.feature_words = signs | listing.feature_words


def states_a_feature(text: str, locale: Locale) -> bool:
    """Whether a badge, or an item of a list that stands alone on a page, states a feature."""
    phrases = wordings(_in_order(_likely_languages(locale.country, locale), locale.words.language))
    return _may_tell(text, phrases) and any(
        one.value is not None and one.subject in FEATURES for one in statements(text, "fact", phrases)
    )


def _holds_for_a_sale(statement: Statement) -> bool:
    """Whether a statement applies to a home for sale.

    A seller who would also consider a swap still has a home on offer.
    """
    return statement.kind == "title" if statement.subject == "swap" else statement.subject not in _OF_A_LET


def _languages(listing: Listing, locale: Locale) -> tuple[str, ...]:
    likely = _likely_languages(listing.country, locale)
    return _in_order(likely, language_among((listing.description or listing.title or "")[:600], likely))


@lru_cache(maxsize=512)
def _likely_languages(country: str | None, locale: Locale) -> tuple[str, ...]:
    """The languages that an advert may be in: the page's, the country's and English.

    In a table of several countries, the table's own says little.
    """
    local = locale_for(country=country).language
    names = [locale.language, local] if country == locale.country else [local]
    names += get_official_languages(country or "", de_facto=True)
    known = (vocabulary(name.partition("_")[0]).language for name in names)
    return (*dict.fromkeys(name for name in known if name != "en"), "en")


@lru_cache(maxsize=512)
def _in_order(likely: tuple[str, ...], own: str) -> tuple[str, ...]:
    """Order the languages so that the advert's own comes last, and wins a clash.

    In Portuguese, `no` negates nothing.
    """
    return (*(name for name in reversed(likely) if name != own), own)


def _statements(listing: Listing, languages: tuple[str, ...]) -> Iterator[Statement]:
    """What a listing's texts state, the weightiest first.

    Labelled facts outrank the title, and the title outranks the description.
    """
    if not (listing.title or listing.description or listing.attributes):
        return
    phrases = wordings(languages)
    for label, value in listing.attributes.items():
        if _may_tell(label, phrases) or (isinstance(value, str) and _may_tell(value[:LONGEST_TEXT], phrases)):
            yield from statements(_as_a_line(label, value), "fact", phrases)
    if listing.title:
        yield from statements(listing.title[:LONGEST_TEXT], "title", phrases)
    if listing.description:
        yield from statements(
            _with_lost_breaks(listing.description[:LONGEST_TEXT], phrases), "prose", phrases
        )


def _with_lost_breaks(text: str, phrases: Phrases) -> str:
    """Put back the line breaks that were lost between words. A known word such as `MoneyGram` stays whole."""

    def mend(found: re.Match[str]) -> str:
        before, after = (
            text[max(found.start() - 20, 0) : found.start()],
            text[found.start() : found.end() + 20],
        )
        word = (_NO_LETTER.split(before)[-1] + _NO_LETTER.split(after)[0]).lower()
        return found[0] if word in phrases.keys[word] else f"\n{found[0]}"

    return _LOST_BREAK.sub(mend, text)


@lru_cache(maxsize=2048)
def _may_tell(text: str, phrases: Phrases) -> bool:
    return "://" not in text and phrases.may_tell(split_words(text))


def _as_a_line(label: str, value: Attribute) -> str:
    written = str(value)[:LONGEST_TEXT].replace("_", " ")
    return f"{split_words(label).replace('.', ' ').rstrip(' :?')}: {_ANSWERS.get(written.lower(), written)}"


def _decide(said: Sequence[Statement]) -> Finding | None:
    """What the statements on one subject come to, by the highest kind of text that speaks.

    None if that says both yes and no.
    """
    subject = said[0].subject
    said = [one for one in said if not one.is_implied] or said
    said = [one for one in said if one.kind == said[0].kind]
    if subject in _OF_ANY_KIND:
        denied = {one.name for one in said if one.value is False}
        said = [one for one in said if one.value and one.name not in denied] or said
    if subject not in (*FEATURE_FIELDS, "pets"):  # a denial is deliberate, and a mention may be in passing
        said = [one for one in said if one.value is False] or said
    first = said[0]
    if first.value is None or any(one.value != first.value for one in said):
        return None
    words = first.text if first.kind == "fact" and len(first.text) <= LONGEST_WORDS / 2 else first.words
    return Finding(first.value, words.removesuffix(": ✓").replace(": ✗", ": no"))


def _implied(
    said: dict[str, list[Statement]], found: dict[str, Finding], listing: Listing, locale: Locale
) -> dict[str, Finding]:
    """The features that follow from others.

    An advert that lists a bed and a desk need not say `furnished`, nor a student house `sharers`.
    """
    implied = {}
    pieces = {one.name[:4]: one.words for one in said.get("furniture", ()) if one.value}
    if len(pieces) > 1 and "furnished" not in said:
        implied["furnished"] = Finding(True, ", ".join(pieces.values()))
    students = _decide(said["students"]) if "students" in said else found.get("students_only")
    if students and not students.value:
        implied["students_only"] = students
    elif students and "sharers" not in said and _has_bedrooms_to_share(listing, locale):
        implied["sharers"] = students
    return implied


def _has_bedrooms_to_share(listing: Listing, locale: Locale) -> bool:
    text = f"{listing.title or ''}\n{listing.description or ''}"[:1000]
    if (listing.property_type or read_property_type(text, locale)) not in ("apartment", "house"):
        return False
    return (listing.bedrooms or find_counts(text, locale).get("bedrooms", 0)) > 1


def _fill(listing: Listing, found: dict[str, Finding]) -> None:
    features, quotes = dict(listing.features), dict(listing.feature_words)
    for subject, (value, words) in found.items():
        if subject not in FEATURE_FIELDS:
            stands = features.setdefault(subject, value)
        elif (stands := getattr(listing, subject)) is None:
            setattr(listing, subject, stands := value)
        if stands == value:
            quotes.setdefault(subject, _quote(words))
    listing.features = {name: features[name] for name in FEATURES if name in features}
    listing.feature_words = quotes


def _quote(words: str) -> str:
    return " ".join(words.split())[:LONGEST_WORDS].strip()
