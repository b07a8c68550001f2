"""The panel and the marks, in words. The extension only draws them, so a change needs no new install."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field
from sqlalchemy import Connection

from doorstep.accounts.users import User
from doorstep.extension.follows import follows_of
from doorstep.extension.lookup import KnownListing, look_up
from doorstep.extension.visits import links_to
from doorstep.history.listings import Identity
from doorstep.history.properties import listing_warnings, surviving_id
from doorstep.history.sightings import JUST_NOW
from doorstep.history.timeline import ENDINGS, Entry
from doorstep.market.valuation import Valuation, value_described, value_property
from doorstep.model import Listing, Page, Period
from doorstep.model.money import per_period
from doorstep.model.scams import warnings_in
from doorstep.normalise.display import counted, money, percent
from doorstep.profiles import Profiles
from doorstep.search.estimates import against_estimate
from doorstep.search.history import days_on_market
from doorstep.search.marks import marks_of
from doorstep.store.rows import Facts, ListingRow
from doorstep.web.api.shapes import Output
from doorstep.web.pages.formats import web_url

MOST_EVENTS = 30

Tone = Literal["plain", "good", "warn", "bad", "info"]


class Badge(Output):
    text: str
    tone: Tone = "plain"


class Line(Output):
    label: str
    value: str = ""
    detail: str = ""
    tone: Tone = "plain"
    url: str | None = None


class Choices(Output):
    favourite: bool
    hidden: bool
    following: bool


class Panel(Output):
    property_id: int | None = None
    """Null for an advert that is not stored."""
    price: str = ""
    badges: list[Badge] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    facts: list[Line] = Field(default_factory=list)
    history: list[Line] = Field(default_factory=list)
    """The newest first."""
    steps: list[tuple[datetime, float]] = Field(default_factory=list)
    """This advert's price over time, up to now."""
    elsewhere: list[Line] = Field(default_factory=list)
    note: str = ""
    choices: Choices | None = None


class MarkedCard(Output):
    """One with no badge is named too, which shows the extension where its neighbours end."""

    links: list[str]
    badges: list[Badge] = Field(default_factory=list)
    hidden: bool = False


class PageAnswer(Output):
    contributes: bool
    """Whether this user's pages join the history."""
    summary: str | None = None
    """Null for a page with no home on it."""
    panel: Panel | None = None
    cards: list[MarkedCard] = Field(default_factory=list)


def page_answer(
    connection: Connection,
    user: User,
    page: Page,
    rows: Mapping[Identity, ListingRow],
    links: Sequence[str],
    profiles: Profiles,
    now: datetime,
    *,
    contributes: bool,
) -> PageAnswer:
    known = look_up(connection, user.id, rows)
    answer = PageAnswer(contributes=contributes)
    if page.kind == "search":
        own_links = links_to([card for card in page.listings if card.has_page], links, profiles)
        answer.cards = [_card(own, known.get(key), now) for key, own in own_links.items() if own]
        before = sum(not _is_first_sight(advert, now) for advert in known.values())
        answer.summary = _results_summary(len(page.listings), before, len(known) - before)
    elif advert := next(iter(known.values()), None):
        answer.panel = _panel(connection, user, advert, now)
        answer.summary = "Tracking starts now." if _is_first_sight(advert, now) else ""
    elif page.listings:
        answer.panel = _stranger_panel(connection, page.listings[0])
        only_looks = "" if contributes else " Your role looks homes up, and adds none."
        answer.summary = f"Doorstep doesn't know this advert.{only_looks}"
    return answer


def choices_for(connection: Connection, user_id: int, property_id: int) -> Choices:
    home = surviving_id(connection, property_id) or property_id
    mark = marks_of(connection, user_id, [home])[home]
    following = bool(follows_of(connection, user_id, home))
    return Choices(favourite=mark.favourite, hidden=mark.hidden, following=following)


def _is_first_sight(advert: KnownListing, now: datetime) -> bool:
    facts = advert.property.facts
    return facts["status"] == "active" and not advert.was and now - facts["first_seen_at"] < JUST_NOW


def _results_summary(shown: int, before: int, fresh: int) -> str:
    if not before and fresh:
        return f"Tracking starts now for {counted(fresh, 'home')}."
    return f"{before} of {shown} seen before." + (f" Tracking starts now for {fresh}." if fresh else "")


def _card(links: list[str], advert: KnownListing | None, now: datetime) -> MarkedCard:
    if advert is None:
        return MarkedCard(links=links)
    if advert.mark.hidden:
        return MarkedCard(links=links, badges=[Badge(text="Hidden"), *_standing(advert)], hidden=True)
    badges = [
        *_standing(advert),
        *[Badge(text="Favourite", tone="info")] * advert.mark.favourite,
        *_news(advert),
    ]
    if not _is_first_sight(advert, now):
        days = days_on_market(advert.property.facts, now)
        badges.append(Badge(text="Seen before" + (f" · {counted(days, 'day')}" if days else "")))
    return MarkedCard(links=links, badges=badges)


