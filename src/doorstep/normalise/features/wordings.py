"""How each language words features, loaded from its data file when first needed.

A file in `languages` has a table for each feature and each sign of a scam, and `[cues]` for the words around
them. `tests/normalise/test_features.py` checks the keys. Commas separate phrases, whose notation is in
`phrases.py`, and `$home` stands for any word of `home` under `[lists]`.

    [cues]
    no = "kein, keine, nicht, ohne"

    [balcony]
    names = "*balkon, *terrasse"
    none = "französische* balkon"

The keys of a feature's table (a sign of a scam has only `names` and `none`):

    names       phrases that say yes by themselves, unless a cue says otherwise
    places      the same, for words that are also found in the names of places
    headline    the same, but not in a description
    topics      phrases that say nothing without a cue, such as "pets"
    no, unsure  phrases that say no, and those that leave it open
    none        near misses

`[furniture]` lists pieces of furniture, and `[students]` the ways of offering a home to students. The cues:

    no, absent                  a negation before the word, and one after it
    yes, unknown                answers to a label
    allowed, refused, only      what decides pets, sharers, students and seniors
    included, excluded, plus    what decides bills
    own, shared, near, nearby   whose garden it is; `near` stands before the word, and `nearby` after it
    caution                     what makes a sentence a piece of advice, so that it shows no sign of a scam
    maybe, seeking              what makes the word a possibility, or the rest of the sentence a wish
    or, and, but, with, filler  what carries a negation on, what ends it, and what it passes over
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from doorstep.normalise.dates import month_names
from doorstep.normalise.features.phrases import Meaning, Phrases
from doorstep.normalise.words import own_phrases

FOLDER = Path(__file__).with_name("languages")

_LIST = re.compile(r"\$(\w+)")
_PUNCTUATION = {"comma": ",()、،*·", "colon": ":=", "plus": "+", "yes": "✓✔✅", "no": "✗✘❌"}
_ROLES = {"no": "denial"}  # the cue of that name negates its neighbours, and a subject's phrase does not
# What the language's main file already says, for the values of labelled fields.
_INHERITED: dict[tuple[str, str], Meaning] = {
    ("furnishing", "yes"): ("furnished", "names"),
    ("furnishing", "no"): ("furnished", "denial"),
    ("furnishing", "partly"): ("furnished", "unsure"),
    ("bills", "yes"): ("bills_included", "names"),
    ("bills", "no"): ("bills_included", "denial"),
}


@lru_cache(maxsize=64)  # building one takes as long as reading several pages
def wordings(languages: tuple[str, ...]) -> Phrases:
    """The phrases for features in these languages. Where they clash, the last one wins."""
    meanings = [entry for language in languages for entry in _meanings(language)]
    marks = {mark: role for role, marks in _PUNCTUATION.items() for mark in marks} | {"-": "dash"}
    return Phrases(meanings, marks, month_names(languages[0]).keys() | month_names(languages[-1]).keys())


@cache
def _meanings(language: str) -> list[tuple[str, Meaning]]:
    inherited = [
        (phrase, meaning) for key, meaning in _INHERITED.items() for phrase in own_phrases(language, *key)
    ]
    return [*inherited, *_own_meanings(FOLDER / f"{language}.toml")]


def _own_meanings(path: Path) -> Iterator[tuple[str, Meaning]]:
    tables = tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    lists = {name: "|".join(text.replace(",", " ").split()) for name, text in tables.pop("lists", {}).items()}
    for subject, roles in tables.items():
        for role, text in roles.items():
            for phrase in _LIST.sub(lambda name: lists[name[1]], text).split(","):
                yield phrase, ("", role) if subject == "cues" else (subject, _ROLES.get(role, role))
