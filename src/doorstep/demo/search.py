"""One page of a simulated portal's search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil

from yarl import URL

from doorstep.demo.listings import SimulatedListing
from doorstep.model.text import fold

FILTERS: dict[str, Callable[[SimulatedListing, datetime, str], bool]] = {
    "min_price": lambda listing, moment, value: listing.price_at(moment) >= int(value),
    "max_price": lambda listing, moment, value: listing.price_at(moment) <= int(value),
    "min_bedrooms": lambda listing, _, value: listing.property.bedrooms >= int(value),
    "min_area": lambda listing, _, value: listing.property.area_m2 >= int(value),
    "neighbourhood": lambda listing, _, value: fold(listing.property.neighbourhood) == fold(value),
}


@dataclass(frozen=True, slots=True)
class Results:
    url: URL
    transaction: str
    listings: Sequence[SimulatedListing]
    total: int
    page: int
    pages: int

    @property
    def next_path(self) -> str | None:
        return self.path_of(self.page + 1) if self.page < self.pages else None

    def path_of(self, page: int) -> str:
        return self.url.update_query(page=page).raw_path_qs


def search(
    live: list[SimulatedListing], portal: str, transaction: str, url: URL, moment: datetime, size: int
) -> Results:
    """Filter a portal's live adverts by a URL's query, and return the page that it asks for.

    They keep their order, unless the query has `sort=price`. Raises ValueError for a number that isn't one.
    """
    found = [
        listing
        for listing in live
        if listing.portal == portal and listing.property.transaction == transaction
    ]
    for name, passes in FILTERS.items():
        if value := url.query.get(name):
            found = [listing for listing in found if passes(listing, moment, value)]
    if url.query.get("sort") == "price":
        found.sort(key=lambda listing: listing.price_at(moment))
    page = max(1, int(url.query.get("page", 1)))
    shown = found[(page - 1) * size : page * size]
    return Results(url, transaction, shown, len(found), page, ceil(len(found) / size))
