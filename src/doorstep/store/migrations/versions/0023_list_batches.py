"""A list's exports become batches, and its parcels get a rank. What was exported stays so."""

import re
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

from doorstep.store.migrate import altering

revision = "0023"
down_revision = "0022"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
PUBLIC = re.compile(
    r"(?:^|^THE | (?=\w+ OF(?: THE)?$))(?:CITY|COUNTY|STATE|TOWN|TOWNSHIP|VILLAGE|BOROUGH|COMMONWEALTH) OF\b"
    r"|\b(?:BOARD|BD|SEC|SECY|SECRETARY|DEPT|DEPARTMENT|ADMINISTRATOR|COMMISSIONERS?) OF"
    r"\b(?! (?:TRUSTEES|TRS|DIRECTORS|MANAGERS|MGRS)\b)"
    r"|\b(?:TOWNSHIP|TWP|COUNTY)(?:$| (?:BOARD|BD|TRS|TRUSTEES|COMMISSIONERS|TREASURER|TRANSPORTATION)\b)"
    r"|\b(?:H ?U ?D|AUTHORITY|LAND ?BANK|LAND REUTILIZATION|VETERANS AFFAIRS)\b"
    r"|\b(?:FANNIE MAE|FREDDIE MAC|FNMA|FHLMC)\b"
    r"|\b(?:SCHOOL|PARK|WATER|SEWER|FIRE|SANITARY|CONSERVANCY|IMPROVEMENT|UTILITY) DIST(?:RICT)?\b"
    r"|\b(?:CITY|LOCAL|PUBLIC) SCHOOLS?\b|\bHOUSING AUTH\b|\bPOSTAL SERVICE\b"
    r"|^FED(?:ERAL)? (?:NATIONAL|NATL|HOME LOAN|DEPOSIT)\b|^(?:UNITED STATES|U ?S ?A)(?:$| OF AMERICA)"
)
BUSINESS = re.compile(r"\b(?:L ?L ?C|INC|LTD|CHURCH|CREDIT UNION)\b")
EXPORTED = """
    SELECT m.list_id, m.exported_at, m.joined_at, l.rule, c.key, c.name AS county, p.parcel_id, p.address,
        p.town, p.postcode, p.value, p.latitude, p.longitude, p.absentee, p.company_owner, p.owner,
        p.mail_name, p.mail_address, p.mail_town, p.mail_state, p.mail_postcode
    FROM list_members m JOIN parcel_lists l ON l.id = m.list_id JOIN parcels p ON p.id = m.parcel
        JOIN counties c ON c.id = p.county_id
    WHERE m.exported_at IS NOT NULL ORDER BY m.list_id, m.exported_at, m.parcel
"""


def _belongs_to(table: str, name: str, **options: Any) -> sa.Column[int]:
    return sa.Column(name, ID, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def upgrade() -> None:
    batches = op.create_table(
        "list_batches",
        sa.Column("id", ID, primary_key=True),
        _belongs_to("parcel_lists", "list_id"),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("by_owner", sa.Boolean(), nullable=False),
        *(
            sa.Column(name, sa.Integer(), nullable=False)
            for name in ("parcels", "letters", "undeliverable", "do_not_mail")
        ),
        sa.Column("taken_back_at", sa.BigInteger()),
        sa.UniqueConstraint("list_id", "number"),
        sqlite_autoincrement=True,
    )
    held = op.create_table(
        "batch_parcels",
        _belongs_to("list_batches", "batch_id", primary_key=True),
        sa.Column("place", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("county_key", sa.Text(), nullable=False),
        sa.Column("parcel_id", KEY, nullable=False, index=True),
        sa.Column("deliverable", sa.Boolean(), nullable=False),
        sa.Column("row", sa.JSON(), nullable=False),
    )
    op.create_table(
        "do_not_mail",
        sa.Column("id", ID, primary_key=True),
        _belongs_to("users", "owner_id"),
        sa.Column("entry", sa.Text(), nullable=False),
        sa.Column("added_at", sa.BigInteger(), nullable=False),
        sa.UniqueConstraint("owner_id", "entry"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "signal_places",
        _belongs_to("signals", "signal_id", primary_key=True),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("town", sa.Text()),
        sa.Column("postcode", sa.Text()),
    )
    op.add_column("parcels", sa.Column("public_body", sa.Boolean()))
    op.add_column("parcel_lists", sa.Column("gaps", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column(
        "list_members", sa.Column("kinds_of_signal", sa.Integer(), nullable=False, server_default="0")
    )
    op.execute(
        "UPDATE list_members SET kinds_of_signal = "
        "(SELECT count(DISTINCT kind) FROM signals WHERE parcel = list_members.parcel AND closed_as IS NULL)"
    )
    _mark_public_bodies()
    _keep_exports(batches, held)
    with altering("list_members") as members:
        members.drop_column("exported_at")


def _mark_public_bodies() -> None:
    connection = op.get_bind()
    op.execute("UPDATE parcels SET public_body = FALSE WHERE coalesce(owner, mail_name) IS NOT NULL")
    public = []
    for parcel, *written in connection.execute(sa.text("SELECT id, owner, mail_name FROM parcels")):
        names = {" ".join(one.upper().replace(".", "").replace(",", " ").split()) for one in written if one}
        if any(PUBLIC.search(name) and not BUSINESS.search(name) for name in names):
            public.append({"id": parcel})
    if public:
        connection.execute(sa.text("UPDATE parcels SET public_body = TRUE WHERE id = :id"), public)


def _keep_exports(batches: sa.Table, held: sa.Table) -> None:
    """The parcels of one export share its time. Their rows were not kept, so they are taken from the roll."""
    connection = op.get_bind()
    exported = connection.execute(sa.text(EXPORTED)).mappings().all()
    for list_id, of_list in groupby(exported, lambda row: row["list_id"]):
        for number, (made_at, of_batch) in enumerate(groupby(of_list, lambda row: row["exported_at"]), 1):
            rows = list(of_batch)
            insert = batches.insert().values(
                list_id=list_id,
                number=number,
                made_at=made_at,
                rule=rows[0]["rule"],
                by_owner=False,
                parcels=len(rows),
                letters=len(rows),
                do_not_mail=0,
                undeliverable=sum(not row["mail_address"] for row in rows),
            )
            batch = {"batch_id": connection.scalar(insert.returning(batches.c.id)), "deliverable": True}
            parcels = [
                batch
                | {"place": place, "county_key": row["key"], "parcel_id": row["parcel_id"], "row": _row(row)}
                for place, row in enumerate(rows)
            ]
            connection.execute(held.insert(), parcels)


def _row(found: sa.RowMapping) -> dict[str, Any]:
    row = {str(name): value for name, value in list(found.items())[5:] if value is not None}
    row |= {name: bool(row[name]) for name in ("absentee", "company_owner") if name in row}
    row |= {"value": row["value"] / 100} if "value" in row else {}
    joined_at = datetime.fromtimestamp(found["joined_at"] // 1_000_000, UTC).isoformat()
    return row | {"joined_at": joined_at, "why": [], "documents": []}
