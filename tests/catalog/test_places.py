import pytest

from doorstep.alerts.moved_places import follow_moved_places
from doorstep.alerts.searches import list_searches, save_search
from doorstep.catalog.gazetteer import stored_gazetteer
from doorstep.catalog.observing import Sighting
from doorstep.catalog.place_counts import listings_by_place, unmatched_texts
from doorstep.catalog.place_edits import add_alias, remove_alias
from doorstep.catalog.places import reapply_places
from doorstep.catalog.record import record
from doorstep.model import UsageError
from doorstep.model.filters import Filters
from doorstep.places import Gazetteer
from doorstep.store.schema.catalog import events, listings, properties
from doorstep.store.schema.places import places
from doorstep.store.users import operator_id
from tests.support.listings import advert, rows, store
from tests.support.marks import sqlite_only
from tests.support.places import TARTU


def keys(home, table=listings):
    return [row.place_key for row in rows(home, table)]


def alias(home, text, name, change=add_alias):
    with home.db.write() as connection:
        change(connection, text, stored_gazetteer(connection).find_one(name))
    return reapply_places(home)


def test_places_are_learned_as_listings_are_recorded(home):
    store(
        home,
        advert(1, address="Oranienstr. 5, Kreuzberg, Berlin", country="DE"),
        advert(2, city="Berlin", neighbourhood="Kreuzberg", country="DE", latitude=52.5, longitude=13.42),
    )
    assert keys(home) == ["de/berlin/kreuzberg"] * 2
    assert [row.key for row in rows(home, places)] == ["de/berlin", "de/berlin/kreuzberg"]
    assert rows(home, listings)[0].geo_precision == "neighbourhood"
    assert reapply_places(home) == 0


def test_one_process_sees_what_another_learned(home, make_home, clock):
    store(home, advert(1, city="Berlin", country="DE"))
    store(make_home(clock=clock), advert(2, city="Berlin", neighbourhood="Kreuzberg", country="DE"))
    store(home, advert(3, city="Berlin", neighbourhood="Kreutzberg", country="DE"))
    assert keys(home)[1:] == ["de/berlin/kreuzberg"] * 2


def test_a_place_learned_in_a_failed_transaction_is_learned_again(home):
    with pytest.raises(ZeroDivisionError), home.db.write() as connection:
        record(home, connection, [advert(city="Berlin", country="DE")], Sighting(via="card", at=home.now()))
        raise ZeroDivisionError
    store(home, advert(city="Berlin", country="DE"))
    assert [row.key for row in rows(home, places)] == ["de/berlin"]


def test_an_alias_moves_listings_and_their_properties_and_can_be_taken_back(home):
    store(
        home,
        advert(1, address="12 Admiralty Way, Lagos", country="NG"),
        advert(2, city="Lagos", country="NG"),
    )
    assert alias(home, "Admiralty Way", "Lekki Phase 1") == 1
    assert keys(home) == keys(home, properties) == ["ng/lagos/lekki/lekki-phase-1", "ng/lagos"]
    moved = rows(home, properties)[0]
    assert (moved.latitude, moved.geo_precision) == (6.445, "neighbourhood")
    assert [event.kind for event in rows(home, events)] == ["listed", "listed"]

    assert alias(home, "admiralty way", "Lekki Phase 1", remove_alias) == 1
    assert keys(home, properties) == ["ng/lagos"] * 2
    assert rows(home, listings)[0].neighbourhood is None


def test_an_alias_replaces_a_place_that_was_learned_under_that_name(home):
    store(home, advert(1, city="Mokum", neighbourhood="Jordaan", country="NL"))
    assert keys(home) == ["nl/mokum/jordaan"]
    alias(home, "Mokum", "Amsterdam")
    assert keys(home) == ["nl/amsterdam/centrum/jordaan"]
    assert [row.key for row in rows(home, places)] == ["nl/amsterdam"]


def test_saved_searches_follow_a_replaced_place(home):
    store(home, advert(1, city="Mokum", neighbourhood="Jordaan", country="NL"))
    store(home, advert(2, city="Mokum", neighbourhood="Polderhoek", country="NL"))
    with home.db.write() as connection:
        owner = operator_id(connection, home.now())
        save_search(
            connection,
            owner,
            "mine",
            Filters(places=("nl/mokum/jordaan", "nl/mokum/polderhoek")),
            [],
            now=home.now(),
        )
        follow_moved_places(connection, add_alias(connection, "Mokum", Gazetteer().get("nl/amsterdam")))
        [search] = list_searches(connection, owner)
    reapply_places(home)
    assert (
        list(search.filters.places)
        == keys(home)
        == ["nl/amsterdam/centrum/jordaan", "nl/amsterdam/polderhoek"]
    )


@sqlite_only
@pytest.mark.parametrize(
    ("text", "message"), [("Ikota", "already names"), ("Ikate, Lagos", "one name"), ("", "one")]
)
def test_an_alias_that_would_confuse_is_refused(home, text, message):
    with pytest.raises(UsageError, match=message):
        alias(home, text, "Ikeja")


def test_unmatched_text_and_counts(home):
    addresses = ["Pearl Gardens, Lagos", "Pearl Gardens, Lagos", "Somewhere", "lagos", "Ikate, Lagos"]
    store(home, *(advert(n, address=address, country="NG") for n, address in enumerate(addresses)))
    with home.db.read() as connection:
        assert list(unmatched_texts(connection)) == [
            (2, "Pearl Gardens, Lagos", "Lagos", "NG"),
            (1, "Somewhere", None, "NG"),
        ]
        assert listings_by_place(connection) == {
            "ng/lagos": 4,
            "ng/lagos/lekki": 1,
            "ng/lagos/lekki/ikate": 1,
        }


@sqlite_only
def test_the_commands_close_the_gaps(home, doorstep, tmp_path):
    tartu = {"city": "Tartu", "country": "EE"}
    store(
        home,
        advert(1, latitude=58.385, longitude=26.715, **tartu),
        advert(2, neighbourhood="Vanalinn", **tartu),
        advert(3, address="Raatuse 22", **tartu),
    )
    assert "Raatuse 22" in doorstep("places", "unmatched").stdout
    (tmp_path / "tartu.geojson").write_text(TARTU, encoding="utf-8")
    assert (
        "Listings changed: 2."
        in doorstep("places", "import", tmp_path / "tartu.geojson", "--city", "Tartu").stdout
    )
    doorstep("places", "alias", "Raatuse", "Ülejõe")
    assert keys(home) == ["ee/tartu/kesklinn/vanalinn", "ee/tartu/kesklinn/vanalinn", "ee/tartu/ulejoe"]
    listed = [line.split()[:2] for line in doorstep("places", "list").stdout.splitlines() if "ee/" in line]
    assert listed == [["Tartu", "3"], ["Kesklinn", "2"], ["Vanalinn", "2"], ["Ülejõe", "1"]]
