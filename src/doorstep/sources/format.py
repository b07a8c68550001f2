"""The profile format: from a TOML table to a checked `Profile`."""

import re
from typing import cast

from doorstep.model import Transaction
from doorstep.model.plain import LISTING_KEYS
from doorstep.model.text import fold
from doorstep.sources.checking import Table, suggestion
from doorstep.sources.profile import Endpoint, Layout, Paging, Profile, SearchTemplate
from doorstep.sources.rules import read_rules

FIELDS = tuple(key for key in LISTING_KEYS if key not in ("source", "external_id", "places", "attributes"))

_PORTAL_KEYS = ("name", "like", "title", "hosts", "country", "language", "currency", "terms", "browser")
_READING_KEYS = ("listing_urls", "search_urls", "endpoint", "search", "listing", "ignore")
_MARKER_KEYS = ("blocked", "gone", "empty")
_LAYOUT_KEYS = ("fields", "attributes", "facts", "keep", "optional", "complete")
_HOST = re.compile(r"[\w-]+(\.[\w-]+)*(:\d+)?")
_WEB_ADDRESS = (r"https?://\S+", "an http(s) URL")


def build_profile(table: Table, default_name: str) -> Profile:
    table.allow(_PORTAL_KEYS + _READING_KEYS + _MARKER_KEYS)
    name = table.shaped("name", r"\w[\w.:-]*", "one word") or default_name
    if table.values.keys() & {"search", "listing", "gone", "empty"} and not table.values.get("listing_urls"):
        raise table.error("listing_urls", "is missing. It tells a listing's page from a search.")
    return Profile(
        name=name,
        title=table.get("title", str) or name,
        hosts=read_hosts(table),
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


def read_hosts(table: Table) -> tuple[str, ...]:
    hosts = tuple(host.lower().removeprefix("www.") for host in table.texts("hosts"))
    if not hosts or not all(map(_HOST.fullmatch, hosts)):
        raise table.error("hosts", 'must list host names, such as ["example.com"].')
    return hosts


def _listing_urls(table: Table) -> tuple[re.Pattern[str], ...]:
    patterns = tuple(table.pattern("listing_urls", text) for text in table.texts("listing_urls"))
    if any(pattern.groups != 1 for pattern in patterns):
        raise table.error("listing_urls", "needs exactly one (group) in each pattern: the listing's id.")
    return patterns


def _search_template(table: Table) -> SearchTemplate:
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


def _endpoint(table: Table) -> Endpoint:
    table.allow(("page", "url"))
    table.shaped("url", r"/\S*", "a path on the portal, such as /api/search")
    return Endpoint(page=table.pattern("page", table.require("page", str)), url=table.require("url", str))


def _search_layout(table: Table) -> Layout:
    table.allow((*_LAYOUT_KEYS, "cards", "records", "next", "paging", "total"))
    if "url" not in table.table("fields").values:
        raise table.error("fields.url", "is missing. A card needs its link.")
    return _layout(table, "cards")


def _listing_layout(table: Table) -> Layout:
    table.allow((*_LAYOUT_KEYS, "root"))
    return _layout(table, "root")


def _layout(table: Table, root_key: str) -> Layout:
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


def _paging(table: Table) -> Paging:
    table.allow(("parameter", "first", "size"))
    first = table.get("first", int)
    return Paging(
        parameter=table.require("parameter", str),
        first=1 if first is None else first,
        size=table.get("size", int),
    )
