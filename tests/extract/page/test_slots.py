"""A page's cards line up slot by slot, whatever each of them lacks and whatever their classes are called."""

import random
from itertools import combinations

import pytest

from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.dom.view import View
from doorstep.extract.page.layout.slots import MOST_SLOTS, Look, Place, align_slots, fit
from doorstep.model import Hints

STREETS = ("Mill Lane, Ely", "High Street, Soham", "Station Road, March", "The Green, Histon")


def slots_of(cards):
    markup = "<html lang=en>" + "".join(f"<article>{card}</article>" for card in cards)
    reading = View(open_document(markup.encode(), "https://homes.example.co.uk/rent"), Hints())
    return align_slots(reading, list(reading.screen.boxes("article")))


def made_up(rng):
    home = {
        "badge": rng.choice(["New", "Featured", None, None]),
        "price": f"£{rng.randrange(600, 3000):,} pcm",
        "street": rng.choice(STREETS),
        "beds": f"{rng.randint(1, 5)} beds",
        "baths": f"{rng.randint(1, 3)} baths",
        "area": f"{rng.randint(30, 150)} m²",
    }
    return home | {fact: None for fact in ("beds", "baths", "area") if rng.random() < 0.3}


def drawn(home, class_of):
    parts = {
        name: f'<div class="{class_of(name)}">{text}</div>' if text else "" for name, text in home.items()
    }
    return "{badge}{price}{street}<section>{beds}{baths}{area}</section>".format_map(parts)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("classes", ["named", "none", "scrambled"])
def test_each_fact_has_one_slot_that_holds_nothing_else(seed, classes):
    rng = random.Random(seed)
    homes = [made_up(rng) for _ in range(16)]
    class_of = {"named": str, "none": lambda name: "", "scrambled": lambda name: f"c{rng.random()}"}[classes]
    columns = [slot.values for slot in slots_of(drawn(home, class_of) for home in homes)]
    assert columns == [[home[name] for home in homes] for name in homes[0]]


def test_a_badge_on_one_card_and_new_classes_rename_no_slot():
    card = '<p class="{0}1">{1}</p><p class="{0}2">£950 pcm</p><p class="{0}3">2 beds</p>'
    plain = slots_of(card.format("a", street) for street in STREETS)
    badged = slots_of(
        "<p>Featured</p>" * (number == 2) + card.format("b", street) for number, street in enumerate(STREETS)
    )
    assert [slot.path for slot in plain] == ["p:text", "p:sum", "p:bedrooms"]
    assert [slot.path for slot in badged] == ["p:text:2", "p:text", "p:sum", "p:bedrooms"]


def test_words_stand_in_for_a_figure_and_a_struck_price_stands_apart():
    cards = [
        "<p><del>£990 pcm</del></p><p>£950 pcm</p><ul><li>2 beds</li></ul>",
        "<p>POA</p><ul><li>Studio</li></ul>",
    ]
    assert [slot.values for slot in slots_of(cards)] == [
        ["£990 pcm", None],
        ["£950 pcm", "POA"],
        ["2 beds", "Studio"],
    ]


def test_badges_that_run_on_after_a_price_leave_it_a_sum():
    badges = "<span>Garden</span> <span>Off-street parking</span> <span>Part furnished</span>"
    [slot] = slots_of([f"<p><span>£950 pcm</span> {badges}</p>", "<p><span>£900 pcm</span></p>"])
    assert slot.place.holds == ["sum"]


def test_cards_with_nothing_in_common_make_only_so_many_slots():
    cards = ["".join(f"<x-{card}-{line}>Text</x-{card}-{line}>" for line in range(30)) for card in range(10)]
    assert len(slots_of(cards)) == MOST_SLOTS


@pytest.mark.parametrize("seed", range(60))
def test_no_pairing_in_order_is_liker_than_the_one_fitted(seed):
    rng = random.Random(seed)

    def look():
        return Look(*map(rng.choice, (["p", "h2"], ["", "a", "b"], ["text", "sum", "area"], ["£9", "9 m"])))

    places, looks = [Place() for _ in range(rng.randint(0, 5))], [look() for _ in range(rng.randint(0, 4))]
    for place in places:
        place.add(look())

    def worth(rows, indexes):
        return sum(places[index].likeness(looks[row]) for row, index in zip(rows, indexes, strict=True))

    fitted = {row: index for row, index in enumerate(fit(places, looks)) if index is not None}
    assert list(fitted.values()) == sorted(set(fitted.values()))
    assert worth(fitted, fitted.values()) == max(
        worth(rows, indexes)
        for size in range(min(len(places), len(looks)) + 1)
        for rows in combinations(range(len(looks)), size)
        for indexes in combinations(range(len(places)), size)
    )
