"""The state that a page hands to its JavaScript, in each framework's format, parsed only when asked for."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any
from urllib.parse import unquote as percent_decode

from selectolax.lexbor import LexborHTMLParser, LexborNode

from doorstep.extract.page.data.literal import (
    DEEPEST,
    NotALiteral,
    loose_json,
    read_json,
    read_literal,
    read_whole_json,
)

_FLIGHT_ROW = re.compile(rb"([0-9a-f]{1,8}):(?:T([0-9a-f]{1,8}),)?")
_KEY_BY_INDEX = re.compile("_[0-9]{1,9}")
_FUNCTION = re.compile(r"\(?\s*function\s*\(([\w$,\s]*)\)\s*\{")
_RETURN = re.compile(r"return\s*(?=\{)")
_CALL = re.compile(r"[\s;]*\}\s*\)?\s*\(")

LONGEST_LOOSE_LITERAL = 400_000  # a literal that is not JSON is read in Python, token by token

_DATA = re.compile(
    r"""[=(,]\s{0,40}(?:
        (?P<packed>JSON\.parse\(\s*(?:decodeURIComponent\(\s*)?)(?=["'`])
      | (?=(?:\[\s{0,80})?\{\s{0,80}["']?[\w$@-]{1,80}["']?\s?:)
      | (?="\[?\{\\") )""",
    re.VERBOSE,
)
_STATEMENT = re.compile(
    r"""(?:\b(?:window|self|globalThis)(?:\.|\[["'])|\b(?:var|let|const)\s+|^[ \t]*"""
    r"""|[;{] ?(?=[\w$.]+\.push\())"""
    r"""([\w$.-]{3,})(?:["']\])?\s*(?:=|(?<=\.push)\()\Z""",
    re.MULTILINE,
)
_LAST_NAME = re.compile(r"""(?<![\w$-])([\w$-]+)["'\])\s]*[=(,]\Z""")
_NUXT_CALL = re.compile(r"__NUXT__\s*=\s*(?=\(?\s*function)")
_ROUTER_STREAM = re.compile(r'streamController\.enqueue\(\s*(?=")')
_FLIGHT_CHUNK = re.compile(r'__next_f\.push\(\[1,\s*(?=")')

FLIGHT = "__next_f"
MOST_ATTRIBUTE_NAMES = 20

_JSON_ATTRIBUTE = re.compile(rb"""=(?:"(?:\[|&#x5B;)?(?:\{|&#x7B;)&|'\[?\{")""")
_ATTRIBUTE_NAME = re.compile(rb"\s([a-zA-Z:][\w:.-]{0,60})\Z")

Named = tuple[str, Any]


def unflatten(table: list[Any]) -> Any:
    """Rebuild a value from a flat table.

    Nuxt's and SvelteKit's devalue, and React Router's turbo-stream: values refer to others by index.
    """
    done: dict[int, Any] = {}

    def value_at(index: Any, depth: int) -> Any:
        if type(index) is not int or not 0 <= index < len(table) or depth > DEEPEST:
            return None
        packed = table[index]
        if not isinstance(packed, (dict, list)):
            return packed
        if index not in done:
            done[index] = None  # what a cycle reads as
            done[index] = unpack(packed, depth + 1)
        return done[index]

    def unpack(packed: dict[str, Any] | list[Any], depth: int) -> Any:
        if isinstance(packed, dict):
            return {
                name_of(key) if key.startswith("_") else key: value_at(index, depth)
                for key, index in packed.items()
            }
        if not packed or not isinstance(packed[0], str):
            return [value_at(index, depth) for index in packed]
        kind, *parts = packed
        if kind == "Set":
            return [value_at(index, depth) for index in parts]
        if kind in ("Map", "null"):
            keys = [key if isinstance(key, str) else value_at(key, depth) for key in parts[::2]]
            pairs = zip(keys, parts[1::2], strict=False)
            return {str(key): value_at(index, depth) for key, index in pairs if isinstance(key, str | int)}
        return next((part if isinstance(part, str) else value_at(part, depth) for part in parts), None)

    def name_of(key: str) -> str:
        name = value_at(int(key[1:]), DEEPEST) if _KEY_BY_INDEX.fullmatch(key) else key
        return name if isinstance(name, str) else key

    return value_at(0, 0)


def flight_rows(stream: str) -> dict[str, Any]:
    """The rows of a React Server Components payload, by id. A text row's length counts bytes."""
    data = stream.encode(errors="replace")
    rows: dict[str, Any] = {}
    position = 0
    while position < len(data):
        head = _FLIGHT_ROW.match(data, position)
        if head and head[2]:
            position = head.end() + int(head[2], 16)
            rows[head[1].decode()] = data[head.end() : position].decode(errors="replace")
            continue
        end = data.find(b"\n", position)
        end = len(data) if end < 0 else end
        if head and data[head.end() : head.end() + 1] in (b"[", b"{"):
            try:
                rows[head[1].decode()] = read_whole_json(data[head.end() : end])
            except NotALiteral:
                break
        position = end + 1
    return rows


def returned_by_call(source: str, start: int) -> Any:
    """The value that a call of a function literal would return.

    Nuxt 2's `(function(a, b){return {price: a}}(950, "x"))`, with the arguments put in place.
    """
    head = _FUNCTION.match(source, start)
    body = head and _RETURN.search(source, head.end())
    if not head or not body:
        return None
    _, end = read_literal(source, body.end())
    call = _CALL.match(source, end)
    arguments = read_literal("[" + source[call.end() :])[0] if call else []
    names = dict(zip((name.strip() for name in head[1].split(",")), arguments, strict=False))
    return read_literal(source, body.end(), names)[0]


def flight_chunk(code: str) -> str | None:
    """The piece of its payload that a Next.js script streams, if it is one."""
    found = _FLIGHT_CHUNK.search(code, 0, 200)
    try:
        return str(read_json(code, found.end())[0]) if found else None
    except NotALiteral:
        return None


def data_in(code: str) -> Iterator[tuple[str, Any]]:
    try:
        if stream := _ROUTER_STREAM.search(code, 0, 200):
            table = loose_json(str(read_json(code, stream.end())[0]))
            yield "__reactRouterContext", unflatten(table) if isinstance(table, list) else None
        elif call := _NUXT_CALL.search(code, 0, 200):
            yield "__NUXT__", returned_by_call(code, call.end())
        else:
            yield from _literals(code)
    except NotALiteral:
        return


def _literals(code: str) -> Iterator[tuple[str, Any]]:
    """JSON anywhere in a program, and looser literals only where a statement stores them."""
    position = 0
    while match := _DATA.search(code, position):
        start = position = match.end()
        before = code[max(0, match.start() - 80) : match.start() + 1]
        is_json = match["packed"] or code[start : start + 160].lstrip("[{ \t\r\n").startswith('"')
        statement = _STATEMENT.search(before) if before.endswith(("=", "push(")) else None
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


class _Carrier:
    """A script or an attribute, and the values in it once it has been read."""

    def __init__(self, name: str | None, text: str, read: Callable[[str], Iterable[Named]]) -> None:
        self.name, self.text, self._read = name, text, read

    @cached_property
    def values(self) -> list[Named]:
        return [
            (name, value) for name, value in self._read(self.text) if value and type(value) in (dict, list)
        ]


class States(Mapping[str, Any]):
    """A page's embedded app state, by the name of the script, variable or attribute that holds it.

    Such names are `__NEXT_DATA__`, `PAGE_MODEL` and `data-props`. Where a name is used more than once, it
    gives the first value.
    """

    def __init__(self, tree: LexborHTMLParser, scripts: list[LexborNode]) -> None:
        self._tree, self._script_elements = tree, scripts

    def __getitem__(self, name: str) -> Any:
        name = name.removeprefix("window.")
        stored = re.compile(rf"""{re.escape(name)}["'\]\s]*(?:=|\.push\(|\.streamController)""")
        for carrier in self._carriers():
            if carrier.name == name or (carrier.name is None and stored.search(carrier.text)):
                for found, value in carrier.values:
                    if found == name:
                        return value
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter({name: None for name, _ in self.mentioning([""])})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def mentioning(self, words: list[str]) -> Iterator[Named]:
        """Every value whose script holds one of the words. Most scripts are about other things."""
        for carrier in self._carriers():
            if any(map(carrier.text.__contains__, words)):
                yield from carrier.values

    @property
    def has_program(self) -> bool:
        return any(carrier.name is None for carrier in self._scripts)

    def _carriers(self) -> Iterator[_Carrier]:
        yield from self._scripts
        yield from self._attributes

    @cached_property
    def _scripts(self) -> list[_Carrier]:
        carriers, flight = [], []
        for script in self._script_elements:
            attributes = script.attributes
            kind, name = (attributes.get("type") or "").lower(), attributes.get("id") or "json"
            if "json" in kind and "ld+json" not in kind:
                is_flattened = name == "__NUXT_DATA__" or "data-nuxt-data" in attributes
                carriers.append(_Carrier(name, script.text(), partial(_json, name, is_flattened)))
            elif (not kind or "javascript" in kind or kind == "module") and (code := script.text()):
                if chunk := flight_chunk(code):
                    flight.append(chunk)
                else:
                    carriers.append(_Carrier(None, code, data_in))
        if flight:
            carriers.append(_Carrier(FLIGHT, "".join(flight), lambda text: [(FLIGHT, flight_rows(text))]))
        return carriers

    @cached_property
    def _attributes(self) -> list[_Carrier]:
        raw = self._tree.raw_html
        endings = {
            raw[max(0, found.start() - 62) : found.start()]: 0 for found in _JSON_ATTRIBUTE.finditer(raw)
        }
        names = {
            name[1].decode().lower(): 0 for ending in endings if (name := _ATTRIBUTE_NAME.search(ending))
        }
        wanted = list(names)[:MOST_ATTRIBUTE_NAMES]
        selector = ",".join("[" + re.sub(r"([:.])", r"\\\1", name) + "]" for name in wanted)
        elements = {element.mem_id: element.attrs for element in self._tree.css(selector)} if wanted else {}
        return [
            _Carrier(name, text, partial(_json, name, False))
            for name in wanted
            for attributes in elements.values()
            if (text := attributes.sget(name)).startswith(("{", "[{"))
        ]


def _json(name: str, is_flattened: bool, text: str) -> list[Named]:
    value = loose_json(text)
    return [(name, unflatten(value) if is_flattened and isinstance(value, list) else value)]
