"""Cards: the repeated boxes that each show one listing and link to it.

They are found by the shape of their links and their place in the markup, so renaming every class changes
nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from statistics import median

from doorstep.extract.page.dom.links import (
    MOST_PIECES_IN_CARD,
    Card,
    Link,
    LinkTarget,
    anchors,
    anchors_outside,
    link_target,
    scripted_links,
)
from doorstep.extract.page.dom.screen import HEADING, HIDDEN, Screen
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.weights import WEIGHTS, weigh

_MOST_WORTH = sum(weight for feature, weight in WEIGHTS.items() if feature.startswith("card."))
# Where a card's other links lead: to its advertiser or its building, or to something to do with it.
_BESIDE_THE_LISTING = re.compile(
    r"\w/(?:(?:real-)?(?:estate-)?agen(?:ts?|cy|cies|ces?|cias?|zi[ae])|brokers?|branch(?:es)?|makler|makelaars?"
    r"|profiles?|users?|sellers?|buildings?|compare|favou?rites?|(?:wish|short)list|contact|enquir[ey]|share"
    r"|mortgages?)(?:[/?.]|$)"
)
MANY_CARDS = 10
WHOLE_CARD = 1.7  # the worth of one with a price, a size, a picture and a link that is its point
_HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5"])


def with_relatives(reading: View, cards: list[Card], links: list[Link], slots: dict[int, int]) -> list[Link]:
    """The family's links and its relatives', the closest taking their place first."""
    screen, own_path = reading.screen, reading.document.url.partition("?")[0]
    shapes = {card.address.shape for card in cards}
    stems = {shape[:-1] for shape in shapes}  # some ids happen to have no digit
    listings = {card.address.listing for card in cards}
    usual_slots = {slot for card in cards for slot in card.slots}
    have_ids = sum(card.address.has_id for card in cards) * 2 > len(cards)
    usual_size = median(screen.sizes[card.box] for card in cards)
    occupied = {
        piece
        for card in cards
        for box in (
            [card.box] if screen.sizes[card.box] <= usual_size * 1.5 else [link.around for link in card.links]
        )
        for piece in screen.pieces(box)
    }
    for link in links:  # the same adverts, drawn again in another view
        if link.address.listing in listings and screen.sizes[link.around] <= usual_size * 2:
            occupied.update(screen.pieces(link.around))

    def closeness(link: Link) -> int:
        address, is_in_slot = link.address, slots[link.box] in usual_slots
        if is_in_slot and address.shape[:-1] in stems:
            return 3 + (address.shape in shapes)
        if have_ids and not address.has_id:
            return 0
        return 2 if address.shape in shapes else int(is_in_slot)

    strangers = [link for link in links if link.address.listing not in listings]
    for link in sorted(filter(closeness, strangers), key=closeness, reverse=True):
        pieces = screen.pieces(link.around)
        is_new = link.address.listing not in listings and not link.address.url.startswith(f"{own_path}?")
        if is_new and occupied.isdisjoint(pieces):
            listings.add(link.address.listing)
            occupied.update(pieces)
    return [link for link in links if link.address.listing in listings]


def bare_relatives(reading: View, cards: list[Card], family: list[Link]) -> list[Link]:
    """Links like the family's that stand in its list, in a box with no price or size."""
    screen, shapes = reading.screen, {card.address.shape for card in cards}
    listings = {link.address.listing for link in family}
    taken = {box for card in cards for box in screen.boxes("a", card.box)}
    others = anchors_outside(reading, screen.common_box(cards[0].box, cards[-1].box), taken)
    return [link for link in others if link.address.shape in shapes and link.address.listing not in listings]


def find_cards(reading: View, ruled_out: Collection[Card] = ()) -> list[Card]:
    """Find the page's cards, in order. Suggestions and promoted adverts are among them."""
    taken = {link.box for card in ruled_out for link in card.links}
    cards = _cards_from(reading, [link for link in anchors(reading) if link.box not in taken])
    if len(cards) >= 3 and all(card.address.has_id for card in cards[:3]):
        return cards
    scripted = _cards_from(reading, [link for link in scripted_links(reading) if link.box not in taken])
    if len(scripted) < 3 and _have_ids(cards) and not _have_ids(scripted):
        return cards
    return max(cards, scripted, key=lambda found: sum(card.worth for card in found))


