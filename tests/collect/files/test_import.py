"""Importing a file: its counts, and what a second import may and may not do."""

from datetime import UTC, datetime
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

from doorstep.collect.files import load
from doorstep.collect.files.importer import import_file
from doorstep.collect.files.options import File, ImportOptions, Placing
from doorstep.history.events import HELD_ALERT
from doorstep.history.placement import PLACE_ROWS, place_again
from doorstep.model import DoorstepError, UsageError
from doorstep.store.schema.collect import documents, runs
from doorstep.store.schema.history import events, listings
from doorstep.store.schema.work import work
from tests.support.files import exported, import_text
from tests.support.listings import history, rows
from tests.support.marks import sqlite_only
from tests.support.refusals import refused_in_terminal
from tests.support.simulator import simulator_in_thread

FLATS = "id,title,price,bedrooms\n1,Canal flat,1500,2\n2,Attic,900,1\n3,Loft,2000,3\n"
CUT = FLATS.replace("1500", "1400")


def test_the_command_shows_the_mapping_the_counts_and_the_first_rejects(doorstep, installation, tmp_path):
    (path := tmp_path / "agency.csv").write_text(FLATS + "4,Cellar,800,900\n2,Attic,900,1\n")
    done = doorstep("import", path, "--country", "nl", "--transaction", "rent")
    assert "id        external_id" in done.stderr
    assert done.stdout.splitlines() == [
        "agency.csv into agency: 5 rows, 4 read (3 new, 1 repeating an earlier row), 1 rejected.",
        "  row 5: bedrooms cannot be 900",
    ]
    stored = exported(installation, "listings")
    assert [(one["external_id"], one["currency"]) for one in stored] == [
        ("1", "EUR"),
        ("2", "EUR"),
        ("3", "EUR"),
    ]
    assert None not in [one["property_id"] for one in stored]
    [run], [document] = exported(installation, "runs"), rows(installation, documents)
    assert (run["outcome"], run["target"], run["counts"]["rejects"]) == ("complete", "agency.csv", 1)
    assert installation.raw.get(document.hash) == path.read_bytes()


def test_importing_a_file_again_changes_nothing_even_after_a_later_one(installation, clock):
    import_text(installation, FLATS)
    clock.advance(days=1)
    assert import_text(installation, CUT).counts["price_changed"] == 1
    before = rows(installation, listings), rows(installation, events), rows(installation, runs)
    clock.advance(days=1)
    assert import_text(installation, FLATS).already
    assert (rows(installation, listings), rows(installation, events), rows(installation, runs)) == before


def test_only_later_undated_imports_owe_alerts(installation, clock):
    import_text(installation, FLATS)
    assert rows(installation, work, work.c.kind == HELD_ALERT) == []
    clock.advance(days=1)
    import_text(installation, CUT.replace("3,Loft", "4,Mews"), source="agency", complete=True)
    news = rows(installation, events, ~events.c.silent)
    assert [one.kind for one in news] == ["price_changed", "listed", "removed"]
    assert [one.subject for one in rows(installation, work, work.c.kind == HELD_ALERT)] == [
        one.id for one in news
    ]


def test_an_id_that_repeats_with_other_values_is_rejected_not_dropped(installation):
    loaded = import_text(installation, FLATS + "1,Another flat,700,1\n")
    assert (loaded.counts["read"], loaded.counts["rejects"]) == (3, 1)
    [reject] = exported(installation, "rejects")
    assert (reject["row"], reject["values"]["title"]) == (4, "Another flat")
    assert "already on row 2" in reject["reason"]


def test_look_alike_rows_all_survive(installation):
    loaded = import_text(installation, "title,price\n" + "Flat,1000\nHouse,2000\nFlat,1200\n" * 3)
    assert loaded.counts["new"] == len(rows(installation, listings)) == 9


@pytest.mark.parametrize("text", [FLATS, "title,price\nFlat,1000\nFlat,1200\nLoft,900\n"])
def test_an_interrupted_import_is_safe_to_repeat(installation, clock, monkeypatch, text):
    def interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setattr(load, "BATCH", 2)
    began = installation.now()
    with pytest.raises(KeyboardInterrupt):
        import_text(installation, text, report=interrupt)
    assert len(rows(installation, listings)) == 2
    clock.advance(hours=1)
    counts = import_text(installation, text).counts
    assert (counts["new"], counts["unchanged"]) == (1, 2)
    assert [(one.kind, one.at, one.silent) for one in rows(installation, events)] == [
        ("listed", began, True)
    ] * 3
    assert [one.outcome for one in rows(installation, runs)] == ["interrupted", "complete"]


def test_the_source_is_the_option_else_a_column_else_the_name(installation):
    text = "source,url,price\nnorth,https://a.example/flat/1234567,900\n,https://a.example/flat/7654321,800\n"
    assert import_text(installation, text, "May 2026.csv").sources == ["May 2026", "north"]
    assert import_text(installation, text, source="all").sources == ["all"]
    with refused_in_terminal(UsageError, "--source"):
        import_text(installation, text, "June.csv", complete=True)
    assert len(rows(installation, listings)) == 4


