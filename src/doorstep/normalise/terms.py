"""Finding any of many words and phrases in a text, in one pass."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

LETTER = r"[^\W\d_]"
_FEW_INITIALS = 20
_NOT_ASCII = re.compile("[^\x00-\x7f][^!-~]*")
_REST_OF_WORD = re.compile(f"{LETTER}*")
_ACCENTED = re.compile(".[\u0300-\u036f\u0653-\u0655]*")
_SAME_AS = dict(zip("øłđıς’‘´–—−‑٬٫ةى׳״\u200b\u200e\u200f\u2060", "oldiσ'''----,.هي'\"    ", strict=True))
_SAME_AS |= {"ی": "ي", "ک": "ك", "ۀ": "ه", "\u200c": " "}  # Persian is typed on Arabic keyboards too


class _FlatCharacters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        parts = unicodedata.normalize("NFKD", char)
        if char.isdecimal():
            char = str(int(char))
        elif char not in _SAME_AS and not char.isdigit() and _ACCENTED.fullmatch(parts):
            char = parts[0]
        char = char.lower()[0]
        self[code] = flat = _SAME_AS.get(char, char)
        return flat


_FLAT = _FlatCharacters()


def flatten(text: str) -> str:
    """Simplify a text for matching words.

    Lower case, no accents, ASCII digits and spaces. Unlike `fold`, every character keeps its position.
    """
    return text.lower() if text.isascii() else _flatten_accented(text)


@lru_cache(maxsize=16)  # a text is searched for several kinds of phrase in a row
def _flatten_accented(text: str) -> str:
    if len(text) < 16:  # and so quicker to translate whole
        return text.translate(_FLAT)
    return _NOT_ASCII.sub(lambda run: run[0].translate(_FLAT), text).lower()


@dataclass(slots=True)
class Hit:
    meaning: str
    start: int
    end: int


class Terms:
    """Phrases and what each means. The longest phrase wins, and only whole words match.

    `verkauf*` also matches the start of a word and `*wohnung` the end of one.
    """

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self.written = meanings

    def find(self, text: str) -> str | None:
        """The meaning of the first phrase in the text."""
        found = self._pattern.search(flatten(text))
        return self._entry(found[0])[0] if found else None

    def quote(self, text: str) -> str | None:
        """The first phrase in the text, as the text writes it."""
        return next((text[hit.start : hit.end] for hit in self.scan(flatten(text))), None)

    def meanings(self, text: str) -> list[str]:
        """The meaning of every phrase in the text, in order."""
        return [self._entry(phrase)[0] for phrase in self._pattern.findall(flatten(text))]

    def exact(self, text: str) -> str | None:
        """The meaning of a text that is one phrase and nothing else, punctuation aside."""
        flat = flatten(text).strip(" \t\r\n.,:;!?*()[]<>«»‹›→←")
        hit = self.at(flat, 0) or next(self.scan(flat), None)
        if hit and hit.end >= len(flat) and (hit.start == 0 or flat[: hit.start].isalpha()):
            return hit.meaning
        return None

    def scan(self, flat: str, start: int = 0, end: int | None = None) -> Iterator[Hit]:
        """Every phrase in a text that has been through `flatten`."""
        return map(self._hit, self._pattern.finditer(flat, start, len(flat) if end is None else end))

    def occurs(self, flat: str) -> bool:
        """Whether a text that has been through `flatten` holds any phrase."""
        return self._pattern.search(flat) is not None

    def at(self, flat: str, position: int) -> Hit | None:
        """The phrase that starts exactly here in a text that has been through `flatten`."""
        found = self._pattern.match(flat, position)
        return self._hit(found) if found else None

    def _hit(self, found: re.Match[str]) -> Hit:
        meaning, is_stem = self._entry(found[0])
        start, end = found.span()
        rest = _REST_OF_WORD.match(found.string, end) if is_stem else None
        return Hit(meaning, start, rest.end() if rest else end)

    def _entry(self, phrase: str) -> tuple[str, bool]:
        return self._by_key.get(phrase) or self._by_key[_key(phrase)]

    def _flat(self) -> dict[str, str]:
        flat = {flatten(phrase): meaning for phrase, meaning in self.written.items()}
        return {phrase.replace("ß", "ss"): meaning for phrase, meaning in flat.items()} | flat

    @cached_property
    def _by_key(self) -> dict[str, tuple[str, bool]]:
        return {
            _key(phrase.strip("*")): (meaning, phrase[-1] == "*") for phrase, meaning in self._flat().items()
        }

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        starting_a_word: dict[str, Any] = {}
        anywhere: dict[str, Any] = {}
        for phrase in self._flat():
            node = starting_a_word if _needs_boundary(phrase[0]) else anywhere
            for char in _key(phrase.strip("*")):
                node = node.setdefault(char, {})
            node[""] = node.get("", True) and _needs_boundary(phrase[-1])
        if len(starting_a_word) > _FEW_INITIALS:
            # Most places are inside a word, which the plain range tells much sooner than `LETTER`.
            at_start = f"(?<![a-z])(?<!{LETTER}){_branches(starting_a_word)}"
            elsewhere = f"|(?=[{re.escape(''.join(anywhere))}]){_branches(anywhere)}" if anywhere else ""
            return re.compile(at_start + elsewhere)
        # A pattern whose every branch opens with a plain character skips to those characters at C speed.
        words = [f"{initial}(?<!{LETTER}.){_branches(rest)}" for initial, rest in starting_a_word.items()]
        others = [re.escape(initial) + _branches(rest) for initial, rest in anywhere.items()]
        return re.compile("|".join(words + others) or "(?!)")


def _key(phrase: str) -> str:
    return " ".join(phrase.replace("-", " ").split())


def _needs_boundary(char: str) -> bool:
    """Whether a letter's script sets words apart, which Chinese, Japanese, Korean and Thai do not."""
    return char.isalpha() and not ("\u2e80" <= char <= "\ud7af" or "\u0e00" <= char <= "\u0e7f")


def _branches(node: dict[str, Any]) -> str:
    """A tree of characters as a pattern. Shared beginnings are tried once, so it never backtracks far."""
    options = [
        (r"[\s-]{1,3}" if char == " " else re.escape(char)) + _branches(rest)
        for char, rest in node.items()
        if char
    ]
    if "" in node:
        options.append(f"(?!{LETTER})" if node[""] else "")
    if not options:
        return "(?!)"
    return options[0] if len(options) == 1 else f"(?:{'|'.join(options)})"
