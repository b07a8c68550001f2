"""Badges and list items that state a feature, such as `Home swap` or `Balcony`. They become attributes."""

import re

from doorstep.extract.page.dom.lines import Line
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, LINK, MENU, STRUCK
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.fields.claims import Claims
from doorstep.extract.page.fields.pairs import MOST_ATTRIBUTES
from doorstep.normalise import read_yes_no
from doorstep.normalise.features import states_a_feature

LONGEST_ITEM = 40

# Some portals list every feature, and grey out those that the home lacks.
_GREYED_OUT = re.compile(
    r"(?<![a-z])(?:disabled|inactive|unavailable|unchecked|absent|missing|false|not-available|not-included"
    r"|no(?![\w-]))(?![a-z:])"
)


def claim_features(reading: View, lines: list[Line], claims: Claims, *, is_card: bool = False) -> None:
    """Keep the badges and list items that state a feature, as attributes.

    A whole card may be a link. On a listing's own page, a link or a button leads to something else.
    """
    screen = reading.screen
    silent = HIDDEN | STRUCK | HEADING | MENU | (0 if is_card else LINK | CONTROL)
    for line in lines:
        for piece in range(line.first, line.stop):
            text, box = screen.texts[piece], screen.holders[piece]
            if len(text) > LONGEST_ITEM or ":" in text or screen.marks[box] & silent:
                continue
            if piece > line.first and text[0].islower():  # part of a sentence: `There is no <b>lift</b>`
                continue
            if reading.remembered(states_a_feature, text) and len(claims.attributes) < MOST_ATTRIBUTES:
                value = _value(reading, piece)
                if value is not None and not _is_greyed_out(reading, box):
                    claims.attributes.setdefault(text, value)


def _value(reading: View, piece: int) -> bool | None:
    """Whether the home has the feature that a piece names; None if that is left open.

    The piece may be a label, whose value is the next one: `Lift` `No`, `Parking` `Ask agent`.
    """
    texts = reading.screen.texts
    following = texts[piece + 1][:LONGEST_ITEM] if piece + 1 < len(texts) else ""
    if following.isalpha() and (answer := read_yes_no(following, reading.locale)) is not None:
        return answer
    is_left_open = following[:1].isalpha() and not states_a_feature(
        f"{texts[piece]}: {following}", reading.locale
    )
    return None if is_left_open else True


def _is_greyed_out(reading: View, box: int) -> bool:
    screen = reading.screen
    own = [box, screen.parents[box]] if box and screen.sizes[screen.parents[box]] == 1 else [box]
    return any(_GREYED_OUT.search(screen.nodes[one].attrs.sget("class").lower()) for one in own)
