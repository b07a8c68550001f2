"""`doorstep duplicates`, from a file to a corrected export."""

import pytest
from typer.testing import CliRunner

from doorstep.cli.app import app
from doorstep.model import UsageError
from tests.support.listings import store
from tests.support.marks import sqlite_only
from tests.support.properties import flat, grouped

pytestmark = sqlite_only

AT = {"address": "Tulpstraat 33"}
FILE = """source,external_id,price,currency,transaction,area_m2,rooms,address,city,country
north,1,1500,EUR,rent,62,3,Tulpstraat 33,Delft,NL
south,7,1500,EUR,rent,62,3,Tulpstraat 33,Delft,NL
south,8,1500,EUR,rent,62,3,Tulpstraat 35,Delft,NL
"""


def duplicates(*words, typed=None):
    return CliRunner().invoke(app, ["duplicates", *words], input=typed, catch_exceptions=False).output


def test_an_import_is_matched_and_its_judgements_are_exported(doorstep, tmp_path):
    (tmp_path / "homes.csv").write_text(FILE)
    doorstep("import", tmp_path / "homes.csv")
    [row] = doorstep.export("duplicates")
    assert (row["external_id_a"], row["external_id_b"], row["verdict"]) == ("1", "7", "same")
    assert "address (same building)" in row["explanation"]
    assert "no advert 'north:9'" in doorstep("duplicates", "split", "north:9", status=2).stderr


def test_list_explain_split_merge_and_undo(installation):
    store(
        installation,
        flat("north", **AT),
        flat("127.0.0.1:80", "x:1", **AT),
        flat("west", address="Tulpstraat 35"),
    )
    listed = duplicates("list")
    assert "north:1" in listed and "127.0.0.1:80:x:1" in listed and "west:1" not in listed
    assert "address (same building)" in duplicates("explain", "1")
    assert "rules it out" in duplicates("explain", "north:1", "west:1")
    assert "undo 1" in duplicates("split", "127.0.0.1:80:x:1")
    assert "different (decision 1 by operator)" in duplicates("explain", "1")
    assert "property 1" in duplicates("merge", "2", "1")
    assert grouped(installation) == [[1, 3], [2]]
    duplicates("undo", "1")
    duplicates("undo")
    assert "3" in duplicates("rematch")
    assert grouped(installation) == [[1, 2], [3]]


def test_review_lists_the_pairs_or_asks_about_those_still_open(installation):
    store(
        installation,
        flat("a", title="[red]\x1b[2J", **AT),
        flat("b", "1", floor=1, **AT),
        flat("b", "2", floor=2, **AT),
    )
    assert duplicates("review").count("unsure") == 2
    asked = duplicates("review", "--ask", typed="what\ny\n")
    assert "[red]" in asked and "\x1b" not in asked
    assert asked.count("The chance") == 1
    assert grouped(installation) == [[1, 2], [3]]
    assert "Nothing awaits review" in duplicates("review")


def test_train_shows_the_weights_that_moved(installation):
    for n in range(1, 11):
        at = {"address": f"Tulpstraat {n}"}
        store(installation, flat("a", n, bathrooms=1, **at), flat("b", n, bathrooms=1 + n % 2, **at))
        duplicates(*(("split", f"b:{n}") if n % 2 else ("merge", f"a:{n}", f"b:{n}")))
    trained = duplicates("train")
    assert "5 same and 5 different" in trained and "bathrooms" in trained
    assert "default model" in duplicates("train", "--forget")


@pytest.mark.parametrize(
    "words", [("explain", "9" * 30), ("explain", "1", "1"), ("split", "1"), ("merge", "1")]
)
def test_wrong_names_get_a_plain_error(installation, words):
    store(installation, flat("a", **AT), flat("b", **AT))
    with pytest.raises(UsageError):
        duplicates(*words)
