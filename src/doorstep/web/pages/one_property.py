"""One property, and what a user says about it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy import Connection

from doorstep.alerts.held import mark_property
from doorstep.alerts.messages import property_warnings
from doorstep.alerts.searches import list_searches
from doorstep.history.private_links import own_links
from doorstep.history.timeline import ENDINGS, Entry
from doorstep.market.valuation import value_property
from doorstep.match.review import properties_of
from doorstep.match.rulings import split
from doorstep.model.money import per_period
from doorstep.records.lists.rows import parcel_under
from doorstep.search.history import days_on_market
from doorstep.search.letters import letter_for
from doorstep.search.marks import STATUSES, set_mark
from doorstep.search.properties import Property, get_property
from doorstep.search.values import feature_label
from doorstep.store.rows import Facts, ListingRow, PropertyRow
from doorstep.web.pages.charts import price_style
from doorstep.web.pages.formats import web_url
from doorstep.web.pages.properties import for_display
from doorstep.web.pages.render import fragment, from_htmx, go_to, page
from doorstep.web.pages.texts import answer_save
from doorstep.web.security import Reviewer, SeesOwners, SignedIn
from doorstep.web.site import Id, Text, TheInstallation

router = APIRouter()

MOST_PHOTOS = 40
Choice = Annotated[bool | None, Form()]


@router.get("/homes/{property_id}")
async def one_home(
    request: Request, installation: TheInstallation, caller: SignedIn, owners: SeesOwners, property_id: Id
) -> Response:
    found = await installation.reading(_everything_about, caller.user.id, property_id, installation.now())
    if found["property"]["id"] != property_id:
        return go_to(request, f"/homes/{found['property']['id']}")
    parcel = await installation.reading(parcel_under, property_id, owners=owners)
    return await page(request, "home/index.html", parcel=parcel, **found)


@router.post("/homes/{property_id}/mark")
async def mark(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    property_id: Id,
    favourite: Choice = None,
    hidden: Choice = None,
) -> Response:
    marked = await installation.writing(
        mark_property, caller.user.id, property_id, favourite=favourite, hidden=hidden
    )
    if not from_htmx(request):
        return go_to(request, f"/homes/{property_id}")
    how = "favourite" if hidden is None else "hidden"
    return fragment(request, "home/mark.html", property={"id": property_id, "mark": marked}, how=how)


@router.post("/homes/{property_id}/note")
async def save_note(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    property_id: Id,
    note: Text = "",
    was: Text = "",
) -> Response:
    saving = installation.writing(set_mark, caller.user.id, property_id, note=note, note_was=was)
    return await answer_save(request, saving, f"/homes/{property_id}")


@router.post("/listings/{listing_id}/split")
async def split_off(
    request: Request, installation: TheInstallation, caller: Reviewer, listing_id: Id
) -> Response:
    await installation.writing(split, installation, [listing_id], by=caller.user.name)
    its_home = (await installation.reading(properties_of, [listing_id]))[listing_id]
    return go_to(
        request, f"/homes/{its_home}", "This advert is now a home of its own. You can undo that under Review."
    )


def _everything_about(
    connection: Connection, user_id: int, property_id: int, now: datetime
) -> dict[str, Any]:
    property = get_property(connection, property_id)
    [card] = for_display(connection, user_id, [property.facts])
    listings = sorted(
        property.listings, key=lambda one: (one["id"] != card["lead_listing_id"], one["status"] != "active")
    )
    searches = list_searches(connection, user_id)
    return {
        "property": card,
        "listings": listings,
        "warnings": property_warnings(property),
        "statuses": {status: status.capitalize() for status in STATUSES},
        "letter": letter_for(connection, user_id, property),
        "own_links": own_links(connection, user_id, [one["id"] for one in listings]),
        "days_on_market": days_on_market(property.facts, now),
        "photos": _photos(listings),
        "description": max((one["description"] or "" for one in listings), key=len),
        "attributes": {
            name: value for one in reversed(listings) for name, value in one["attributes"].items()
        },
        "features": _features(property.facts, listings),
        "valuation": value_property(connection, card["id"]),
        "chart": _price_chart(property, card["timeline"].entries, now),
        "following": next((search for search in searches if search.property_id == card["id"]), None),
    }


def _features(facts: PropertyRow, listings: Sequence[ListingRow]) -> list[tuple[str, bool, str | None]]:
    """The label of each feature that is stated, its value, and the words of an advert that says so."""

    def stated(row: Facts) -> dict[str, bool | None]:
        return {**row["features"], "furnished": row["furnished"], "bills_included": row["bills_included"]}

    def words(name: str, value: bool) -> str | None:
        quotes = (one["feature_words"].get(name) for one in listings if stated(one).get(name) == value)
        return next(filter(None, quotes), None)

    return [
        (feature_label(name), value, words(name, value))
        for name, value in stated(facts).items()
        if value is not None
    ]


def _photos(listings: Sequence[ListingRow]) -> list[str]:
    """The photos to show: one advert's, as other portals repeat them. A live one's are likeliest to load."""
    fullest = max(listings, key=lambda one: (one["status"] == "active", len(one["photos"])))
    return list(filter(web_url, fullest["photos"] or [url for one in listings for url in one["photos"]]))[
        :MOST_PHOTOS
    ]


def _price_chart(property: Property, entries: Sequence[Entry], now: datetime) -> dict[str, Any] | None:
    """The price chart: a line for each advert and its re-posts, with gaps off the market. None if flat."""
    card, replaced = property.facts, set()
    by_listing: dict[int, list[tuple[datetime, float | None]]] = {}
    for entry in entries:
        if entry.replaces:
            replaced.add(entry.replaces)
            by_listing[entry.listing_id] = by_listing.pop(entry.replaces)
        if entry.listing_id in replaced:
            continue
        points = by_listing.setdefault(entry.listing_id, [])
        if entry.kind in ENDINGS and points:
            points += [(entry.at, points[-1][1]), (entry.at, None)]
        elif (price := entry.price) and price.currency == card["currency"]:
            points.append((entry.at, float(per_period(price.amount, price.period, card["price_period"]))))
    lines: list[dict[str, Any]] = [
        {"label": one["source"], "points": [(at.isoformat(), y) for at, y in (*line, (now, line[-1][1]))]}
        for one in property.listings
        if (line := by_listing.get(one["id"]))
    ]
    if len({price for line in lines for _, price in line["points"] if price}) < 2:
        return None
    return {"kind": "steps", "lines": lines, "style": price_style(card["currency"], card["country"])}