def is_whole(reading: View, card: Card) -> bool:
    """Whether a card shows a home by itself, unlike a filter or an advert's box about its agent."""
    screen, box = reading.screen, card.box
    tags = set(screen.tags[box : screen.ends[box]])
    is_drawn = "img" in tags and not _HEADINGS.isdisjoint(tags) and reading.has_size(box)
    is_drawn = is_drawn and 0 < reading.sums_in(screen.pieces(box)) <= 3
    return card.worth >= WHOLE_CARD or (is_drawn and not _BESIDE_THE_LISTING.search(card.address.url))


def _have_ids(cards: list[Card]) -> bool:
    return any(card.address.has_id for card in cards)


def _cards_from(reading: View, links: list[Link]) -> list[Card]:
    slots = tag_paths(reading.screen, [link.box for link in links])
    families: dict[object, list[Link]] = defaultdict(list)
    for link in links:
        families[link.address.shape].append(link)
        families[slots[link.box], link.address.may_have_id].append(link)
    uses = Counter(link.address.listing for link in links)
    distinct = {tuple(link.box for link in family): family for family in families.values()}
    best: list[Card] = []
    best_family, best_worth = list[Link](), 0.0
    for family in sorted(distinct.values(), key=len, reverse=True):
        if len({link.address.listing for link in family}) * _MOST_WORTH <= best_worth:
            continue
        cards = [card for card in _divide(reading, family, slots) if _appraise(reading, card, uses)]
        if len(cards) < 3:
            cards = [card for card in cards if _stands_alone(reading, card)]
        worth = sum(card.worth for card in cards)
        if cards and _BESIDE_THE_LISTING.search(cards[0].address.url):
            worth *= WEIGHTS["cards.beside_the_listing"]
        if worth > best_worth:
            best, best_family, best_worth = cards, family, worth
    if not best:
        return []
    family = with_relatives(reading, best, links, slots)
    if len(best) > 2:
        family = sorted(family + bare_relatives(reading, best, family))
        slots = tag_paths(reading.screen, [link.box for link in family])
    if family == best_family == [link for card in best for link in card.links]:  # none has come or gone
        return best
    cards = _divide(reading, family, slots)
    usual_slots = {slots[link.box] for card in best for link in card.links}
    return [
        card
        for card in cards
        if _appraise(reading, card, uses) or (len(best) > 2 and card.slots & usual_slots)
    ]


def _stands_alone(reading: View, card: Card) -> bool:
    """Whether a lone box passes for a card.

    With no repetition to vouch for it, a card must be small and its link must be its point.
    """
    screen, heading = reading.screen, reading.heading
    # With no neighbour to stop it, a search's only card takes in the filters and the pager around it.
    leads_deeper = card.address.has_id and not link_target(reading.document.url).has_id
    if screen.sizes[card.box] > (MOST_PIECES_IN_CARD if leads_deeper and card.worth >= 1.2 else 60):
        return False
    if heading is not None and screen.holds(card.box, heading):
        return False
    if _is_this_search(reading.document.url, card.address):
        return False
    shows = (
        screen.sizes[link.box] > 2 or "img" in screen.tags[link.box : screen.ends[link.box]]
        for link in card.links
    )
    has_money, has_size = reading.has_money(card.box), reading.has_size(card.box)
    is_dwelling = has_size or (
        has_money and (card.worth >= 1.4 or any(link.around == link.box for link in card.links))
    )
    is_vouched = card.address.has_id or is_whole(reading, card) or card.worth >= 1 or any(shows)
    is_vouched = is_vouched or (has_money and has_size and _links_a_heading(screen, card))
    return is_dwelling and is_vouched and (has_money or (card.address.has_id and card.worth >= 0.55))


def _is_this_search(url: str, address: LinkTarget) -> bool:
    """Whether a link leads to the same search: on a map, sorted another way, or in a wider place."""
    own_path, path = (one.partition("?")[0].rstrip("/") for one in (url, address.url))
    if path == own_path:
        return "?" in address.listing or "?" not in address.url  # else a parameter names an advert
    if own_path.startswith(f"{path}/"):
        return not address.has_id
    ending = path.removeprefix(own_path)
    return ending != path and len(ending) < 8 and not ending[1:].isdigit()


def tag_paths(screen: Screen, boxes: Iterable[int]) -> dict[int, int]:
    """A number for each box's path of tags from the top of the page."""
    slots, paths = {-1: 0}, dict[tuple[int, str], int]()
    for box in boxes:
        trail = []
        while box not in slots:
            trail.append(box)
            box = screen.parents[box]
        for inner in reversed(trail):
            slots[inner] = paths.setdefault((slots[box], screen.tags[inner]), len(paths) + 1)
            box = inner
    return slots


