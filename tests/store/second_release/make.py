"""Writes the home, the backup and the answers of release 0.2.0, which every later one is tested against.

    python -m tests.store.second_release.make

Once a release is out, its files never change. Every password, key and token in them is made up.
"""

import asyncio
import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from doorstep.installation import open_installation, system_time
from doorstep.store.copy import read_rows, tables_in_order
from doorstep.store.migrate import revisions
from tests.store.first_release.reading import DATASETS, answers
from tests.store.second_release.filling import fill
from tests.support.api import open_site
from tests.support.command import Command

HERE = Path(__file__).parent
LAST_MIGRATION = 29
LATER_LISTS = ("commutes", "review/decisions", "do-not-mail", "lists/1/batches")


async def make(scratch):
    doorstep = Command(scratch / "home")
    secrets = await fill(doorstep, scratch)
    doorstep("backup", scratch / "backup.zip")
    with closing(sqlite3.connect(doorstep.folder / "doorstep.db")) as database:
        database.execute("VACUUM")
    with ZipFile(scratch / "home.zip", "w", ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(filter(Path.is_file, doorstep.folder.rglob("*"))):
            archive.write(path, path.relative_to(doorstep.folder))
    expected = {"made_at": system_time().isoformat(), "secrets": secrets}
    expected["exports"] = {name: doorstep.export(name) for name in DATASETS}
    with open_installation(doorstep.folder) as installation:
        async with open_site(installation) as site:
            expected["answers"] = await answers(site.client(secrets["session"]), *LATER_LISTS)
        with installation.db.read() as connection:
            stored = {table.name: list(read_rows(connection, table)) for table in tables_in_order()}
    assert scratch.name not in repr(stored), "A path of this machine was stored."
    (HERE / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=1) + "\n", "utf-8")
    for name in ("home.zip", "backup.zip"):
        (HERE / name).write_bytes((scratch / name).read_bytes())
    empty = [name for name, rows in stored.items() if not rows]
    print(f"Filled {len(stored) - len(empty)} of {len(stored)} tables. Empty: {', '.join(empty)}.")


if __name__ == "__main__":
    if len(revisions()) > LAST_MIGRATION:
        sys.exit("Release 0.2.0 is out, so what it wrote must stay as it is.")
    for name in [
        name for name in os.environ if name.startswith("DOORSTEP_") or name.upper().endswith("_PROXY")
    ]:
        del os.environ[name]  # a developer's own database is never touched
    with TemporaryDirectory() as folder:
        asyncio.run(make(Path(folder)))
