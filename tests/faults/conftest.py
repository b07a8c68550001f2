import random

import pytest
from sqlalchemy import text

from doorstep.store.schema.collect import documents
from doorstep.store.schema.work import hosts, work
from tests.faults.victim import Victim
from tests.support.listings import rows
from tests.support.simulator import simulator_in_thread
from tests.support.threads import in_thread
from tests.support.webhooks import Receiver

RENTS = ("--country", "NL", "--transaction", "rent")


@pytest.fixture
def installation(make_installation):
    return make_installation()


@pytest.fixture
def victim(doorstep, installation):
    return Victim(doorstep.environment)


@pytest.fixture
def portals():
    with simulator_in_thread(size=0, page_size=4) as started:
        yield started


@pytest.fixture
def receiver():
    with in_thread(Receiver()) as started:
        yield started


def add_properties(portals, count):
    portals.advance(seconds=2)
    return [portals.add("canalside") for _ in range(count)]


def write_flats(path, count):
    noise = random.Random(0).randbytes
    lines = (f"{n},Flat {n},{900 + n},Lane {n},Delft,{noise(200).hex()}\n" for n in range(1, count + 1))
    path.write_text("id,title,price,address,city,description\n" + "".join(lines))
    return path


def outwait_leases(installation):
    """As if a quarter of a minute had passed."""
    with installation.db.write() as connection:
        held_up = work.c.token.is_not(None) | work.c.error.is_not(None)
        connection.execute(work.update().where(held_up).values(due_at=installation.now()))
        connection.execute(hosts.delete())


def assert_sound(installation):
    if installation.db.sqlite_path:
        installation.db.close()  # SQLite checks the word index against what the connection last saw of it
        with installation.db.read() as connection:
            assert connection.scalars(text("PRAGMA integrity_check")).all() == ["ok"]
            assert connection.execute(text("PRAGMA foreign_key_check")).all() == []
    assert all(len(installation.raw.get(one.hash)) == one.size for one in rows(installation, documents))
    assert rows(installation, work, work.c.dead) == []
