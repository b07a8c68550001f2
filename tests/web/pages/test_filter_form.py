from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.datastructures import QueryParams

from doorstep.model import UsageError
from doorstep.search.filters import Filters, read_text
from doorstep.search.values import Circle
from doorstep.web.pages.filters import read_filters, write_filters

AMOUNTS = st.none() | st.decimals(0, 10**9, places=3)
POINTS = st.tuples(st.floats(-90, 90), st.floats(-180, 180))
WORDS = st.lists(
    st.sampled_from(["garden", "top floor", "-x", "café", "2-bed", "tausch*", "top flo*"]),
    max_size=3,
    unique=True,
).map(tuple)
FILTERS = st.builds(
    Filters,
    transaction=st.sampled_from([None, "rent"]),
    max_price=AMOUNTS,
    min_price_per_m2=AMOUNTS,
    max_monthly_cost=AMOUNTS,
    min_bedrooms=st.none() | st.integers(0, 9),
    min_area=st.none() | st.floats(0, 5000).map(lambda area: round(area, 3)),
    max_over_estimate=st.sampled_from([None, -10.0, 0.0, 2.125]),
    currency=st.sampled_from([None, "EUR"]),
    furnished=st.none() | st.booleans(),
    available_by=st.none() | st.just(date(2030, 1, 2)),
    property_types=st.sampled_from([(), ("house", "studio")]),
    attributes=st.sampled_from([(), ("balcony", "energy_class=A|B")]),
    near=st.none() | POINTS.map(lambda point: Circle(*point, 1.125)),
    polygon=st.just(()) | st.lists(POINTS, min_size=3, max_size=5).map(tuple),
    words=WORDS,
    without_words=WORDS,
    strict=st.booleans(),
)


@given(FILTERS)
def test_filters_come_back_from_their_url(filters):
    assert read_filters(None, QueryParams(str(QueryParams(write_filters(filters)))), 1) == filters


@given(
    st.sampled_from(["q", "min_price", "max_bedrooms", "min_area", "near", "polygon", "strict"]), st.text()
)
def test_any_text_is_read_or_refused(name, text):
    try:
        assert isinstance(read_filters(None, QueryParams([(name, text)]), 1), Filters)
    except UsageError as refusal:
        assert str(refusal).endswith(".")


@pytest.mark.parametrize(
    ("typed", "amount"),
    [
        *(
            (text, 1500)
            for text in ("1500", "1.500", "1,500", "€ 1.500", "1 500", "1\u202f500 €", "1.5k", "1,5K")
        ),
        *((text, 1_250_000) for text in ("1.250m", "1,250m", "1,250,000", "₦1.25M")),
        *((text, 1_250_000) for text in ("1,250k", "1.250k")),
        *((text, 1800) for text in ("1800,-", "€ 1.800,–", "1800.-", "EUR 1800", "1800 euro", "1 800 kr")),
        *((text, 1800) for text in ("CHF 1’800.–", "R$ 1.800", "US$1,800", "Rs. 1,800/-", "1 800:-")),
        *((text, 1_200_000) for text in ("1.2 million", "1,2 Mio. €", "12 lakh", "0.12 cr")),
        ("12,50", "12.5"),
        ("−10", -10),
    ],
)
def test_an_amount_is_read_as_people_type_it(typed, amount):
    assert read_text("max_price", typed) == Decimal(amount)


@pytest.mark.parametrize(
    "typed", ["cheap", "1500-2000", "1e5", "1.2.3", "k", "NaN", "400 pw", "EUR", "450 mil", "1" * 101]
)
def test_what_is_no_amount_is_refused(typed):
    with pytest.raises(UsageError, match="Write the maximum price as a number"):
        read_text("max_price", typed)


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        *(
            ("min_area", text, 60)
            for text in ("60", "60 m²", "60m2", "60m", "60 qm", "60 sq m", "60+", "60+ m²")
        ),
        ("min_area", "62,5 m²", Decimal("62.5")),
        ("min_area", "1,000 sq ft", Decimal("92.9")),
        *(("min_bedrooms", text, 2) for text in ("2+", "2 bed", "2+ bedrooms")),
        ("features", "Pets, students-only", ["pets", "students_only"]),
        ("without_words", "WBS, 1,5 Zimmer; tausch*", ["WBS", "1,5 Zimmer", "tausch*"]),
    ],
)
def test_other_values_are_read_as_people_type_them(name, typed, value):
    assert read_text(name, typed) == value


@pytest.mark.parametrize(("name", "typed"), [("min_rooms", "2m"), ("min_area", "€60"), ("min_area", "m²")])
def test_a_unit_of_another_kind_is_refused(name, typed):
    with pytest.raises(UsageError, match="as a number"):
        read_text(name, typed)
