import json
import stat
from datetime import date, time
from unittest.mock import ANY
from zipfile import ZipFile

import pytest

from doorstep.alerts.searches import save_search
from doorstep.alerts.timing import Timing
from doorstep.installation import open_installation
from doorstep.model import DoorstepError
from doorstep.ops import backup as backup_module
from doorstep.ops.backup import back_up
from doorstep.ops.restore import restore
from doorstep.search.filters import Filters
from doorstep.store.copy import read_rows, tables_in_order
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.history import listings
from doorstep.store.users import operator_id
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.migrations import add_migration
from tests.support.portal import QUICK, crawl, publish


def everything(installation):
    with installation.db.read() as connection:
        tables = {table.name: list(read_rows(connection, table)) for table in tables_in_order()}
    del tables["identity"]  # a copy is another installation
    return tables, {digest: installation.raw.get(digest) for digest in installation.raw.hashes()}


async def fill(installation, server):
    await crawl(installation, publish(server, [1, 2, 3]), details=True)
    store(
        installation,
        make_listing(price="1234.56", title='Ünï\n"code" \u2028 東京', available_from=date(2026, 5, 1)),
    )
    with installation.db.write() as connection:
        owner, now = operator_id(connection, installation.now()), installation.now()
        save_search(connection, owner, "mine", Filters(), [], now=now, timing=Timing(time(8, 30)))


@pytest.fixture
async def saved(installation, server, tmp_path):
    await fill(installation, server)
    (installation.folder / "doorstep.toml").write_text("[network]\ndelay = 3\n")
    (installation.folder / "profiles").mkdir()
    (installation.folder / "profiles/my portal.toml").write_text('hosts = ["portal.example"]\n')
    return back_up(installation, tmp_path).path


def altered(path, change):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def with_manifest(**values):
    def change(members):
        members["manifest.json"] = json.dumps(json.loads(members["manifest.json"]) | values)

    return change


def test_either_database_comes_back_whole_in_a_new_home(installation, saved, tmp_path):
    assert restore(tmp_path / "new", saved).contents.listings == 4
    with open_installation(tmp_path / "new") as new:
        assert everything(new) == everything(installation)
        assert new.settings.network.delay == 3
    assert (tmp_path / "new/profiles/my portal.toml").read_text() == 'hosts = ["portal.example"]\n'
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600


def test_data_is_replaced_only_by_force_and_ids_go_on_from_there(
    installation, saved, database_url, monkeypatch
):
    monkeypatch.setenv("DOORSTEP_DATABASE_URL", database_url or "")
    before = everything(installation)
    store(installation, make_listing("later"))
    with pytest.raises(DoorstepError, match="--force"):
        restore(installation.folder, saved)
    assert len(rows(installation, listings)) == 5
    restore(installation.folder, saved, force=True)
    assert everything(installation) == before
    assert store(installation, make_listing("next")) == [6]  # 5 is spent


@sqlite_only
async def test_sqlite_and_a_bucket_go_to_postgresql_and_a_bucket(
    make_installation, server, bucket, postgres, tmp_path
):
    installation = make_installation(raw_url=bucket, **QUICK)
    await fill(installation, server)
    new = tmp_path / "new"
    new.mkdir()
    with postgres.database() as url:
        (new / "doorstep.toml").write_text(f'database_url = "{url}"\nraw_url = "{bucket}-2"\n')
        restore(new, back_up(installation, tmp_path / "backup.zip").path)
        with open_installation(new) as restored:
            assert everything(restored) == everything(installation)
            assert store(restored, make_listing("next")) == [5]


def test_what_is_written_during_a_backup_is_wholly_left_out(installation, tmp_path, monkeypatch):
    store(installation, make_listing())
    before = everything(installation)

    def read_beside_a_writer(connection, table):
        yield from read_rows(connection, table)
        store(installation, make_listing(table.name), match=False)

    monkeypatch.setattr(backup_module, "read_rows", read_beside_a_writer)
    restore(tmp_path / "new", back_up(installation, tmp_path).path)
    with open_installation(tmp_path / "new") as new:
        assert everything(new) == before


