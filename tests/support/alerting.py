"""Short ways to save a search, make something happen to a home, and have its alerts planned and sent."""

from functools import partial

from doorstep.alerts import outbox, sending
from doorstep.alerts.destinations import add_destination
from doorstep.alerts.planning import plan_deliveries
from doorstep.alerts.searches import save_search
from doorstep.alerts.valuing import value_for_alerts
from doorstep.catalog.observing import Sighting
from doorstep.catalog.properties import create_properties, move_listings
from doorstep.catalog.removal import Proof, remove_listings
from doorstep.catalog.stored import listing_rows
from doorstep.jobs.runner import run_stages
from doorstep.jobs.stage import Stage
from doorstep.model.filters import Filters
from doorstep.net import open_client
from doorstep.store import work
from doorstep.store.batches import insert_rows
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.work import work as work_rows
from doorstep.store.users import operator_id
from tests.support.listings import rows, store

NOWHERE = "http://127.0.0.1:9/never-sent-to"


def operator(home):
    with home.db.write() as connection:
        return operator_id(connection, home.now())


def member(home):
    with home.db.write() as connection:
        return insert_rows(connection, users, [{"role": "member", "created_at": home.now()}])[0]


def subscribe(home, *urls, name="mine", filters=None, **choices):
    """Save a search of the operator's. `filters` is a dict, as in JSON."""
    owner = operator(home)
    with home.db.write() as connection:
        add = partial(add_destination, connection, owner, now=home.now(), trusted=True)
        ids = [n for url in urls or [NOWHERE] for n in add(url)]
        wanted = Filters.from_json(filters or {})
        return save_search(connection, owner, name, wanted, ids, now=home.now(), **choices)


def see(home, *adverts, same_home_as=None, then_plan=True, **sighting):
    """Record adverts, each as a home of its own or as the home of another listing. Returns the first's id."""
    ids = store(home, *adverts, match=False, **sighting)
    with home.db.write() as connection:
        if same_home_as:
            [other] = listing_rows(connection, [same_home_as])
            move_listings(connection, dict.fromkeys(ids, other["property_id"]))
        create_properties(
            connection, [[row["id"]] for row in listing_rows(connection, ids) if not row["property_id"]]
        )
    if then_plan:
        plan(home)
    return ids[0]


def take_down(home, *listing_ids):
    with home.db.write() as connection:
        proofs = dict.fromkeys(listing_ids, Proof("let", "410"))
        remove_listings(home, connection, proofs, Sighting(via="check", at=home.now()))
    plan(home)


def plan(home):
    waiting = [row.subject for row in rows(home, work_rows, work_rows.c.kind == "alert")]
    value_for_alerts(home, waiting)
    with home.db.write() as connection:
        plan_deliveries(home, connection, work.take_over(connection, "alert", waiting))


def owed(home):
    return [(row.kind, row.price) for row in rows(home, deliveries)]


def sending_stages(home, client):
    return [
        Stage(outbox.DELIVER, partial(sending.prepare_delivery, home, client), workers=4),
        Stage(outbox.WAKE, partial(sending.prepare_waking, home), batch=500),
    ]


async def send_due(home, **options):
    async with open_client(home, **options) as client:
        await run_due(home, sending_stages(home, client))


async def run_due(home, stages):
    """Do what is due, and whatever that makes due."""

    async def at_once():
        return True

    await run_stages(home, stages, until=at_once)
