import runpy
from argparse import Namespace
from unittest.mock import patch

from doorstep.extract.tables import table_options, table_page
from doorstep.model import Hints
from doorstep.model.plain import plain_page
from doorstep.places import locate
from tests.support.needs import SHARED, score, shared_data


def test_real_exports_are_read():
    figures = score("tables")
    assert figures["lost"] == 0
    assert figures["read"] >= 0.98
    assert figures["right"] >= 0.97
    assert figures["wrong"] == 0


def parse(file, *words):
    """As the command does, but in this process."""
    options = {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=True)}
    columns = table_options(columns=options.pop("columns", None))
    page = table_page(file, file.name, Hints(**options), columns)
    for listing in page.listings:
        locate(listing)
    return plain_page(page)


def test_real_scrapes_are_read_unaided():
    folder = shared_data("scrapes")
    scoring = runpy.run_path(str(SHARED / "score"), run_name="scorer")["score_tables"]
    with patch.dict(scoring.__globals__, parse=parse):
        figures = scoring(folder, Namespace(verbose=True))
    print(figures)
    assert figures["lost"] == 0
    assert figures["right"] >= 0.98
    assert figures["wrong"] <= 0.017  # the labels keep a file's spelling of a city, such as `szczecin`
