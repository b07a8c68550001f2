"""JSON as pages really write it: JavaScript literals, with comments, bare keys and stray commas."""

import html
import json
import re
from collections.abc import Mapping
from typing import Any

import orjson

DEEPEST = 100

_STRICT = json.JSONDecoder(strict=False)
_TOKEN = re.compile(
    r"""(?:\s+|//[^\n]*|/\*.*?(?:\*/|\Z))*+
    (?: (?P<mark>[\[\]{}(),:;])
      | (?P<text>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`)
      | (?P<number>-?(?:\d{1,30}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?(?![\w$]))
      | (?P<word>!?[\w$][\w$.]*)
      | (?P<other>[^"'`]) )""",
    re.VERBOSE | re.DOTALL,
)
# Most of any object is members such as these, which one match reads whole.
_PLAIN_MEMBER = re.compile(
    r"""\s*+(?P<quote>["'])?(?P<key>(?(quote)[^"'\\]*+|[A-Za-z_$][\w$]*+))(?(quote)(?P=quote))\s*+:\s*+
    (?: (?P<text>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')
      | (?P<number>\d{1,15})
      | (?P<word>!?[A-Za-z_$][\w$]*+|![01]) )
    \s*+(?:,|(?=\}))""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_ANGULAR = {"&q;": '"', "&s;": "'", "&l;": "<", "&g;": ">", "&a;": "&"}
_WORDS = {"true": True, "!0": True, "false": False, "!1": False}


class NotALiteral(ValueError):
    def __init__(self, reached: int) -> None:
        self.reached = reached


def read_literal(source: str, start: int = 0, names: Mapping[str, Any] | None = None) -> tuple[Any, int]:
    """The value at `start` and where it ends. Code inside it reads as null; nothing is ever run."""
    reader = _Reader(source, start, names or {})
    return reader.value(0), reader.end


def read_json(source: str, start: int = 0) -> tuple[Any, int]:
    """Read a value as `read_literal` does, at C speed where the text is proper JSON."""
    try:
        return _STRICT.scan_once(source, start)  # type: ignore[attr-defined,no-any-return]
    except (StopIteration, ValueError, RecursionError):
        return read_literal(source, start)


def read_whole_json(data: bytes) -> Any:
    """Read a value as `read_json` does, and quicker still where nothing follows it."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return read_json(data.decode(errors="replace"))[0]


def loose_json(text: str) -> Any:
    """The JSON in a script or an attribute, however it was wrapped or escaped; None if there is none."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        opening = re.search(r"(?<!<!)(?<!CDATA)[\[{](?!\}&&)", text[:200])
    if opening is None:
        return None
    head = text[opening.start() : opening.start() + 40]
    if "&q;" in head:
        text = re.sub("&[qslga];", lambda match: _ANGULAR[match[0]], text)
    elif "&quot;" in head or "&#34;" in head:
        text = html.unescape(text)
    try:
        return read_json(text, opening.start())[0]
    except NotALiteral:
        return None


def unquote(quoted: str) -> str:
    inner = quoted[1:-1]
    if "\\" not in inner:
        return inner
    try:
        text: str = _STRICT.decode(f'"{inner}"')
    except ValueError:
        text = _ESCAPE.sub(_unescape, inner)
    return text


def _unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2]
    return chr(int(code, 16)) if code else _ESCAPED.get(match[3], match[3])


class _Reader:
    def __init__(self, source: str, start: int, names: Mapping[str, Any]) -> None:
        self.source, self.names, self.end = source, names, start
        self.kind, self.token, self.after = "", "", start
        self.advance()

    def advance(self) -> None:
        self.end = self.after
        match = _TOKEN.match(self.source, self.after)
        if match is None or match.lastgroup is None:
            self.kind, self.token, self.after = "end", "", len(self.source)
        else:
            self.kind, self.token, self.after = match.lastgroup, match[match.lastgroup], match.end()

    def value(self, depth: int) -> Any:
        kind, token = self.kind, self.token
        if kind == "end" or depth > DEEPEST:
            raise NotALiteral(self.after)
        if kind == "mark" and token not in "{[":
            return None
        self.advance()
        if kind == "mark":
            return self.members(depth + 1) if token == "{" else self.items(depth + 1)
        if kind == "text":
            return unquote(token)
        if kind == "number":
            return int(token) if token.lstrip("-").isdigit() else float(token)
        return self.named(token)

    def members(self, depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while self.token != "}":
            if self.take_plain_members(found):
                continue
            if self.token != ",":
                key = unquote(self.token) if self.kind == "text" else self.token
                self.advance()
                if self.token == ":":
                    self.advance()
                    found[key] = self.value(depth)
            self.pass_separator("}")
        self.advance()
        return found

    def take_plain_members(self, found: dict[str, Any]) -> bool:
        position = self.end
        while member := _PLAIN_MEMBER.match(self.source, position):
            _, key, text, number, word = member.groups()
            found[key] = unquote(text) if text else int(number) if number else self.named(word)
            position = member.end()
        if position == self.end:
            return False
        self.after = position
        self.advance()
        return True

    def named(self, word: str) -> Any:
        return _WORDS.get(word, self.names.get(word))

    def items(self, depth: int) -> list[Any]:
        found = []
        while self.token not in ("]", ")"):
            found.append(self.value(depth))
            self.pass_separator("])")
        self.advance()
        return found

    def pass_separator(self, closers: str) -> None:
        """Move past the next comma, skipping any expression before it. A forgotten comma is forgiven."""
        if self.kind == "text" and self.source[self.after : self.after + 8].lstrip().startswith(":"):
            return
        opened = 0
        while opened or self.token not in (",", "}", "]", ")"):
            if self.kind == "end" or (self.token == ";" and not opened):
                raise NotALiteral(self.after)
            if self.kind == "mark":
                opened += (self.token in "{[(") - (self.token in "}])")
            self.advance()
        if self.token == ",":
            self.advance()
        elif self.token not in closers:
            raise NotALiteral(self.after)
