"""Estimates lose a column that nothing read, and stored messages their command-line advice."""

import sqlalchemy as sa
from alembic import op

from doorstep.store.migrate import altering

revision = "0028"
down_revision = "0027"

PLAIN_WORDS = {
    "Name it with --map HEADER=parcel_id.": "Say which column holds it.",
    "Name one with --map HEADER=address or --map HEADER=parcel_id.": (
        "Say which column holds the address or the parcel id."
    ),
    "Say what it holds with --kind.": "Say which kind of record it holds.",
    "so --no-details reads nothing": "so nothing is read without the adverts' own pages",
}


def upgrade() -> None:
    with altering("estimates") as estimates:
        estimates.drop_column("over_estimate")
    reword = sa.text("UPDATE runs SET message = replace(message, :old, :new) WHERE message LIKE '% --%'")
    for old, new in PLAIN_WORDS.items():
        op.execute(reword.bindparams(old=old, new=new))
    op.execute(
        "UPDATE rejects SET reason = replace(reason, '; give its address with --url', "
        "'. Import it alone, with its address.') WHERE reason LIKE '% --url'"
    )
