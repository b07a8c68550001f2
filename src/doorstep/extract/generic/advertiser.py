"""Telling the advertiser's own address from the home's, on an advert's page."""

from doorstep.extract.generic.lines import Line
from doorstep.extract.generic.reading import AREA, COUNT, MONEY, Reading
from doorstep.normalise import flatten, source_of

MOST_PIECES_IN_BOX = 8
SHORTEST_NAME = 5


def is_advertisers(reading: Reading, line: Line) -> bool:
    """Whether a line shares a small box with a phone link, a word such as `branch`, or the site's name."""
    screen = reading.screen
    if line.text.partition(",")[0] in reading.document.title.partition(" | ")[0]:
        return False
    box = screen.holders[line.first]
    for around in screen.ancestors(box):
        has_heading = reading.heading is not None and screen.holds(around, reading.heading)
        if has_heading or screen.sizes[around] > MOST_PIECES_IN_BOX:
            break
        box = around
    pieces = screen.pieces(box)
    if len(pieces) > MOST_PIECES_IN_BOX or any(
        reading.figures[one] & (MONEY | AREA | COUNT) for one in pieces
    ):
        return False
    if reading.heading is not None and screen.holds(box, reading.heading):
        return False
    if any(screen.nodes[link].attrs.sget("href").startswith("tel:") for link in screen.boxes("a", box)):
        return True
    site = source_of(reading.document.url).partition(".")[0].replace("-", "")
    names = [flatten(screen.texts[piece]) for piece in pieces if piece < line.first]
    if any(len(name) < 50 and reading.words.agency.occurs(name) for name in names):
        return True
    names.append(flatten(line.text).partition(",")[0])
    return len(site) >= SHORTEST_NAME and any(name.replace(" ", "").startswith(site) for name in names)
