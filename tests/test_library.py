"""The Python API."""

import json
from decimal import Decimal

import pandas
import pytest

import doorstep
from doorstep.model import UsageError
from doorstep.search.filters import Filters
from tests.support.listings import make_listing, store
from tests.support.marks import sqlite_only


@sqlite_only
def test_a_home_opens_and_yields_typed_values(stocked, folder, tmp_path):
    with doorstep.open(folder) as installation:
        [listing] = installation.listings(Filters(places=("Helsinki",), strict=True))
        assert (listing.price, listing.attributes["lift"]) == (Decimal("1234.5"), True)
        assert [one.status for one in installation.properties()] == ["active", "active", "removed"]
        assert [one.kind for one in installation.events(Filters(transaction="sale"))] == ["listed", "removed"]
        frame = pandas.DataFrame(installation.properties()).astype({"price": float})
        assert frame.groupby("transaction")["price"].max().to_dict() == {"rent": 1234.5, "sale": 400000}
        assert installation.export("listings", tmp_path / "homes.parquet") == 3


def test_a_mistyped_folder_is_not_made_into_a_new_home(tmp_path):
    with pytest.raises(UsageError, match="no Doorstep home"), doorstep.open(tmp_path / "typo"):
        pass


@sqlite_only
def test_adverts_and_homes_carry_their_warnings(installation, folder, tmp_path):
    store(installation, make_listing("1", 450, feature_words={"irreversible_payment": "Western Union"}))
    expected = ["It asks for a payment that cannot be undone: “Western Union”."]
    with doorstep.open(folder) as library:
        assert [one.warnings for one in (*library.listings(), *library.properties())] == [expected] * 2
        for dataset in ("listings", "properties"):
            library.export(dataset, tmp_path / "out.csv")
            assert json.loads(pandas.read_csv(tmp_path / "out.csv").warnings[0]) == expected
