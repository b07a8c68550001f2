"""What release 0.2.0 stored opens whole: as a home, and from its backup on either database."""

import json
from pathlib import Path

import pytest

from doorstep.installation import open_installation
from doorstep.ops import restore
from doorstep.store.schema.collect import documents
from tests.store.first_release.reading import answers, exports
from tests.store.second_release.make import LATER_LISTS
from tests.support.api import open_site
from tests.support.listings import rows
from tests.support.releases import WAYS, opened_release, without_additions

KEPT = Path(__file__).with_name("second_release")
EXPECTED = json.loads((KEPT / "expected.json").read_text("utf-8"))


@pytest.fixture(params=WAYS)
def old(request, folder):
    yield from opened_release(KEPT, request, folder)


async def test_it_opens_whole(old):
    assert all(EXPECTED["exports"].values()) and all(EXPECTED["answers"].values())
    assert without_additions(exports(old), EXPECTED["exports"]) == EXPECTED["exports"]
    assert {len(old.raw.get(row.hash)) == row.size for row in rows(old, documents)} == {True}
    async with open_site(old) as site:
        found = await answers(site.client(EXPECTED["secrets"]["session"]), *LATER_LISTS)
    assert without_additions(found, EXPECTED["answers"]) == EXPECTED["answers"]


@pytest.mark.parametrize("old", ["backup on sqlite"], indirect=True)
def test_its_backup_is_restored_once_there_is_a_later_format(monkeypatch, old, tmp_path):
    monkeypatch.setattr(restore, "revisions", lambda: ["later"])
    restore.restore(tmp_path / "later", KEPT / "backup.zip")
    with open_installation(tmp_path / "later", clock=old.now) as later:
        assert exports(later) == exports(old)
