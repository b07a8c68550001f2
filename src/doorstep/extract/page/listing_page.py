"""Reading a page that is about one advert."""

from bisect import bisect_right
from collections import Counter

from doorstep.extract.page.data.claims import claim_record
from doorstep.extract.page.data.records import Record
from doorstep.extract.page.dom.lines import Line
from doorstep.extract.page.dom.screen import HIDDEN, LINK
from doorstep.extract.page.dom.view import AREA, COUNT, LONGEST_FACT, View
from doorstep.extract.page.fields.addresses import claim_address
from doorstep.extract.page.fields.claims import ENOUGH, Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.fields.features import claim_features
from doorstep.extract.page.fields.head import LONGEST, claim_head, claim_trail
from doorstep.extract.page.fields.photos import claim_gallery
from doorstep.extract.page.fields.positions import claim_positions
from doorstep.extract.page.fields.titles import claim_address_words, claim_badges, claim_title
from doorstep.extract.page.fields.visible import claim_sizes, claim_visible
from doorstep.extract.page.layout.own_parts import agreeing_records, sole_descriptions
from doorstep.normalise import field_for_label, find_prices

SHORTEST_PROSE = 80

_IN_PROSE = Evidence(Origin.DESCRIPTION).times(ENOUGH)  # and so outvoted by anything else


def claim_page(reading: View, stretches: list[range], records: list[Record], own: list[Record]) -> Claims:
    claims, screen, document = Claims(), reading.screen, reading.document
    lines = _claim_screen(reading, stretches, claims)
    claim_address_words(reading, document.url, claims, Evidence(Origin.URL))
    if reading.heading is not None and (heading := reading.heading_text[:LONGEST]):
        feature = "text.main_heading" if screen.tags[reading.heading] == "h1" else "text.lower_heading"
        claims.add("title", heading, Evidence(Origin.TEXT, "heading").of(feature))
        claim_title(reading, heading, claims, Evidence(Origin.TITLE))
    claim_head(reading, claims)
    claim_trail(reading, claims)

    ties = dict.fromkeys(sole_descriptions(reading, records), "record.sole") | dict.fromkeys(
        own, "record.own"
    )
    if not any(len(record.fields) > 3 for record in own):
        ties = dict.fromkeys(agreeing_records(reading, records, claims), "record.agreeing") | ties
    for record, tie in ties.items():
        claim_record(reading, record, claims, tie)
    if reading.heading is None:
        _claim_unmarked_headline(reading, stretches, claims)

    _back_titled_address(reading, claims)
    if any(field in claims for field in ("price", "area_m2", "bedrooms", "rooms", "address")):
        claim_positions(document, claims)
    _claim_prose(reading, lines, claims)
    claim_gallery(reading, stretches, claims)
    return claims


def _claim_screen(reading: View, stretches: list[range], claims: Claims) -> list[Line]:
    """Claim what the advert's text shows, and return its lines with no label.

    The nearer to the heading, the more a text counts.
    """
    anchor = reading.top_of(stretches)

    def prominence(piece: int) -> float:
        distance = piece - anchor if piece >= anchor else (anchor - piece) * 1.5
        return max(0.4, 1 - distance / 200)

    lines = [line for stretch in stretches for line in claim_visible(reading, stretch, claims, prominence)]
    middle = bisect_right(lines, anchor, key=lambda line: line.first)
    # "Studio" stands in a row of counts, which may be well above the heading.
    above = lines[max(0, middle - 16) : max(0, middle - 8)]
    near = [line for line in above if reading.figures[line.stop] & COUNT]
    near += lines[max(0, middle - 8) : middle + 16]
    claim_badges(reading, [line for line in near if not line.marks & LINK], claims)
    claim_features(reading, lines, claims)
    claim_address(reading, lines[max(0, middle - 16) : middle + 24], claims, reading.document.url)
    return lines


def _claim_unmarked_headline(reading: View, stretches: list[range], claims: Claims) -> None:
    """Claim the facts in a headline that is not marked as a heading.

    `3 bed house in Leith` may be plain text, or only in the data. A portal's name has no such figure.
    """
    top = reading.top_of(stretches)
    titles = [
        claim.value for claim in claims.by_field.get("title", []) if claim.evidence.origin is not Origin.META
    ]
    for text in (*reading.screen.texts[top : top + 1], *titles):
        is_sized = len(text) <= LONGEST_FACT and reading.kinds_in(text) & (AREA | COUNT)
        if is_sized and reading.words.property_types.find(text):
            claim_title(reading, text, claims, Evidence(Origin.TITLE))
            return


def _back_titled_address(reading: View, claims: Claims) -> None:
    """Add weight to the address that the page's title repeats.

    The agent's address is on the page too, but only the home's is in its title.
    """
    addresses = [claim.value for claim in claims.by_field.get("address", [])]
    titled = [address for address in addresses if "," in address and address in reading.document.title]
    evidence = Evidence(Origin.TITLE, "repeats it").of("title.address")
    claims.add("address", max(titled, key=len, default=None), evidence)


def _claim_prose(reading: View, lines: list[Line], claims: Claims) -> None:
    """Choose the fullest description, and claim its figures for the fields that nothing else gives."""
    claims.add("description", _running_text(reading, lines), Evidence(Origin.TEXT, "prose").of("text.prose"))
    if described := claims.by_field.get("description"):
        best = max(described, key=lambda claim: claim.weight * min(len(claim.value), 1500))
        claims.by_field["description"] = [best]
        lacks_counts = "bedrooms" not in claims and "rooms" not in claims
        kinds = AREA * ("area_m2" not in claims) | COUNT * lacks_counts
        claim_sizes(reading, best.value[:600], kinds, claims, _IN_PROSE)
        if "price" not in claims:
            _claim_price_in_prose(reading, best.value[:2000], claims)


def _claim_price_in_prose(reading: View, text: str, claims: Claims) -> None:
    """Claim the first sum that its sentence calls the price or the rent."""
    for price in find_prices(text, reading.locale):
        words_before = text[max(price.span[0] - 24, 0) : price.span[0]].split()[-2:]
        if price.role == "asking" and any(
            field_for_label(word, reading.locale) == "price" for word in words_before
        ):
            values = {"price": price.amount, "currency": price.currency, "price_period": price.period}
            claims.add_all(values, _IN_PROSE)
            return


def _running_text(reading: View, lines: list[Line]) -> str | None:
    """The text of the box with the most long lines."""
    screen, lengths = reading.screen, Counter[int]()
    prose = [line for line in lines if len(line.text) > SHORTEST_PROSE and not line.marks & (HIDDEN | LINK)]
    for line in prose:
        if not reading.words.consent.find(line.text[:200]):
            box = screen.holders[line.first]
            lengths[screen.parents[box] if screen.tags[box] in ("p", "span") and box else box] += len(
                line.text
            )
    for box, _ in lengths.most_common(1):
        if screen.sizes[box] > 150 or (reading.heading is not None and screen.holds(box, reading.heading)):
            return "\n".join(line.text for line in prose if line.first in screen.pieces(box))
        return screen.text_of(box, "\n")
    return None
