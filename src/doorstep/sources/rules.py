"""Compiles the rules of a profile, so that a bad selector fails when it is loaded."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from doorstep.model.text import fold
from doorstep.sources.checking import Table
from doorstep.sources.profile import Rule, Rules

_PLACES = ("css", "json", "label", "url", "value")
_KEYS = (*_PLACES, "script", "regex", "map", "format")
_WITH_ATTRIBUTE = re.compile(r"(.*?)\s*@([\w:-]+)", re.DOTALL)
_BLANK = re.compile(r"\{(\w*)\}")
_INTERPRETER = TreeInterpreter()  # `search` would build one for every call
_PLAIN_PATH = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)


def read_rules(table: Table, key: str) -> Rules:
    """A bare string is a CSS selector."""
    return tuple(
        _read_rule(table.nested(at, {"css": item} if isinstance(item, str) else item))
        for at, item in table.each(key)
    )


def _read_rule(table: Table) -> Rule:
    table.allow(_KEYS)
    places = [key for key in _PLACES if key in table.values]
    if len(places) != 1:
        raise table.error("", f"needs exactly one of: {', '.join(_PLACES)}.")
    place = places[0]
    text = table.require(place, str)
    script = table.get("script", str)
    if script and place != "json":
        raise table.error("script", "goes with json only.")
    css, attribute = _selector(table, text) if place == "css" else (None, None)
    regex, template = table.get("regex", str), table.get("format", str)
    words = table.table("map")
    return Rule(
        origin=" ".join(f"profile: {script or place} {text}".split()),
        css=css,
        attribute=attribute,
        json=_json_path(table, text) if place == "json" else None,
        script=script,
        label=fold(text).rstrip(" :") if place == "label" else None,
        url=table.pattern("url", text) if place == "url" else None,
        value=text if place == "value" else None,
        regex=table.pattern("regex", regex) if regex else None,
        map={fold(word): words.require(word, str) for word in words.values},
        format=tuple(_BLANK.split(template)) if template else (),
    )


def _selector(table: Table, text: str) -> tuple[str, str | None]:
    """`a.title @href` reads an attribute, and `@href` alone reads the card's own."""
    match = _WITH_ATTRIBUTE.fullmatch(text)
    css, attribute = (match[1], match[2]) if match else (text, None)
    try:
        if css or not attribute:
            _blank_page().css(css)
    except SelectolaxError:
        raise table.error("", f"{css!r} is not a CSS selector.") from None
    return css, attribute


@cache
def _blank_page() -> LexborHTMLParser:
    return LexborHTMLParser("")


def _json_path(table: Table, text: str) -> Callable[[Any], Any]:
    if _PLAIN_PATH.fullmatch(text):
        return _follower(text.split("."))
    try:
        expression = jmespath.compile(text)
    except JMESPathError:
        raise table.error("json", f"{text!r} is not a JMESPath expression.") from None
    if problem := _bad_call(expression.parsed):
        raise table.error("json", problem)

    def search(data: Any) -> Any:
        try:
            return _INTERPRETER.visit(expression.parsed, data)
        except (JMESPathTypeError, TypeError):  # the portal's JSON has another shape here
            return None

    return search


def _bad_call(node: Any) -> str | None:
    """JMESPath itself notices these only when it reaches them, in the middle of a crawl."""
    if not isinstance(node, dict):
        return None
    if node["type"] == "function_expression":
        name, given = node["value"], len(node["children"])
        function = Functions.FUNCTION_TABLE.get(name)
        if function is None:
            return f"JMESPath has no function {name}()."
        wanted = function["signature"]
        if given < len(wanted) or (given > len(wanted) and not wanted[-1].get("variadic")):
            return f"{name}() takes {len(wanted)} arguments, not {given}."
    return next(filter(None, map(_bad_call, node["children"])), None)


def _follower(keys: list[str]) -> Callable[[Any], Any]:
    """Most paths are only keys, which this follows several times faster than JMESPath."""

    def follow(data: Any) -> Any:
        for key in keys:
            if not isinstance(data, dict):
                return None
            data = data.get(key)
        return data

    return follow