def test_a_corrected_mapping_replaces_the_first_reading(installation):
    text = "id,title,price,old\n1,Flat,1500,1400\n"
    import_text(installation, text)
    import_text(installation, text, mapping=["old=price", "price=ignore"])
    [listing] = rows(installation, listings)
    assert (listing.price, listing.attributes, history(installation)) == (1400, {}, [("listed", None, 1400)])


def test_a_corrected_mapping_leaves_no_live_double_of_a_row_without_an_id(installation):
    text = "title,price,n\nFlat,1500,2\n"
    import_text(installation, text)
    import_text(installation, text, mapping=["n=bedrooms"])
    assert [(one.bedrooms, one.status) for one in rows(installation, listings)] == [
        (None, "removed"),
        (2, "active"),
    ]
    assert history(installation) == [("listed", None, 1500)]


@sqlite_only
@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("homes.csv", "id,title,price\n", "holds no listings"),
        ("homes.parquet", b"PAR1\x15\x04", "can't be imported"),
        ("page.html", "<html><p>Hello</p></html>", "--url"),
    ],
)
def test_a_file_with_nothing_to_read_stores_nothing(installation, name, content, complaint):
    with refused_in_terminal(DoorstepError, complaint):
        import_text(installation, content, name)
    assert rows(installation, runs) == []


@sqlite_only
def test_a_saved_page_joins_its_portal(installation):
    with simulator_in_thread(size=0) as portals:
        simulated = portals.add("canalside", price=1500)
        url = portals.url_of(simulated)
        with urlopen(url) as response:
            page = response.read()
    import_file(installation, File("saved.html", page, ImportOptions(url=url)), Placing())
    [listing] = exported(installation, "listings")
    assert (listing["source"], listing["url"], listing["price"]) == (urlsplit(url).netloc, url, 1500)


def test_a_changed_row_keeps_its_geocoded_point(installation):
    text = 'id,price,address\n1,900,"Prinsengracht 12, Amsterdam"\n'
    import_text(installation, text)
    with installation.db.write() as connection:
        stored = connection.execute(PLACE_ROWS).mappings().all()
        place_again(connection, installation, stored, {stored[0]["id"]: (52.38, 4.88, "street")})
    import_text(installation, text.replace("900", "850"))
    [flat] = rows(installation, listings)
    assert (flat.price, flat.latitude, flat.geo_precision, flat.coordinates_from) == (
        850,
        52.38,
        "street",
        "geocoder",
    )


def test_a_rejected_row_with_broken_text_is_still_kept(installation):
    text = '{"id": 1, "title": "Flat \\ud83d\\u0000", "price": 900, "bedrooms": 777}\n'
    import_text(installation, text, "agency.jsonl")
    assert [one["values"]["title"] for one in exported(installation, "rejects")] == ["Flat ?"]


def test_the_command_names_the_option_for_what_the_prices_leave_unsaid(doorstep, installation, tmp_path):
    (path := tmp_path / "agency.csv").write_text("location,price\n" + "Krzyki,45000\n" * 2)
    assert "2 prices don't say whether they are for rent" in doorstep("import", path).stderr
    again = doorstep("import", path, "--transaction", "rent", "--country", "PL", "--city", "Wrocław")
    assert "don't say" not in again.stderr
    live = [one for one in exported(installation, "listings") if one["status"] == "active"]
    assert [(one["currency"], one["places"]) for one in live] == [("PLN", ["Krzyki", "Wrocław"])] * 2


def numbered(*homes):
    lines = (f"{n},{home * 100},https://portal.example/{7000 + home}\n" for n, home in enumerate(homes, 1))
    return "id,price,url\n" + "".join(lines)


@pytest.mark.parametrize(("mapping", "first_id"), [(None, "7011"), (["id=external_id"], "1")])
def test_rows_that_are_numbered_anew_meet_their_listings(installation, mapping, first_id):
    import_text(installation, numbered(11, 12, 13), mapping=mapping)  # release 0.1.0 stored the numbers
    before = {one["url"]: (one["external_id"], one["price"]) for one in exported(installation, "listings")}
    loaded = import_text(installation, numbered(13, 11, 12))
    assert before["https://portal.example/7011"] == (first_id, 1100)
    assert {
        one["url"]: (one["external_id"], one["price"]) for one in exported(installation, "listings")
    } == before
    assert not loaded.counts["new"]


@sqlite_only
def test_days_on_the_market_count_back_from_the_files_date(installation):
    as_of = datetime(2024, 3, 31, tzinfo=UTC)
    import_text(installation, "id,price,DAYS ON MARKET\na,900,30\n", source="agency", as_of=as_of)
    assert [one.listed_at for one in rows(installation, listings)] == [datetime(2024, 3, 1, tzinfo=UTC)]
