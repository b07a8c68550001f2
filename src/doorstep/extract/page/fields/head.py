"""What a page says of itself: its title, its meta tags and its breadcrumb trail."""

import re
from urllib.parse import unquote

from doorstep.extract.page.dom.screen import HIDDEN, LINK
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.addresses import address_in_title
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.fields.titles import claim_title
from doorstep.normalise import find_prices, flatten, read_field, source_of

LONGEST = 300

_PLACE_TAGS = {"og:street-address": "address", "og:locality": "city", "og:postal-code": "postcode"}

REACH = 25  # pieces above the heading
MOST_PLACES = 3

_WORD = re.compile(r"[^\W\d_]+")


def claim_head(reading: View, claims: Claims) -> None:
    document, meta = reading.document, reading.document.meta
    summary = meta.get("og:description") or meta.get("description")
    claims.add("title", meta.get("og:title") or document.title or None, _meta("title", "meta.as_title"))
    claims.add("description", summary, _meta("description", "meta.as_description"))
    texts = {
        summary: _meta("description", "meta.description"),
        document.title: _meta("title", "meta.title"),
        meta.get("og:title"): _meta("og:title", "meta.title"),
    }
    for text, evidence in texts.items():
        if text:
            _claim_sentence(reading, text[:LONGEST], claims, evidence)
    for prefix in ("product:price", "og:price"):
        values = read_field(
            "price", meta.get(f"{prefix}:amount"), reading.locale, meta.get(f"{prefix}:currency", "")
        )
        claims.add_all(values, _meta(prefix, "meta.price_tag"))
    for name, field in _PLACE_TAGS.items():
        claims.add(field, meta.get(name), Evidence(Origin.META, name))


def _meta(name: str, feature: str) -> Evidence:
    return Evidence(Origin.META, name).of(feature)


def _claim_sentence(reading: View, text: str, claims: Claims, evidence: Evidence) -> None:
    claim_title(reading, text, claims, evidence)
    claims.add("address", address_in_title(reading, text), evidence.of("meta.address"))
    for price in find_prices(text, reading.locale)[:1]:
        if price.role == "asking":
            values = {"price": price.amount, "currency": price.currency, "price_period": price.period}
            claims.add_all(values, evidence)


def claim_trail(reading: View, claims: Claims) -> None:
    """Claim the places in the page's breadcrumb trail.

    A link above the heading is a place if it is a name that the page's title or address repeats.
    """
    screen, document, words = reading.screen, reading.document, reading.words
    if reading.heading is None:
        return
    repeated = set(_WORD.findall(flatten(f"{document.title} {unquote(document.url)}")))
    portal, top, places = source_of(document.url), screen.firsts[reading.heading], []
    for piece in range(max(top - REACH, 0), top):
        text, marks = screen.texts[piece], screen.marks[screen.holders[piece]]
        if marks & (LINK | HIDDEN) != LINK or reading.has_digit[piece] or not text[0].isupper():
            continue
        names = _WORD.findall(flatten(text))
        is_name = len(names) <= 3 and repeated.issuperset(names) and not any(name in portal for name in names)
        if is_name and not (words.notable.find(text) or words.results.find(text) or words.contact.find(text)):
            places.append(text)
    trail = ", ".join(list(dict.fromkeys(reversed(places)))[:MOST_PLACES])
    claims.add("trail", trail or None, Evidence(Origin.BREADCRUMBS))
