"""What the readers say of a table, besides its rows."""

from doorstep.records.read.roll import open_roll, read_parcels
from doorstep.records.read.signals import open_signals, read_signals
from doorstep.records.read.summary import summarise


def test_a_roll_tells_of_unused_columns_missing_fields_and_unread_values():
    sheet = open_roll(
        b"pin,Situs,Owner,Value,Ward Boss\n1,1 Elm St,ADA,9000,X\n2,2 Elm St,BO,ask us,Y\n", "r.csv", {}
    )
    assert [one.value for one in read_parcels(sheet)] == [9000, None]
    assert summarise(sheet) == {
        "columns": {"pin": "parcel_id", "Situs": "address", "Owner": "owner", "Value": "value"},
        "unused": ["Ward Boss"],
        "warnings": [
            "No row has a mailing address.",
            "In row 2, its value is not a sum of money: 'ask us', so it is left unknown.",
        ],
    }


def test_a_table_of_records_tells_when_no_row_has_a_date():
    sheet = open_signals(b"address,date,amount\n1 Elm St,,5\n", "s.csv", {}, "lien")
    assert len(list(read_signals(sheet, "lien"))) == 1
    assert summarise(sheet)["warnings"] == ["No row has a date."]
