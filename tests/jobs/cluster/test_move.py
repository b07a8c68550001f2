"""`doorstep migrate-to`."""

import psycopg
import pytest

from doorstep.demo.server import Simulator
from doorstep.installation import open_installation
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.server import server_stages
from doorstep.model import DoorstepError
from doorstep.ops import move as move_module
from doorstep.ops.move import move_installation
from doorstep.settings import Settings
from doorstep.store.copy import tables_in_order
from doorstep.store.raw import RawStore
from doorstep.store.schema.collect import documents
from doorstep.store.schema.history import listings
from tests.support.alerting import run_due, subscribe
from tests.support.cluster import read_now
from tests.support.command import Command
from tests.support.listings import history, make_listing, rows, store
from tests.support.services import pooled


@pytest.fixture
def original(folder):
    with open_installation(folder, settings=Settings(network={"delay": 0})) as installation:
        yield installation


def move(installation, url, raw_url=None):
    return move_installation(installation.folder, url, raw_url, lambda done, total: None)


def contents(installation):
    tables = [table for table in tables_in_order() if table.name != "identity"]
    return {table.name: sorted(map(repr, rows(installation, table))) for table in tables}


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_crawled_home_moves_whole_and_goes_on_from_there(folder, tmp_path, postgres, bucket):
    with open_installation(folder, settings=Settings(network={"delay": 0})) as installation:
        async with Simulator(size=12) as portals, open_collector(installation) as collector:
            subscribe(installation)
            read_now(installation, {name: site.url for name, site in portals.sites.items()})
            await run_due(installation, server_stages(collector).stages)
        expected, last_id = contents(installation), rows(installation, listings)[-1].id
    before = files(folder)
    with postgres.database() as direct, pooled(postgres, direct) as url:
        said = Command(folder)("migrate-to", url.replace("doorstep@", "doorstep:hunter2@"), "--raw", bucket)
        lines = "\n".join(line for line in said.stdout.splitlines() if " = " in line)
        assert "hunter2" not in said.stdout
        assert files(folder) == before
        (tmp_path / "doorstep.toml").write_text(lines.replace("***", "hunter2"))
        with open_installation(tmp_path) as copy:
            assert contents(copy) == expected
            assert [bool(copy.raw.get(row.hash)) for row in rows(copy, documents)].count(True) > 3
            assert store(copy, make_listing("after")) == [last_id + 1]


def test_a_target_that_holds_data_is_left_alone(original, database_url):
    store(original, make_listing(1))
    assert move(original, database_url).rows == sum(map(len, contents(original).values())) + 1  # its identity
    with pytest.raises(DoorstepError, match="holds data already"):
        move(original, database_url)


def test_another_programs_database_is_left_alone(original, postgres):
    with postgres.database() as url:
        with psycopg.connect(url) as connection:
            connection.execute("CREATE TABLE invoices (id int)")
        with pytest.raises(DoorstepError, match="another program's tables"):
            move(original, url)


def test_a_home_that_changes_meanwhile_is_not_copied_and_can_be_tried_again(
    original, database_url, monkeypatch
):
    copy_rows = move_module.copy_rows

    def copy_while_crawling(*arguments):
        counts = copy_rows(*arguments)
        store(original, make_listing(1, price=1400))
        return counts

    store(original, make_listing(1))
    with monkeypatch.context() as patch:
        patch.setattr(move_module, "copy_rows", copy_while_crawling)
        with pytest.raises(DoorstepError, match="differs from the original"):
            move(original, database_url)
    move(original, database_url)
    with open_installation(original.folder, settings=Settings(database_url=database_url)) as copy:
        assert history(copy) == [("listed", None, 1500), ("price_changed", 1500, 1400)]


def test_a_mistyped_home_is_not_copied_as_an_empty_one(folder, database_url):
    with pytest.raises(DoorstepError, match="no SQLite database"):
        move_installation(folder, database_url, None, print)
    assert not folder.exists()


def test_a_bucket_that_fails_is_an_outage_and_no_fault_of_the_work(bucket):
    with pytest.raises(OSError, match="S3 raw store is not available"):
        RawStore("s3://absent/raw").put(b"page")
