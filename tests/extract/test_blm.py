"""Rightmove's BLM files."""

import pytest

from doorstep.extract.tables import table_page
from doorstep.model import DoorstepError

BLM = """#HEADER#
Version : 3
EOF : '^'
EOR : '~'
#DEFINITION#
AGENT_REF^ADDRESS_1^TOWN^DESCRIPTION^PRICE^TRANS_TYPE_ID^LET_RENT_FREQUENCY^PROP_SUB_ID^STATUS_ID^
PUBLISHED_FLAG^MEDIA_IMAGE_00^MEDIA_IMAGE_01^MEDIA_VIRTUAL_TOUR_00^~
#DATA#
1_A^Elm Road^Leeds^Two
lines^250^2^0^8^0^1^https://img.example/1.jpg^https://img.example/2.jpg^https://tours.example/123456^~
1_B^Oak Road^York^Nice^200000^1^^4^3^1^1_B_IMG_00.jpg^^^~
1_C^Ash Road^York^Withdrawn^100000^1^^4^0^0^^^^~
1_D^Yew ^ Road^York^Nice^100000^1^^4^0^1^^^x^~
#END#
"""


@pytest.mark.parametrize("text", [BLM, BLM.replace("^", "|").replace("\n", "\r\n"), f"\ufeff{BLM}"])
def test_its_codes_are_read(text):
    page = table_page(text.encode(), "agent.blm")
    names = ("external_id", "price", "currency", "price_period", "property_type", "availability", "url")
    assert [tuple(getattr(one, name) for name in names) for one in page.listings] == [
        ("1_A", 250, "GBP", "week", "apartment", "available", None),
        ("1_B", 200000, "GBP", None, "house", "under_offer", None),
    ]
    assert [one.photos for one in page.listings] == [[f"https://img.example/{n}.jpg" for n in (1, 2)], []]
    assert ["13 that are defined" in one.reason for one in page.rejects] == [True]


def test_one_that_is_cut_short_is_refused():
    with pytest.raises(DoorstepError, match="cut short"):
        table_page(BLM[:-40].encode(), "agent.blm")
