"""The one way that text is compared."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_DECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"})


def fold(text: str) -> str:
    """The text without case, accents or repeated spaces: `Töölö  m²` is `toolo m2`."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", bare).translate(_NOT_DECOMPOSED)
    return " ".join(text.lower().split())


def squeeze(text: str) -> str:
    """The folded text, with only its letters and digits: `St. Pölten` is `stpolten`."""
    return "".join(filter(str.isalnum, fold(text)))
