"""One advert that comes as a scrap of HTML and a link, as in a feed or an e-mail."""

from dataclasses import replace

from doorstep.extract.page.dom.document import Document, open_document
from doorstep.extract.page.generic import read_card
from doorstep.model import Hints, Listing
from doorstep.profiles import Profiles

LONGEST = 50_000  # characters; no card is longer


def html_document(markup: str, url: str) -> Document:
    return open_document(markup.encode(errors="replace"), url, content_type="text/html; charset=utf-8")


def read_snippet(
    markup: str, url: str, hints: Hints, profiles: Profiles | None, language: str = ""
) -> Listing:
    tag = language if language.replace("-", "").isalpha() else ""
    document = html_document(f'<html lang="{tag}"><body><div>{markup[:LONGEST]}</div>', url)
    return read_card(document, document.body, portal_hints(url, hints, profiles), url)


def portal_hints(url: str, hints: Hints, profiles: Profiles | None) -> Hints:
    """What is known of the portal that a link leads to comes before what the user said."""
    if profile := profiles and profiles.for_url(url):
        return replace(
            hints, country=profile.country or hints.country, currency=profile.currency or hints.currency
        )
    return hints


def is_listing_url(url: str, profiles: Profiles | None) -> bool | None:
    """Whether a URL is an advert's. None where no profile knows what the portal's look like."""
    profile = profiles.for_url(url) if profiles else None
    return profile.listing_id(url) is not None if profile and profile.listing_urls else None
