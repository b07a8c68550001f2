"""The Python API."""

from decimal import Decimal

import pandas
import pytest

import doorstep
from doorstep.model import UsageError
from doorstep.search.filters import Filters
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
