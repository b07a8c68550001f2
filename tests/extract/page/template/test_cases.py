"""Each folder in cases/ is a page, its URL with the values expected of it, and perhaps its own profile."""

import json
from pathlib import Path

import pytest

from doorstep.extract.page.reader import read_page
from doorstep.model.plain import plain_page
from doorstep.profiles import load_profiles

CASES = sorted((Path(__file__).parent / "cases").iterdir())


def trimmed(got, expected):
    """`got` with only the keys that `expected` names. Lists keep their length."""
    if isinstance(got, dict) and isinstance(expected, dict):
        return {key: trimmed(got.get(key, "<absent>"), value) for key, value in expected.items()}
    if isinstance(got, list) and isinstance(expected, list) and len(got) == len(expected):
        return [trimmed(one, other) for one, other in zip(got, expected, strict=True)]
    return got


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_page_gives_the_expected_values(folder):
    case = json.loads((folder / "case.json").read_text("utf-8"))
    [file] = folder.glob("page.*")

    page = read_page(
        file.read_bytes(), case["url"], status=case.get("status", 200), profiles=load_profiles(folder)
    )

    assert trimmed(plain_page(page) | {"drifted": page.drifted}, case["expected"]) == case["expected"]
