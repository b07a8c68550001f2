"""The vocabulary of each language, loaded from its data file when first needed."""

import re
import tomllib
from collections import Counter
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from doorstep.normalise.terms import LETTER, Terms, flatten
from doorstep.places.address.words import address_words

_FOLDER = Path(__file__).with_name("languages")
_WORD = re.compile(f"{LETTER}+")
_SCRIPTS = {"ja": "[ぁ-ヺ]", "zh": "[一-鿿]", "hi": "[ऀ-ॿ]", "ko": "[가-힣]", "th": "[ก-๛]", "he": "[א-ת]"}
_OTHER_SCRIPT = re.compile("[\u05d0-\u0e7f\u3041-\ud7a3]")
_FEW_LETTERS = 60
_ALIASES = {"nb": "no", "nn": "no", "bs": "hr", "sr": "hr", "ms": "id", "iw": "he"}


class Vocabulary:
    """One language's words together with the English ones. Where they clash, the language's own win."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.is_unspaced = language in ("ja", "zh", "ko", "th")  # its phrases match inside a run of letters
        self._files = [_load(name) for name in dict.fromkeys(["en", language])]

        # Tables: `find` gives the key that the phrase is listed under.
        self.periods = self._table("periods")  # day, week, month, year: "monthly"
        self.time_units = self._table("time_units")  # the same, after `per`: "month"
        self.transactions = self._table("transactions")  # rent, sale
        self.property_types = self._table("property_types")
        self.counts = self._table("counts")  # bedrooms, rooms, bathrooms, toilets
        self.room_counts = self._table("room_counts")  # "2": "bilocale"
        self.units = self._table("units")  # m2, ft2, acre...
        self.area_roles = self._table("area_roles")  # floor, plot, other
        self.numbers = self._table("numbers")  # "2": "two"
        self.multipliers = self._table("multipliers")  # "100000": "lakh"
        self.floors = self._table("floors")  # "0": "ground floor"
        self.price_roles = self._table("price_roles")
        self.badges = self._table("badges")  # sold, let, under_offer, available
        self.answers = self._table("answers")  # yes, no
        self.furnishing = self._table("furnishing")  # yes, no
        self.bills = self._table("bills")  # yes (included), no

        # Lists: `find` is truthy when the text holds one of the phrases.
        self.per = self._list("per")
        self.range_to = self._list("range_to")
        self.plus = self._list("plus")  # "2 billion and 500 million"
        self.having = self._list("having")  # "with", before the area of a garden or a terrace
        self.storey = self._list("storey")
        self.unit = self._list("unit")  # "Apt", before the number of a home in its building
        self.on_request = self._list("on_request")
        self.short_let = self._list("short_let")
        self.gone = self._list("gone")
        self.empty = self._list("empty")
        self.none = self._list("none")  # "no homes", with a word such as "currently", is an empty search
        self.at_present = self._list("at_present")
        self.on_offer = self._list("on_offer")  # what else than `results` there can be none of
        self.failed = self._list("failed")
        self.loading = self._list("loading")
        self.blocked = self._list("blocked")
        self.login = self._list("login")
        self.consent = self._list("consent")
        self.next_page = self._list("next_page")
        self.results = self._list("results")
        self.similar = self._list("similar")
        self.asides = self._list("asides")  # "price history": the figures under it are not the advert's
        self.statistics = self._list("statistics")  # "average": the table under it lists no homes
        self.bot_words = self._list("bot_words")  # signs of a block only on a page with little else
        self.this_listing = self._list("this_advert")
        self.withdrawn = self._list("withdrawn")
        self.contact = self._list("contact")  # "call": not an address, nor an agent's name
        self.agency = self._list("agency")  # "branch": the address beside it is the advertiser's
        self.streets = Terms(dict.fromkeys([*address_words("en"), *address_words(language)], "streets"))
        self.located = self._list("located")  # "in", before a place
        self.supposing = self._list("supposing")  # "if": the sentence states nothing
        self.side_matters = self._list("side_matters")  # what else can be missing from a page: "photos"

    @cached_property
    def notable(self) -> Terms:
        """Every word that a badge may hold, so that one search rules out most texts."""
        tables = (
            self.badges,
            self.on_request,
            self.transactions,
            self.property_types,
            self.furnishing,
            self.bills,
        )
        return Terms({phrase: "notable" for table in tables for phrase in table.written})

    @cached_property
    def statuses(self) -> Terms:
        """What a badge says of a home's availability, or in place of its price."""
        return Terms({**self.badges.written, **self.on_request.written})

    @cached_property
    def loan(self) -> Terms:
        """The words of a mortgage calculator: for the loan, its payments, its rate and its term."""
        # "Est." marks a payment only straight before a sum. Elsewhere it is French, or a firm's age.
        sums = {word: role for word, role in self.price_roles.written.items() if word.strip(".") != "est"}
        loans = {word: role for word, role in sums.items() if role == "mortgage"}
        return Terms({**loans, **self._list("loan").written})

    @cached_property
    def labels(self) -> list[dict[str, list[str]]]:
        """For English and then the language: each field's labels, the most telling first."""
        return [{key: _split(text) for key, text in file["labels"].items()} for file in self._files]

    def _table(self, name: str) -> Terms:
        rows = [row for file in self._files for row in file.get(name, {}).items()]
        return Terms({phrase: meaning for meaning, text in rows for phrase in _split(text)})

    def _list(self, name: str) -> Terms:
        texts = [file["phrases"].get(name, "") for file in self._files]
        return Terms({phrase: name for text in texts for phrase in _split(text)})


