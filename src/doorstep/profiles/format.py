"""The profile format: from a TOML table to a checked `Profile`.

A bad selector fails when it is loaded, and every error names its file and key.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar, cast

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from doorstep.model import Transaction, UsageError
from doorstep.model.plain import LISTING_KEYS, MAPPING_KEYS
from doorstep.model.text import fold
from doorstep.profiles.profile import Endpoint, Layout, Paging, Profile, Rule, Rules, SearchTemplate

T = TypeVar("T")

_KINDS = {str: "text in quotes", bool: "true or false", int: "a whole number", dict: "a table"}

_PLACES = ("css", "json", "label", "url", "value")
_KEYS = (*_PLACES, "script", "regex", "map", "format")
_WITH_ATTRIBUTE = re.compile(r"(.*?)\s*@([\w:-]+)", re.DOTALL)
_BLANK = re.compile(r"\{(\w*)\}")
_INTERPRETER = TreeInterpreter()  # `search` would build one for every call
_PLAIN_PATH = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)

FIELDS = tuple(key for key in LISTING_KEYS if key not in ("source", "external_id", "places", *MAPPING_KEYS))

_PORTAL_KEYS = ("name", "like", "title", "hosts", "country", "language", "currency", "terms", "browser")
_READING_KEYS = ("markup", "listing_urls", "search_urls", "endpoint", "search", "listing", "ignore")
_MARKER_KEYS = ("blocked", "gone", "empty")
_LAYOUT_KEYS = ("fields", "attributes", "facts", "keep", "optional", "complete")
_HOST = re.compile(r"[\w-]+(\.[\w-]+)*(:\d+)?")
_WEB_ADDRESS = (r"https?://\S+", "an http(s) URL")


@dataclass(frozen=True, slots=True)
class TomlTable:
    values: dict[str, Any]
    file: str
    path: str = ""

    def error(self, key: str, problem: str) -> UsageError:
        return UsageError(f"{self.file}: {f'{self.path}.{key}'.strip('.')}: {problem}")

    def allow(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                raise self.error(key, f"unknown key. {suggestion(key, keys)}")

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self.values.get(key)
        if value is not None and type(value) is not kind:
            raise self.error(key, f"must be {_KINDS[kind]}.")
        return value

    def require(self, key: str, kind: type[T]) -> T:
        value = self.get(key, kind)
        if value is None:
            raise self.error(key, "is missing.")
        return value

    def shaped(self, key: str, shape: str, wording: str) -> str | None:
        text = self.get(key, str)
        if text is not None and not re.fullmatch(shape, text):
            raise self.error(key, f"must be {wording}.")
        return text

    def each(self, key: str) -> Iterator[tuple[str, Any]]:
        """A list's items with their keys. One item needs no brackets."""
        value = self.values.get(key, [])
        if isinstance(value, list):
            yield from ((f"{key}[{number}]", item) for number, item in enumerate(value, 1))
        else:
            yield key, value

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple(
            TomlTable({at: item}, self.file, self.path).require(at, str) for at, item in self.each(key)
        )

    def nested(self, key: str, value: Any) -> "TomlTable":
        if not isinstance(value, dict):
            raise self.error(key, "must be a table.")
        return TomlTable(value, self.file, f"{self.path}.{key}".strip("."))

    def table(self, key: str) -> "TomlTable":
        return self.nested(key, self.values.get(key, {}))

    def tables(self, key: str) -> list["TomlTable"]:
        return [self.nested(at, item) for at, item in self.each(key)]

    def pattern(self, key: str, text: str) -> re.Pattern[str]:
        try:
            return re.compile(text)
        except re.error as error:
            raise self.error(key, f"not a regular expression: {error}.") from None


def suggestion(word: str, known: Collection[str]) -> str:
    close = get_close_matches(word, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(sorted(known))}."


def read_rules(table: TomlTable, key: str) -> Rules:
    """Read the rule or the list of rules under a key. A bare string is a CSS selector."""
    return tuple(
        _read_rule(table.nested(at, {"css": item} if isinstance(item, str) else item))
        for at, item in table.each(key)
    )


def _read_rule(table: TomlTable) -> Rule:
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


def _selector(table: TomlTable, text: str) -> tuple[str, str | None]:
    """Check a selector, and split it into its CSS and its attribute.

    `a.title @href` reads an attribute, and `@href` alone reads the card's own.
    """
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


def _json_path(table: TomlTable, text: str) -> Callable[[Any], Any]:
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
    """What is wrong with a function call in a JMESPath, if anything.

    JMESPath itself notices these only when it reaches them, in the middle of a crawl.
    """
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
    """A function that follows a path of plain keys, several times faster than JMESPath."""

    def follow(data: Any) -> Any:
        for key in keys:
            if not isinstance(data, dict):
                return None
            data = data.get(key)
        return data

    return follow


