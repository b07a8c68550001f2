"""A parcel's use, age, size and last sale, its other ids, and the roll's other columns."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    for column in (
        sa.Column("land_use", sa.Text()),
        sa.Column("year_built", sa.Integer()),
        sa.Column("last_sale_date", sa.Date()),
        sa.Column("last_sale_price", sa.BigInteger()),
        sa.Column("building_sqft", sa.BigInteger()),
        sa.Column("lot_sqft", sa.BigInteger()),
        sa.Column("other_ids", sa.JSON()),
        sa.Column("other_columns", sa.JSON()),
    ):
        op.add_column("parcels", column)
