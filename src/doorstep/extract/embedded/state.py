"""The state that a page hands to its JavaScript, found by name and parsed only when asked for."""

import html
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import unquote as percent_decode

import orjson
from selectolax.lexbor import LexborHTMLParser

from doorstep.extract.embedded.frameworks import flight_rows, returned_by_call, unflatten
from doorstep.extract.embedded.literal import NotALiteral, read_json, read_literal

FLIGHT = "__next_f"
LONGEST_LOOSE_LITERAL = 400_000  # a literal that is not JSON is read in Python, token by token

_PACKED = r"JSON\.parse\(\s*(?:decodeURIComponent\(\s*)?"
_DATA = re.compile(
    rf"""[=(,]\s*(?:(?P<packed>{_PACKED})(?=["'`])|(?=(?:\[\s*)?\{{\s*["']?[\w$@-]+["']?\s*:)|(?="\[?\{{\\"))"""
)
_STATEMENT = re.compile(
    r"""(?:\b(?:window|self|globalThis)(?:\.|\[["'])|\b(?:var|let|const)\s+|^\s*)([\w$.-]{3,})(?:["']\])?"""
    r"""\s*(?:=|(?<=\.push)\()\Z""",
    re.MULTILINE,
)
_LAST_NAME = re.compile(r"""([\w$-]+)["'\])\s]*[=(,]\Z""")
_NUXT_CALL = re.compile(r"__NUXT__\s*=\s*(?=\(?\s*function)")
_STREAMED = re.compile(r"""(?:__next_f\.push\(\[1,|streamController\.enqueue\()\s*(?=")""")
_JSON_ATTRIBUTE = re.compile(rb"""=(?:"(?:\[|&#x5B;)?(?:\{|&#x7B;)&|'\[?\{")""")
_ATTRIBUTE_NAME = re.compile(rb"\s([a-zA-Z:][\w:.-]{0,60})\Z")
_ANGULAR = {"&q;": '"', "&s;": "'", "&l;": "<", "&g;": ">", "&a;": "&"}


class States(Mapping[str, Any]):
    """By a script's id (`__NEXT_DATA__`), a variable's name (`PAGE_MODEL`) or an attribute's (`data-props`).

    A name that is used again gets a number: `data-props`, `data-props#2`.
    """

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree
        self._found: dict[str, Any] = {}
        self._uses: dict[str, int] = {}
        self._unread = self._everything()

    def __getitem__(self, name: str) -> Any:
        name = name.removeprefix("window.")
        while name not in self._found:
            if not self._read_one():
                raise KeyError(name)
        return self._found[name]

    def __iter__(self) -> Iterator[str]:
        while self._read_one():
            pass
        return iter(self._found)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _read_one(self) -> bool:
        name, value = next(self._unread, ("", None))
        if name:
            uses = self._uses[name] = self._uses.get(name, 0) + 1
            self._found[name if uses == 1 else f"{name}#{uses}"] = value
        return bool(name)

    @cached_property
    def code(self) -> list[str]:
        """The text of every inline script that is a program."""
        scripts = self._tree.tags("script")
        return [script.text() for script in scripts if _is_program(script.attrs.sget("type"))]

    def _everything(self) -> Iterator[tuple[str, Any]]:
        for source in (self._json_scripts, self._programs, self._attributes):
            yield from ((name, value) for name, value in source() if value and isinstance(value, dict | list))

    def _json_scripts(self) -> Iterator[tuple[str, Any]]:
        for script in self._tree.tags("script"):
            kind = script.attrs.sget("type").lower()
            if "json" in kind and "ld+json" not in kind:
                value = loose_json(script.text())
                flattened = isinstance(value, list) and "data-nuxt-data" in script.attrs
                name = script.id or "json"
                if isinstance(value, list) and (flattened or name == "__NUXT_DATA__"):
                    value = unflatten(value)
                yield name, value

    def _programs(self) -> Iterator[tuple[str, Any]]:
        flight = []
        for code in self.code:
            try:
                if streamed := _STREAMED.search(code, 0, 200):
                    chunk = read_json(code, streamed.end())[0]
                    if FLIGHT in streamed[0]:
                        flight.append(chunk)
                    elif isinstance(table := loose_json(chunk), list):
                        yield "__reactRouterContext", unflatten(table)
                elif call := _NUXT_CALL.search(code, 0, 200):
                    yield "__NUXT__", returned_by_call(code, call.end())
                else:
                    yield from _literals(code)
            except NotALiteral:
                continue
        yield FLIGHT, flight_rows("".join(flight))

    def _attributes(self) -> Iterator[tuple[str, Any]]:
        for name in _names_of_json_attributes(self._tree.raw_html):
            escaped = re.sub(r"([:.])", r"\\\1", name)
            for element in self._tree.css(f'[{escaped}^="{{"],[{escaped}^="[{{"]'):
                yield name, loose_json(element.attrs.sget(name))


def loose_json(text: str) -> Any:
    """The JSON in a script or an attribute, however it was wrapped or escaped; None if there is none."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        opening = re.search(r"(?<!<!)(?<!CDATA)[\[{]", text[:200])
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


def _is_program(kind: str) -> bool:
    return not kind or "javascript" in kind or kind == "module"


def _literals(code: str) -> Iterator[tuple[str, Any]]:
    """JSON anywhere in a program, and looser literals only where a statement stores them."""
    position = 0
    while match := _DATA.search(code, position):
        start = position = match.end()
        before = code[max(0, match.start() - 80) : match.start() + 1]
        is_json = match["packed"] or '"' in code[start : start + 40].lstrip("[{ \t\r\n")[:1]
        statement = _STATEMENT.search(before)
        if not is_json and not (statement and len(code) - start < LONGEST_LOOSE_LITERAL):
            continue
        try:
            value, position = read_json(code, start) if is_json else read_literal(code, start)
        except NotALiteral as failure:
            position = max(position, failure.reached)
            continue
        if isinstance(value, str):
            value = loose_json(percent_decode(value) if "decodeURI" in (match["packed"] or "") else value)
        named = statement or _LAST_NAME.search(before)
        yield named[1].removeprefix("window.").removesuffix(".push") if named else "script", value


def _names_of_json_attributes(raw: bytes) -> list[str]:
    endings = {
        raw[max(0, found.start() - 62) : found.start()]: None for found in _JSON_ATTRIBUTE.finditer(raw)
    }
    names = {name[1].decode().lower(): None for ending in endings if (name := _ATTRIBUTE_NAME.search(ending))}
    return list(names)[:20]
