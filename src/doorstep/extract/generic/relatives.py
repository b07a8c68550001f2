"""Adverts that belong with a family of cards, though their address or their markup differs a little."""

from statistics import median

from doorstep.extract.generic.links import Card, Link, anchors_outside
from doorstep.extract.generic.reading import Reading


def with_relatives(
    reading: Reading, cards: list[Card], links: list[Link], slots: dict[int, int]
) -> list[Link]:
    """The family's links and its relatives', the closest taking their place first."""
    screen, own_path = reading.screen, reading.document.url.partition("?")[0]
    shapes = {card.address.shape for card in cards}
    stems = {shape[:-1] for shape in shapes}  # some ids happen to have no digit
    adverts = {card.address.advert for card in cards}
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

    def closeness(link: Link) -> int:
        address, is_in_slot = link.address, slots[link.box] in usual_slots
        if is_in_slot and address.shape[:-1] in stems:
            return 3 + (address.shape in shapes)
        if have_ids and not address.has_id:
            return 0
        return 2 if address.shape in shapes else int(is_in_slot)

    strangers = [link for link in links if link.address.advert not in adverts]
    for link in sorted(filter(closeness, strangers), key=closeness, reverse=True):
        pieces = screen.pieces(link.around)
        is_new = link.address.advert not in adverts and not link.address.url.startswith(f"{own_path}?")
        if is_new and occupied.isdisjoint(pieces):
            adverts.add(link.address.advert)
            occupied.update(pieces)
    return [link for link in links if link.address.advert in adverts]


def bare_relatives(reading: Reading, cards: list[Card], family: list[Link]) -> list[Link]:
    """Links like the family's that stand in its list, in a box with no price or size."""
    screen, shapes = reading.screen, {card.address.shape for card in cards}
    adverts = {link.address.advert for link in family}
    taken = {box for card in cards for box in screen.boxes("a", card.box)}
    others = anchors_outside(reading, screen.common_box(cards[0].box, cards[-1].box), taken)
    return [link for link in others if link.address.shape in shapes and link.address.advert not in adverts]
