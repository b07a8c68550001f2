"""Pages that show no listing: blocked, gone, empty or unreadable, and the notices that say so.

Hidden text, buttons, questions and sentences with "if" never make a page `gone`.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from doorstep.extract.page.dom.links import Card, link_target
from doorstep.extract.page.dom.screen import CONTROL, HEADING, HIDDEN, LINK, MENU
from doorstep.extract.page.dom.view import View
from doorstep.model import Listing, Page, RemovalReason
from doorstep.normalise import flatten, read_removal_reason

DEEPEST = 3

_COUNT_KEY = re.compile("(?i)total|count|found|hits")

LONGEST_NOTICE = 260
MOST_OFFERED_INSTEAD = 30
NEAR = 15  # pieces
TOP_OF_LISTING = 42  # pieces from the start of its heading

_STATES_NOTHING = HIDDEN | CONTROL | LINK | MENU
_SENTENCE = re.compile(r"(?:[^.!?。！？]|\.(?=\d))+[.!?。！？]?")
_ZERO = re.compile(r"(?<![\d.,-])(?<!\d )0 ?(?=[^\W\d])")
_ENDS_IN_ZERO = re.compile(r"(\D{4,40})([:(]) ?0\)?")
_CONDITIONS = frozenset(
    ["v-if", "v-else", "v-else-if", "v-show", "x-show", "x-cloak", "ng-show", "ng-if", "ng-cloak"]
)
_OUT_OF_SIGHT = re.compile(
    r"(?:(?<!overflow-)(?<!:)hidden|\bhide\b)(?![-_](?:xs|sm|md|mobile|phone|tablet|print|on-|for-))"
    r"|modal|popup|dialog|tooltip|dropdown|(?<!page-)template(?![-_]page)|invisible"
)
_WORDS_BETWEEN = 4
_WORDS_TO_THE_NOUN = 3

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


def markup_in(data: object) -> str | None:
    """The HTML inside a JSON reply, as a `Load more` button often gets `{"html": "<div>..."}`."""
    members = _members(data, DEEPEST) if isinstance(data, dict) else ()
    return max(
        (value for _, value in members if type(value) is str and "<a " in value), key=len, default=None
    )


def is_empty_reply(data: object) -> bool:
    """Whether a JSON reply says that there are no results.

    `[]`, or `{"results": [], "total": 0}`. An error has an empty list too, but no count of zero.
    """
    if not isinstance(data, dict):
        return data == []
    members = list(_members(data, DEEPEST))
    counts = [
        value
        for key, value in members
        if _COUNT_KEY.search(key) and "page" not in key.lower() and type(value) is int
    ]
    has_error = any(value for key, value in members if "error" in key.lower())
    return any(value == [] for _, value in members) and set(counts) == {0} and not has_error


def _members(data: dict[str, object], depth: int) -> Iterator[tuple[str, object]]:
    """Yield an object's keys and values, and those of the objects inside it.

    A `value` goes by the key above it.
    """
    for key, value in data.items():
        yield key, value
        if depth and isinstance(value, dict):
            inside = _members(value, depth - 1)
            yield from ((key if name == "value" else name, item) for name, item in inside)


def removal_in(reading: View, stretches: list[range], listing: Listing | None = None) -> Page | None:
    """A `gone` page, if a notice says that the advert is removed, sold or let.

    While the advert is still shown, a notice must be at its top and about the advert itself.
    """
    if listing is not None:
        top = reading.top_of(stretches) + TOP_OF_LISTING
        stretches = [range(stretch.start, min(stretch.stop, top)) for stretch in stretches]
    title = [] if listing else [(0, reading.document.title)]
    for box, sentence in _statements([*_notices(reading, stretches), *title]):
        if _says_gone(reading, sentence, listing) and not _is_dormant(
            reading, box, strictly=listing is not None
        ):
            reason = _reason(reading, sentence)
            if not (reason == "let" and listing and listing.transaction == "sale"):  # sold with its tenant
                return Page(kind="gone", evidence=f'The page says "{sentence}"', removal_reason=reason)
    return None


def emptiness_in(reading: View, stretches: list[range]) -> Page | None:
    """The page's kind, if a notice says that the search found nothing.

    `empty`, or `unreadable` where the page also says that its search failed or has not yet run.
    """
    if found := empty_notice(reading, stretches):
        return found[1]
    return None


def empty_notice(reading: View, stretches: list[range]) -> tuple[int, Page] | None:
    """The box that says that the search found nothing, and the page that `emptiness_in` gives for it."""
    words, screen = reading.words, reading.screen
    for box, sentence in _statements(_notices(reading, stretches)):
        is_worded = words.empty.find(sentence) or _says_none(reading, sentence)
        if not (is_worded or _counts_none(reading, box, sentence)):
            continue
        if words.side_matters.find(sentence.replace(words.empty.quote(sentence) or "", "")):
            continue
        if _supposes(reading, flatten(sentence)) or _is_dormant(reading, box, strictly=True):
            continue
        near = range(max(screen.firsts[box] - NEAR, 0), min(screen.stops[box] + NEAR, len(screen.texts)))
        for other, said in _statements(_notices(reading, [near])):
            is_pending = not is_worded and len(said) < 40 and words.loading.find(said)
            if (is_pending or words.failed.find(said)) and not _is_dormant(reading, other, strictly=True):
                return box, Page(kind="unreadable", evidence=f'The page says "{said}"')
        return box, Page(kind="empty", total=0, evidence=f'The page says "{sentence}"')
    return None


def is_on_standby(reading: View, notice: int, cards: list[Card]) -> bool:
    """Whether a notice above cards only waits for a filter to leave none. A style sheet hides it till then.

    Homes that are offered in place of results are few, and something introduces them.
    """
    screen = reading.screen
    if not cards or (screen.marks[notice] & HEADING and screen.holds(reading.heading or notice + 1, notice)):
        return False
    around = takewhile(lambda box: not screen.holds(box, cards[0].box), (notice, *screen.ancestors(notice)))
    if not any(screen.nodes[box].attributes for box in around):
        return False  # nothing could select it
    between = range(screen.firsts[notice], cards[0].pieces(screen).start)
    is_introduced = any(
        (piece >= screen.stops[notice] and screen.marks[screen.holders[piece]] & HEADING)
        or reading.words.similar.find(screen.texts[piece])
        or screen.texts[piece].endswith(":")
        for piece in between
    )
    return len(cards) > MOST_OFFERED_INSTEAD or not is_introduced


def _says_none(reading: View, sentence: str) -> bool:
    """Whether a sentence says `We have no vacant flats at the moment`, in any wording and word order.

    It takes a denial, homes near it, and the moment, which `No two homes are alike` lacks.
    """
    words, flat = reading.words, flatten(sentence)
    for none in words.none.scan(flat) if len(flat) < LONGEST_NOTICE / 2 else ():
        before, after = flat[: none.start].split(), flat[none.end :].split()
        # Homes come first only where the denial ends the sentence: `Flats matching this were not found`.
        near = " ".join(after[:_WORDS_TO_THE_NOUN] + (before[-2:] if not "".join(after).strip(".!") else []))
        is_of_properties = words.results.occurs(near) or words.on_offer.occurs(near)
        if is_of_properties or words.property_types.find(near) in ("apartment", "house"):
            return words.at_present.occurs(flat) and not words.this_listing.occurs(flat)
    return False


def _counts_none(reading: View, box: int, sentence: str) -> bool:
    """Whether a sentence counts no results: `0 results`, `Results: 0`, or the heading `Results (0)`.

    Outside the heading, brackets count a shortlist.
    """
    results = reading.words.results
    if ending := _ENDS_IN_ZERO.fullmatch(sentence):
        is_heading = reading.heading is not None and reading.screen.holds(reading.heading, box)
        return bool((is_heading or ending[2] == ":") and results.find(ending[1]))
    return any(
        results.find(" ".join(sentence[zero.end() :].split()[:2])) for zero in _ZERO.finditer(sentence)
    )


def _notices(reading: View, stretches: list[range]) -> Iterator[tuple[int, str]]:
    """Short visible lines. A button, a link or a form's option states nothing."""
    screen = reading.screen
    for stretch in stretches:
        parts: list[str] = []
        holder = 0
        for piece in stretch:
            box = screen.holders[piece]
            # A banner that can be clicked still speaks in whole sentences.
            silent = HIDDEN | MENU if _is_a_sentence(screen.texts[piece]) else _STATES_NOTHING
            is_plain = not screen.marks[box] & silent and "label" not in (
                screen.tags[box],
                screen.tags[screen.parents[box]],
            )
            if parts and (screen.starts_line[piece] or not is_plain):
                yield holder, " ".join(parts)
                parts = []
            if is_plain:
                holder = box
                parts.append(screen.texts[piece])
        yield holder, " ".join(parts)


