"""Rows dated by a column, files dated by their names, and turnover told from a file that is cut short."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from doorstep.collect.files.dating import as_series
from doorstep.collect.files.options import Placing
from doorstep.model import DoorstepError, UsageError
from doorstep.store.schema.history import events, listings
from tests.support.files import exported, import_text
from tests.support.listings import rows
from tests.support.refusals import refused_in_terminal


def table(*scrapes, header="scraped_at"):
    """Each scrape is its date, its adverts' numbers, and their price."""
    lines = (
        f"https://homes.example/ad/{70000 + n},{day},{price}\n" for day, ids, price in scrapes for n in ids
    )
    return f"url,{header},price\n" + "".join(lines)


def story(installation):
    found = exported(installation, "events")
    return sorted((int(one["external_id"][-5:]) - 70000, f"{one['at']:%m-%d}", one["kind"]) for one in found)


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("scraped_at", "2024-10-01", "2024-11-13"),
        ("crawlTimestamp", "2024-10-01T09:30:11Z", "2024-11-13 23:10:00.123"),
        ("time of extraction", "1727775000", "1731490200.25"),
        ("data_coleta", "01/10/2024", "13/11/2024"),
        ("Date", "10/1/2024", "11/13/2024"),
        ("snapshot", "2024-10", "20241113"),
    ],
)
def test_one_file_holds_a_history(installation, header, first, second):
    text = table((second, [1], 900), (first, [1, 2], 1000), (second, [2], 1000), header=header)
    loaded = import_text(installation, text)
    assert (loaded.counts["read"], loaded.counts["new"], loaded.counts["rejects"]) == (4, 2, 0)
    assert story(installation) == [
        (1, "10-01", "listed"),
        (1, "11-13", "price_changed"),
        (2, "10-01", "listed"),
    ]
    assert [one["attributes"] for one in exported(installation, "listings")] == [{}, {}]
    assert rows(installation, events, ~events.c.silent) == []
    assert import_text(installation, text).already


def test_each_scrape_of_a_complete_file_removes_what_it_lacks_though_it_ran_past_midnight(installation):
    scrapes = [("2024-10-01", [1, 2, 3, 4], 900), ("2024-11-01", [1, 2], 900), ("2024-11-02", [3, 5], 900)]
    import_text(installation, table(*scrapes), source="agency", complete=True)
    assert [one for one in story(installation) if one[1] != "10-01"] == [
        (4, "11-02", "removed"),
        (5, "11-02", "listed"),
    ]


def test_a_scrape_that_is_cut_short_refuses_its_whole_file(installation):
    text = table(("2024-10-01", range(20), 900), ("2024-11-01", range(5), 900))
    with pytest.raises(DoorstepError, match=r"remove 15 of the 20.*the scrape of 2024-11-01"):
        import_text(installation, text, source="agency", complete=True)
    assert rows(installation, listings) == []


@pytest.mark.parametrize(
    ("later", "day", "refusal"),
    [
        (range(57, 155), "2024-11-01", None),
        (range(100, 200), "2025-04-01", None),
        (range(40), "2024-11-01", "cut short"),
        (range(57, 117), "2024-11-01", "cut short"),
        (range(100, 200), "2024-11-01", "another source"),
    ],
)
def test_turnover_is_told_from_a_wrong_file(installation, later, day, refusal):
    import_text(installation, table(("2024-10-01", range(100), 900)), source="agency", complete=True)
    text = table((day, later, 900))
    if refusal:
        with pytest.raises(DoorstepError, match=refusal):
            import_text(installation, text, source="agency", complete=True)
    else:
        assert import_text(installation, text, source="agency", complete=True).counts["removed"] == later[0]


def test_a_fresh_scrape_is_news_but_not_a_sources_first(installation, clock):
    today = f"{installation.now():%Y-%m-%d}"
    import_text(installation, table(("2024-10-01", [1], 1000), (today, [1], 950)))
    for price in (900, 850):
        clock.advance(minutes=1)
        text = table((today, [1], price))
        import_text(installation, text)
    assert [one.new_price for one in rows(installation, events, ~events.c.silent)] == [900, 850]
    clock.advance(days=9)
    assert import_text(installation, text).already


