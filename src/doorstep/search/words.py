"""Searching by words: what a search box holds, the check as SQL and in memory, and the full-text index.

The index only proposes listings. The check has the last word.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

from sqlalchemy import Connection, Select, column, select, table, text

from doorstep.history.words import search_words
from doorstep.search.filters import Filters, Rule
from doorstep.search.outcomes import Candidate, Outcomes, Query, Verdict
from doorstep.store.schema.history import NOT_REMOVED, listings
from doorstep.store.schema.search import POSTGRES_WORDS

# A phone's keyboard puts a space after a dash, or makes it a longer one.
_TERM = re.compile(r'([-‐-―−]\s*)?(?:["“”„]([^"“”„]*)["“”„]?(\*?)|([^\s"“”„]+))')
_NEGATORS = search_words(
    "no not non without kein keine keinen ohne nicht geen zonder niet sans sin sem não senza bez nie "
    "ingen inga ikke utan uden uten ei ilman fără nincs без нет χωρίς"
).split()
_SQLITE_INDEX = table("listing_words", column("rowid"), column("listing_words"))
_SHORTEST_PREFIX = 3  # a shorter one fits too much of the index to be worth a look
_LONGEST_INDEXED = 15  # letters that surely fit the 63 bytes that PostgreSQL's index keeps of a word


def with_text(filters: Filters, typed: str) -> Filters:
    """Adds what a search box holds: the beginnings of words, "whole words" and -unwanted words."""
    wanted, unwanted = list(filters.words), list(filters.without_words)
    for minus, phrase, star, word in _TERM.findall(typed):
        if not any(map(str.isalnum, term := word or phrase.strip() + star)):
            continue
        if minus:
            unwanted.append(term)
        else:
            wanted.append(f"{word.rstrip('*')}*" if word else term)
    return replace(filters, words=(*dict.fromkeys(wanted),), without_words=(*dict.fromkeys(unwanted),))


def as_text(words: Iterable[str]) -> str:
    """What `with_text` reads back as these required words."""

    def typed(phrase: str) -> str:
        begun = phrase.removesuffix("*")
        is_plain = begun != phrase and _TERM.findall(begun) == [("", "", "", begun)]
        return begun if is_plain else '"{}"'.format(re.sub('["“”„]', " ", phrase))

    return " ".join(map(typed, words))


def words_sql(query: Query, rule: Rule, phrase: str) -> Outcomes:
    words = query.members.c.words
    mentions = words.contains(_needle(phrase), autoescape=True)
    if not rule.excludes:
        return Outcomes(query.any_listing(mentions))
    affirms = mentions & ~words.regexp_match(_negation(phrase))
    return Outcomes(query.any_listing(affirms), query.any_listing(mentions))


def words(candidate: Candidate, rule: Rule, phrase: str) -> Verdict:
    """Test whether one of the home's adverts has the phrase.

    A negated mention, such as "kein WBS", rules nothing out. But words alone can't be sure of it.
    """
    needle = _needle(phrase)
    texts = [listing["words"] for listing in candidate.listings if needle in listing["words"]]
    if texts and rule.excludes and all(re.search(_negation(phrase), one) for one in texts):
        return None
    return bool(texts)


def mentioning(
    connection: Connection, phrases: Iterable[str], statuses: Collection[str]
) -> Select[int] | None:
    """Ids that include each listing of these statuses with all the words. None if the index can't tell."""
    terms = set[tuple[str, bool]]()  # each with whether it is only the beginning of a word
    for needle in map(_needle, phrases):
        *whole, begun = needle.split(" ")
        terms |= {(word[:_LONGEST_INDEXED], len(word) > _LONGEST_INDEXED) for word in whole if word}
        if len(begun) >= _SHORTEST_PREFIX:
            terms.add((begun[:_LONGEST_INDEXED], True))
    wanted = sorted(term for term in terms if term[0].isprintable())
    if not wanted:
        return None
    if connection.dialect.name == "sqlite":
        quoted = " ".join(f'"{word}"{"*" * is_begun}' for word, is_begun in wanted)
        return select(_SQLITE_INDEX.c.rowid).where(_SQLITE_INDEX.c.listing_words.match(quoted))
    if "removed" in statuses:
        return None
    quoted = " & ".join(f"'{word}'{':*' * is_begun}" for word, is_begun in wanted)
    has_all = text(f"{POSTGRES_WORDS} @@ CAST(:words AS tsquery)").bindparams(words=quoted)
    return select(listings.c.id).where(has_all, text(NOT_REMOVED))


@lru_cache(maxsize=4096)
def _needle(phrase: str) -> str:
    """The substring that finds a phrase in folded words. After a `*` it has no closing space."""
    whole = search_words(phrase)
    return whole.removesuffix(" ") if phrase.endswith("*") else whole


def _negation(phrase: str) -> str:
    """A pattern for the phrase after a negator. Folded words hold nothing that needs escaping."""
    return f" (?:{'|'.join(_NEGATORS)}){_needle(phrase)}"
