"""What the words of a menu's label, or of an address, say about the page behind it."""

import re
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path

from doorstep.model.text import fold

_FILE = Path(__file__).with_name("navigation.toml")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_BETWEEN_WORDS = re.compile(r"[\s!-)+-/:-@\[-`{-¿‐-⯿、-〿・！-／]+")
_UNSPACED = re.compile("[ก-๛ぁ-ヺ一-鿿가-힣]")
_LONGEST_PHRASE = 3  # words


def navigation_words(text: str, language: str | None) -> Counter[str]:
    """How many of its words are of each kind in `navigation.toml`. The rest are `number` or `unknown`."""
    whole, partial, unspaced = _vocabulary(language)
    found: Counter[str] = Counter()
    text = _plain(_CAMEL.sub(" ", text))
    if _UNSPACED.search(text):
        found.update(whole[phrase] for phrase in unspaced.findall(text))
        text = unspaced.sub(" ", text)
    words = text.split()
    while words:
        phrases = (" ".join(words[:length]) for length in range(_LONGEST_PHRASE, 0, -1))
        phrase, kind = next(
            ((one, kind) for one in phrases if (kind := whole.get(one) or _kind_of_stem(one, partial))),
            (words[0], "number" if words[0].isdigit() else "unknown" if len(words[0]) > 2 else "filler"),
        )
        found[kind] += 1
        del words[: phrase.count(" ") + 1]
    return found


def _kind_of_stem(phrase: str, stems: dict[str, str]) -> str | None:
    last_word = phrase.rfind(" ") + 1
    cuts = (f"{phrase[:end]}*" for end in range(len(phrase), last_word + 1, -1))
    tails = () if last_word else (f"*{phrase[start:]}" for start in range(len(phrase) - 3))
    return next((stems[one] for one in (*cuts, *tails) if one in stems), None)


def _plain(text: str) -> str:
    return _BETWEEN_WORDS.sub(" ", fold(text)).strip()


@cache
def _vocabulary(language: str | None) -> tuple[dict[str, str], dict[str, str], re.Pattern[str]]:
    """Whole phrases, stems, and a search for those of scripts without spaces. The language's own win."""
    tables = tomllib.loads(_FILE.read_text(encoding="utf-8"))
    kinds = {
        _plain(phrase): kind
        for name in sorted(tables, key=lambda name: (name == language, name == "en"))
        for kind, phrases in tables[name].items()
        for phrase in map(str.strip, phrases.split(","))
        if name == language or not phrase.endswith("!")
    }
    unspaced = sorted(filter(_UNSPACED.search, kinds), key=len, reverse=True)
    stems = {phrase: kind for phrase, kind in kinds.items() if "*" in phrase}
    return kinds, stems, re.compile("|".join(unspaced))
