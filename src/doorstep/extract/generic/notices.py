"""What a page states in so many words: that its advert is gone, or that its search found nothing."""

import re
from collections.abc import Iterable, Iterator

from doorstep.extract.generic.reading import Reading
from doorstep.extract.screen import CONTROL, HIDDEN, LINK, MENU
from doorstep.model import Listing, Page, RemovalReason
from doorstep.normalise import flatten, read_removal_reason

LONGEST_NOTICE = 260
TOP_OF_ADVERT = 42  # pieces from the start of its heading

_STATES_NOTHING = HIDDEN | CONTROL | LINK | MENU
_SENTENCE = re.compile(r"(?:[^.!?。！？]|\.(?=\d))+[.!?。！？]?")
_ZERO = re.compile(r"(?<![\d.,-])(?<!\d )0 ?(?=[^\W\d])")
_ENDS_IN_ZERO = re.compile(r"(\D{4,40})([:(]) ?0\)?")
_CONDITIONS = frozenset(
    ["v-if", "v-else", "v-else-if", "v-show", "x-show", "x-cloak", "ng-show", "ng-if", "ng-cloak"]
)
_OUT_OF_SIGHT = re.compile(
    r"(?<!overflow-)(?<!:)hidden|\bhide\b|modal|popup|dialog|tooltip|dropdown|template|invisible"
)
_WORDS_BETWEEN = 4


def removal_in(reading: Reading, stretches: list[range], advert: Listing | None = None) -> Page | None:
    """While the advert is still shown, a notice must be at its top and about the advert itself."""
    if advert is not None:
        top = reading.top_of(stretches) + TOP_OF_ADVERT
        stretches = [range(stretch.start, min(stretch.stop, top)) for stretch in stretches]
    title = [] if advert else [(0, reading.document.title)]
    for box, sentence in _statements([*_notices(reading, stretches), *title]):
        if _says_gone(reading, sentence, advert) and not _is_dormant(
            reading, box, strictly=advert is not None
        ):
            reason = _reason(reading, sentence)
            if not (reason == "let" and advert and advert.transaction == "sale"):  # sold with its tenant
                return Page(kind="gone", evidence=f'The page says "{sentence}"', removal_reason=reason)
    return None


def emptiness_in(reading: Reading, stretches: list[range]) -> Page | None:
    words = reading.words
    for box, sentence in _statements(_notices(reading, stretches)):
        says_so = words.empty.find(sentence) or _counts_none(reading, box, sentence)
        if says_so and not words.side_matters.find(sentence):
            if _is_dormant(reading, box, strictly=True):
                continue
            return Page(kind="empty", total=0, evidence=f'The page says "{sentence}"')
    return None


def _counts_none(reading: Reading, box: int, sentence: str) -> bool:
    """`0 results`, `Results: 0`, or the heading `Results (0)`. Elsewhere, brackets count a shortlist."""
    results = reading.words.results
    if ending := _ENDS_IN_ZERO.fullmatch(sentence):
        is_heading = reading.heading is not None and reading.screen.holds(reading.heading, box)
        return bool((is_heading or ending[2] == ":") and results.find(ending[1]))
    zero = _ZERO.search(sentence)
    return bool(zero and results.find(" ".join(sentence[zero.end() :].split()[:2])))


def _notices(reading: Reading, stretches: list[range]) -> Iterator[tuple[int, str]]:
    """Short visible lines. A button, a link or a form's option states nothing."""
    screen = reading.screen
    for stretch in stretches:
        parts: list[str] = []
        holder = 0
        for piece in stretch:
            box = screen.holders[piece]
            # A banner that can be clicked still speaks in whole sentences.
            silent = HIDDEN | MENU if ". " in screen.texts[piece] else _STATES_NOTHING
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


def _statements(notices: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for box, text in notices:
        if 4 < len(text) <= LONGEST_NOTICE:
            yield from ((box, found.strip()) for found in _SENTENCE.findall(text) if found[-1] not in "?？")


def _is_dormant(reading: Reading, box: int, *, strictly: bool) -> bool:
    """Whether a text waits for a script or a style sheet to show it, as live pages keep theirs ready."""
    for around in (box, *reading.screen.ancestors(box)):
        if around and reading.screen.sizes[around] < 40:
            attributes = reading.screen.nodes[around].attributes
            if attributes.get("aria-hidden") == "true" or not _CONDITIONS.isdisjoint(attributes):
                return True
            if strictly and (reading.screen.tags[around] == "li" and reading.screen.sizes[around] < 3):
                return True  # one of the reasons that a form for reporting offers
            if strictly and _OUT_OF_SIGHT.search(f"{attributes.get('class')} {attributes.get('role')}"):
                return True
    return False


def _says_gone(reading: Reading, sentence: str, advert: Listing | None) -> bool:
    words, flat = reading.words, flatten(sentence).rstrip(" .!。！")
    phrase = next(words.gone.scan(flat), None)
    subject = next(words.this_advert.scan(flat), None)
    if phrase is None and subject is not None:
        # "This home has been sold" ends with its status; "this home is sold furnished" does not.
        phrase = next((hit for hit in words.badges.scan(flat, subject.end) if hit.end == len(flat)), None)
        is_final = phrase is not None and phrase.meaning in ("sold", "let", "gone")
        if not (phrase and is_final and len(flat[subject.end : phrase.start].split()) <= _WORDS_BETWEEN):
            return False
    if phrase is None:
        return False
    if advert is None:
        return not words.side_matters.occurs(flat) and (subject is not None or not _supposes(reading, flat))
    is_about_advert = subject is not None or len(flat) - (phrase.end - phrase.start) < 12
    return is_about_advert and not words.supposing.occurs(flat) and not words.side_matters.occurs(flat)


def _supposes(reading: Reading, flat: str) -> bool:
    """`If an advert is no longer available, tell us`, as opposed to `It may have been removed`."""
    return reading.words.supposing.at(flat, 0) is not None


def _reason(reading: Reading, sentence: str) -> RemovalReason:
    is_withdrawn = reading.words.withdrawn.find(sentence)
    return read_removal_reason(sentence, reading.locale) or ("withdrawn" if is_withdrawn else "unknown")
