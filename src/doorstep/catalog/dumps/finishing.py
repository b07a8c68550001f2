"""What follows once all of a file's rows are in."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, select

from doorstep.catalog.dumps.absence import absent_keys
from doorstep.catalog.dumps.rebuilding import rebuild
from doorstep.catalog.dumps.series import Dump, find_dumps, is_newest, mark
from doorstep.catalog.dumps.sightings import REJECTED
from doorstep.catalog.rejects import close_rejects
from doorstep.catalog.stored import lock_catalog
from doorstep.store.batches import batches
from doorstep.store.home import Home
from doorstep.store.schema.dumps import dumps, sightings

BATCH = 1000
BREATH_SECONDS = 0.005


@contextmanager
def one_batch(home: Home) -> Iterator[Connection]:
    """A transaction of a long job, after which others get their turn to write."""
    with home.db.write() as connection:
        lock_catalog(connection)
        yield connection
    time.sleep(BREATH_SECONDS)


def finish_dump(home: Home, dump: Dump, run_id: int, *, complete: bool) -> Counter[str]:
    """Safe to repeat."""
    same_bytes = (dumps.c.source_id == dump.source_id) & (dumps.c.hash == dump.hash) & (dumps.c.at == dump.at)
    with one_batch(home) as connection:
        readings = find_dumps(connection, same_bytes)
        complete = complete or any(one.complete for one in readings)
        mark(connection, dump, complete=complete)
    for earlier in readings:
        if earlier.id != dump.id:
            _forget(home, earlier, dump, run_id)
    removed = _remove_absent(home, dump, run_id) if complete else 0
    with one_batch(home) as connection:
        mark(connection, dump, finished=True)
    return Counter(removed=removed)


def _remove_absent(home: Home, dump: Dump, run_id: int) -> int:
    with home.db.read() as connection:
        absent = absent_keys(connection, dump.source, dump.source_id, dump.at)
    removed = 0
    for keys in batches(absent, BATCH):
        with one_batch(home) as connection:
            news = not dump.silent and is_newest(connection, dump)
            removed += rebuild(home, connection, dump, keys, run_id, news=news)["removed"]
    return removed


def _forget(home: Home, earlier: Dump, dump: Dump, run_id: int) -> None:
    """The same file, as it was read with other options. Nothing that it said in that reading holds."""
    of_source = sightings.c.source_id == dump.source_id
    its_own = of_source & (sightings.c.dump_id == earlier.id)
    with home.db.read() as connection:
        keys = connection.scalars(select(sightings.c.key).where(its_own).distinct()).all()
    for batch in batches(keys, BATCH):
        with one_batch(home) as connection:
            forgetting = sightings.delete().where(its_own, sightings.c.key.in_(batch))
            rows = connection.execute(forgetting.returning(*sightings.c["key", "kind", "digest"])).all()
            rebuild(home, connection, dump, {row.key for row in rows if row.kind != "rejected"}, run_id)
            refused = {row.digest for row in rows if row.kind == "rejected"}
            still = select(sightings.c.digest).where(of_source, REJECTED, sightings.c.digest.in_(refused))
            close_rejects(connection, refused - set(connection.scalars(still)), home.now())
    with one_batch(home) as connection:
        connection.execute(dumps.delete().filter_by(id=earlier.id))
