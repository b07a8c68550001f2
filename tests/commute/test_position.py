import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.commute.position import find_position, read_coordinates
from doorstep.model import UsageError
from doorstep.net import open_client
from doorstep.search.filters import Filters
from tests.support.marks import sqlite_only


@pytest.mark.parametrize(
    ("typed", "point"),
    [
        *((text, (52.37, 4.89)) for text in ("52.37,4.89", " (52.37, 4.89) ", "52,37 4,89", "52,37; 4,89")),
        *((text, (-33.4, -70.6)) for text in ("−33.4, −70.6", "33.4° S, 70.6° W", "33.4s 70.6w")),
        *((text, None) for text in ("", "52,37", "52.37", "52.37, 4.89, 3", "Dam 1, 1012", "nan, nan")),
    ],
)
def test_coordinates_as_people_type_them(typed, point):
    assert read_coordinates(typed) == point


@given(st.floats(-85, 85), st.floats(-180, 180), st.sampled_from([", ", " ", ";"]), st.sampled_from(".,"))
def test_any_position_reads_back(latitude, longitude, between, mark):
    typed = between.join(f"{one:.5f}".replace(".", mark) for one in (latitude, longitude))
    assert read_coordinates(typed) == (round(latitude, 5), round(longitude, 5))


@given(st.text("ab =0139m٣\n", max_size=8) | st.text())
def test_any_limit_is_refused_or_reads_back(typed):
    try:
        filters = Filters(max_commute=(typed,))
    except UsageError as refusal:
        assert str(refusal).startswith("Check the maximum commute")
    else:
        assert Filters.from_json(filters.to_json()) == filters


@sqlite_only
async def test_an_address_must_fit_one_place(make_installation, server):
    def found(*latitudes):
        return json.dumps(
            [{"lat": one, "lon": 4.9, "display_name": "Dam", "address": {"road": "Dam"}} for one in latitudes]
        )

    server.on("/search", found(52.37, 52.371), found(52.37, 51.9), found())
    installation = make_installation(geocoder={"service": "nominatim", "url": server.url, "gap": "1s"})
    async with open_client(installation) as client:
        assert await find_position(installation, client, "Dam 1, Amsterdam") == (52.37, 4.9)
        for words in ("several places", "wasn't found"):
            with pytest.raises(UsageError, match=words):
                await find_position(installation, client, "Dam")
