"""One page of a simulated portal's search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil

from yarl import URL

from doorstep.demo.adverts import Advert
from doorstep.model.text import fold

FILTERS: dict[str, Callable[[Advert, datetime, str], bool]] = {
    "min_price": lambda advert, moment, value: advert.price_at(moment) >= int(value),
    "max_price": lambda advert, moment, value: advert.price_at(moment) <= int(value),
    "min_bedrooms": lambda advert, _, value: advert.home.bedrooms >= int(value),
    "min_area": lambda advert, _, value: advert.home.area_m2 >= int(value),
    "neighbourhood": lambda advert, _, value: fold(advert.home.neighbourhood) == fold(value),
}


@dataclass(frozen=True, slots=True)
class Results:
    url: URL
    transaction: str
    adverts: Sequence[Advert]
    total: int
    page: int
    pages: int

    @property
    def next_path(self) -> str | None:
        return self.path_of(self.page + 1) if self.page < self.pages else None

    def path_of(self, page: int) -> str:
        return self.url.update_query(page=page).raw_path_qs


def search(
    live: list[Advert], portal: str, transaction: str, url: URL, moment: datetime, size: int
) -> Results:
    """Newest first, unless the query has `sort=price`. Raises ValueError for a number that isn't one."""
    found = [advert for advert in live if advert.portal == portal and advert.home.transaction == transaction]
    for name, passes in FILTERS.items():
        if value := url.query.get(name):
            found = [advert for advert in found if passes(advert, moment, value)]
    if url.query.get("sort") == "price":
        found.sort(key=lambda advert: advert.price_at(moment))
    page = max(1, int(url.query.get("page", 1)))
    shown = found[(page - 1) * size : page * size]
    return Results(url, transaction, shown, len(found), page, ceil(len(found) / size))