def build_profile(table: TomlTable, default_name: str) -> Profile:
    table.allow(_PORTAL_KEYS + _READING_KEYS + _MARKER_KEYS)
    name = table.shaped("name", r"\w[\w.:-]*", "one word") or default_name
    if table.values.keys() & {"search", "listing", "gone", "empty"} and not table.values.get("listing_urls"):
        raise table.error("listing_urls", "is missing. It tells a listing's page from a search.")
    return Profile(
        name=name,
        title=table.get("title", str) or name,
        hosts=read_hosts(table),
        markup=table.texts("markup"),
        country=table.shaped("country", "[A-Z]{2}", "two capitals, such as NL"),
        language=table.shaped("language", "[a-z]{2,3}", "a language code, such as nl"),
        currency=table.shaped("currency", "[A-Z]{3}", "three capitals, such as EUR"),
        terms=table.shaped("terms", *_WEB_ADDRESS),
        browser=bool(table.get("browser", bool)),
        listing_urls=_listing_urls(table),
        search_templates=tuple(map(_search_template, table.tables("search_urls"))),
        endpoint=_endpoint(table.table("endpoint")) if "endpoint" in table.values else None,
        search=tuple(map(_search_layout, table.tables("search"))),
        listing=tuple(map(_listing_layout, table.tables("listing"))),
        blocked=read_rules(table, "blocked"),
        gone=read_rules(table, "gone"),
        empty=read_rules(table, "empty"),
        ignore=tuple(table.pattern("ignore", text) for text in table.texts("ignore")),
    )


def read_hosts(table: TomlTable) -> tuple[str, ...]:
    hosts = tuple(host.lower().removeprefix("www.") for host in table.texts("hosts"))
    if not all(table.texts("markup")):
        raise table.error("markup", "must not hold an empty text.")
    if not (hosts or table.texts("markup")) or not all(map(_HOST.fullmatch, hosts)):
        raise table.error("hosts", 'must list host names, such as ["example.com"].')
    return hosts


def _listing_urls(table: TomlTable) -> tuple[re.Pattern[str], ...]:
    patterns = tuple(table.pattern("listing_urls", text) for text in table.texts("listing_urls"))
    if any(pattern.groups != 1 for pattern in patterns):
        raise table.error("listing_urls", "needs exactly one (group) in each pattern: the listing's id.")
    return patterns


def _search_template(table: TomlTable) -> SearchTemplate:
    table.allow(("transaction", "url", "cities", "newest_first"))
    table.shaped("transaction", "rent|sale", "rent or sale")
    table.shaped("url", *_WEB_ADDRESS)
    url, cities = table.require("url", str), table.texts("cities")
    blanks = set(re.findall(r"\{(.*?)\}", url))
    if blanks - {"city", "city_name"} or not (blanks or cities):
        raise table.error("url", "needs {city} or {city_name} and no other blank, or a list of cities.")
    return SearchTemplate(
        transaction=cast(Transaction, table.require("transaction", str)),
        url=url,
        cities=cities,
        newest_first=bool(table.get("newest_first", bool)),
    )


def _endpoint(table: TomlTable) -> Endpoint:
    table.allow(("page", "url", "find", "post"))
    table.shaped("url", r"/\S*", "a path on the portal, such as /api/search")
    find, post = read_rules(table, "find"), table.values.get("post")
    if post is None or isinstance(post, str):
        body, content_type = post, None if post is None else "application/x-www-form-urlencoded"
    elif isinstance(post, dict):
        body, content_type = json.dumps(post, default=str), "application/json"
    else:
        raise table.error("post", "must be a form as text in quotes, or a table to send as JSON.")
    page, url = ((table.get if find else table.require)(key, str) or "" for key in ("page", "url"))
    return Endpoint(
        page=table.pattern("page", page), url=url, find=find, body=body, content_type=content_type
    )


def _search_layout(table: TomlTable) -> Layout:
    table.allow((*_LAYOUT_KEYS, "cards", "records", "next", "paging", "total"))
    if "url" not in table.table("fields").values:
        raise table.error("fields.url", "is missing. A card needs its link.")
    return _layout(table, "cards")


def _listing_layout(table: TomlTable) -> Layout:
    table.allow((*_LAYOUT_KEYS, "root"))
    return _layout(table, "root")


def _layout(table: TomlTable, root_key: str) -> Layout:
    fields, attributes = table.table("fields"), table.table("attributes")
    fields.allow(FIELDS)
    optional = frozenset(table.texts("optional"))
    for name in optional - fields.values.keys():
        raise table.error("optional", f"{name} is not among the fields. {suggestion(name, fields.values)}")
    root = read_rules(table, root_key)
    if not root or any(rule.attribute or not (rule.css or rule.json) for rule in root):
        raise table.error(root_key, "needs a CSS selector of elements, or a json rule.")
    return Layout(
        root=root,
        fields={name: read_rules(fields, name) for name in fields.values},
        attributes={label: read_rules(attributes, label) for label in attributes.values},
        facts=read_rules(table, "facts"),
        keep=frozenset(fold(label).rstrip(" :") for label in table.texts("keep")),
        optional=optional,
        complete=bool(table.get("complete", bool)),
        records=read_rules(table, "records"),
        next=read_rules(table, "next"),
        paging=_paging(table.table("paging")) if "paging" in table.values else None,
        total=read_rules(table, "total"),
    )


def _paging(table: TomlTable) -> Paging:
    table.allow(("parameter", "first", "size"))
    first = table.get("first", int)
    return Paging(
        parameter=table.require("parameter", str),
        first=1 if first is None else first,
        size=table.get("size", int),
    )
