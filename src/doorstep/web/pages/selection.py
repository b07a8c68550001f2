"""Which homes a request is about, and their cards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Depends, Request
from sqlalchemy import Connection

from doorstep.catalog.browsing import Sort
from doorstep.catalog.browsing_scope import Browse, Status
from doorstep.catalog.marks import marked, marks_of
from doorstep.catalog.overviews import prices_before_cut
from doorstep.catalog.stored import Row
from doorstep.model.filters import Filters
from doorstep.store.schema.catalog import properties
from doorstep.web.pages.filter_form import Pairs, read_filters, write_filters
from doorstep.web.security import SignedIn
from doorstep.web.site import TheHome

Show = Literal["active", "removed", "any", "favourites", "hidden"]


@dataclass(frozen=True)
class Selection:
    user_id: int
    filters: Filters
    show: Show
    sort: Sort

    @property
    def browse(self) -> Browse:
        hidden = marked(self.user_id, "hidden")
        if self.show == "hidden":
            return Browse(self.filters, "any", among=hidden)
        if self.show == "favourites":
            return Browse(self.filters, "any", among=marked(self.user_id, "favourite"))
        status: Status = self.show
        return Browse(self.filters, status, also=(properties.c.id.not_in(hidden),))

    @property
    def view(self) -> Pairs:
        """The choices that are no filters, where they are not the usual ones."""
        chosen = (("show", self.show, "active"), ("sort", self.sort, "newest"))
        return [(name, value) for name, value, usual in chosen if value != usual]

    @property
    def pairs(self) -> Pairs:
        return write_filters(self.filters) + self.view


async def _selection(
    request: Request, home: TheHome, caller: SignedIn, show: Show = "active", sort: Sort = "newest"
) -> Selection:
    return Selection(caller.user.id, await home.reading(read_filters, request.query_params), show, sort)


Selected = Annotated[Selection, Depends(_selection)]


def for_display(connection: Connection, user_id: int, cards: Sequence[Row]) -> list[dict[str, Any]]:
    """With the user's `mark`, and what the price `was` before a cut."""
    marks = marks_of(connection, user_id, [card["id"] for card in cards])
    before = prices_before_cut(connection, cards)
    return [{**card, "mark": marks[card["id"]], "was": before.get(card["id"])} for card in cards]
