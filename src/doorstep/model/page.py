"""What one document turned out to hold."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from doorstep.model.listing import Listing, RemovalReason, Transaction

PageKind = Literal["search", "listing", "gone", "empty", "blocked", "unreadable", "table"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Hints:
    """What the user knows about a document. What the document itself says comes first."""

    country: str | None = None
    currency: str | None = None
    transaction: Transaction | None = None


@dataclass(slots=True, kw_only=True)
class Reject:
    """A record that failed validation."""

    row: int | None  # its place among the records
    sheet_row: int | None = None  # as a spreadsheet numbers it, which is what a person is shown
    reason: str
    values: dict[str, str] = field(default_factory=dict)  # as written, so that it can be fixed by hand
    source: str | None = None
    external_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchLink:
    """A link that probably leads to one of the site's lists of homes."""

    url: str
    transaction: Transaction | None = None  # None for both
    is_frame: bool = False  # the page embeds it
    is_one_type: bool = False  # such as flats, so another list may have the houses
    names_homes: bool = True  # a bare "Search" may be of the site's articles


@dataclass(frozen=True, slots=True, kw_only=True)
class DataRequest:
    """What a page's script asks for to get its homes."""

    url: str
    body: str | None = None  # with one, even an empty one, it is a POST
    content_type: str | None = None


@dataclass(slots=True, kw_only=True)
class Page:
    kind: PageKind
    listings: list[Listing] = field(default_factory=list)
    next_url: str | None = None
    total: int | None = None  # how many results the portal says that the whole search has
    rejects: list[Reject] = field(default_factory=list)
    left_out: list[Listing] = field(default_factory=list)  # results that the user has said are not homes
    evidence: str | None = None  # why the page is gone, empty, blocked or unreadable
    stated_url: str | None = None  # of a listing's page: the address that it gives as its own
    removal_reason: RemovalReason | None = None
    drifted: list[str] = field(default_factory=list)  # fields that the portal's profile no longer finds
    find_searches: Callable[[], list[SearchLink]] = field(default=list, repr=False, compare=False)

    @property
    def searches(self) -> list[SearchLink]:
        """The site's lists that the page links to, best first. Worked out on each use, as few callers ask."""
        return self.find_searches()
