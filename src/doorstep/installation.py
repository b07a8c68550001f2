"""One installation's data and settings, which every stage is handed."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from doorstep.files import make_private
from doorstep.paths import installation_folder
from doorstep.settings import Settings, load_settings
from doorstep.store.database import Database
from doorstep.store.identity import Identity, read_identity
from doorstep.store.migrate import migrate
from doorstep.store.raw import RawStore

Clock = Callable[[], datetime]
P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Installation:
    folder: Path
    settings: Settings
    db: Database
    raw: RawStore
    now: Clock

    async def reading(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **options: P.kwargs
    ) -> T:
        """Run `query(connection, ...)` off the event loop."""

        def run() -> T:
            with self.db.read() as connection:
                return query(connection, *args, **options)

        return await asyncio.to_thread(run)

    async def writing(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **options: P.kwargs
    ) -> T:
        """Run `change(connection, ...)` as one transaction, off the event loop."""

        def run() -> T:
            with self.db.write() as connection:
                return change(connection, *args, **options)

        return await asyncio.to_thread(run)


def system_time() -> datetime:
    return datetime.now(UTC)


@contextmanager
def open_installation(
    folder: Path | None = None, *, settings: Settings | None = None, clock: Clock = system_time
) -> Iterator[Installation]:
    folder = folder or installation_folder()
    settings = settings or load_settings(folder)
    url = settings.database_url
    _keep_others_out(folder, uses_sqlite=not url)
    with closing(Database(url.get_secret_value() if url else folder / "doorstep.db")) as database:
        migrate(database)
        location = _raw_location(folder, settings)

        def identify() -> Identity:
            with database.read() as connection:
                return read_identity(connection, at_home=not url and location == folder / "raw")

        yield Installation(folder, settings, database, RawStore(location, identify), clock)


def _keep_others_out(folder: Path, *, uses_sqlite: bool) -> None:
    """Create the installation's folder and make it private, as it holds tokens and passwords.

    Its files are made private too, as the folder may not be ours to change.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if uses_sqlite:
        with suppress(OSError):  # it exists, or SQLite will say why it can't
            (folder / "doorstep.db").touch(0o600, exist_ok=False)  # SQLite gives its log the same mode
    for path in (folder, folder / "raw", *folder.glob("*doorstep.db*"), *folder.glob("doorstep.toml*")):
        make_private(path)


def _raw_location(folder: Path, settings: Settings) -> Path | str:
    """The raw store's S3 URL or folder.

    A relative folder is in the installation's folder, so that cron and a shell use the same one.
    """
    given = settings.raw_url or "raw"
    return given if given.startswith("s3://") else folder / Path(given).expanduser()
