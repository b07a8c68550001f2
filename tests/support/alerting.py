"""Short ways to save a search, make something happen to a home, and have its alerts planned and sent."""

from functools import partial

from doorstep.alerts import outbox, sender
from doorstep.alerts.destinations import add_destination
from doorstep.alerts.planner import plan_deliveries, value_for_alerts
from doorstep.alerts.searches import save_search
from doorstep.history.events import MATCH, release_events
from doorstep.history.listings import listing_rows
from doorstep.history.properties import create_properties, move_listings
from doorstep.history.removals import Proof, remove_listings
from doorstep.history.sightings import Sighting
from doorstep.jobs.runner import run_stages
from doorstep.net import open_client
from doorstep.search.filters import Filters
from doorstep.stage import Stage
from doorstep.store import work
from doorstep.store.batches import insert_rows
from doorstep.store.schema.accounts import users
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.work import work as work_rows
from doorstep.store.users import operator_id
from doorstep.submissions.webhook import describe_submission
from tests.support.listings import rows, store

NOWHERE = "http://127.0.0.1:9/never-sent-to"


def operator(installation):
    with installation.db.write() as connection:
        return operator_id(connection, installation.now())


def member(installation):
    with installation.db.write() as connection:
        return insert_rows(connection, users, [{"role": "member", "created_at": installation.now()}])[0]


def subscribe(installation, *urls, name="mine", filters=None, **choices):
    """Save a search of the operator's. `filters` is a dict, as in JSON."""
    owner = operator(installation)
    with installation.db.write() as connection:
        add = partial(add_destination, connection, owner, now=installation.now(), trusted=True)
        ids = [n for url in urls or [NOWHERE] for n in add(url)]
        wanted = Filters.from_json(filters or {})
        return save_search(connection, owner, name, wanted, ids, now=installation.now(), **choices)


def see(installation, *listings, same_property_as=None, then_plan=True, **sighting):
    """Record adverts, each as a home of its own or as the home of another listing. Returns the first's id."""
    ids = store(installation, *listings, match=False, **sighting)
    with installation.db.write() as connection:
        if same_property_as:
            [other] = listing_rows(connection, [same_property_as])
            move_listings(connection, dict.fromkeys(ids, other["property_id"]))
        create_properties(
            connection, [[row["id"]] for row in listing_rows(connection, ids) if not row["property_id"]]
        )
        work.take_over(connection, MATCH, ids)
        release_events(connection, ids)
    if then_plan:
        plan(installation)
    return ids[0]


def take_down(installation, *listing_ids):
    with installation.db.write() as connection:
        proofs = dict.fromkeys(listing_ids, Proof("let", "410"))
        remove_listings(connection, installation, proofs, Sighting(via="check", at=installation.now()))
    plan(installation)


def plan(installation):
    waiting = [row.subject for row in rows(installation, work_rows, work_rows.c.kind == "alert")]
    value_for_alerts(installation, waiting)
    with installation.db.write() as connection:
        plan_deliveries(connection, installation, work.take_over(connection, "alert", waiting))


def owed(installation):
    return [(row.kind, row.price) for row in rows(installation, deliveries)]


def sending_stages(installation, client):
    return [
        Stage(
            outbox.DELIVER,
            partial(sender.prepare_delivery, installation, client, describe_submission),
            workers=4,
        ),
        Stage(outbox.WAKE, partial(sender.prepare_waking, installation), batch=500),
    ]


async def send_due(installation, **options):
    async with open_client(installation, **options) as client:
        await run_due(installation, sending_stages(installation, client))


async def run_due(installation, stages):
    """Do what is due, and whatever that makes due."""

    async def at_once():
        return True

    await run_stages(installation, stages, until=at_once)