def test_an_older_backup_is_restored_as_it_was_and_then_migrated(
    installation, saved, database_url, monkeypatch, tmp_path
):
    rename = 'op.alter_column("listings", "{}", new_column_name="{}")'
    older = add_migration(monkeypatch, tmp_path, rename.format("title", "heading"))
    with_data = f"""
        {rename.format("heading", "title")}
        with altering("listings") as table:
            table.alter_column("title", nullable=True)
        op.execute("UPDATE searches SET name = upper(name)")
    """
    add_migration(monkeypatch, tmp_path, with_data)

    def as_that_release_wrote_it(members):
        columns = json.loads(members["manifest.json"])["columns"]
        columns["listings"][columns["listings"].index("title")] = "heading"
        with_manifest(release="0.0.1", revision=older, columns=columns)(members)

    expected = everything(installation)
    expected[0]["searches"][0]["name"] = "MINE"
    store(installation, make_listing("later"))
    monkeypatch.setenv("DOORSTEP_DATABASE_URL", database_url or "")
    restore(installation.folder, altered(saved, as_that_release_wrote_it), force=True)
    assert everything(installation) == expected
    assert not rows(installation, searches, searches.c.feed_ids.is_not(None))  # a null is not the JSON `null`
    assert not list(installation.folder.glob("restoring-*"))


@sqlite_only
def test_a_mistyped_home_or_folder_is_no_backup(installation, tmp_path):
    with pytest.raises(DoorstepError, match="nothing to back up"):
        back_up(installation, tmp_path)
    store(installation, make_listing())
    for target in ("backups", "backups/today.zip"):
        with pytest.raises(DoorstepError, match="no folder"):
            back_up(installation, tmp_path / target)
    assert list(tmp_path.iterdir()) == [installation.folder]


def lose_a_row(members):
    members["tables/events.jsonl"] = members["tables/events.jsonl"].partition(b"\n")[2]


def first_document(members):
    return next(name for name in members if name.startswith("raw/"))


@sqlite_only
def test_a_backup_that_is_newer_damaged_or_hostile_changes_nothing(saved, tmp_path):
    hostile = ["../evil.toml", f"{tmp_path}/evil", "profiles/../../evil.toml", "profiles/..\\evil.toml"]
    cases = [
        (with_manifest(release="99.0.0"), "newer"),
        (with_manifest(columns={"listings": ["id"]}), "not those of format"),
        (with_manifest(revision="9999"), "newer Doorstep"),
        (lose_a_row, "events is not whole"),
        (lambda members: members.update({first_document(members): b"other"}), "match its hash"),
        (lambda members: members.pop(first_document(members)), "3 of 4 documents"),
        (lambda members: members.pop("manifest.json"), "not a Doorstep backup"),
        (lambda members: members.update({"doorstep.toml": b" " * 2_000_000}), "over 1,000,000 bytes"),
        *((lambda members, name=name: members.update({name: b"x"}), "no place") for name in hostile),
    ]
    whole = saved.read_bytes()
    for change, message in cases:
        saved.write_bytes(whole)
        with pytest.raises(DoorstepError, match=message):
            restore(tmp_path / "new", altered(saved, change), force=True)
    saved.write_bytes(whole[:-100])
    with pytest.raises(DoorstepError, match="damaged"):
        restore(tmp_path / "new", saved)
    assert {path.name for path in tmp_path.iterdir()} == {"home", saved.name}


def test_rows_that_the_database_refuses_leave_it_as_it_was(installation, saved, database_url, monkeypatch):
    def orphan_the_events(members):
        counts = json.loads(members["manifest.json"])["rows"]
        with_manifest(rows=counts | {"listings": 0})(members)
        members["tables/listings.jsonl"] = b""

    monkeypatch.setenv("DOORSTEP_DATABASE_URL", database_url or "")
    before = everything(installation)
    with pytest.raises(DoorstepError, match="left as it was"):
        restore(installation.folder, altered(saved, orphan_the_events), force=True)
    assert everything(installation) == before


@sqlite_only
def test_a_backup_never_leads_a_home_to_another_database(saved, tmp_path):
    elsewhere = {"doorstep.toml": 'database_url = "postgresql://doorstep@127.0.0.1:1/live"'}
    done = restore(tmp_path / "new", altered(saved, lambda members: members.update(elsewhere)), force=True)
    assert done.set_beside == {tmp_path / "new/doorstep.toml.restored": ANY}
    with open_installation(tmp_path / "new") as new:
        assert len(rows(new, listings)) == 4


@sqlite_only
def test_the_commands_mend_a_home_whose_database_is_ruined(installation, saved, doorstep, tmp_path):
    next((installation.folder / "raw").glob("*/*")).write_bytes(b"damaged")
    assert "damaged in the raw store: 1" in doorstep("backup", tmp_path / "second.zip").stderr
    assert "exists already" in doorstep("backup", saved, status=2).stderr
    installation.db.close()
    (installation.folder / "doorstep.db").write_bytes(b"ruined" * 1000)
    assert "Restored 4 listings" in doorstep("restore", saved, "--force").stdout
    assert len(everything(installation)[1]) == 4
    assert next(installation.folder.glob("damaged-*.db")).read_bytes().startswith(b"ruined")
