"""The formats in which web frameworks pack their state, unpacked to plain JSON values."""

import re
from typing import Any

from doorstep.extract.embedded.literal import DEEPEST, NotALiteral, read_json, read_literal

_FLIGHT_ROW = re.compile(rb"([0-9a-f]{1,8}):(?:T([0-9a-f]{1,8}),)?")
_KEY_BY_INDEX = re.compile("_[0-9]{1,9}")
_FUNCTION = re.compile(r"\(?\s*function\s*\(([\w$,\s]*)\)\s*\{")
_RETURN = re.compile(r"return\s*(?=\{)")
_CALL = re.compile(r"[\s;]*\}\s*\)?\s*\(")


def unflatten(table: list[Any]) -> Any:
    """Nuxt's and SvelteKit's devalue, and React Router's turbo-stream: values refer to others by index."""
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
                rows[head[1].decode()] = read_json(data[head.end() : end].decode(errors="replace"))[0]
            except NotALiteral:
                break
        position = end + 1
    return rows


def returned_by_call(source: str, start: int) -> Any:
    """Nuxt 2's `(function(a, b){return {price: a}}(950, "x"))`, with the arguments put in place."""
    head = _FUNCTION.match(source, start)
    body = head and _RETURN.search(source, head.end())
    if not head or not body:
        return None
    _, end = read_literal(source, body.end())
    call = _CALL.match(source, end)
    arguments = read_literal("[" + source[call.end() :])[0] if call else []
    names = dict(zip((name.strip() for name in head[1].split(",")), arguments, strict=False))
    return read_literal(source, body.end(), names)[0]
