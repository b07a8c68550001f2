import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from doorstep.model import DoorstepError, Listing
from doorstep.places import Gazetteer, files, locate, new_place
from doorstep.places.files import read_places
from doorstep.places.geojson import read_features
from doorstep.places.geonames import read_geonames
from doorstep.places.lookup import find_place
from tests.support.places import TARTU, geojson, geonames_row, square

IN_TARTU = {"country": "EE", "city": "Tartu"}
ESTONIA = "".join(
    [
        geonames_row("Kalamaja", 59.447, 24.735, "PPLX"),
        geonames_row("Tallinn", 59.437, 24.753, "PPLC", 400_000, "TLL,Reval,tallin,Таллин"),
        geonames_row("Viimsi", 59.5, 24.83, population=2000),
        geonames_row("Viimsi", 58.0, 27.0, population=20),
        geonames_row("Tühiküla", 58.5, 25.0),
        geonames_row("Ülemiste järv", 59.4, 24.77, "LK"),
    ]
)


@pytest.fixture
def read(tmp_path):
    def read(content, gazetteer=None, **options):
        path = tmp_path / "places"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_places(path, gazetteer or Gazetteer(), **options)

    return read


def keys(places):
    return sorted(place.key for place in places)


def test_a_shape_inside_another_is_its_child(read):
    found = read(TARTU, **IN_TARTU)
    assert keys(found) == ["ee/tartu", "ee/tartu/kesklinn", "ee/tartu/kesklinn/vanalinn", "ee/tartu/ulejoe"]
    assert find_place(Gazetteer(found), "over the river").centre == (58.39, 26.76)
    assert keys(read(TARTU, Gazetteer(found), **IN_TARTU)) == keys(found)[1:]
    later = read(geojson(square("Raadi", 26.75, 58.38, 0.01)), Gazetteer(found))
    assert keys(later) == ["ee/tartu/ulejoe/raadi"]


@pytest.mark.parametrize(
    ("text", "point", "precision", "expected"),
    [
        (None, (58.385, 26.715), "exact", "Vanalinn"),
        ("Ülejõe, Tartu", (58.385, 26.715), "exact", "Vanalinn"),
        ("Vanalinn, Tartu", (58.375, 26.705), "street", "Kesklinn"),
        ("Turg, Tartu", (58.375, 26.705), "exact", "Turg"),
        ("Ülejõe, Tartu", (58.385, 26.715), "city", "Ülejõe"),
        ("Ülejõe, Tartu", (58.3, 26.6), "exact", "Ülejõe"),
    ],
)
def test_boundaries_place_exact_coordinates(read, text, point, precision, expected):
    gazetteer = Gazetteer([*read(TARTU, **IN_TARTU), new_place("ee/tartu/kesklinn", "Turg")])
    listing = Listing(
        address=text, country="EE", latitude=point[0], longitude=point[1], geo_precision=precision
    )
    assert locate(listing, gazetteer).name == expected


def test_a_starter_place_gains_its_boundary_and_keeps_its_key(read):
    [place] = read(geojson(square("LEKKI PH 1", 3.46, 6.43, 0.02)), city="Lagos")
    assert (place.key, place.name) == ("ng/lagos/lekki/lekki-phase-1", "Lekki Phase 1")
    assert locate(Listing(latitude=6.44, longitude=3.47), Gazetteer([place])).key == place.key


def test_features_of_one_name_are_one_place_and_a_crossed_outline_is_repaired(read):
    bow_tie = square("Saared", 26.8, 58.3, 0.02)
    ring = bow_tie["geometry"]["coordinates"][0]
    ring[1], ring[2] = ring[2], ring[1]
    gazetteer = Gazetteer(read(geojson(square("Saared", 26.7, 58.3, 0.02), bow_tie), **IN_TARTU))
    assert gazetteer.at((58.31, 26.71)).name == gazetteer.at((58.31, 26.802)).name == "Saared"


