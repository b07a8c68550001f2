"""No id is given out twice, and an installation has a name by which its raw store knows it."""

import re
import uuid

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"

_KEY = re.compile(r",\s+CONSTRAINT \S+ PRIMARY KEY \(id\)")
_ID = re.compile(r"\bid INTEGER NOT NULL")


def upgrade() -> None:
    identity = op.create_table(
        "identity",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("since", sa.BigInteger(), nullable=False),
    )
    op.bulk_insert(identity, [{"name": uuid.uuid4().hex, "since": 0}])
    connection = op.get_bind()
    if connection.dialect.name == "sqlite":  # PostgreSQL's sequences never go back
        parts = connection.exec_driver_sql("SELECT * FROM sqlite_master WHERE sql NOT NULL").all()
        for table in parts:
            if table.type == "table" and _KEY.search(table.sql):
                attached = [one.sql for one in parts if one.tbl_name == table.name and one.type != "table"]
                counted = _ID.sub(r"\g<0> PRIMARY KEY AUTOINCREMENT", _KEY.sub("", table.sql), count=1)
                _make_anew(connection, table.name, counted.partition("(")[2], attached)


def _make_anew(connection: sa.Connection, name: str, columns: str, attached: list[str]) -> None:
    """In plain SQL, as every new installation runs this, and Alembic's batch mode is slow."""
    for statement in (
        f"CREATE TABLE anew ({columns}",
        f'INSERT INTO anew SELECT * FROM "{name}"',
        f'DROP TABLE "{name}"',
        f'ALTER TABLE anew RENAME TO "{name}"',
        *attached,
    ):
        connection.exec_driver_sql(statement)
