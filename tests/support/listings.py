"""Made-up adverts, and short ways to store and read them."""

from decimal import Decimal

from sqlalchemy import select

from doorstep.catalog.observing import Sighting
from doorstep.catalog.record import record
from doorstep.match.assign import assign_properties
from doorstep.model import Listing
from doorstep.store import work
from doorstep.store.descriptions import DESCRIPTION
from doorstep.store.schema.catalog import events, listings


def advert(external_id="1", price=1500, **values):
    source = values.get("source", "portal")
    defaults = {
        "source": source,
        "url": f"https://{source}.example/flat/{external_id}",
        "currency": "EUR",
        "transaction": "rent",
        "price_period": None if values.get("transaction") == "sale" else "month",
    }
    amount = None if price is None else Decimal(str(price))
    return Listing(external_id=str(external_id), price=amount, **defaults | values)


def store(home, *adverts, via="card", match=True, **sighting):
    """Record adverts as seen now, match them, and return their listing ids."""
    with home.db.write() as connection:
        ids = record(home, connection, adverts, Sighting(via=via, **{"at": home.now()} | sighting)).ids
        if match:
            assign_properties(home, connection, work.take_over(connection, "match", ids.values()))
    return [ids[one.source, one.external_id] for one in adverts]


def rows(home, table, *conditions):
    with home.db.read() as connection:
        query = select(table, DESCRIPTION) if table is listings else select(table)
        return connection.execute(query.where(*conditions).order_by(*table.primary_key)).all()


def history(home):
    return [(event.kind, event.old_price, event.new_price) for event in rows(home, events)]
