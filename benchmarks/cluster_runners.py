"""A cluster's processes on one machine, and what they spend on a crawl of the simulated portals."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from sqlalchemy import func, select

from benchmarks.lock_probe import HOLDS
from doorstep.demo.server import Simulator
from doorstep.installation import Installation, open_installation
from doorstep.settings import Settings
from doorstep.store.schema.history import listings
from tests.support.cluster import name_portals, read_now, settled

SETTINGS = "network = {delay = 0}\nmatching = {photos = 0}\n"
HEADER = """\
                                           CPU, ms a listing         the catalog's lock, for each listing
runner     pass       listings  a second   ours  database     broker holds  statements  CPU ms  held ms"""


@dataclass
class Cluster:
    installation: Installation
    portals: Simulator
    pids: dict[str, list[int]]  # ours, the database's and the broker's
    stored: int  # listings that were there before

    @property
    def urls(self):
        return {name: site.url for name, site in self.portals.sites.items()}

    async def spent_when_settled(self):
        while not await asyncio.to_thread(settled, self.installation):
            await asyncio.sleep(0.2)
        spent = Counter({who: sum(map(cpu_seconds, pids)) for who, pids in self.pids.items()})
        spent["wall"] = time.monotonic()
        read = select(func.count()).where(listings.c.id > self.stored, listings.c.detailed_at.is_not(None))
        with self.installation.db.read() as connection:
            spent["listings"] = connection.scalar(read)
        for line in (self.installation.folder / HOLDS).read_text().splitlines():
            spent.update(json.loads(line))
        return spent

    async def crawl(self):
        """What every search page and every listing's page cost, after a warm-up on one search."""
        read_now(self.installation, {"keyring": self.urls["keyring"]}, ["sale"])
        warm = await self.spent_when_settled()
        read_now(self.installation, self.urls, ["rent", "sale"])
        crawled = await self.spent_when_settled()
        assert crawled["listings"] == len(self.portals.listings()), "the crawl is incomplete"
        return crawled - warm


@contextmanager
def running_cluster(postgres, redis, portals, commands, *, template="template1", stored=0):
    """On a database of its own, which is a copy of `template`."""
    postmaster = int((postgres.folder / "data/postmaster.pid").read_text().split()[0])
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(postgres.database(template))
        postgres.execute("CHECKPOINT")  # or the copy would be written out during the crawl
        name_portals(folder, {name: site.url for name, site in portals.sites.items()})
        (folder / "doorstep.toml").write_text(SETTINGS)
        installation = stack.enter_context(open_installation(folder, settings=Settings(database_url=url)))
        broker = redis.url if commands[0][0] == "worker" else ""
        own = {"DOORSTEP_HOME": str(folder), "DOORSTEP_DATABASE_URL": url, "DOORSTEP_BROKER_URL": broker}
        processes = [start(stack, words, os.environ | own) for words in commands]
        assert all(process.stdout.readline() for process in processes), "a runner did not start"
        pids = {
            "ours": [one.pid for one in processes],
            "database": [postmaster],
            "broker": [redis.process.pid],
        }
        yield Cluster(installation, portals, pids, stored)


def cpu_seconds(pid):
    """With its children, those that have ended included."""
    process = psutil.Process(pid)
    seconds = sum(process.cpu_times()[:4])
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(child.cpu_times()[:2])
    return seconds


def start(stack, words, environment):
    command = [sys.executable, "-m", "benchmarks.lock_probe", *words]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


def show(runner, name, spent):
    count = spent["listings"]
    ms = Counter({what: seconds * 1000 / count for what, seconds in spent.items()})
    share = spent["database"] / (spent["ours"] + spent["database"] + spent["broker"])
    print(
        f"{runner:10} {name:10} {count:8} {count / spent['wall']:9.1f} {ms['ours']:6.1f} "
        f"{ms['database']:6.1f} ({share:3.0%}) {ms['broker']:6.2f} {spent['holds'] / count:5.2f} "
        f"{spent['statements'] / count:11.1f} {ms['held_cpu']:7.1f} {ms['held']:8.1f}"
        f" ({spent['held'] / spent['wall']:.0%} of the time)",
        flush=True,
    )
