"""What a profile says about a portal, as plain values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from doorstep.model import DataRequest, Transaction


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    """One way to find a value: a place to look, then `regex`, `map` and `format`, in that order."""

    origin: str  # the place, worded for `parse --explain`
    css: str | None = None
    attribute: str | None = None
    json: Callable[[Any], Any] | None = None
    script: str | None = None  # the embedded JSON that `json` reads, in place of the current record
    label: str | None = None  # folded
    url: re.Pattern[str] | None = None
    value: str | None = None

    regex: re.Pattern[str] | None = None
    map: dict[str, str] = field(default_factory=dict)
    format: tuple[str, ...] = ()  # text and the names of blanks, by turns


Rules = tuple[Rule, ...]  # the first that finds something wins


@dataclass(frozen=True, slots=True, kw_only=True)
class Paging:
    """Pages that are numbered in the query."""

    parameter: str
    first: int = 1  # the number of the page that a URL without the parameter shows
    size: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Layout:
    """One design of a search page or of a listing's own page."""

    root: Rules  # a search's cards, or what holds the one listing
    fields: dict[str, Rules]
    attributes: dict[str, Rules]
    facts: Rules
    keep: frozenset[str]  # folded labels that fill no field by themselves
    optional: frozenset[str]  # fields whose absence is no sign of a redesign
    complete: bool  # the generic reader would find nothing more

    records: Rules = ()  # JSON about the cards, matched to them by URL
    next: Rules = ()
    paging: Paging | None = None
    total: Rules = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchTemplate:
    transaction: Transaction
    url: str
    cities: tuple[str, ...] = ()  # none: any city of the portal's country
    newest_first: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Endpoint:
    """The JSON that a search page loads its results from."""

    page: re.Pattern[str]
    url: str  # empty where only `find` can tell
    find: Rules = ()  # for a platform: where the page names it
    body: str | None = None  # to POST
    content_type: str | None = None

    def request(self, url: str) -> DataRequest:
        return DataRequest(url=url, body=self.body, content_type=self.content_type)


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    name: str
    title: str
    hosts: tuple[str, ...]
    markup: tuple[str, ...] = ()  # in place of hosts: any of these texts marks a page of a shared platform
    country: str | None = None
    language: str | None = None
    currency: str | None = None
    terms: str | None = None
    browser: bool = False

    listing_urls: tuple[re.Pattern[str], ...] = ()
    search_templates: tuple[SearchTemplate, ...] = ()
    endpoint: Endpoint | None = None

    search: tuple[Layout, ...] = ()
    listing: tuple[Layout, ...] = ()
    blocked: Rules = ()
    gone: Rules = ()
    empty: Rules = ()
    ignore: tuple[re.Pattern[str], ...] = ()

    def listing_id(self, url: str) -> str | None:
        """The portal's id in the URL of a listing; None for any other URL."""
        parts = urlsplit(url)
        paths = (parts.path, f"{parts.path}?{parts.query}") if parts.query else (parts.path,)
        for pattern in self.listing_urls:
            for path in paths:
                if match := pattern.search(path):
                    return match[1]
        return None

    def ignores(self, value: object) -> bool:
        """Whether this is one of the portal's stand-ins for a value that it withholds."""
        return isinstance(value, str) and any(map(re.Pattern.fullmatch, self.ignore, repeat(value)))

    def fetch_url(self, url: str) -> str:
        """What to request for `url`: the JSON behind a search page, with its filters, or else itself."""
        page = urlsplit(url)
        if self.endpoint is None or not self.endpoint.url or not self.endpoint.page.search(page.path):
            return url
        endpoint = urlsplit(self.endpoint.url)
        filters = parse_qsl(page.query)
        defaults = [(name, value) for name, value in parse_qsl(endpoint.query) if name not in dict(filters)]
        return urlunsplit((page.scheme, page.netloc, endpoint.path, urlencode(defaults + filters), ""))