def _divide(reading: View, family: list[Link], slots: dict[int, int]) -> list[Card]:
    """For each advert, the largest box that holds its link and no other advert's."""
    screen = reading.screen
    runs: list[list[Link]] = []
    for link in family:
        if runs and runs[-1][0].address.listing == link.address.listing:
            runs[-1].append(link)
        else:
            runs.append([link])
    cards: list[Card] = []
    for index, run in enumerate(runs):
        before = runs[index - 1][-1].box if index else -1
        after = runs[index + 1][0].box if index + 1 < len(runs) else len(screen.tags)
        inside = [link for link in run if before < link.around and screen.ends[link.around] <= after]
        if not inside:
            continue
        seeds = dict.fromkeys(link.around for link in inside[:4])
        box = max([grown(reading, seed, before, after) for seed in seeds], key=screen.sizes.__getitem__)
        own = [link for link in run if screen.holds(box, link.box)]
        cards.append(Card(box, _usual_address(own), own, {slots[link.box] for link in own}))
    return _without_twins(screen, cards)


def _without_twins(screen: Screen, cards: list[Card]) -> list[Card]:
    """Keep one card for each advert, all from the same view where possible.

    Adverts may be drawn twice: featured and in the list, or as list and grid.
    """
    if len({card.address.listing for card in cards}) == len(cards):
        return cards
    counts, sizes = Counter[int](), Counter[int]()
    for card in cards:
        counts.update(card.slots)
        sizes.update(dict.fromkeys(card.slots, screen.sizes[card.box]))

    def standing(card: Card) -> tuple[object, ...]:
        view = max((counts[slot], sizes[slot], -slot) for slot in card.slots)
        return not screen.marks[card.box] & HIDDEN, view, screen.sizes[card.box], -card.box

    best = {card.address.listing: card for card in sorted(cards, key=standing)}
    return sorted(best.values(), key=lambda card: card.box)


def _usual_address(links: list[Link]) -> LinkTarget:
    """The commonest target of the links, and of those the shortest."""
    addresses = [link.address for link in links]
    if addresses.count(addresses[0]) == len(addresses):
        return addresses[0]
    return Counter(sorted(addresses, key=lambda address: len(address.url))).most_common(1)[0][0]


def grown(reading: View, box: int, before: int, after: int) -> int:
    """The largest box around this one that lies between its neighbours and adds no other subject."""
    screen, heading, size = reading.screen, reading.heading, reading.screen.sizes[box]
    while (parent := screen.parents[box]) > 0 and before < parent and screen.ends[parent] <= after:
        is_complete, wider = size >= 5 and reading.has_money(box), screen.sizes[parent]
        if wider > (size * 2 + 12 if is_complete else MOST_PIECES_IN_CARD):
            break
        if size > 2 and heading is not None and screen.holds(parent, heading):
            break
        if is_complete and _is_around_the_list(screen, parent, box):
            break
        box, size = parent, wider
    return box


def _is_around_the_list(screen: Screen, parent: int, box: int) -> bool:
    """Whether a card's parent holds the list's sorting and filters too.

    A card with no neighbour would grow to take them in.
    """
    beside = screen.tags[parent:box] + screen.tags[screen.ends[box] : screen.ends[parent]]
    return screen.tags[parent] == "main" or (beside.count("input") > 2 and "img" not in beside)


def _links_a_heading(screen: Screen, card: Card) -> bool:
    return any(
        screen.marks[link.box] & HEADING
        or not _HEADINGS.isdisjoint(screen.tags[link.box : screen.ends[link.box]])
        for link in card.links
    )


def _appraise(reading: View, card: Card, uses: Counter[str]) -> bool:
    """Sets the card's worth. Filters and footer links quote prices and sizes too, but show little else."""
    screen, box = reading.screen, card.box
    has_money = reading.has_money(box)
    has_size, has_picture = reading.has_size(box), "img" in screen.tags[box : screen.ends[box]]
    signs = has_money + has_size + has_picture + card.address.has_id
    if signs < 2 or ((signs == 2 or not has_money) and screen.sizes[box] < 3):
        return False
    inside = {tag for link in card.links for tag in screen.tags[link.box : screen.ends[link.box]]}
    card.worth = (1 if has_money else WEIGHTS["cards.unpriced"]) * weigh(
        {
            "card.price": has_money,
            "card.size": has_size,
            "card.picture": has_picture,
            "card.id": card.address.has_id,
            "card.linked_heading": _links_a_heading(screen, card),
            "card.linked_picture": "img" in inside,
            "card.linked_figure": any(link.around == link.box for link in card.links),
            "card.linked_again": 1 < uses[card.address.listing] < 40,
        }
    )
    return True