def _is_a_sentence(text: str) -> bool:
    return ". " in text or (text[-1] in ".!" and text.count(" ") > 3)


def _statements(notices: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for box, text in notices:
        if 4 < len(text) <= LONGEST_NOTICE:
            yield from ((box, found.strip()) for found in _SENTENCE.findall(text) if found[-1] not in "?？")


def _is_dormant(reading: View, box: int, *, strictly: bool) -> bool:
    """Whether a text waits for a script or a style sheet to show it, as live pages keep theirs ready."""
    for around in (box, *reading.screen.ancestors(box)):
        if around != box and reading.heading is not None and reading.screen.holds(around, reading.heading):
            break
        if around and reading.screen.sizes[around] < 40:
            attributes = reading.screen.nodes[around].attributes
            is_drawn = "ng-scope" in (attributes.get("class") or "")  # so its condition has been met
            if attributes.get("aria-hidden") == "true" or not (
                is_drawn or _CONDITIONS.isdisjoint(attributes)
            ):
                return True
            if strictly and (reading.screen.tags[around] == "li" and reading.screen.sizes[around] < 3):
                return True  # one of the reasons that a form for reporting offers
            if strictly and _OUT_OF_SIGHT.search(f"{attributes.get('class')} {attributes.get('role')}"):
                return True
            if reading.document.styles.hides(reading.screen.nodes[around]):
                return True
    return False


def _says_gone(reading: View, sentence: str, listing: Listing | None) -> bool:
    words, flat = reading.words, flatten(sentence).rstrip(" .!。！")
    phrase = next(words.gone.scan(flat), None)
    subject = next(words.this_listing.scan(flat), None)
    if phrase is None and subject is not None:
        # "This home has been sold" ends with its status; "this home is sold furnished" does not.
        phrase = next((hit for hit in words.badges.scan(flat, subject.end) if hit.end == len(flat)), None)
        is_final = phrase is not None and phrase.meaning in ("sold", "let", "gone")
        if not (phrase and is_final and len(flat[subject.end : phrase.start].split()) <= _WORDS_BETWEEN):
            return False
    if phrase is None:
        return False
    if listing is None:
        return not words.side_matters.occurs(flat) and (subject is not None or not _supposes(reading, flat))
    is_about_listing = subject is not None or len(flat) - (phrase.end - phrase.start) < 12
    return is_about_listing and not words.supposing.occurs(flat) and not words.side_matters.occurs(flat)


def _supposes(reading: View, flat: str) -> bool:
    """Whether a sentence opens with a condition: `If an advert is no longer available, tell us`."""
    return reading.words.supposing.at(flat, 0) is not None


def _reason(reading: View, sentence: str) -> RemovalReason:
    is_withdrawn = reading.words.withdrawn.find(sentence)
    return read_removal_reason(sentence, reading.locale) or ("withdrawn" if is_withdrawn else "unknown")


def without_listings(reading: View, stretches: list[range]) -> Page:
    status = reading.document.status
    # An empty search has little text, so its login form and its contact form's captcha stand out.
    empty = emptiness_in(reading, stretches) if status < 400 else None
    is_answered = empty is not None and empty.kind == "empty"
    if reason := _sure_block(reading, is_answered=is_answered):
        return Page(kind="blocked", evidence=reason)
    if _is_walled(reading, is_answered=is_answered):
        return Page(kind="unreadable", evidence="The page asks for a login or for consent")
    if status in REMOVALS:
        stated = removal_in(reading, stretches)
        return stated or Page(kind="gone", evidence=f"HTTP status {status}", removal_reason="unknown")
    if status >= 400:
        return Page(kind="unreadable", evidence=f"HTTP status {status}")
    if is_empty_reply(reading.document.data):
        return Page(kind="empty", total=0, evidence="The reply holds an empty list")
    if not is_answered and (reason := _likely_block(reading)):
        return Page(kind="blocked", evidence=reason)
    # "Not found" is said of searches as well as of adverts, so the address decides which is meant.
    gone = removal_in(reading, stretches)
    stated = (gone or empty) if link_target(reading.document.url).has_id else (empty or gone)
    return stated or Page(
        kind="unreadable", evidence="The page shows no listing, and no proof that there is none"
    )


def _sure_block(reading: View, *, is_answered: bool) -> str | None:
    document, words = reading.document, reading.words
    if document.status in REFUSALS:
        return f"HTTP status {document.status}"
    text = document.text if document.data is None else document.source[:LITTLE_TEXT]
    text = reading.heading_text if is_answered else text
    if phrase := words.blocked.quote(document.title) or words.blocked.quote(text[: 2 * LITTLE_TEXT]):
        return f'The page says "{phrase}"'
    if len(text) < LITTLE_TEXT / 3 and not is_answered:
        start = document.source[:LONGEST_CHALLENGE]
        return next((f"The page runs a bot check ({sign})" for sign in _CHALLENGES if sign in start), None)
    return None


def _likely_block(reading: View) -> str | None:
    """The reason to take a nearly empty page for a bot check, or None.

    Ordinary pages show these signs too, so they count only where there is little else.
    """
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


def _is_walled(reading: View, *, is_answered: bool) -> bool:
    """Whether the page asks for a login or for consent in place of its content."""
    screen, words, document = reading.screen, reading.words, reading.document
    heading = reading.heading_text
    if any(terms.find(text) for terms in (words.login, words.consent) for text in (heading, document.title)):
        return True
    passwords = (box for box in screen.boxes("input") if screen.nodes[box].attrs.sget("type") == "password")
    return (
        not is_answered
        and len(document.text) < LITTLE_TEXT
        and any(not screen.marks[box] & HIDDEN for box in passwords)
    )
