import io
import json
import zipfile
from decimal import Decimal

import pytest
import xlsxwriter

from doorstep.model import DoorstepError, UsageError
from doorstep.records.collect.files import files_at, unpacked
from doorstep.records.read.columns import ROLL as FIELDS
from doorstep.records.read.columns import map_columns, read_corrections
from doorstep.records.read.roll import open_roll, read_parcels
from doorstep.store.schema.collect import rejects
from doorstep.store.schema.records import parcels
from tests.support.listings import rows
from tests.support.records import ROLL, load, table

SQUARE = [[[-84.2, 39.7], [-84.1, 39.7], [-84.1, 39.8], [-84.2, 39.8], [-84.2, 39.7]]]


def read(content, name="roll.csv"):
    return list(read_parcels(open_roll(content.encode() if isinstance(content, str) else content, name, {})))


@pytest.mark.parametrize(
    ("headers", "fields"),
    [
        (
            "APN,Situs Address,Situs City,Owner Name,Address,City,State,Zip,Total Value",
            "parcel_id,address,town,owner,mail_address,mail_town,mail_state,mail_postcode,value",
        ),
        (
            "PARCEL_NO,OWN_NAME,OWN_ADDR1,OWN_CITY,OWN_STATE,PHY_ADDR1,PHY_CITY,PHY_ZIP",
            "parcel_id,owner,mail_address,mail_town,mail_state,address,town,postcode",
        ),
        (
            "Parcel #,House No,Pre Dir,Street Name,Street Type,Unit,City,Mailing Address,Mailing Zip",
            "parcel_id,house_number,direction,street,street_type,unit,town,mail_address,mail_postcode",
        ),
    ],
)
def test_a_countys_own_headers_are_understood(headers, fields):
    assert ",".join(map_columns(dict.fromkeys(headers.split(","), ()), FIELDS, {}).values()) == fields


def test_an_address_in_several_columns_is_put_together():
    [parcel] = read("pin,house no,dir,street name,suffix,unit,zip\n007,12,N,ALDER,ST,4B,2134\n")
    assert (parcel.parcel_id, parcel.address, parcel.postcode) == ("007", "12 N ALDER ST #4B", "02134")


def test_columns_with_strange_headers_are_told_by_what_they_hold():
    [parcel, _] = read("KEY7,WHERE,X\n0012-345,12 Alder St,1\n0012-346,14 Alder St,2\n")
    assert (parcel.parcel_id, parcel.address) == ("0012-345", "12 Alder St")


def test_a_workbook_keeps_leading_zeros():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(
            [["Elm County roll"], ["Parcel ID", "Address", "Value"], ["0012", "1 Elm St", 9.5]]
        ):
            sheet.write_row(at, 0, row)
    [(name, content)] = unpacked("roll.xlsx", file.getvalue(), 10**6)
    [parcel] = read(content, name)
    assert (parcel.parcel_id, parcel.value) == ("0012", Decimal("9.5"))


def test_geojson_gives_a_boundary_and_a_point_inside_it():
    shape = {"type": "Polygon", "coordinates": SQUARE}
    feature = {"type": "Feature", "properties": {"PIN": "007", "SITUS": "1 Elm St"}, "geometry": shape}
    [parcel] = read(json.dumps({"type": "FeatureCollection", "features": [feature]}), "roll.geojson")
    assert (parcel.parcel_id, json.loads(parcel.boundary)) == ("007", shape)
    assert (parcel.latitude, parcel.longitude) == pytest.approx((39.75, -84.15))


