"""Throwaway migrations, after the real ones."""

import shutil
from textwrap import dedent, indent

from doorstep.store import migrate

_MIGRATION = """
import sqlalchemy as sa
from alembic import op

from doorstep.store.migrate import altering

revision, down_revision = "{}", "{}"

def upgrade():
{}
"""


def add_migration(monkeypatch, tmp_path, body):
    """Returns its revision."""
    folder = tmp_path / "migrations"
    if not folder.exists():
        shutil.copytree(migrate.MIGRATIONS, folder)
        monkeypatch.setattr(migrate, "MIGRATIONS", folder)
    last = migrate.revisions()[-1]
    revision = f"{int(last) + 1:04}"
    text = _MIGRATION.format(revision, last, indent(dedent(body), "    "))
    (folder / f"versions/{revision}_throwaway.py").write_text(text)
    return revision
