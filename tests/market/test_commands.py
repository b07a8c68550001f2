import csv
import json
import re
from datetime import UTC, datetime

import geopandas
import pytest

from tests.docs.references import DOCS
from tests.support.marks import sqlite_only
from tests.support.places import geojson, square

pytestmark = sqlite_only

PRICES = {n: 1000 + 50 * n for n in range(11)}


@pytest.fixture
def two_weeks(town):
    town.dump(PRICES, datetime(2020, 1, 6, tzinfo=UTC))
    town.dump({n: price + 100 for n, price in PRICES.items()}, datetime(2020, 1, 13, tzinfo=UTC))


def test_market_exports_its_rows(doorstep, two_weeks, tmp_path):
    lines = doorstep("market", "--place", "amsterdam", "--format", "jsonl").stdout.splitlines()
    assert json.loads(lines[1]) == {
        "week": "2020-01-13",
        "place": "Amsterdam",
        "transaction": "rent",
        "currency": "EUR",
        "price_period": "month",
        "bedrooms": None,
        "property_type": None,
        "active": 11,
        "new": 0,
        "removed": 0,
        "p25": 1225,
        "median": 1350,
        "p75": 1475,
        "p90": 1550,
        "median_per_m2": None,
        "mean_days_on_market": 14,
        "price_cut_share": 0,
        "change_on_period": 0.08,
        "change_on_year": None,
        "period": "week",
        "partial": False,
        "not_collected": [],
        "place_key": "nl/amsterdam",
        "level": "city",
        "rooms": None,
        "collected": True,
        "priced": 11,
        "sized": 0,
        "median_low": 1150,
        "median_high": 1550,
        **dict.fromkeys(("median_per_m2_low", "median_per_m2_high", "median_per_ft2", "months_of_supply")),
        "median_days_on_market": 14,
        "undated_share": 1,
        "change_on_period_low": pytest.approx(-0.13, abs=0.01),
        "change_on_period_high": pytest.approx(0.35, abs=0.01),
        "change_on_period_significant": False,
        **dict.fromkeys(("change_on_year_low", "change_on_year_high", "change_on_year_significant")),
    }
    doorstep("market", "--period", "month", "--at", "2020-01-20", "--output", tmp_path / "months.csv")
    with (tmp_path / "months.csv").open() as file:
        found = [(row["week"], row["place"], row["median"]) for row in csv.DictReader(file)]
    assert found == [("2020-01-01", "Netherlands", "1350"), ("2020-01-01", "Amsterdam", "1350")]
    index = doorstep("market", "--place", "Netherlands", "--index", "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["price_index"] for line in index[:2]] == pytest.approx([100, 108.1], abs=0.05)


def test_market_shows_the_last_dumps_period_or_another_with_trends(doorstep, two_weeks):
    assert "; week of 2020-01-13\n" in doorstep("market").stdout
    shown = doorstep("market", "--at", "2020-02-20").stdout
    heading, _, line, index, _, missed = shown.strip().splitlines()
    assert heading == "Amsterdam: rent in EUR a month; week of 2020-02-17"
    assert line.split() == [
        *("all", "homes", "11", "0", "0", "1,225", "1,350", "1,150–1,550", "1,475"),
        *("49", "49", "0%", "(+0.0%)", "▁█"),
    ]
    assert index.startswith("Price index: 108.1")
    assert missed == "Not collected in this week: agency"
    assert "No place is called" in doorstep("market", "--place", "Nowhereby", status=2).stderr


def test_market_maps_the_latest_period_on_boundaries_or_centres(doorstep, two_weeks, town, tmp_path):
    town.see({"pijp": 900}, neighbourhood="De Pijp")
    (drawn := tmp_path / "drawn.geojson").write_text(geojson(square("De Pijp", 4.89, 52.35, 0.01)))
    doorstep("places", "import", drawn, "--city", "Amsterdam")
    for path in (tmp_path / "market.gpkg", tmp_path / "market.geojson"):
        doorstep("market", "--output", path)
        frame = geopandas.read_file(path).set_index("place")
        assert (frame.crs.to_epsg(), frame.week.nunique(), frame.active["De Pijp"]) == (4326, 1, 1)
        shapes = frame.geom_type.dropna().to_dict()
        assert shapes == {"Amsterdam": "Point", "Zuid": "Point", "De Pijp": "Polygon"}


def test_the_analysts_guide_picks_each_neighbourhood_once(doorstep, town, tmp_path, monkeypatch):
    town.see(PRICES, neighbourhood="De Pijp", rooms=3, bedrooms=2, property_type="apartment")
    doorstep("market", "--place", "Amsterdam", "--inside", "--output", tmp_path / "market.gpkg")
    [program] = re.findall(r"```python\n(.*?)```", (DOCS / "guides/analyst.md").read_text("utf-8"), re.S)
    monkeypatch.chdir(tmp_path)
    exec(program, names := {})
    assert list(names["overall"].place) == ["De Pijp"]


def test_market_shows_only_the_largest_places_unless_asked(doorstep, town):
    for letter in "abcdefghijklmno":
        town.see({letter: 900}, city=f"{letter * 4}dorp".title())
    assert "and 3 smaller places, which --inside shows" in doorstep("market").stdout
    assert "Oooodorp" in doorstep("market", "--inside").stdout


def test_market_says_when_there_is_nothing(doorstep):
    done = doorstep("market")
    assert (done.stdout, "No homes" in done.stderr) == ("", True)


def test_value_shows_the_estimate_and_its_comparables(doorstep, two_weeks):
    shown = doorstep("value", "https://portal.example/flat/0?utm_source=mail").stdout
    assert re.search(r"Asking: 1,100, (19|20)% under the estimate", shown)  # the others ask about 1,375
    assert "The 10 most alike of 10 comparables" in shown
    words = ("value", "--transaction", "rent", "--place", "Amsterdam", "--format", "json")
    found = json.loads(doorstep(*words, "--price", "2k").stdout)
    assert found["low"] < 1250 < found["estimate"] < 1450 < found["high"]
    assert (found["price"], found["as_of"], len(found["comparables"])) == (2000, "2020-01-13", 10)
    assert doorstep("value", "--transaction", "sale", "--place", "NL").stdout.startswith(
        "Too little to go on"
    )


def test_value_refuses_what_makes_no_sense(doorstep):
    assert "describe a home" in doorstep("value", "--area", 50, status=2).stderr
    assert (
        "floor cannot be 900"
        in doorstep("value", "--per", "year", "--place", "NL", "--floor", 900, status=2).stderr
    )
    assert "No stored home" in doorstep("value", 7, status=1).stderr
