"""Reading one card of a results list."""

from doorstep.extract.page.dom.lines import Line, lines_in
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, LINK
from doorstep.extract.page.dom.view import AREA, MONEY, View
from doorstep.extract.page.fields.addresses import claim_address
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.fields.pairs import claim_pair, pairs_in_row
from doorstep.extract.page.fields.photos import photos_in_boxes
from doorstep.extract.page.fields.positions import claim_card_position
from doorstep.extract.page.fields.titles import claim_address_words, claim_badges, claim_title
from doorstep.extract.page.fields.visible import claim_visible
from doorstep.normalise import flatten

SHORTEST_TEASER = 90


def claim_card(reading: View, box: int, url: str, claims: Claims, shared: range = range(0)) -> None:
    """`shared` is the heading that several cards stand under, as the flats of one building do."""
    screen = reading.screen
    lines = claim_visible(reading, screen.pieces(box), claims, lambda _: 1, is_card=True)
    if screen.tags[box] == "tr":
        for pair in pairs_in_row(reading, box):
            claim_pair(reading, pair, claims, 1)
    lines = lines_in(reading, shared) + lines
    claim_card_position(reading, box, claims)
    claim_badges(reading, lines, claims)
    claim_address(reading, lines, claims, url)
    claim_address_words(reading, url, claims, Evidence(Origin.URL))
    title = _title(reading, lines)
    if title:
        claims.add("title", title, Evidence(Origin.TEXT, "heading").of("text.card_title"))
        claim_title(reading, title, claims, Evidence(Origin.TITLE))
    teaser = max([line.text for line in lines if line.text != title], key=len, default="")
    if len(teaser) >= SHORTEST_TEASER:
        claims.add("description", teaser, Evidence(Origin.TEXT, "teaser"))
    claims.add("photos", photos_in_boxes(reading, screen.boxes("img", box)) or None, Evidence(Origin.IMAGES))


def _title(reading: View, lines: list[Line]) -> str | None:
    best, best_merit = None, 0
    width = 2 if reading.locale.language in ("ja", "zh", "ko") else 1  # their characters say more
    for line in lines:
        text, marks = line.text, line.marks
        if not 6 <= len(text) * width <= 200 or marks & (CONTROL | HIDDEN):
            continue
        is_long, is_teaser = len(text) * width > 14, len(text) > SHORTEST_TEASER
        if not marks & HEADING and ". " in text and text.endswith(("...", "…")):
            continue  # the description, cut short
        merit = 3 * bool(marks & HEADING) + bool(marks & LINK and is_long) - is_teaser
        if merit + is_long <= best_merit:
            continue
        if len(text) < 22 and _is_a_figure(reading, line):
            continue
        merit += bool(is_long and reading.words.property_types.find(text))
        if merit > best_merit:
            best, best_merit = text, merit
    return best


def _is_a_figure(reading: View, line: Line) -> bool:
    """A price, a size or a distance may be set as a heading. `Studio 18 m²` is a title, though."""
    if any(kinds & (MONEY | AREA) for kinds in reading.figures[line.first : line.stop]):
        return not (line.marks & HEADING and reading.words.property_types.at(flatten(line.text), 0))
    return line.text[0].isdigit() and sum(map(str.isalpha, line.text)) < 3
