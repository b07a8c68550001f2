"""A raw store serves one installation, as each would prune the other's pages."""

import shutil
from contextlib import ExitStack
from datetime import timedelta

import pytest

from doorstep.installation import open_installation
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.prune import prune
from doorstep.jobs.server import keep_serving
from doorstep.ops.backup import back_up
from doorstep.ops.move import move_installation
from doorstep.ops.restore import restore
from doorstep.settings import Settings
from doorstep.store.raw import OWNER, StoreTaken
from tests.support.listings import make_listing, store


@pytest.fixture
def opened(tmp_path):
    with ExitStack() as stack:
        yield lambda name, **settings: stack.enter_context(
            open_installation(tmp_path / name, settings=Settings(**settings))
        )


@pytest.fixture
def shared(tmp_path, monkeypatch):
    monkeypatch.setenv("DOORSTEP_RAW_URL", str(tmp_path / "pages"))
    return tmp_path / "pages"


@pytest.mark.parametrize("kind", ["shared", "bucket"])
async def test_a_second_installation_is_refused_and_prunes_nothing(opened, request, kind):
    location = str(request.getfixturevalue(kind))
    first, second = opened("first", raw_url=location), opened("second", raw_url=location)
    digest = first.raw.put(b"page")
    with pytest.raises(StoreTaken, match="another installation"):
        second.raw.put(b"other")
    with pytest.raises(StoreTaken):
        prune(second, grace=-timedelta(hours=1))
    async with open_collector(second) as collector:
        with pytest.raises(StoreTaken):
            await keep_serving(collector)
    assert list(first.raw.hashes()) == [digest]


def test_workers_of_one_database_share_it_but_a_shell_without_the_url_does_not(opened, postgres, tmp_path):
    with postgres.database(template="migrated") as url:
        server = opened("server", database_url=url)
        worker = opened("worker", database_url=url, raw_url=str(tmp_path / "server" / "raw"))
        assert server.raw.put(b"page") == worker.raw.put(b"page")
        with pytest.raises(StoreTaken):
            prune(opened("server"))


def test_a_restore_takes_over_its_own_store_and_no_other(opened, shared, tmp_path):
    first, stranger = opened("first"), opened("stranger", raw_url="own")
    first.raw.put(b"page")
    for one in (first, stranger):
        store(one, make_listing())
    with pytest.raises(StoreTaken):
        restore(tmp_path / "new", back_up(stranger, tmp_path / "stranger.zip").path)

    restore(tmp_path / "new", back_up(first, tmp_path / "first.zip").path)
    assert opened("new").raw.put(b"page")
    with pytest.raises(StoreTaken, match="restored or moved"):
        prune(first)
    (shared / OWNER).unlink()  # as the message says
    prune(first)


def test_a_moved_installation_takes_the_store_over_once_it_is_used(opened, postgres):
    original = opened("home")
    store(original, make_listing())
    original.raw.put(b"page")
    with postgres.database(template="migrated") as url:
        move_installation(original.folder, url, None, lambda done, total: None)
        prune(original)
        assert opened("home", database_url=url).raw.put(b"page")
        with pytest.raises(StoreTaken):
            prune(original)


def test_a_new_database_in_the_same_folder_may_use_its_raw_folder(opened, tmp_path):
    opened("old").raw.put(b"page")
    shutil.copytree(tmp_path / "old" / "raw", tmp_path / "afresh" / "raw")
    assert opened("afresh").raw.put(b"page")