def test_a_shapefile_on_a_state_grid_is_turned_into_degrees(tmp_path):
    import geopandas
    import shapely

    frame = geopandas.GeoDataFrame({"PARID": ["007"]}, geometry=[shapely.Polygon(SQUARE[0])], crs=4326)
    frame.to_crs(3735).to_file(tmp_path / "lots.shp")
    [(name, content)] = files_at(tmp_path / "lots.shp", 10**6)
    [parcel] = read(content, name)
    assert parcel.parcel_id == "007"
    assert (parcel.latitude, parcel.longitude) == pytest.approx((39.75, -84.15), abs=1e-3)
    assert list(files_at(tmp_path, 10**6)) == [(name, content)]
    (tmp_path / "lots.shx").unlink()
    with pytest.raises(DoorstepError, match=r"needs its \.shp"):
        read(next(files_at(tmp_path / "lots.shp", 10**6))[1])


def test_a_zip_that_unpacks_past_the_limit_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("roll.csv", "0" * 100_000)
    with pytest.raises(DoorstepError, match="max_bytes"):
        list(unpacked("roll.zip", file.getvalue(), 10_000))


def test_zips_in_a_zip_share_the_limit():
    def packed(**files):
        with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name.replace("_", "."), content)
        return file.getvalue()

    inner = packed(roll_csv="0" * 6000)
    assert len(list(unpacked("all.zip", packed(a_zip=inner), 10_000))) == 1
    with pytest.raises(DoorstepError, match="max_bytes"):
        list(unpacked("all.zip", packed(a_zip=inner, b_zip=inner), 10_000))


def test_a_value_of_nothing_is_unknown():
    assert [one.value for one in read("pin,market value\n1,0000000\n2,5\n")] == [None, 5]


def test_an_export_that_failed_is_not_taken_for_a_roll():
    with pytest.raises(DoorstepError, match="empty"):
        read("\r\n")


def test_a_newer_roll_updates_parcels_and_keeps_what_it_does_not_state(installation):
    load(installation, ROLL, "roll")
    newer = load(
        installation, "PARID,MARKET_VALUE\nA01 0001,111\nA01 0002,120000\nA01 0009,5\nA01 0009,6\n", "roll"
    )
    assert newer["counts"] == {"rows": 4, "new": 1, "updated": 1, "unchanged": 1, "repeated": 1}
    first, *_, last = sorted(rows(installation, parcels), key=lambda row: row.parcel_id)
    assert (first.value, first.owner, first.absentee, last.value) == (111, "ARKWELL ADA", False, 5)


def test_the_same_address_in_another_state_is_absentee(installation):
    load(
        installation,
        ROLL
        + "A01 0006,20 ALDER ST,X,20 ALDER ST,ELM GROVE OH 45999\nA7,22 ALDER ST,Y,22 ALDER ST,FAR TX 79999",
        "roll",
    )
    assert [row.absentee for row in rows(installation, parcels)][-2:] == [False, True]


def test_a_correction_is_remembered_for_the_county(installation):
    content = table("Ref,Held by", ("1", "ADA"))
    assert "Say which column holds it." in load(installation, content, "roll")["message"]
    load(
        installation,
        content,
        "roll",
        corrections=read_corrections(["ref=parcel_id", "Held by=owner"], FIELDS),
    )
    load(installation, table("Ref,Held by", ("2", "BRAM")), "roll", county="ELM")
    assert [(row.parcel_id, row.owner) for row in rows(installation, parcels)] == [
        ("1", "ADA"),
        ("2", "BRAM"),
    ]
    assert [row.closed_at for row in rows(installation, rejects)] == [installation.now()]
    assert load(installation, content, "roll", county="Oak")["outcome"] == "failed"
    with pytest.raises(UsageError, match="HEADER=FIELD"):
        read_corrections(["Ref=colour"], FIELDS)


def test_a_row_with_no_id_or_a_rounded_one_is_a_reject(installation):
    file = load(
        installation,
        table("pin,address", ("", "1 Elm St"), ("1.23E+11", "2 Elm St"), (7, "3 Elm St")),
        "roll",
    )
    assert (file["counts"]["new"], file["counts"]["rejects"]) == (1, 2)
    assert [row.reason[:29] for row in rows(installation, rejects)] == [
        "it has no parcel id",
        "its parcel_id was rounded by ",
    ]
