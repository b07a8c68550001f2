"""The data inside a page's inline programs: what they assign, parse or pass on."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote as percent_decode

from doorstep.extract.embedded.frameworks import returned_by_call, unflatten
from doorstep.extract.embedded.literal import NotALiteral, loose_json, read_json, read_literal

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


def flight_chunk(code: str) -> str | None:
    """Next.js streams its payload as strings, over many scripts."""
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