@cache
def languages() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


def vocabulary(language: str | None = None) -> Vocabulary:
    """A language's words together with English, or English alone if it has no file."""
    language = _ALIASES.get(language or "", language)
    return _vocabulary(language if language in languages() else "en")


def own_phrases(language: str, table: str, key: str) -> list[str]:
    """One entry of a language's file, without the English."""
    return _split(_load(language).get(table, {}).get(key, ""))


def next_page_phrases() -> tuple[str, ...]:
    """What a pager's next or load-more control says, in every language."""
    texts = [_load(language)["phrases"]["next_page"] for language in languages()]
    return tuple(dict.fromkeys(phrase for text in texts for phrase in _split(text)))


def answers_in_any_language(meaning: str) -> list[str]:
    """The ways to say `yes`, or `no`."""
    return [
        phrase
        for language in languages()
        for phrase in _split(_load(language).get("answers", {}).get(meaning, ""))
    ]


def language_of(text: str) -> str | None:
    """The language whose commonest words the start of the text uses most. None if too little is there."""
    sample = flatten(text[:4000])
    if not sample.isascii() and _OTHER_SCRIPT.search(sample):
        for language, script in _SCRIPTS.items():
            if len(re.findall(script, sample)) > len(sample) / 12:
                return language
    words = Counter(_WORD.findall(sample))
    # A word counts twice at most, so that one word repeated on every card decides nothing.
    scores, speakers = dict.fromkeys(languages(), 0), _languages_by_common_word()
    for word in filter(speakers.__contains__, words):
        for language in speakers[word]:
            scores[language] += min(words[word], 2)
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= 3 else None


@lru_cache(maxsize=256)
def language_among(text: str, likely: tuple[str, ...]) -> str:
    """The language of a text, trying the `likely` ones first.

    Quicker than `language_of` for a text that is in a likely language. Short Latin text gets the first.
    """
    if len(text) < _FEW_LETTERS and max(text, default="") < "\u0370":
        return likely[0]
    words = set(flatten(text[:400]).split())
    scores = [len(words & _common(language)) for language in likely]
    if max(scores) >= 3:
        return likely[scores.index(max(scores))]
    return language_of(text[:600]) or likely[0]


_vocabulary = cache(Vocabulary)


@cache
def _load(language: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{language}.toml").read_text(encoding="utf-8"))


@cache
def _common(language: str) -> frozenset[str]:
    """Read from above the file's first table, so that telling the language parses little."""
    head = (_FOLDER / f"{language}.toml").read_text(encoding="utf-8").partition("\n[")[0]
    return frozenset(_split(flatten(tomllib.loads(head)["common"])))


@cache
def _languages_by_common_word() -> dict[str, list[str]]:
    speakers: dict[str, list[str]] = {}
    for language in languages():
        for word in _common(language):
            speakers.setdefault(word, []).append(language)
    return speakers


def _split(text: str) -> list[str]:
    return [phrase for part in text.split(",") if (phrase := part.strip())]
