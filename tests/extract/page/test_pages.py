"""Each folder in pages/ is one case: a page, and the values that must be read from it."""

import json
from pathlib import Path

import pytest

from doorstep.extract.page.dom.document import open_document
from doorstep.extract.page.generic import read_generic
from doorstep.model import Hints
from doorstep.model.plain import plain_page

CASES = sorted(Path(__file__).with_name("pages").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_page_is_read_as_expected(case):
    expected = json.loads((case / "expected.json").read_text("utf-8"))
    request = expected.pop("request")
    content = next(case.glob("page.*")).read_bytes()
    document = open_document(content, request["url"], status=request.get("status", 200))
    page = read_generic(document, Hints(**request.get("hints", {})))

    read = plain_page(page) | {"removal_reason": page.removal_reason}
    wanted = expected.setdefault("listings", [])
    keys = [*wanted, *[["url"]] * len(read["listings"])]
    read["listings"] = [
        {key: one[key] for key in names} for one, names in zip(read["listings"], keys, strict=False)
    ]
    assert {key: read[key] for key in expected} == expected
