"""What makes two adverts one home, and what keeps them apart."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doorstep.match import decide
from doorstep.match.explanation import in_words
from tests.support.listings import store
from tests.support.marks import sqlite_only
from tests.support.properties import flat, grouped, prose

pytestmark = sqlite_only

AT = {"address": "Tulpstraat 33"}
STREET = {"address": "Tulpstraat"}
TEXT = {"description": prose(1)}
EVERYTHING = AT | TEXT | {"reference": "AB-12345", "agent": "Gable & Co"}
VOORHOF = {"neighbourhood": "Voorhof", "price": 1387}
TODAY = {"listed_at": datetime(2026, 3, 1, tzinfo=UTC)}
MARINA = {"city": "Dubai", "country": "AE", "rooms": None, "bedrooms": 2, "transaction": "sale"}


def point(metres_north, precision="exact"):
    return {"latitude": 52 + metres_north / 111_200, "longitude": 4.36, "geo_precision": precision}


def outcome(installation, first, second, source="b"):
    store(installation, flat("a", **first))
    with installation.db.read() as connection:
        return decide(connection, installation, flat(source, "2", **second))


SAME = {
    "one address": (AT, AT),
    "one has no house number": (AT, STREET),
    "a street in its town": (AT, {"address": "Tulpstraat in Delft"}),
    "a first name's initial": ({"address": "Hendrika Tulplaan 12"}, {"address": "H. Tulplaan, Delft"}),
    "a street in the title": (AT, {"title": "Bright flat on Tulpstraat"}),
    "a street, and a nudged price": (AT, STREET | {"price": 1475}),
    "only a district, and rare figures": (VOORHOF, VOORHOF),
    "bedrooms against rooms": (AT | {"rooms": None, "bedrooms": 2}, STREET),
    "a nudged price": (AT | {"floor": 2}, AT | {"floor": 2, "price": 1450}),
    "only a district, and the text": (TEXT, TEXT | {"price": 1450}),
    "a text with more around it": (TEXT, {"description": f"{prose(2, 9)} {prose(1)} {prose(3, 20)}"}),
    "a deep price cut": (AT | TEXT, AT | TEXT | {"price": 900}),
    "a weekly rent": (AT | {"price": 1300}, AT | {"price": 300, "price_period": "week"}),
    "another currency": (AT | TEXT, AT | TEXT | {"price": 1300, "currency": "GBP"}),
    "no size": (AT, AT | {"area_m2": None}),
    "the text, with no size": (TEXT, TEXT | {"area_m2": None, "rooms": None}),
    "the agency's reference": ({"reference": "AB-12345"}, {"reference": "Ref ab12345", "price": 1400}),
    "one unit": (
        {"address": "Tulpstraat 33-2"},
        {"address": "Tulpstraat 33 II", "price": 1400, "area_m2": 58},
    ),
    "a room counted either way": (AT, AT | {"rooms": 4}),
    "photos at one address, in two sizes": (
        {"photos": [f"https://cdn.example/{n}.jpg" for n in range(2)]},
        {"photos": [f"https://cdn.example/{n}.jpg?width=600" for n in range(2)], "price": 1300},
    ),
    "close pins": (point(0), point(120)),
    "a pin and a district's centre": (TEXT | point(0), TEXT | point(2500, "neighbourhood")),
    "floors counted in two ways": (EVERYTHING | {"floor": 2}, EVERYTHING | {"floor": 3}),
    "a reworded title": (
        MARINA
        | point(0)
        | {"price": 2_500_000, "title": "Amazing 2 Bedroom Apartment Dubai Marina Sea View"},
        MARINA | point(40) | {"price": 2_450_000, "title": "2BR Apartment | Dubai Marina | Sea View"},
    ),
}
RULED_OUT = {
    "other units": ({"address": "Tulpstraat 33-1"}, {"address": "Tulpstraat 33-2"}),
    "other house numbers": ({}, {"address": "Tulpstraat 35"}),
    "rent against sale": ({}, {"transaction": "sale"}),
    "other floors": ({"floor": 1}, {"floor": 4}),
    "a room against a flat": ({}, {"property_type": "room"}),
    "twice the size": ({}, {"area_m2": 124}),
    "2 km apart": (point(0), point(2100)),
}


@pytest.mark.parametrize(("first", "second"), SAME.values(), ids=SAME)
def test_one_home_on_two_portals(installation, first, second):
    decision = outcome(installation, first, second)
    assert decision.outcome == "duplicate", in_words(decision.evidence)
    store(installation, flat("b", "2", **second))
    assert grouped(installation) == [[1, 2]]


@pytest.mark.parametrize(("first", "second"), RULED_OUT.values(), ids=RULED_OUT)
def test_a_contradiction_outweighs_everything(installation, first, second):
    assert outcome(installation, EVERYTHING | first, EVERYTHING | second).outcome == "approved"


NOT_ENOUGH = {
    "figures alone": (TODAY | {"price": 1495, "floor": 2},) * 2,
    "one district's centre": (point(0, "neighbourhood"),) * 2,
    "a district, and a round price": (VOORHOF | {"price": 1250},) * 2,
    "a district, and a near price": (VOORHOF, VOORHOF | {"price": 1362}),
    "a stock title": ({"title": "2 bedroom flat"},) * 2,
    "other streets": (TEXT | STREET, {"address": "Eikenlaan 4"}),
    "one address in two cities": (AT, AT | {"city": "Utrecht"}),
    "neighbours of another size and price": (AT, AT | {"area_m2": 65, "price": 1560}),
    "a street, and figures that are only near": (STREET, STREET | {"area_m2": 63, "price": 1550}),
    "a short reference at two agencies": (
        {"reference": "101", "agent": "Gable"},
        {"reference": "101", "agent": "Quay Lets"},
    ),
}


@pytest.mark.parametrize(("first", "second"), NOT_ENOUGH.values(), ids=NOT_ENOUGH)
def test_look_alikes_on_two_portals_stay_apart(installation, first, second):
    decision = outcome(installation, first, second)
    assert decision.outcome != "duplicate", in_words(decision.evidence)


NEIGHBOURS = {
    "a street with no numbers": (STREET | point(0) | {"agent": "Gable"},) * 2,
    "rooms in one house": (AT | {"property_type": "room", "area_m2": 14, "rooms": None, "price": 500},) * 2,
    "titles that count": (
        AT | {"title": "Canal House, apartment 4"},
        AT | {"title": "Canal House, apartment 5"},
    ),
    "rooms in one flat": ({"address": "Tulpstraat 33-2", "property_type": "room", "area_m2": 14},) * 2,
    "a new building": (AT | TEXT | {"year_built": 2025},) * 2,
    "a building that is said to be new": (AT | {"description": f"Nieuwbouw! {prose(1)}"},) * 2,
    "a placeholder photo": ({"photos": ["https://a.example/no-photo.png"]},) * 2,
    "two references at one agency": (
        AT | {"agent": "Gable", "reference": "G-1001"},
        AT | {"agent": "Gable", "reference": "G-1002"},
    ),
}


@pytest.mark.parametrize(("first", "second"), NEIGHBOURS.values(), ids=NEIGHBOURS)
def test_look_alikes_on_one_portal_stay_apart(installation, first, second):
    decision = outcome(installation, first, second, source="a")
    assert decision.outcome != "duplicate", in_words(decision.evidence)
    store(installation, flat("a", "2", **second))
    assert grouped(installation) == [[1], [2]]


def test_exact_sizes_that_differ_on_one_portal_are_two_flats(installation):
    store(installation, flat("a", 1, area_m2=62.3, **AT), flat("a", 2, area_m2=62.1, **AT))
    assert grouped(installation) == [[1], [2]]


def test_the_units_of_one_page_are_never_one_home(installation):
    page = EVERYTHING | {"url": "https://a.example/building", "photos": ["https://a.example/1.jpg"]}
    store(installation, flat("a", "unit-1", **page), flat("a", "unit-2", **page))
    assert grouped(installation) == [[1], [2]]
    with installation.db.read() as connection:  # but a submitter can't hide behind the URL
        assert decide(connection, installation, flat("c", "3", **page)).outcome != "approved"


def test_one_advert_s_word_that_a_building_is_new_holds_for_its_neighbours(installation):
    store(installation, flat("a", 1, **AT | TEXT), flat("a", 2, **AT | TEXT))
    assert grouped(installation) == [[1, 2]]
    store(installation, flat("a", 3, price=1620, description=f"Newly built. {prose(2)}", **AT))
    assert grouped(installation) == [[1], [2], [3]]


def test_a_new_building_s_flat_still_meets_itself(installation):
    new = TEXT | {"year_built": 2026, "address": "Tulpstraat 33-2"}
    store(installation, flat("a", 1, **new), flat("a", 2, **new), flat("b", **new | AT))
    assert grouped(installation) == [[1, 2, 3]]


def test_flat_numbers_as_finland_writes_them_keep_identical_flats_apart(installation):
    doors = ("4 A5", "4 B25", "4 A 5", "5 as B", "5 as D", "2e A 97", "2e A 104")
    helsinki = TEXT | {"country": "FI", "city": "Helsinki"}
    store(installation, *(flat("a", door, address=f"Koetie {door}", **helsinki) for door in doors))
    assert grouped(installation) == [[1, 3], [2], [4], [5], [6], [7]]


SEA_VIEW = MARINA | {"neighbourhood": "Dubai Marina", "price": 2_150_000}
ORIGINAL = {"title": "2BR Apartment in Dubai Marina with Sea View"}
REWORDED = {"title": "Amazing 2 Bedroom Apartment Dubai Marina Sea View Motivated Seller", "price": 2_100_000}
NEAR_COPIES = {
    "one address": (AT, AT | {"price": 1475}),
    "a rewritten text": (AT | TEXT, AT | {"price": 1475, "description": prose(2)}),
    "3% cheaper and 4% larger": (AT | TEXT, AT | {"price": 1455, "area_m2": 64.5, "description": prose(2)}),
    "a district, and the agent": (
        SEA_VIEW | ORIGINAL | {"agent": "Ali", "reference": "A-1001"},
        SEA_VIEW | {"agent": "Ali", "reference": "A-1002", "price": 2_085_500, "area_m2": 64.5},
    ),
    "a pin": (SEA_VIEW | ORIGINAL | point(0), SEA_VIEW | REWORDED | point(30) | {"area_m2": 63}),
    "only a district, and the title": (SEA_VIEW | ORIGINAL, SEA_VIEW | REWORDED),
}
NO_COPIES = {
    "another price": (AT, AT | {"price": 1700}),
    "another layout": (AT, AT | {"price": 1475, "rooms": 2}),
    "only a district": (SEA_VIEW | ORIGINAL, SEA_VIEW | REWORDED | {"title": "Vacant, on a high floor"}),
    "no size": (SEA_VIEW | ORIGINAL | {"area_m2": None}, SEA_VIEW | REWORDED | {"area_m2": None}),
}


@pytest.mark.parametrize(("first", "second"), NEAR_COPIES.values(), ids=NEAR_COPIES)
def test_a_near_copy_on_one_portal_is_for_a_person_to_decide(installation, first, second):
    decision = outcome(installation, first, second, source="a")
    assert (decision.outcome, decision.matched_listing_id) == ("review", 1)


@pytest.mark.parametrize(("first", "second"), NO_COPIES.values(), ids=NO_COPIES)
def test_a_neighbour_is_no_near_copy(installation, first, second):
    assert outcome(installation, first, second, source="a").outcome == "approved"


def test_one_more_flat_of_a_development_is_no_near_copy(installation):
    store(installation, *(flat("a", n, price=1500 + 10 * n, **AT) for n in range(5)))
    with installation.db.read() as connection:
        assert decide(connection, installation, flat("a", "new", price=1515, **AT)).outcome == "approved"


def test_a_third_portal_s_vaguer_advert_is_no_rival(installation):
    house = AT | {"property_type": "house"}
    store(installation, flat("a", **house), flat("b", price=1470, **house), flat("c", **house | STREET))
    assert {1, 2} <= set(grouped(installation)[0])


def test_a_line_written_for_each_portal_does_not_part_an_agent_s_adverts(installation):
    def worded(seed):
        return AT | {"agent": "Gable", "description": f"{prose(seed, 6)} {prose(7, 28)}"}

    store(installation, flat("a", "other", area_m2=140, price=3000, **worded(1)))
    store(installation, flat("a", **worded(2)), flat("b", price=1470, **worded(3)))
    assert grouped(installation) == [[1], [2, 3]]


def test_a_row_that_a_scraper_saved_on_every_page_is_one_home(installation):
    def row(key, occurrence, **values):
        return flat("a", f"row-{key * 24}-{occurrence}", **STREET | values)

    for batch in range(3):
        store(installation, *(row("a", 10 * batch + n) for n in range(1, 11)))
    store(installation, row("a", 31, price=1600), *(row("b", n, area_m2=None, price=900) for n in (1, 2)))
    assert [len(members) for members in grouped(installation)] == [30, 1, 1, 1]


def test_a_copy_on_one_portal_merges(installation):
    assert outcome(installation, TEXT, TEXT, source="a").outcome == "duplicate"


def test_a_missing_value_is_no_evidence(installation):
    decision = outcome(installation, AT | {"floor": 2, "agent": "Gable"}, AT | {"bathrooms": 1})
    assert {"floor", "agent", "bathrooms"}.isdisjoint(found.field for found in decision.evidence)
    assert "address (same building)" in in_words(decision.evidence)


def test_an_agency_s_boilerplate_says_nothing_once_another_home_has_it(installation):
    ours = {"description": prose(7), "agent": "Gable"}
    store(installation, flat("a", "1", **ours), flat("a", "2", **ours))
    assert grouped(installation) == [[1, 2]]
    store(installation, flat("a", "3", area_m2=140, price=3000, **ours))
    assert grouped(installation) == [[1], [2], [3]]


@pytest.mark.parametrize("flats", [3, 12])
def test_a_developer_s_flats_with_one_text_and_size_stay_apart(installation, flats):
    for n in range(flats):
        store(installation, flat("a", n, price=1500 + 20 * n, agent="Gable", **AT | TEXT))
    assert len(grouped(installation)) == flats


def test_a_block_of_identical_studios_stays_apart(installation):
    for n in range(8):
        store(installation, *(flat(source, n, price=865, area_m2=22.4, **AT) for source in "ab"))
    assert len(grouped(installation)) == 16


def test_a_near_price_counts_for_less_among_many_look_alikes(installation):
    store(installation, *(flat("a", n, price=1420 + 13 * n, area_m2=59 + n / 2, **AT) for n in range(12)))
    assert outcome(installation, *SAME["a nudged price"]).outcome != "duplicate"


def test_figures_that_another_home_of_the_district_has_are_not_rare(installation):
    store(installation, flat("a", "other", **VOORHOF | {"price": 1388}))
    assert outcome(installation, VOORHOF, VOORHOF).outcome != "duplicate"


def test_rare_figures_in_one_town_are_worth_a_review(installation):
    assert outcome(installation, {"price": 1387}, {"price": 1387}).outcome == "review"


def test_a_flat_that_is_posted_under_two_counts_of_rooms_is_one_home(installation):
    store(installation, flat("a", 1, **AT | TODAY), flat("a", 2, rooms=4, **AT | TODAY))
    assert grouped(installation) == [[1, 2]]


@pytest.mark.parametrize(
    "whereabouts", [AT, point(0), {"neighbourhood": "Voorhof"}], ids=["door", "pin", "district"]
)
def test_a_closer_copy_never_fares_better(installation, whereabouts):
    original = whereabouts | ORIGINAL | {"agent": "Ali", "area_m2": 107.3, "price": 1500}
    store(installation, flat("a", **original))
    steps = st.lists(st.floats(0, 0.12) | st.floats(0, 0.01), min_size=2, max_size=2).map(sorted)

    @settings(max_examples=60, derandomize=True, deadline=None)
    @given(steps, steps, st.sampled_from([-1, 1]), st.sampled_from([-1, 1]))
    def check(sizes, prices, larger, dearer):
        closer, further = (
            original
            | {"area_m2": round(107.3 * (1 + larger * size), 1), "price": round(1500 * (1 + dearer * price))}
            for size, price in zip(sizes, prices, strict=True)
        )
        with installation.db.read() as connection:
            fates = [
                decide(connection, installation, flat("a", 2, **one)).outcome for one in (closer, further)
            ]
        assert fates == sorted(fates, key=("duplicate", "review", "approved").index)

    check()


def test_in_a_tower_only_what_names_the_flat_is_enough(installation):
    store(installation, *(flat("a", n, price=1000 + 5 * n, floor=n % 30, **AT) for n in range(90)))
    assert outcome(installation, AT | {"price": 1777}, AT | {"price": 1777}).outcome != "duplicate"
    unit = {"address": "Tulpstraat 33-71", "price": 1888}
    store(installation, flat("a", "unit", **unit), flat("b", "unit", **unit))
    assert [members for members in grouped(installation) if len(members) > 1] == [[91, 92]]
