"""Cut a message's rows into cards.

A card begins as a core: the rows that link to one advert or, where links hide their targets, a price.
Neighbouring cores are parted where the layout is widest apart, and each grows until it has a home's facts.
"""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby, pairwise
from math import inf
from typing import NamedTuple

from doorstep.extract.mail.roles import Role
from doorstep.extract.mail.wordings import is_a_button, names_the_agent
from doorstep.extract.page.dom.links import link_target

MOST_STEPS = 4  # boxes, outwards from a core
MOST_ROWS = 25  # on either side of it


class PrivateLink(NamedTuple):
    url: str
    shows_the_home: bool  # its label is the price, the facts, the photo or "View", so it is safe to follow


class Card(NamedTuple):
    markup: str
    name: str | None  # its first line of mere words
    photos: list[str]
    url: str | None  # the advert's public address
    private_link: PrivateLink | None


def cut_cards(roles: Sequence[Role]) -> list[Card]:
    """Cut a message into cards, without the suggestions that follow the search's own results."""
    linked = _grown(roles, _linked_cores(roles), set())
    taken = {n for span in linked for n in span}
    priced = _grown(roles, _priced_cores(roles, taken), taken)
    cards, last = list[Card](), 0
    for span in sorted([*linked, *priced], key=lambda span: span.start):
        card = _card(roles[span.start : span.stop])
        if cards and any(role.heads_suggestions for role in roles[last : span.start]):
            break
        if card.url or card.private_link:
            cards.append(card)
            last = span.stop
    return cards


def _linked_cores(roles: Sequence[Role]) -> list[range]:
    adverts = [(n, link_target(role.advert).listing) for n, role in enumerate(roles) if role.advert]
    cores: list[range] = []
    for _, run in groupby(adverts, key=lambda one: one[1]):
        first, *others = (n for n, _ in run)
        cores.append(range(first, first + 1))
        for n in others:  # a headline may link to the first advert from above the search's criteria
            is_parted = any(role.is_frame and not role.has_price for role in roles[cores[-1].stop : n])
            cores.append(range(n if is_parted else cores.pop().start, n + 1))
    return cores


def _priced_cores(roles: Sequence[Role], taken: set[int]) -> list[range]:
    """The runs of rows with a price that no card has taken yet, one for each home.

    A price straight after another is the same home's: its old price, or its charges.
    """
    cores: list[range] = []
    for n, role in enumerate(roles):
        if role.has_price and not role.is_frame and n not in taken:
            follows = cores and cores[-1].stop == n and not (role.is_a_name and roles[n - 1].is_a_name)
            is_beside = follows and role.row.gap >= roles[cores[-1].start].row.gap
            cores.append(range(cores.pop().start if is_beside else n, n + 1))
    return cores


def _grown(roles: Sequence[Role], cores: list[range], taken: set[int]) -> list[range]:
    if not cores:
        return []
    lead = _lead(roles, cores)
    cuts = [0, *(_cut(roles, one, other, lead) for one, other in pairwise(cores)), len(roles)]
    rooms = (
        _room(roles, core, range(*ends), taken) for core, ends in zip(cores, pairwise(cuts), strict=True)
    )
    return [
        _with_its_photo(roles, _grow(roles, core, room), room)
        for core, room in zip(cores, rooms, strict=True)
    ]


def _lead(roles: Sequence[Role], cores: list[range]) -> int:
    """How many of a card's rows precede its core: as many as look alike before the first two cores."""

    def look(role: Role) -> tuple[bool, ...]:
        has_link = bool(role.row.links)
        return bool(role.row.photo), role.row.is_heading, has_link, role.has_price, role.has_size

    if len(cores) < 2:
        return 0
    before = zip(roles[: cores[0].start][::-1], roles[cores[0].stop : cores[1].start][::-1], strict=False)
    alike = [look(one) == look(other) and not one.is_frame for one, other in before]
    return [*alike, False].index(False)


def _cut(roles: Sequence[Role], one: range, other: range, lead: int) -> int:
    places = range(one.stop, other.start + 1)
    return min(places, key=lambda n: (roles[n].row.gap, abs(other.start - lead - n)))


