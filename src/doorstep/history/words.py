"""The words that a listing is found by: those that its card shows of its type and place, then its text."""

import re

from doorstep.model import Listing
from doorstep.model.text import fold

_WORD = re.compile(r"[^\s!-/:-@\[-`{-~\xa1-\xbf\u2010-\u205e\u3001\u3002]+")
_DIGITS_OR_NOT = re.compile(r"\d+|\D+")
_BETWEEN = "|"  # never part of a word


def search_words(text: str) -> str:
    """Folded words with a space on each side, so that a whole word or phrase is a substring."""
    return f" {' '.join(_WORD.findall(fold(text)))} "


def text_words(listing: Listing) -> str:
    return search_words(" ".join(filter(None, (listing.title, listing.description, listing.address))))


def with_card_words(words: str, placed: Listing) -> str:
    """Put the words of a listing's type and place before its text's words, in place of any that are there.

    A description is packed against the end of its words, so what comes before can change.
    """
    code = placed.postcode or ""
    joined = "".join(_WORD.findall(code))
    postcodes = (code, joined, " ".join(_DIGITS_OR_NOT.findall(joined)))  # 1015 AB is also 1015AB
    shown = (placed.property_type, placed.neighbourhood, *placed.places, placed.city, *postcodes)
    return (
        search_words(" ".join(filter(None, dict.fromkeys(shown)))) + _BETWEEN + words.rpartition(_BETWEEN)[2]
    )
