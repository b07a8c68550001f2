"""Pages that show no advert: blocked, gone, empty, or unreadable for another reason."""

import re
from collections.abc import Iterator

from doorstep.extract.generic.reading import Reading
from doorstep.extract.screen import CONTROL, HIDDEN, LINK, MENU
from doorstep.model import Page
from doorstep.normalise import Terms, read_removal_reason

REFUSALS = (401, 403, 407, 429, 451, 503)
REMOVALS = (404, 410)
LONGEST_NOTICE = 240
LITTLE_TEXT = 1500  # characters

_CHALLENGE = re.compile(
    r"captcha-delivery\.|_cf_chl|cf-chl|px-captcha|_Incapsula_Resource|awswaf|AwsWafIntegration|KPSDK|sec-if-cpt"
    r"|ddos-guard|smartcaptcha|/showcaptcha|reese84|perfdrive|distil_r_"
)
_CAPTCHA = re.compile("captcha|turnstile", re.IGNORECASE)
_NOTHING_FOUND = re.compile(r"(?<![\d.,-])(?<!\d )0 ?(?=\w)")


def notices(reading: Reading, stretches: list[range]) -> Iterator[tuple[int, str]]:
    """Short visible statements. A button, a link or a question states nothing."""
    screen = reading.screen
    for stretch in stretches:
        for piece in stretch:
            box = screen.holders[piece]
            if screen.marks[box] & (HIDDEN | CONTROL | LINK | MENU) or screen.tags[box] in (
                "label",
                "option",
            ):
                continue
            if (
                piece == stretch.start
                or screen.starts_line[piece]
                or screen.marks[screen.holders[piece - 1]] & (HIDDEN | LINK | CONTROL)
            ):
                stop = piece + 1
                while (
                    stop < stretch.stop
                    and not screen.starts_line[stop]
                    and not screen.marks[screen.holders[stop]] & (HIDDEN | LINK | CONTROL)
                ):
                    stop += 1
                text = " ".join(screen.texts[piece:stop])
                if 4 < len(text) <= LONGEST_NOTICE and text[-1] != "?":
                    yield piece, text


def blocked(reading: Reading) -> Page | None:
    """Only for a page that shows no advert: ordinary pages mention captchas too."""
    document, words = reading.document, reading.words
    if document.status in REFUSALS:
        return Page(kind="blocked", evidence=f"HTTP status {document.status}")
    text = document.text if document.data is None else document.source[:LITTLE_TEXT]
    phrase = words.blocked.quote(document.title) or words.blocked.quote(text[: 4 * LITTLE_TEXT])
    if phrase:
        return Page(kind="blocked", evidence=f'The page says "{phrase}"')
    if len(text) < LITTLE_TEXT and (sign := _CHALLENGE.search(document.source)):
        return Page(kind="blocked", evidence=f"The page runs a bot check ({sign[0]})")
    if len(text) < LITTLE_TEXT and _shows_captcha(reading):
        return Page(kind="blocked", evidence="The page shows a captcha and little else")
    is_only_script = len(reading.screen.tags) == 1 and document.states.code and not document.title
    if is_only_script and not text and "cookie" in document.source:
        return Page(kind="blocked", evidence="The page is only a script that sets a cookie")
    return None


def _shows_captcha(reading: Reading) -> bool:
    screen = reading.screen
    if _CAPTCHA.search(reading.document.title) or is_walled(reading):
        return bool(_CAPTCHA.search(reading.document.title))
    named = (node.attributes for node in screen.nodes[:300])
    return any(
        _CAPTCHA.search(f"{names.get('id')} {names.get('class')}") and "badge" not in str(names)
        for names in named
    )


def is_walled(reading: Reading) -> bool:
    """A login or consent page stands in front of the real one, and says nothing about it."""
    screen, words, document = reading.screen, reading.words, reading.document
    heading = "" if reading.heading is None else screen.text_of(reading.heading)
    if any(terms.find(text) for terms in (words.login, words.consent) for text in (heading, document.title)):
        return True
    passwords = (box for box in screen.boxes("input") if screen.nodes[box].attrs.sget("type") == "password")
    return len(document.text) < LITTLE_TEXT and any(not screen.marks[box] & HIDDEN for box in passwords)


def gone(reading: Reading, stretches: list[range], *, shows_advert: bool) -> Page | None:
    """Where the advert is still shown, only a notice at its top counts: further down it is about something else."""
    screen, words = reading.screen, reading.words
    if shows_advert:
        top = (0 if reading.heading is None else screen.stops[reading.heading]) + 40
        stretches = [range(stretch.start, min(stretch.stop, top)) for stretch in stretches]
    texts = [text for _, text in notices(reading, stretches)]
    for text in texts if shows_advert else [*texts, reading.document.title]:
        if (
            words.gone.find(text)
            and not words.supposing.find(text)
            and not (shows_advert and words.side_matters.find(text))
        ):
            reason = read_removal_reason(text, reading.locale) or "unknown"
            return Page(kind="gone", evidence=f'The page says "{text}"', removal_reason=reason)
    return None


def empty(reading: Reading, stretches: list[range]) -> Page | None:
    words = reading.words
    for _, text in notices(reading, stretches):
        if (words.empty.find(text) or _counts_none(text, words.results)) and not words.side_matters.find(
            text
        ):
            return Page(kind="empty", total=0, evidence=f'The page says "{text}"')
    return None


def _counts_none(text: str, results: Terms) -> bool:
    zero = _NOTHING_FOUND.search(text)
    return bool(zero and results.find(" ".join(text[zero.end() :].split()[:2])))
