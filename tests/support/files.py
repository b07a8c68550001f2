"""Short ways to import and export."""

from copy import deepcopy
from decimal import Decimal

from sqlalchemy import select

from doorstep.collect.files.importer import import_file
from doorstep.collect.files.load import load_staged
from doorstep.collect.files.options import File, ImportOptions, Placing
from doorstep.collect.files.staged_rows import StagedRow
from doorstep.exports.datasets import open_dataset
from doorstep.extract.tables import content_key, table_options
from doorstep.match.assign import assign_properties
from doorstep.model import Hints, Listing, Reject
from doorstep.store import work
from doorstep.store.schema.history import listings

RENTS = Hints(country="NL", transaction="rent")


def row(external_id, price, **values):
    terms = {"currency": "EUR", "price_period": "month", "transaction": "rent"}
    return Listing(external_id=external_id, price=price and Decimal(price), **terms | values)


def refused(listing):
    reject = Reject(
        row=None, reason="no good", values={"title": listing.title or ""}, external_id=listing.external_id
    )
    return StagedRow(listing, reject)


def load_rows(installation, rows, source="agency", **placing):
    """Import rows that are already read."""
    records = [one if isinstance(one, StagedRow) else StagedRow(one) for one in deepcopy(rows)]
    for n, record in enumerate(records, 1):
        record.listing.row = n
        record.listing.external_id = record.listing.external_id or f"{content_key(record.listing)}-1"
        if record.reject:
            record.reject.row = n
    return load_staged(
        installation, File("rows.csv", repr(rows).encode()), records, Placing(source=source, **placing)
    )


def import_text(
    installation, text, name="agency.csv", *, columns=None, mapping=None, hints=RENTS, report=print, **placing
):
    reading = ImportOptions(hints=hints, table=table_options(columns=columns, mapping=mapping))
    content = text if isinstance(text, bytes) else text.encode()
    return import_file(installation, File(name, content, reading), Placing(**placing), report=report)


def match_all(installation):
    with installation.db.write() as connection:
        due = work.take_over(connection, "match", connection.scalars(select(listings.c.id)).all())
        assign_properties(connection, installation, due)


def exported(installation, dataset, filters=None):
    with open_dataset(installation, dataset, filters, flat=False) as table:
        return list(table.rows)
