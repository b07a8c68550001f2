"""A scratch copy of an installation. A preview is the real import or reparse, run on one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.store.copy import last_ids, read_rows, replace_rows, snapshot, tables_in_order
from doorstep.store.database import Database
from doorstep.store.journal import NOTED
from doorstep.store.schema import all_tables
from doorstep.store.schema.collect import feeds, runs, sources, template_corrections, templates
from doorstep.store.schema.dumps import descriptions
from doorstep.store.schema.erasures import erasures
from doorstep.store.schema.history import properties
from doorstep.store.schema.match import judgements, match_sketches
from doorstep.store.schema.places import place_moves

# From a server, only what an import or a reparse reads is fetched.
_ALSO_READ = {sources, feeds, runs, properties, descriptions, place_moves, templates, template_corrections}
_READ = {*NOTED, *_ALSO_READ, erasures} - {judgements, match_sketches}


@contextmanager
def rehearsal(installation: Installation) -> Iterator[Installation]:
    """Give a temporary copy of the installation, on which to preview an import or a reparse.

    It takes no lock on the real one. Run no stage on it: its destinations are real.
    """
    with TemporaryDirectory() as folder, closing(Database(Path(folder, "scratch.db"))) as scratch:
        if original := installation.db.sqlite_path:
            _copy_file(original, Path(folder, "scratch.db"))
        else:
            with snapshot(installation.db) as source, scratch.write() as target:
                all_tables().create_all(target)
                tables = [one for one in tables_in_order() if one in _READ]
                replace_rows(target, tables, partial(read_rows, source), last_ids(source), lambda *_: None)
        yield replace(installation, db=scratch, raw=installation.raw.unchanging())


def _copy_file(original: Path, copy: Path) -> None:
    try:
        with closing(sqlite3.connect(original)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    except sqlite3.OperationalError as error:
        raise DoorstepError(
            f"A preview needs a copy of the database in the temporary folder ({error}). "
            "Free some space there, or set TMPDIR."
        ) from error
