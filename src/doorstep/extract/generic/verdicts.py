"""Pages that show no advert: blocked, gone, empty, or unreadable for another reason."""

import re

from doorstep.extract.generic.links import address_of
from doorstep.extract.generic.notices import emptiness_in, removal_in
from doorstep.extract.generic.reading import Reading
from doorstep.extract.generic.replies import is_empty_reply
from doorstep.extract.screen import HIDDEN
from doorstep.model import Page

REFUSALS = (401, 403, 407, 429, 451, 503)
REMOVALS = (404, 410)
LITTLE_TEXT = 1500  # characters
LONGEST_CHALLENGE = 200_000

# What the challenge pages of bot-protection services load.
_CHALLENGES = (
    *("captcha-delivery.", "_cf_chl", "cf-chl", "px-captcha", "WUDNSAI", "gokuProps", "KPSDK", "sec-if-cpt"),
    *(
        "ddos-guard",
        "smartcaptcha",
        "/showcaptcha",
        "perfdrive",
        "distil_r_",
        "bm-verify",
        "anubis_challenge",
    ),
)
_CAPTCHA = re.compile("captcha|turnstile", re.IGNORECASE)


def without_listings(reading: Reading, stretches: list[range]) -> Page:
    status = reading.document.status
    if reason := _sure_block(reading):
        return Page(kind="blocked", evidence=reason)
    if _is_walled(reading):
        return Page(kind="unreadable", evidence="The page asks for a login or for consent")
    if status in REMOVALS:
        stated = removal_in(reading, stretches)
        return stated or Page(kind="gone", evidence=f"HTTP status {status}", removal_reason="unknown")
    if status >= 400:
        return Page(kind="unreadable", evidence=f"HTTP status {status}")
    if is_empty_reply(reading.document.data):
        return Page(kind="empty", total=0, evidence="The reply holds an empty list")
    if reason := _likely_block(reading):
        return Page(kind="blocked", evidence=reason)
    # "Not found" is said of searches as well as of adverts, so the address decides which is meant.
    gone, empty = removal_in(reading, stretches), emptiness_in(reading, stretches)
    stated = (gone or empty) if address_of(reading.document.url).has_id else (empty or gone)
    return stated or Page(
        kind="unreadable", evidence="The page shows no listing, and no proof that there is none"
    )


def _sure_block(reading: Reading) -> str | None:
    document, words = reading.document, reading.words
    if document.status in REFUSALS:
        return f"HTTP status {document.status}"
    text = document.text if document.data is None else document.source[:LITTLE_TEXT]
    if phrase := words.blocked.quote(document.title) or words.blocked.quote(text[: 2 * LITTLE_TEXT]):
        return f'The page says "{phrase}"'
    if len(text) < LITTLE_TEXT / 3:
        start = document.source[:LONGEST_CHALLENGE]
        return next((f"The page runs a bot check ({sign})" for sign in _CHALLENGES if sign in start), None)
    return None


def _likely_block(reading: Reading) -> str | None:
    """Signs that ordinary pages show too, and so count only where there is little else."""
    document, screen = reading.document, reading.screen
    if word := reading.words.bot_words.quote(document.title):
        return f'The title says "{word}"'
    if len(document.text) >= LITTLE_TEXT:
        return None
    if word := reading.words.bot_words.quote(document.text):
        return f'The page says "{word}" and little else'
    names = (f"{node.id} {node.attrs.sget('class')}" for node in screen.nodes[:300])
    if any(_CAPTCHA.search(name) and "badge" not in name for name in names):
        return "The page shows a captcha and little else"
    if len(screen.tags) == 1 and not document.text and not document.title and document.states.has_program:
        return "The page is only a script, with no title and nothing to draw in"
    return None


def _is_walled(reading: Reading) -> bool:
    """A login or consent page stands in front of the real one, and says nothing about it."""
    screen, words, document = reading.screen, reading.words, reading.document
    heading = reading.heading_text
    if any(terms.find(text) for terms in (words.login, words.consent) for text in (heading, document.title)):
        return True
    passwords = (box for box in screen.boxes("input") if screen.nodes[box].attrs.sget("type") == "password")
    return len(document.text) < LITTLE_TEXT and any(not screen.marks[box] & HIDDEN for box in passwords)
