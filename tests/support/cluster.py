"""Workers in processes of their own, following the simulated portals."""

import subprocess
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import select

from doorstep.collect.feeds import add_feed, schedule_feed
from doorstep.store.database import DatabaseUnavailable
from doorstep.store.schema.work import work
from tests.support.command import Command

RECURRING = ("poll", "sweep", "check", "prune", "reports", "market", "estimates", "telegram_bots")


@contextmanager
def workers(installation, environment, count, *words):
    """Each signs its requests with its number, and writes worker-N.log in the home."""
    started = []
    try:
        for number in range(count):
            command = Command(installation.folder)
            command.environment |= environment | {"DOORSTEP_NETWORK__USER_AGENTS": f'["{number}"]'}
            with (installation.folder / f"worker-{number}.log").open("w") as log:
                started.append(command.start("worker", *words, stdout=log, stderr=subprocess.STDOUT))
        yield started
    finally:
        for process in started:
            process.kill()
            process.wait()
        print(logs(installation))  # pytest shows it after a failure


def logs(installation):
    return "".join(path.read_text() for path in sorted(installation.folder.glob("worker-*.log")))


def name_portals(folder, urls):
    """Profiles that give only a name and an id. `urls` has each portal's address."""
    (folder / "profiles").mkdir(parents=True)
    for name, url in urls.items():
        host = url.removeprefix("http://")
        profile = f'hosts = ["{host}"]\ncountry = "NL"\nlisting_urls = [\'^/property/(\\d+)\']\n'
        (folder / "profiles" / f"{name}.toml").write_text(profile)


def read_now(installation, urls, transactions=("rent",)):
    """The first time, this is each feed's silent sweep; after that, a poll."""
    with installation.db.write() as connection:
        for name, url in urls.items():
            for transaction in transactions:
                search = f"{url}/{transaction}/amsterdam"
                feed = add_feed(connection, search, name, installation.now(), trusted=True, country="NL")
                schedule_feed(connection, feed, timedelta(hours=1), installation.now())


def settled(installation):
    """Nothing is left but recurring work, and no feed is due or being read."""
    soon = installation.now() + timedelta(minutes=10)
    reading = work.c.kind.in_(("poll", "sweep")) & (work.c.due_at < soon)
    try:
        with installation.db.read() as connection:
            return not connection.execute(select(work).where(reading | work.c.kind.not_in(RECURRING))).first()
    except DatabaseUnavailable:
        return False
