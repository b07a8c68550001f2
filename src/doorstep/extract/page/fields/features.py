"""Badges and list items that state a feature, such as `Home swap` or `Balcony`. They become attributes."""

import re

from doorstep.extract.page.dom.lines import Line
from doorstep.extract.page.dom.screen import HEADING, HIDDEN, MENU, STRUCK
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.pairs import MOST_ATTRIBUTES
from doorstep.normalise import read_yes_no
from doorstep.normalise.features import states_a_feature

LONGEST_ITEM = 40

# Some portals list every feature, and grey out those that the home lacks.
_GREYED_OUT = re.compile(
    r"(?<![a-z])(?:disabled|inactive|unavailable|unchecked|absent|missing|false|no|not)(?![a-z])"
)


def claim_features(reading: View, lines: list[Line], claims: Claims) -> None:
    screen = reading.screen
    for line in lines:
        for piece in range(line.first, line.stop):
            text, box = screen.texts[piece], screen.holders[piece]
            if len(text) > LONGEST_ITEM or screen.marks[box] & (HIDDEN | STRUCK | HEADING | MENU):
                continue
            if (
                ":" in text
                or not reading.remembered(states_a_feature, text)
                or _is_in_a_sentence(reading, piece, line)
            ):
                continue
            following = " ".join(screen.texts[piece + 1 : piece + 2])[:LONGEST_ITEM]
            answer = None if " " in following else read_yes_no(following, reading.locale)
            is_open = answer is None and not reading.remembered(states_a_feature, f"{text}: {following}")
            if not (is_open or _is_greyed_out(reading, box)) and len(claims.attributes) < MOST_ATTRIBUTES:
                claims.attributes.setdefault(text, answer is not False)


def _is_in_a_sentence(reading: View, piece: int, line: Line) -> bool:
    """As `balcony` is in `There is no <b>balcony</b>`."""
    return piece > line.first and reading.screen.texts[piece][0].islower()


def _is_greyed_out(reading: View, box: int) -> bool:
    screen = reading.screen
    own = [box, screen.parents[box]] if box and screen.sizes[screen.parents[box]] == 1 else [box]
    classes = " ".join(screen.nodes[one].attrs.sget("class") for one in own).lower()
    return bool(
        _GREYED_OUT.search(re.sub(r"no-?(?:wrap|underline|gutters?|margin|padding|border)", "", classes))
    )
