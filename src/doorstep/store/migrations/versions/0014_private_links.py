"""Mailboxes get owners, and the links that came by mail are withheld until each is known to be public."""

import re

import sqlalchemy as sa
from alembic import op

from doorstep.store.migrate import altering

revision = "0014"
down_revision = "0013"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
OPERATOR = "(SELECT min(id) FROM users WHERE role = 'admin')"
MAIL = "SELECT {} FROM documents WHERE role = 'mail'"
# A message is never pruned, and its moment is that of each sighting in it.
WITHHOLD = f"""
    INSERT INTO private_links (listing_id, owner_id, url)
    SELECT id, {OPERATOR}, url FROM listings
    WHERE url IS NOT NULL AND has_page AND (
        external_id LIKE 'mail-row-%'
        OR first_seen_at IN ({MAIL.format("landed_at")}) OR last_seen_at IN ({MAIL.format("landed_at")})
        OR id IN (SELECT listing_id FROM events WHERE at IN ({MAIL.format("landed_at")}))
    )
"""
PLAIN = re.compile(r"(?:(?:[a-z]{1,30}+|\d{1,5}+[a-z]?)?(?:[-/._]|$))*+")
HELD = "(SELECT listing_id FROM private_links)"
# A page that was fetched by such a link may show its owner signed in, and names the link.
PAGES = """documents WHERE EXISTS (
    SELECT 1 FROM private_links held WHERE held.listing_id = documents.listing_id AND held.url = documents.url
)"""
STEPS = (
    f"UPDATE rejects SET document_id = NULL WHERE document_id IN (SELECT id FROM {PAGES})",
    f"DELETE FROM {PAGES}",
    f"UPDATE mailboxes SET owner_id = {OPERATOR}",
    f"UPDATE listings SET url = NULL, next_check_at = NULL WHERE id IN {HELD}",
    f"""UPDATE listings SET external_id = 'mail-' || id
        WHERE id IN {HELD} AND id NOT IN (SELECT listing_id FROM feed_listings)
        AND external_id NOT LIKE 'mail-row-%' AND (length(external_id) > 12 OR external_id LIKE '%=%')""",
    f"UPDATE events SET evidence = NULL WHERE listing_id IN {HELD} AND evidence LIKE '%/%'",
    f"DELETE FROM work WHERE kind = 'detail' AND subject IN {HELD}",
    """INSERT INTO work (kind, subject, lane, due_at, again, attempts, dead, priority)
        SELECT 'mail_links', listing_id, '', 0, false, 0, false, 0 FROM private_links""",
)


def upgrade() -> None:
    with altering("mailboxes") as table:
        table.add_column(sa.Column("owner_id", ID))
        table.create_foreign_key("fk_mailboxes_owner_id", "users", ["owner_id"], ["id"], ondelete="CASCADE")
    op.create_table(
        "private_links",
        sa.Column("id", ID, nullable=False),
        sa.Column("listing_id", ID, nullable=False),
        sa.Column("owner_id", ID),
        sa.Column("url", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_private_links"),
        sa.ForeignKeyConstraint(
            ["listing_id"], ["listings.id"], name="fk_private_links_listing_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["owner_id"], ["users.id"], name="fk_private_links_owner_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_private_links_listing_id", "private_links", ["listing_id"])
    op.execute(WITHHOLD)
    _drop_personal_photos()
    _spare_plain_links()
    for step in STEPS:
        op.execute(step)


def _spare_plain_links() -> None:
    """A link of mere words and the advert's short id stays as it is."""
    connection = op.get_bind()
    for row in connection.execute(
        sa.text(f"SELECT id, external_id, url FROM listings WHERE id IN {HELD}")
    ).all():
        path = row.url.split("/", 3)[-1]
        has_its_id = len(row.external_id) <= 12 and row.external_id in path
        if has_its_id and PLAIN.fullmatch(path.replace(row.external_id, "", 1)):
            connection.execute(sa.text("DELETE FROM private_links WHERE listing_id = :id"), {"id": row.id})


def _drop_personal_photos() -> None:
    """Of those that came by mail, only a picture's plain file stays."""
    connection = op.get_bind()
    listings = sa.table("listings", sa.column("id"), sa.column("photos", sa.JSON), sa.column("property_id"))
    query = sa.select(listings).where(sa.text(f"id IN {HELD} AND detailed_at IS NULL"))
    for row in connection.execute(query).all():
        kept = [photo for photo in row.photos if _is_a_plain_file(photo)]
        connection.execute(listings.update().where(listings.c.id == row.id).values(photos=kept))
        for photo in set(row.photos) - set(kept):
            cover = sa.text("UPDATE properties SET photo = NULL WHERE id = :id AND photo = :photo")
            connection.execute(cover, {"id": row.property_id, "photo": photo})


def _is_a_plain_file(url: str) -> bool:
    is_a_picture = url.lower().endswith((".jpg", ".jpeg", ".png", ".webp"))
    return is_a_picture and not any(mark in url for mark in ("?", "@", "%40"))
