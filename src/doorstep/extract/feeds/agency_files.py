"""Kyero and Trovit listing files, in which an agency publishes all that it has."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from doorstep.extract.feeds.tree import text_at, web_link
from doorstep.extract.page.snippets import html_document, portal_hints
from doorstep.model import Hints, Listing, Page, Period, Reject, Transaction
from doorstep.normalise import (
    country_code,
    country_of_host,
    finish,
    locale_for,
    problem_with,
    read_field,
    read_period,
    source_of,
)
from doorstep.profiles import Profiles

# Where each field is: Kyero's name first, then Trovit's. Kyero has a child for each language.
_PATHS = {
    "external_id": ("id",),
    "reference": ("ref",),
    "title": ("title/en", "title/*", "title"),
    "description": ("desc/en", "desc/*", "desc", "content"),
    "agent": ("agency",),
    "currency": ("currency",),
    "price": ("price",),
    "bedrooms": ("beds", "rooms"),
    "bathrooms": ("baths", "bathrooms"),
    "floor": ("floor_number",),
    "area_m2": ("surface_area/built", "floor_area"),
    "plot_m2": ("surface_area/plot", "plot_area"),
    "address": ("address",),
    "postcode": ("postcode",),
    "neighbourhood": ("location_detail", "city_area"),
    "city": ("town", "city"),
    "country": ("country",),
    "latitude": ("location/latitude", "latitude"),
    "longitude": ("location/longitude", "longitude"),
    "furnished": ("is_furnished",),
    "year_built": ("year",),
    "energy_class": ("energy_rating/consumption", "eco_score"),
}
_UNITS = {"feet": "sq ft", "acres": "acres", "hectares": "ha"}
_PERIODS: dict[str, Period] = {"day": "day", "dai": "day", "wee": "week", "mon": "month", "yea": "year"}
_MARKUP = re.compile(r"</?(?:p|br|b|i|div|ul|li|strong|span)\b", re.IGNORECASE)


def read_agency_file(root: Element, url: str, hints: Hints, profiles: Profiles | None) -> Page:
    listings = [*root.iterfind("property"), *root.iterfind("ad")]
    if not listings:
        is_known = root.tag in ("trovit", "kyero") or root.find("kyero") is not None
        return Page(kind="empty" if is_known else "unreadable", evidence="the XML holds no adverts")
    page = Page(kind="search")
    for number, element in enumerate(listings, 1):
        link = web_link(url, text_at(element, "url/en", "url/*", "url"))
        own = portal_hints(link or url, hints, profiles)
        listing, problem = _read_listing(
            element, link, replace(own, country=_country(element, link or url, own))
        )
        if problem:
            values = {field: text for field, paths in _PATHS.items() if (text := text_at(element, *paths))}
            page.rejects.append(Reject(row=number, reason=problem, values=values))
        else:
            page.listings.append(listing)
    return page if page.listings else replace(page, kind="unreadable", evidence=page.rejects[0].reason)


def _country(listing: Element, url: str, hints: Hints) -> str | None:
    """The listing's country, else the user's, else the feed's.

    In Kyero's format a home is in Spain unless it says otherwise.
    """
    usual = "ES" if listing.tag == "property" else country_of_host(source_of(url))
    return country_code(text_at(listing, "country"), "en") or hints.country or usual


def _read_listing(element: Element, url: str | None, hints: Hints) -> tuple[Listing, str | None]:
    locale, listing = locale_for("en", hints.country), Listing(url=url)
    for field, paths in _PATHS.items():
        for name, value in read_field(field, _written(element, field, paths), locale).items():
            setattr(listing, name, value)
    kind = text_at(element, "property_type", "type/en", "type")
    readings = (read_field("property_type", kind, one) for one in (locale, locale_for(None, hints.country)))
    listing.property_type = next(filter(None, (one.get("property_type") for one in readings)), None)
    listing.transaction, period = _terms(element)
    listing.price_period = period or listing.price_period
    if element.tag == "property":
        listing.currency = listing.currency or "EUR"
        listing.bedrooms, listing.bathrooms = (
            listing.bedrooms or None,
            listing.bathrooms or None,
        )  # 0: not given
        listing.title = listing.title or " in ".join(filter(None, (kind.capitalize(), listing.city)))
    elif text_at(element, "type").lower() == "roommate":
        listing.property_type = "room"
    if listing.description and _MARKUP.search(listing.description):
        listing.description = html_document(listing.description, "").text
    pictures = (*element.iterfind("images/image/url"), *element.iterfind("pictures/picture/picture_url"))
    listing.photos = [link for one in pictures if (link := web_link(url or "", one.text))]
    listing.attributes = {one.text.strip(): True for one in element.iterfind("features/feature") if one.text}
    problem = problem_with(listing) if url or listing.external_id else "the advert has no id and no link"
    return finish(listing, locale, hints), problem


def _written(listing: Element, field: str, paths: tuple[str, ...]) -> str:
    """A field's text, with the unit or currency that Trovit keeps in an attribute."""
    text = text_at(listing, *paths)
    if text and field in ("area_m2", "plot_m2") and text[-1].isdigit():
        unit = next((one.get("unit", "") for one in listing.iterfind(paths[-1])), "")
        return f"{text} {_UNITS.get(unit.lower(), 'm2')}"
    if field == "currency":
        return text or next((one.get("currency", "") for one in listing.iterfind("price")), "")
    return text


def _terms(listing: Element) -> tuple[Transaction | None, Period | None]:
    stated = text_at(listing, "price_freq") or next(
        (one.get("period", "") for one in listing.iterfind("price")), ""
    )
    kind = text_at(listing, "type").lower() if listing.tag == "ad" else stated.lower()
    if "sale" in kind:
        return "sale", None
    period = _PERIODS.get(stated[:3].lower()) or read_period(stated, locale_for("en", None))
    return "rent" if period or "rent" in kind or kind == "roommate" else None, period
