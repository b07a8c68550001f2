from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.match.sketch import pack, sketch_of, unpack
from doorstep.match.text import comparison_text, phrase_sample
from tests.support.properties import flat, prose


@pytest.mark.parametrize(
    ("text", "compared"),
    [
        (
            "Amazing 2 Bedroom Apartment Dubai Marina Sea View Motivated Seller",
            "2br apartment dubai marina sea view",
        ),
        ("Two-bed flat | Dubai Marina | Sea views!", "2br apartment dubai marina sea view"),
        ("2 B/R apt, 1 bath, 900 sq. ft. for sale", "2br apartment 1ba 900sqft"),
        ("Superbe appartement 3 pièces de 77 m² à vendre", "apartment 3rooms de 77sqm"),
        ("Светлая квартира", "светлая квартира"),
        (None, ""),
    ],
)
def test_sales_talk_goes_and_phrases_are_unified(text, compared):
    assert comparison_text(text) == compared


def test_praise_and_punctuation_leave_a_text_the_same():
    assert phrase_sample(f"STUNNING! {prose(1).title().replace(' ', ', ')}. Must see") == phrase_sample(
        prose(1)
    )
    assert set(phrase_sample(prose(1))).isdisjoint(phrase_sample(prose(2)))


@given(st.text(), st.text(), st.text())
def test_a_sketch_of_any_text_is_stored_and_read_back_whole(title, description, address):
    sketch = sketch_of(flat("a", title=title, description=description, address=address, agent=title))
    assert asdict(unpack(pack(sketch))) == asdict(sketch)
