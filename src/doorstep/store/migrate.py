"""Bring a database up to this release's schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from doorstep.model import DoorstepError
from doorstep.store.database import Database, lock

MIGRATIONS = Path(__file__).with_name("migrations")


def revisions() -> list[str]:
    """Oldest first. A file's name starts with its revision, so most opens need not import Alembic."""
    return sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def require_known(revision: str | None) -> None:
    if revision and revision not in revisions():
        raise DoorstepError(
            f"This data was written by a newer Doorstep (its format is {revision}, and this release reads "
            f"up to {revisions()[-1]}). Upgrade Doorstep. Nothing was changed."
        )


def migrate(database: Database) -> None:
    """All in one transaction: a migration that is cut short leaves the database as it was."""
    if database.sqlite_path is None or database.sqlite_path.exists():
        with database.read() as connection:
            revision = stored_revision(connection)
        require_known(revision)
        if revision == revisions()[-1]:
            return
    from alembic.command import upgrade
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with database.write() as connection:
        lock(connection, "migrate")
        config.attributes["connection"] = connection
        upgrade(config, "head")