def _standing(advert: KnownListing) -> Iterator[Badge]:
    """Yield the badges that should stop somebody from writing: a warning, or their application's status."""
    if listing_warnings(advert.listing):
        yield Badge(text="Be wary", tone="bad")
    if advert.mark.application:
        yield Badge(text=advert.mark.application.capitalize(), tone="info")


def _news(advert: KnownListing) -> Iterator[Badge]:
    listing = advert.listing
    if listing["status"] == "removed":
        yield Badge(text="Off the market", tone="warn")
    if advert.was and listing["price"] and not listing_warnings(listing):
        yield Badge(text=f"Price cut {percent(float(1 - listing['price'] / advert.was))}", tone="good")
    if saving := max(filter(None, map(advert.saving_at, advert.others())), default=None):
        yield Badge(text=f"{_amount(saving, listing)} cheaper elsewhere", tone="good")


def _panel(connection: Connection, user: User, advert: KnownListing, now: datetime) -> Panel:
    listing, home = advert.listing, advert.property.facts
    history = [entry for entry in advert.timeline.entries if entry.kind != "corrected" or entry.price]
    adverts = len(
        {
            entry.listing_id
            for entry in history
            if entry.at >= home["on_market_since"] and entry.kind not in ENDINGS
        }
    )
    days, zone = days_on_market(home, now), ZoneInfo(user.time_zone) if user.time_zone else None
    spell = Line(
        label="On the market" if home["status"] == "active" else "Was on the market",
        value=counted(days, "day") if days else "Under a day",
        detail=f"over {adverts} adverts" if adverts > 1 else "",
    )
    valuation, warnings = value_property(connection, home["id"]), listing_warnings(listing)
    asked = None if warnings else listing["price"]  # a suspect advert is never praised as a bargain
    return Panel(
        property_id=home["id"],
        price=_asking(listing),
        badges=[*_standing(advert), *_news(advert)],
        warnings=warnings,
        facts=[spell, *_estimate(valuation, asked, listing["price_period"], home["country"])],
        history=[_history_line(entry, listing, zone) for entry in reversed(history[-MOST_EVENTS:])],
        steps=_steps([entry for entry in history if entry.listing_id == listing["id"]], listing, now),
        elsewhere=[
            Line(
                label=other["source"],
                value=_asking(other),
                detail="Be wary of that advert." if listing_warnings(other) else "",
                tone="good" if advert.saving_at(other) else "plain",
                url=web_url(other["url"]),
            )
            for other in advert.others()
        ],
        note=advert.mark.note,
        choices=choices_for(connection, user.id, home["id"]),
    )


def _stranger_panel(connection: Connection, listing: Listing) -> Panel:
    valuation = value_described(connection, listing) if listing.transaction else None
    warnings = warnings_in(listing.feature_words)
    asked = None if warnings else listing.price
    return Panel(warnings=warnings, facts=_estimate(valuation, asked, listing.price_period, listing.country))


def _estimate(
    valuation: Valuation | None, asked: Decimal | None, period: Period | None, country: str | None
) -> list[Line]:
    """The panel's line for the estimate, against this advert's price, which need not be the home's lowest."""
    if valuation is None:
        return []
    if not valuation.estimate:
        return [Line(label="Estimate", value="None yet", detail=valuation.shortage or "")]
    terms = valuation.terms
    low, high, middle = (
        money(amount and per_period(amount, terms.price_period, period), terms.currency, country)
        for amount in (valuation.low, valuation.high, valuation.estimate)
    )
    detail = f"most ask {low} to {high}"
    if asked:
        price = per_period(asked, period, terms.price_period)
        detail = f"asks {against_estimate(price, valuation.estimate)}; {detail}"
    return [Line(label="Estimate", value=middle, detail=detail)]


def _history_line(entry: Entry, listing: Facts, zone: ZoneInfo | None) -> Line:
    at, price, value = entry.at.astimezone(zone), entry.price, ""
    if price:
        period = price.period if price.period != listing["price_period"] else None
        value = _per(money(price.amount, price.currency, listing["country"]), period)
    detail = f"{at.day} {at:%b %Y} · {entry.source}"
    return Line(label=entry.label, value=value, detail=detail, tone="good" if entry.is_cut else "plain")


def _steps(entries: Sequence[Entry], listing: Facts, now: datetime) -> list[tuple[datetime, float]]:
    steps = [
        (entry.at, float(per_period(price.amount, price.period, listing["price_period"])))
        for entry in entries
        if (price := entry.price) and price.currency == listing["currency"]
    ]
    return [*steps, (now, steps[-1][1])] if len({price for _, price in steps}) > 1 else []


def _asking(listing: Facts) -> str:
    price = listing["price"]
    return "No price" if price is None else _per(_amount(price, listing), listing["price_period"])


def _amount(amount: Decimal, listing: Facts) -> str:
    return money(amount, listing["currency"], listing["country"])


def _per(amount: str, period: Period | None) -> str:
    return f"{amount} / {period}" if period else amount