def test_the_city_may_come_from_a_property_or_be_the_feature(read):
    assert (
        keys(read(geojson(square("Turg", 26.7, 58.3, 0.1, city="Tartu")), country="EE"))[1] == "ee/tartu/turg"
    )
    assert keys(read(geojson(square("Elva", 26.4, 58.2, 0.1)), country="EE", are_cities=True)) == ["ee/elva"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_encoding_makes_no_difference(read, encoding):
    assert read(TARTU.encode(encoding), **IN_TARTU) == read(TARTU, **IN_TARTU)
    assert read(ESTONIA.replace("\n", "\r\n\r\n").encode(encoding)) == read(ESTONIA)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (TARTU, {"country": "EE"}, "--city"),
        (TARTU, {"city": "Tartu"}, "--country"),
        (TARTU.replace('"name"', '"asum"'), IN_TARTU, "--name-field.*asum"),
        (TARTU[:-30], IN_TARTU, "not valid JSON"),
        ('{"type": "Topology"}', IN_TARTU, "not GeoJSON"),
        (geojson(square("Centrum", 121000, 487000, 500)), {"city": "Amsterdam"}, "WGS 84"),
        (geojson(square("Centrum", 52.36, 4.88, 0.02)), {"city": "Amsterdam"}, "longitude before"),
        (ESTONIA + "name,latitude,longitude\n", {}, "Line 7 is not a GeoNames row"),
        ("", {}, "holds no"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(read, content, options, message):
    with pytest.raises(DoorstepError, match=message):
        read(content, **options)


def test_a_name_holds_nothing_that_a_database_would_refuse(read):
    assert read(ESTONIA.replace("Kalamaja", "Kalamaja\0")) == read(ESTONIA)
    assert read(TARTU.replace("Vanalinn", "Vanalinn\\u0000"), **IN_TARTU) == read(TARTU, **IN_TARTU)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 100)
    with pytest.raises(DoorstepError, match="is over"):
        read(ESTONIA)


def test_geonames_gives_towns_and_their_parts(read, tmp_path):
    found = read(ESTONIA)
    assert keys(found) == ["ee/tallinn", "ee/tallinn/kalamaja", "ee/viimsi", "ee/viimsi-58n-27e"]
    assert found[0].aliases == ("Reval", "Таллин")
    assert set(keys(read(ESTONIA, Gazetteer(found)))) <= set(keys(found))
    with zipfile.ZipFile(tmp_path / "EE.zip", "w") as archive:
        archive.writestr("readme.txt", "About this dump")
        archive.writestr("EE.txt", ESTONIA)
    assert read_places(tmp_path / "EE.zip", Gazetteer()) == found


def test_geonames_makes_no_second_place_of_a_starter_one(read):
    rows = [("Lagos", 6.45, 3.39, "PPLA2", 9_000_000), ("Ikeja", 6.6, 3.34, "PPLA", 300_000)]
    [lagos] = read("".join(geonames_row(*row, country="NG") for row in rows))
    assert lagos.key == "ng/lagos"
    assert Gazetteer([lagos]).centre("ng/lagos") == Gazetteer().centre("ng/lagos")


JSON = st.recursive(
    st.none() | st.floats() | st.integers(-200, 200) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=5),
    max_leaves=15,
)


@given(st.sampled_from(["Point", "Polygon", "MultiPolygon", "LineString", "GeometryCollection"]), JSON)
def test_any_geometry_is_read_or_refused(kind, coordinates):
    feature = {"properties": {"name": "A"}, "geometry": {"type": kind, "coordinates": coordinates}}
    try:
        features = read_features(json.dumps(feature), None)
    except DoorstepError as error:
        assert "'A'" in str(error)
    else:
        assert all(feature.shape.is_valid for feature in features)


@given(st.integers(0, 18), st.text(max_size=8))
def test_any_cell_of_a_geonames_row_is_read_or_refused(column, cell):
    cells = geonames_row("Elva", 58.2, 26.4, population=5000).split("\t")
    cells[column] = cell
    try:
        places = read_geonames("\t".join(cells), Gazetteer(), None)
    except DoorstepError as error:
        assert "Line" in str(error)
    else:
        assert all(place.key.count("/") == 1 for place in places)
