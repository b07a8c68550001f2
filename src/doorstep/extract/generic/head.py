"""What a page tells search engines and chat apps about itself: its title and its meta tags."""

from doorstep.extract.generic.addresses import address_in_title
from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.wording import claim_title
from doorstep.normalise import find_prices, read_field

LONGEST = 300

_PLACE_TAGS = {"og:street-address": "address", "og:locality": "city", "og:postal-code": "postcode"}


def claim_head(reading: Reading, claims: Claims) -> None:
    document, meta = reading.document, reading.document.meta
    summary = meta.get("og:description") or meta.get("description")
    claims.add("title", meta.get("og:title") or document.title or None, 0.6, "meta: title")
    claims.add("description", summary, 0.5, "meta: description")
    texts = {
        summary: ("description", 0.35),
        document.title: ("title", 0.7),
        meta.get("og:title"): ("og:title", 0.7),
    }
    for text, (name, weight) in texts.items():
        if text:
            _claim_sentence(reading, text[:LONGEST], claims, weight, f"meta: {name}")
    for prefix in ("product:price", "og:price"):
        values = read_field(
            "price", meta.get(f"{prefix}:amount"), reading.locale, meta.get(f"{prefix}:currency", "")
        )
        claims.add_all(values, 1.2, f"meta: {prefix}")
    for name, field in _PLACE_TAGS.items():
        claims.add(field, meta.get(name), 1, f"meta: {name}")


def _claim_sentence(reading: Reading, text: str, claims: Claims, weight: float, origin: str) -> None:
    claim_title(reading, text, claims, weight, origin)
    claims.add("address", address_in_title(reading, text), weight * 1.7, origin)
    for price in find_prices(text, reading.locale)[:1]:
        if price.role == "asking":
            values = {"price": price.amount, "currency": price.currency, "price_period": price.period}
            claims.add_all(values, weight * 1.3, origin)
