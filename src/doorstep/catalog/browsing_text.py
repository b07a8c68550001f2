"""Full-text search. The index only proposes listings: `query.matching` has the last word."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from sqlalchemy import Connection, Select, column, select, table, text

from doorstep.catalog.stored import search_words
from doorstep.model.filters import Filters
from doorstep.store.schema.browsing import POSTGRES_WORDS
from doorstep.store.schema.catalog import NOT_REMOVED, listings

_TERM = re.compile(r'(-?)(?:["“”„]([^"“”„]*)["“”„]?|([^\s"“”„]+))')
_SQLITE_INDEX = table("listing_words", column("rowid"), column("listing_words"))


def with_text(filters: Filters, typed: str) -> Filters:
    """Adds what a search box holds: words, "a phrase" and -unwanted words."""
    terms = [(minus, phrase or word) for minus, phrase, word in _TERM.findall(typed)]
    terms = [(minus, term.strip()) for minus, term in terms if any(map(str.isalnum, term))]
    return replace(
        filters,
        words=(*filters.words, *(term for minus, term in terms if not minus)),
        without_words=(*filters.without_words, *(term for minus, term in terms if minus)),
    )


def mentioning(
    connection: Connection, phrases: Iterable[str], statuses: Collection[str]
) -> Select[int] | None:
    """Ids that include each listing of these statuses with all the words. None if the index can't tell."""
    words = sorted(
        {word for phrase in phrases for word in search_words(phrase).split() if word.isprintable()}
    )
    if not words:
        return None
    if connection.dialect.name == "sqlite":
        quoted = " ".join(f'"{word}"' for word in words)
        return select(_SQLITE_INDEX.c.rowid).where(_SQLITE_INDEX.c.listing_words.match(quoted))
    if "removed" in statuses:
        return None
    has_all = text(f"{POSTGRES_WORDS} @> CAST(CAST(:words AS text[]) AS name[])").bindparams(words=words)
    return select(listings.c.id).where(has_all, text(NOT_REMOVED))
