"""Made-up adverts, and short ways to store and read them."""

from decimal import Decimal

from sqlalchemy import select

from doorstep.history.intake import store_sightings
from doorstep.history.sightings import Sighting
from doorstep.match.assign import assign_properties
from doorstep.model import Listing
from doorstep.store import work
from doorstep.store.descriptions import DESCRIPTION
from doorstep.store.schema.history import events, listings


def make_listing(external_id="1", price=1500, **values):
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


def store(installation, *members, via="card", match=True, **sighting):
    """Record adverts as seen now, match them, and return their listing ids."""
    with installation.db.write() as connection:
        ids = store_sightings(
            connection, installation, members, Sighting(via=via, **{"at": installation.now()} | sighting)
        ).ids
        if match:
            assign_properties(connection, installation, work.take_over(connection, "match", ids.values()))
    return [ids[one.source, one.external_id] for one in members]


def rows(installation, table, *conditions):
    with installation.db.read() as connection:
        query = select(table, DESCRIPTION) if table is listings else select(table)
        return connection.execute(query.where(*conditions).order_by(*table.primary_key)).all()


def history(installation):
    return [(event.kind, event.old_price, event.new_price) for event in rows(installation, events)]
