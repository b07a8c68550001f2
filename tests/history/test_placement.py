import pytest

from doorstep.alerts.searches import follow_moved_places, list_searches, save_search
from doorstep.history.intake import store_sightings
from doorstep.history.placement import reapply_places
from doorstep.history.sightings import Sighting
from doorstep.model import UsageError
from doorstep.places import Gazetteer
from doorstep.places.edits import add_alias, remove_alias
from doorstep.places.stored import listings_by_place, stored_place, unmatched_texts
from doorstep.search.filters import Filters
from doorstep.store.schema.history import events, listings, properties
from doorstep.store.schema.places import places
from doorstep.store.users import operator_id
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.places import TARTU


def keys(installation, table=listings):
    return [row.place_key for row in rows(installation, table)]


def alias(installation, text, name, change=add_alias):
    with installation.db.write() as connection:
        change(connection, text, stored_place(connection, name))
    return reapply_places(installation)


def test_places_are_learned_as_listings_are_recorded(installation):
    store(
        installation,
        make_listing(1, address="Oranienstr. 5, Kreuzberg, Berlin", country="DE"),
        make_listing(
            2, city="Berlin", neighbourhood="Kreuzberg", country="DE", latitude=52.5, longitude=13.42
        ),
    )
    assert keys(installation) == ["de/berlin/kreuzberg"] * 2
    assert [row.key for row in rows(installation, places)] == ["de/berlin", "de/berlin/kreuzberg"]
    assert rows(installation, listings)[0].geo_precision == "neighbourhood"
    assert reapply_places(installation) == 0


def test_one_process_sees_what_another_learned(installation, make_installation, clock):
    store(installation, make_listing(1, city="Berlin", country="DE"))
    store(
        make_installation(clock=clock),
        make_listing(2, city="Berlin", neighbourhood="Kreuzberg", country="DE"),
    )
    store(installation, make_listing(3, city="Berlin", neighbourhood="Kreutzberg", country="DE"))
    assert keys(installation)[1:] == ["de/berlin/kreuzberg"] * 2


def test_a_place_learned_in_a_failed_transaction_is_learned_again(installation):
    with pytest.raises(ZeroDivisionError), installation.db.write() as connection:
        store_sightings(
            connection,
            installation,
            [make_listing(city="Berlin", country="DE")],
            Sighting(via="card", at=installation.now()),
        )
        raise ZeroDivisionError
    store(installation, make_listing(city="Berlin", country="DE"))
    assert [row.key for row in rows(installation, places)] == ["de/berlin"]


def test_an_alias_moves_listings_and_their_properties_and_can_be_taken_back(installation):
    store(
        installation,
        make_listing(1, address="12 Admiralty Way, Lagos", country="NG"),
        make_listing(2, city="Lagos", country="NG"),
    )
    assert alias(installation, "Admiralty Way", "Lekki Phase 1") == 1
    assert (
        keys(installation) == keys(installation, properties) == ["ng/lagos/lekki/lekki-phase-1", "ng/lagos"]
    )
    moved = rows(installation, properties)[0]
    assert (moved.latitude, moved.geo_precision) == (6.445, "neighbourhood")
    assert [event.kind for event in rows(installation, events)] == ["listed", "listed"]

    assert alias(installation, "admiralty way", "Lekki Phase 1", remove_alias) == 1
    assert keys(installation, properties) == ["ng/lagos"] * 2
    assert rows(installation, listings)[0].neighbourhood is None


def test_an_alias_replaces_a_place_that_was_learned_under_that_name(installation):
    store(installation, make_listing(1, city="Grachtenstad", neighbourhood="Jordaan", country="NL"))
    assert keys(installation) == ["nl/grachtenstad/jordaan"]
    alias(installation, "Grachtenstad", "Amsterdam")
    assert keys(installation) == ["nl/amsterdam/centrum/jordaan"]
    assert [row.key for row in rows(installation, places)] == ["nl/amsterdam"]


def test_saved_searches_follow_a_replaced_place(installation):
    store(installation, make_listing(1, city="Grachtenstad", neighbourhood="Jordaan", country="NL"))
    store(installation, make_listing(2, city="Grachtenstad", neighbourhood="Polderhoek", country="NL"))
    with installation.db.write() as connection:
        owner = operator_id(connection, installation.now())
        save_search(
            connection,
            owner,
            "mine",
            Filters(places=("nl/grachtenstad/jordaan", "nl/grachtenstad/polderhoek")),
            [],
            now=installation.now(),
        )
        follow_moved_places(
            connection, add_alias(connection, "Grachtenstad", Gazetteer().get("nl/amsterdam"))
        )
        [search] = list_searches(connection, owner)
    reapply_places(installation)
    assert (
        list(search.filters.places)
        == keys(installation)
        == ["nl/amsterdam/centrum/jordaan", "nl/amsterdam/polderhoek"]
    )


@sqlite_only
@pytest.mark.parametrize(
    ("text", "message"), [("Ikota", "already names"), ("Ikate, Lagos", "one name"), ("", "one")]
)
def test_an_alias_that_would_confuse_is_refused(installation, text, message):
    with pytest.raises(UsageError, match=message):
        alias(installation, text, "Ikeja")


def test_unmatched_text_and_counts(installation):
    addresses = ["Pearl Gardens, Lagos", "Pearl Gardens, Lagos", "Somewhere", "lagos", "Ikate, Lagos"]
    store(
        installation, *(make_listing(n, address=address, country="NG") for n, address in enumerate(addresses))
    )
    with installation.db.read() as connection:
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
def test_the_commands_close_the_gaps(installation, doorstep, tmp_path):
    tartu = {"city": "Tartu", "country": "EE"}
    store(
        installation,
        make_listing(1, latitude=58.385, longitude=26.715, **tartu),
        make_listing(2, neighbourhood="Vanalinn", **tartu),
        make_listing(3, address="Raatuse 22", **tartu),
    )
    assert "Raatuse 22" in doorstep("places", "unmatched").stdout
    (tmp_path / "tartu.geojson").write_text(TARTU, encoding="utf-8")
    assert (
        "Listings changed: 2."
        in doorstep("places", "import", tmp_path / "tartu.geojson", "--city", "Tartu").stdout
    )
    doorstep("places", "alias", "Raatuse", "Ülejõe")
    assert keys(installation) == [
        "ee/tartu/kesklinn/vanalinn",
        "ee/tartu/kesklinn/vanalinn",
        "ee/tartu/ulejoe",
    ]
    listed = [line.split()[:2] for line in doorstep("places", "list").stdout.splitlines() if "ee/" in line]
    assert listed == [["Tartu", "3"], ["Kesklinn", "2"], ["Vanalinn", "2"], ["Ülejõe", "1"]]
