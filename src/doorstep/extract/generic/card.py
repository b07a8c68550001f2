"""Reading one card of a results list."""

from doorstep.extract.generic.addresses import claim_address
from doorstep.extract.generic.claims import Claims
from doorstep.extract.generic.labelled import claim_pair
from doorstep.extract.generic.lines import Line, lines_in
from doorstep.extract.generic.pairs import pairs_in_row
from doorstep.extract.generic.photos import photos_in_boxes
from doorstep.extract.generic.positions import claim_card_position
from doorstep.extract.generic.reading import AREA, MONEY, Reading
from doorstep.extract.generic.visible import claim_visible
from doorstep.extract.generic.wording import claim_address_words, claim_badges, claim_title
from doorstep.extract.screen import CONTROL, HEADING, HIDDEN, LINK

SHORTEST_TEASER = 90


def claim_card(reading: Reading, box: int, url: str, claims: Claims, shared: range = range(0)) -> None:
    """`shared` is the heading that several cards stand under, as the flats of one building do."""
    screen = reading.screen
    lines = claim_visible(reading, screen.pieces(box), claims, lambda _: 1)
    if screen.tags[box] == "tr":
        for pair in pairs_in_row(reading, box):
            claim_pair(reading, pair, claims, 1)
    lines = lines_in(reading, shared) + lines
    claim_card_position(reading, box, claims)
    claim_badges(reading, lines, claims)
    claim_address(reading, lines, claims, url)
    claim_address_words(reading, url, claims, 1, "URL")
    title = _title(reading, lines)
    if title:
        claims.add("title", title, 2, "text: heading")
        claim_title(reading, title, claims, 1, "title")
    teaser = max((line.text for line in lines if line.text != title), key=len, default="")
    if len(teaser) >= SHORTEST_TEASER:
        claims.add("description", teaser, 1, "text: teaser")
    claims.add("photos", photos_in_boxes(reading, screen.boxes("img", box)) or None, 1, "images")


def _title(reading: Reading, lines: list[Line]) -> str | None:
    def merit(line: Line) -> float:
        is_figure = len(line.text) < 22 and any(
            kinds & (MONEY | AREA) for kinds in reading.figures[line.first : line.stop]
        )
        if is_figure or not 6 <= len(line.text) <= 200 or line.marks & (CONTROL | HIDDEN):
            return 0
        names_kind = len(line.text) > 14 and reading.words.property_types.find(line.text)
        is_teaser = len(line.text) > SHORTEST_TEASER
        return (
            3 * bool(line.marks & HEADING)
            + bool(line.marks & LINK and len(line.text) > 14)
            + bool(names_kind)
            - is_teaser
        )

    best = max(lines, key=merit, default=None)
    return best.text if best and merit(best) > 0 else None
