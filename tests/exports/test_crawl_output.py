"""What a crawl writes beside the store."""

import pandas
import pytest

from doorstep.collect.documents import keep_document
from doorstep.collect.feeds import add_feed, note_shown
from doorstep.collect.rejects import keep_rejects
from doorstep.collect.runs import start_run
from doorstep.exports import crawl_output
from doorstep.exports.crawl_output import read_back
from doorstep.exports.formats import FORMATS
from doorstep.history.properties import move_listings
from doorstep.model import DoorstepError, Reject, UsageError
from doorstep.store.schema.history import listings
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.simulator import simulator_in_thread

SEARCH = "https://portal.example/search"


def crawl(installation, *members):
    """What a sweep of one page leaves in the store."""
    now, ids = installation.now(), store(installation, *members)
    page = {
        "hash": installation.raw.put(b"<html>"),
        "role": "search",
        "url": SEARCH,
        "status": 200,
        "size": 6,
    }
    with installation.db.write() as connection:
        feed = add_feed(connection, SEARCH, "portal", now, trusted=True)
        run = start_run(connection, "sweep", now, feed_id=feed.id, source_id=feed.source_id)
        origin = {"source_id": feed.source_id, "run_id": run.id}
        note_shown(connection, installation, feed, ids, now)
        bad = Reject(row=None, reason="bedrooms cannot be 900", values={"bedrooms": "900"}, external_id="9")
        keep_rejects(
            connection, [bad], now, document_id=keep_document(connection, page | origin, now), **origin
        )
    return run


def write(installation, run, output, **options):
    chosen = {"append": False, "format": None, "pages": False} | options
    return crawl_output.write_crawl_output(installation, [run], output, **chosen)


def test_a_folder_has_the_runs_three_tables_and_its_pages(installation, clock, tmp_path):
    crawl(installation, make_listing("1"), make_listing("old", 700))
    clock.advance(hours=1)
    run = crawl(installation, make_listing("1"), make_listing("2", 900))
    first, _, second = rows(installation, listings)
    with installation.db.write() as connection:
        move_listings(connection, {second.id: first.property_id})
    [folder] = write(installation, run, tmp_path / "out", pages=True)
    assert folder == tmp_path / "out" / "portal" / "26-03-02-13-00"
    names = ("cleaned", "nonconforming", "duplicates", "pages/index")
    tables = cleaned, bad, doubles, index = [pandas.read_csv(folder / f"{name}.csv") for name in names]
    assert (list(cleaned["external_id"]), list(bad["values.bedrooms"])) == ([1, 2], [900])
    assert (list(doubles["external_id"]), list(doubles["duplicate_of_id"])) == ([2], [1])
    assert (folder / "pages" / index["file"][0]).read_bytes() == b"<html>"
    for table in tables:
        assert set(table["collected_from"] + " " + table["collected_at"]) == {
            f"{SEARCH} 2026-03-02T13:00:00Z"
        }
    assert write(installation, run, tmp_path / "out") == [folder.with_name("26-03-02-13-00-2")]


@sqlite_only
@pytest.mark.parametrize("format", FORMATS)
def test_appending_adds_only_what_is_news(installation, clock, tmp_path, format):
    path = tmp_path / f"homes.{format}"
    odd = make_listing(
        "01", "900.5", title="=1", furnished=True, photos=["https://a.example/b"], attributes={"n": -2}
    )
    write(installation, crawl(installation, odd, make_listing("2")), path, append=True)
    before = list(read_back(path, format, crawl_output.CLEANED))
    clock.advance(days=1)
    write(
        installation,
        crawl(installation, odd, make_listing("2", 1400), make_listing("3", attributes={"lift": True})),
        path,
        append=True,
    )
    after = list(read_back(path, format, crawl_output.CLEANED))
    assert [(one["external_id"], one["price"]) for one in after] == [
        ("01", 900.5),
        ("2", 1500),
        ("2", 1400),
        ("3", 1500),
    ]
    assert after[:2] == before
    assert (after[0]["title"], after[0]["attributes"], after[3]["attributes"]) == (
        "=1",
        {"n": -2},
        {"lift": True},
    )


@sqlite_only
def test_the_crawl_command_appends_a_portals_listings_once(doorstep, tmp_path):
    with simulator_in_thread(size=0) as portals:
        for price in (900, 1500):
            portals.add("keyring", price=price)
        url = portals["keyring"].search_url("rent")
        for _ in range(2):
            doorstep(
                "crawl", url, "--delay", 0, "--no-details", "--output", tmp_path / "homes.csv", "--append"
            )
    table = pandas.read_csv(tmp_path / "homes.csv")
    assert (sorted(table["price"]), set(table["collected_from"])) == ([900, 1500], {url})


def test_a_table_of_the_first_release_is_appended_to(installation, tmp_path):
    write(installation, crawl(installation, make_listing("1")), path := tmp_path / "homes.csv", append=True)
    pandas.read_csv(path).loc[:, :"off_market_at"].to_csv(path, index=False)
    write(installation, crawl(installation, make_listing("2", 900)), path, append=True)
    assert list(pandas.read_csv(path)["price"]) == [1500, 900]


def test_somebody_elses_table_is_not_appended_to(tmp_path):
    (path := tmp_path / "budget.csv").write_text("item,cost\nrent,900\n")
    with pytest.raises(DoorstepError, match="not a table that a crawl wrote"):
        crawl_output.check_crawl_output(path, append=True, format=None, pages=False)
    with pytest.raises(UsageError, match="is a folder"):
        crawl_output.check_crawl_output(tmp_path, append=True, format=None, pages=False)