def test_a_row_with_no_date_has_that_above_and_one_with_a_bad_date_is_rejected(installation):
    text = table(("2024-10-01", range(9), 900), ("", [9], 900), ("2024-13-45", [10], 900))
    [reject] = import_text(installation, text).first_rejects
    assert reject.reason == "scraped_at cannot be read as a date: '2024-13-45'"
    assert story(installation) == [(n, "10-01", "listed") for n in range(10)]


@pytest.mark.parametrize(("day", "cause"), [("2199-01-01", "future"), ("03/04/2024", "--date-order")])
def test_dates_that_cannot_be_trusted_are_refused(installation, day, cause):
    with refused_in_terminal(DoorstepError, cause):
        import_text(installation, table((day, [1], 900)))


def test_the_users_date_and_mapping_come_first(installation):
    text = table(("2024-10-01", [1], 900))
    import_text(installation, text, source="a", as_of=datetime(2024, 12, 5, tzinfo=UTC))
    import_text(installation, text.replace("scraped_at", "when"), source="b", mapping=["when=scraped_at"])
    assert [one[1] for one in story(installation)] == ["10-01", "12-05"]


def test_days_on_the_market_count_back_from_the_scrape(installation):
    import_text(installation, "id,price,days_on_market,scraped_at\n7,900,10,2024-10-21\n")
    assert exported(installation, "listings")[0]["listed_at"] == datetime(2024, 10, 11, tzinfo=UTC)


def test_several_files_load_as_a_series_in_one_command(doorstep, installation, tmp_path):
    months = {"2024_03": ([2, 3], 800), "2024_01": ([1, 2], 900), "2024_02": ([1, 2, 3], 900)}
    for month, (ids, price) in months.items():
        (tmp_path / f"flats_{month}.csv").write_text(table(("", ids, price), header="note"))
    done = doorstep("import", *(tmp_path / f"flats_{month}.csv" for month in months), "--complete")
    assert [line.split(":")[0] for line in done.stdout.splitlines()] == [
        f"flats_2024_0{n}.csv into flats" for n in (1, 2, 3)
    ]
    assert [one for one in story(installation) if one[0] != 2] == [
        (1, "01-01", "listed"),
        (1, "03-01", "removed"),
        (3, "02-01", "listed"),
        (3, "03-01", "price_changed"),
    ]


@pytest.mark.parametrize(
    "name",
    [
        *("ads-%Y-%m-%d", "ads_%Y%m%d_%H%M%S", "%Y.%m.%d ads", "ads %d-%m-%Y", "ads_%m-%d-%Y", "ads_%d%b%Y"),
        *("ads %B %d %Y", "%Y-%m-%d/ads", "ads_%Y_%m", "ads%Y%m", "ads-%m-%Y", "ads_%B_%Y", "%Y-%b-ads"),
    ],
)
def test_names_give_their_dates(name):
    start = datetime(2023, 1, 25, tzinfo=UTC)
    days = [start + timedelta(days=31 * n) for n in (0, *random.Random(name).sample(range(1, 30), 5))]
    series = as_series([Path(f"{day:{name}}.csv") for day in reversed(days)], Placing())
    expected = [(day if "%d" in name else day.replace(day=1), "ads") for day in sorted(days)]
    assert [(placing.named_day, placing.series) for _, placing in series] == expected


@pytest.mark.parametrize(
    "names", [("a.csv", "b.csv"), ("a_2024-01.csv", "b_2024-01.csv"), ("zip_201301.csv", "zip_201345.csv")]
)
def test_other_files_are_no_series(names):
    assert [placing for _, placing in as_series(list(map(Path, names)), Placing())] == [Placing()] * 2
    with pytest.raises(UsageError, match="another date"):
        as_series(list(map(Path, names)), Placing(source="a", complete=True))


def test_names_that_read_two_ways_need_the_order():
    paths = [Path("a_01-02-2024.csv"), Path("a_01-03-2024.csv")]
    with refused_in_terminal(UsageError, "--date-order"):
        as_series(paths, Placing())
    assert [placing.named_day.month for _, placing in as_series(paths, Placing(), "dmy")] == [2, 3]
