import os
import shutil
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from doorstep.installation import open_installation
from doorstep.settings import Settings
from tests.support.clock import Clock
from tests.support.command import Command
from tests.support.postgres import running_postgres
from tests.support.server import Server
from tests.support.stock import stock

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A developer's own data, database and proxy are never touched.
for name in [name for name in os.environ if name.startswith("DOORSTEP_") or name.upper().endswith("_PROXY")]:
    del os.environ[name]
os.environ["DOORSTEP_DISCOVERY__DIRECTORIES"] = "[]"  # nor is a real directory ever asked


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The test's DOORSTEP_HOME."""
    monkeypatch.setenv("DOORSTEP_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with running_postgres() as server:
        server.execute("CREATE DATABASE migrated")
        with open_installation(
            tmp_path_factory.mktemp("home"), settings=Settings(database_url=server.url("migrated"))
        ):
            pass
        yield server


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    with open_installation(tmp_path_factory.mktemp("home"), settings=Settings()) as installation:
        return installation.db.sqlite_path


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """An empty database of each kind; None stands for SQLite. For one kind only, use `sqlite_only`."""
    if request.param == "sqlite":
        yield None
    else:
        with request.getfixturevalue("postgres").database(template="migrated") as url:
            yield url


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def make_installation(folder, database_url, migrated_sqlite, monkeypatch):
    """`make_home(clock=..., network={"delay": 0})` opens the test's home, by default in real time."""
    if database_url is None:
        folder.mkdir(exist_ok=True)
        shutil.copy(migrated_sqlite, folder)
    with ExitStack() as opened:

        def make(clock=None, **sections):
            if "directories" in sections.get("discovery", ()):
                monkeypatch.delenv("DOORSTEP_DISCOVERY__DIRECTORIES", raising=False)
            options = {"clock": clock} if clock else {}
            chosen = Settings(database_url=database_url, **sections)
            return opened.enter_context(open_installation(folder, settings=chosen, **options))

        yield make


@pytest.fixture
def installation(make_installation, clock):
    return make_installation(clock=clock)


@pytest.fixture
def doorstep(folder, database_url):
    """The command, on the same home as `home`."""
    return Command(folder, database_url)


@pytest.fixture
def stocked(installation, clock):
    return stock(installation, clock)


@pytest.fixture
async def server():
    async with Server() as started:
        yield started


@pytest.fixture
def bucket(monkeypatch):
    from tests.support.s3 import s3_bucket  # moto is slow to import

    with s3_bucket() as (url, environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield url