def _room(roles: Sequence[Role], core: range, between: range, taken: set[int]) -> range:
    """The rows that a card may take: up to its neighbours, and to the message's own words."""

    def is_free(n: int) -> bool:
        return n in between and n not in taken and not roles[n].is_frame

    start, stop = core.start, core.stop
    while is_free(start - 1) and core.start - start < MOST_ROWS:
        start -= 1
    while is_free(stop) and stop - core.stop < MOST_ROWS:
        stop += 1
    return range(start, stop)


def _grow(roles: Sequence[Role], card: range, room: range) -> range:
    for _ in range(MOST_STEPS):
        sides = [n for n in (card.start, card.stop) if room.start < n < room.stop]
        if not sides:
            break
        level, own = max(roles[n].row.gap for n in sides), roles[card.start : card.stop]
        own_level, is_whole = min((role.row.gap for role in own[1:]), default=inf), _is_whole(own)
        if is_whole and level < own_level:
            break
        has_price = any(role.has_price for role in own)
        above = _reach(roles, range(card.start - 1, room.start - 1, -1), level, has_price)
        above = 0 if is_whole and level == own_level and own[0].row.photo else above
        has_price |= any(role.has_price for role in roles[card.start - above : card.start])
        below = _reach(roles, range(card.stop, room.stop), level, has_price)
        card = range(card.start - above, card.stop + below)
        # What stopped it at this level stops it for good.
        start, stop = (
            edge if room.start < edge < room.stop and roles[edge].row.gap >= level else limit
            for edge, limit in ((card.start, room.start), (card.stop, room.stop))
        )
        room = range(start, stop)
    return card


def _with_its_photo(roles: Sequence[Role], card: range, room: range) -> range:
    """Extend a card to the linked photo just above it, unless that is closer to what comes before."""
    if card.start == room.start or any(roles[n].row.photo for n in card):
        return card
    above = roles[card.start - 1]
    is_its_own = above.row.photo and above.private_link and above.row.gap <= roles[card.start].row.gap
    return range(card.start - 1, card.stop) if is_its_own else card


def _reach(roles: Sequence[Role], outwards: range, level: float, has_price: bool) -> int:
    """How many of these rows join: those in the box, up to a link to something else."""
    near = []
    for n in outwards:
        if roles[n + 1 if outwards.step < 0 else n].row.gap < level:
            break
        near.append(roles[n])
    needed = 0 if has_price else next((n for n, role in enumerate(near) if role.has_price), 0)
    foreign = (n for n, role in enumerate(near) if role.leads_elsewhere or role.heads_suggestions)
    return next((n for n in foreign if n >= needed), len(near))


def _is_whole(own: Sequence[Role]) -> bool:
    has_link = any(role.advert or role.private_link for role in own)
    if sum(role.is_labelled for role in own) > 2:  # `Rooms: 3`, and then its title is labelled too
        has_name = any(role.is_the_title for role in own)
    else:
        has_name = any(role.is_a_name and not role.has_price for role in own)
    has_more = any(role.has_size for role in own) or any(role.row.photo for role in own)
    return has_link and has_name and has_more and any(role.has_price for role in own)


def _card(own: Sequence[Role]) -> Card:
    url = next((role.advert for role in own if role.advert), None)
    by_merit = sorted(
        own, key=lambda one: (not one.has_price, not one.has_size, not one.is_button, not one.row.photo)
    )
    links = (
        PrivateLink(one.private_link, bool(one.has_price or one.has_size or one.is_button or one.row.photo))
        for one in by_merit
        if one.private_link and not url
    )
    private_link = next(links, None)
    photos = [role.row.photo for role in own if role.row.photo]
    words = (role.row for role in own if role.is_a_name and not (role.has_price or role.has_size))
    name = next((row.text for row in sorted(words, key=lambda row: not row.links)), None)
    return Card("".join(_markup(own, url)), name, photos, url, private_link)


def _markup(own: Sequence[Role], url: str | None) -> Iterator[str]:
    for role in own:
        is_foreign = (role.leads_elsewhere or names_the_agent(role.row.text)) and not (
            role.has_price or role.has_size
        )
        if role.row.text and not (role.is_button or is_foreign):
            tag, markup = "h3" if role.row.is_heading else "p", role.row.markup
            for label in filter(is_a_button, role.row.links.values()) if not role.has_size else ():
                markup = markup.replace(escape(label), "")
            if role.is_the_title:
                tag, markup = "h3", markup.partition(":")[2]
            markup = f'<a href="{escape(url or "/")}">{markup}</a>' if role.row.links else markup
            yield f"<{tag}>{markup}</{tag}>"
