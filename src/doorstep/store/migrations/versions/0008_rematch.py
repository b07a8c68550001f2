"""Submissions keep their photos' hashes, and listings and held submissions are sketched afresh."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

# As routine work, behind any news. Matching adds no event, so nobody is alerted.
ASK = """
    INSERT INTO work (kind, subject, lane, due_at, again, attempts, dead, priority)
    SELECT '{kind}', {subject}, '{lane}', 0, false, 0, false, 1 FROM {rows}
    AND {subject} NOT IN (SELECT subject FROM work WHERE kind = '{kind}')
"""


def upgrade() -> None:
    op.add_column("submissions", sa.Column("photo_hashes", sa.LargeBinary()))
    op.execute(ASK.format(kind="match", subject="listing_id", lane="", rows="match_sketches WHERE true"))
    op.execute(
        ASK.format(kind="submission", subject="id", lane="bulk", rows="submissions WHERE status = 'review'")
    )
