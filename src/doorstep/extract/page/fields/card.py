"""Reading one card of a results list."""

from doorstep.extract.page.dom.lines import Line, lines_in
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, LINK
from doorstep.extract.page.dom.view import AREA, LONGEST_FACT, MONEY, View
from doorstep.extract.page.fields.addresses import claim_address, place_in_title
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.evidence import Evidence, Origin
from doorstep.extract.page.fields.features import claim_features
from doorstep.extract.page.fields.pairs import claim_pair, pairs_in_row
from doorstep.extract.page.fields.photos import photos_in_boxes
from doorstep.extract.page.fields.positions import claim_card_position
from doorstep.extract.page.fields.titles import claim_address_words, claim_badges, claim_title
from doorstep.extract.page.fields.visible import claim_sizes, claim_visible
from doorstep.normalise import flatten

SHORTEST_TEASER = 90


def claim_card(
    reading: View, box: int, url: str, claims: Claims, shared: range = range(0), part: range | None = None
) -> list[Line]:
    """Add all that a card shows to the claims, and return its lines that no label accounts for.

    `shared` is the heading that several cards stand under, as the flats of one building do. `part` is the
    card's share of a box that holds several.
    """
    screen, pieces = reading.screen, part or reading.screen.pieces(box)
    own = claim_visible(reading, pieces, claims, lambda _: 1, is_card=True)
    if screen.tags[box] == "tr" or not (url or part):
        for pair in pairs_in_row(reading, box):
            claim_pair(reading, pair, claims, 1)
    lines = lines_in(reading, shared) + own if shared else own
    if shared and not any(field in claims for field in ("bedrooms", "rooms")):
        _claim_floor_plan(reading, shared, claims)
    if part is None:
        claim_card_position(reading, box, claims)
    claim_badges(reading, lines, claims)
    claim_features(reading, lines, claims, is_card=True)
    claim_address(reading, lines, claims, url)
    claim_address_words(reading, url, claims, Evidence(Origin.URL))
    title = (not url and _title(reading, own)) or _title(reading, lines)
    if title:
        claims.add("title", title, Evidence(Origin.TEXT, "heading").of("text.card_title"))
        claim_title(reading, title, claims, Evidence(Origin.TITLE))
    for line in lines:
        if line.text != title and not line.marks & (HIDDEN | CONTROL):
            _claim_other_line(reading, line, claims)
    teaser = max([line.text for line in lines if line.text != title], key=len, default="")
    if len(teaser) >= SHORTEST_TEASER:
        claims.add("description", teaser, Evidence(Origin.TEXT, "teaser"))
    pictures = [one for one in screen.boxes("img", box) if part is None or screen.firsts[one] in part]
    claims.add("photos", photos_in_boxes(reading, pictures) or None, Evidence(Origin.IMAGES))
    return own


def _claim_floor_plan(reading: View, shared: range, claims: Claims) -> None:
    """Give a unit the sizes that its floor plan states above it.

    A size that is stated several ways, as in a building's heading, is left out.
    """
    plan = Claims()
    claim_visible(reading, shared, plan, lambda _: 1, is_card=True)
    for field in ("bedrooms", "rooms", "bathrooms", "area_m2"):
        if field not in claims and len({claim.value for claim in plan.by_field.get(field, ())}) == 1:
            claims.by_field[field] = plan.by_field[field]


def _claim_other_line(reading: View, line: Line, claims: Claims) -> None:
    """Claim the town in a card's second headline, or the area that opens its teaser."""
    text = line.text
    if len(text) > LONGEST_FACT or (len(text) > SHORTEST_TEASER and text[0].isdigit()):
        opening = text[:24].partition(", ")[0]
        if opening[0].isdigit() and "area_m2" not in claims:
            evidence = Evidence(Origin.DESCRIPTION).of("size.mentioned")
            claim_sizes(reading, opening, reading.kinds_in(opening) & AREA, claims, evidence)
    elif 20 < len(text) <= SHORTEST_TEASER and reading.words.property_types.at(flatten(text), 0):
        claims.add("locality", place_in_title(reading, text), Evidence(Origin.TEXT, "headline"))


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
    """Whether a short line is only a price, a size or a distance. `Studio 18 m²` is a title."""
    if any(kinds & (MONEY | AREA) for kinds in reading.figures[line.first : line.stop]):
        return not (line.marks & HEADING and reading.words.property_types.at(flatten(line.text), 0))
    return line.text[0].isdigit() and sum(map(str.isalpha, line.text)) < 3
