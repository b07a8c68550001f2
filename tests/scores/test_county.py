import json
import runpy
from collections import Counter
from decimal import Decimal
from unittest.mock import patch

from doorstep.store.schema.records import parcels, signals
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.needs import SHARED, shared_data
from tests.support.records import load


@sqlite_only
def test_county_tables_are_read_with_no_corrections(installation):
    folder, score = shared_data("county"), runpy.run_path(str(SHARED / "scorers/county.py"))["score"]

    def held(folder, about, _notes):
        name, is_roll = about["file"], about["what"] == "roll"
        table = parcels if is_roll else signals
        before = {row.id for row in rows(installation, table)}
        load(
            installation,
            (folder / name).read_bytes(),
            "roll" if is_roll else about["kind"],
            name,
            county=name,
        )
        return [
            {
                key: float(value) if isinstance(value, Decimal) else value
                for key, value in row._asdict().items()
            }
            for row in rows(installation, table)
            if row.id not in before
        ]

    with patch.dict(score.__globals__, load=held):
        files = map(json.loads, (folder / "files.jsonl").read_text("utf-8").splitlines())
        total = sum((score(folder, about)[0] for about in files), Counter())
    assert (total["count_right"], total["wrong"]) == (17, 0)
    assert total["right"] / total["fields"] >= 0.995
