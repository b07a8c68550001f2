"""Short ways to import and export."""

from copy import deepcopy
from decimal import Decimal

from sqlalchemy import select

from doorstep.collect.loading.load import load_records
from doorstep.collect.loading.opening import import_file
from doorstep.collect.loading.options import File, Placing, Reading
from doorstep.collect.loading.staging import Record
from doorstep.exports.datasets import open_dataset
from doorstep.extract.tables import content_key, table_options
from doorstep.match.assign import assign_properties
from doorstep.model import Hints, Listing, Reject
from doorstep.store import work
from doorstep.store.schema.catalog import listings

RENTS = Hints(country="NL", transaction="rent")


def row(external_id, price, **values):
    terms = {"currency": "EUR", "price_period": "month", "transaction": "rent"}
    return Listing(external_id=external_id, price=price and Decimal(price), **terms | values)


def refused(listing):
    reject = Reject(
        row=None, reason="no good", values={"title": listing.title or ""}, external_id=listing.external_id
    )
    return Record(listing, reject)


def load_rows(home, rows, source="agency", **placing):
    """Import rows that are already read."""
    records = [one if isinstance(one, Record) else Record(one) for one in deepcopy(rows)]
    for n, record in enumerate(records, 1):
        record.listing.row = n
        record.listing.external_id = record.listing.external_id or f"{content_key(record.listing)}-1"
        if record.reject:
            record.reject.row = n
    return load_records(
        home, File("rows.csv", repr(rows).encode()), records, Placing(source=source, **placing)
    )


def import_text(
    home, text, name="agency.csv", *, columns=None, mapping=None, hints=RENTS, report=print, **placing
):
    reading = Reading(hints=hints, table=table_options(columns=columns, mapping=mapping))
    content = text if isinstance(text, bytes) else text.encode()
    return import_file(home, File(name, content, reading), Placing(**placing), report=report)


def match_all(home):
    with home.db.write() as connection:
        due = work.take_over(connection, "match", connection.scalars(select(listings.c.id)).all())
        assign_properties(home, connection, due)


def exported(home, dataset, filters=None):
    with open_dataset(home, dataset, filters, flat=False) as table:
        return list(table.rows)
