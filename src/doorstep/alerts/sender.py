"""The stages that send deliveries. Each takes one claim, and returns the writes that complete it."""

import asyncio
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from itertools import takewhile
from typing import Any, cast

from sqlalchemy import Connection, bindparam, func, select

from doorstep.alerts.destinations import SHOWN_LABEL, owned_destinations
from doorstep.alerts.held import HIDDEN, corrections, is_hidden_by
from doorstep.alerts.messages import as_applied_for, as_probable_repeat, describe_delivery, notice
from doorstep.alerts.outbox import CLOSED, TERMINAL, cancelled, schedule
from doorstep.alerts.outcomes import LONGEST_WAIT, record_failure, record_sent, record_test, unsubscribe_token
from doorstep.alerts.repeats import probable_repeats
from doorstep.alerts.searches import what_arrives
from doorstep.alerts.timing import Timing
from doorstep.channels.contract import NotSent, Target, Undeliverable
from doorstep.channels.message import Message
from doorstep.channels.registry import CHANNELS
from doorstep.channels.webhook import is_allowed_private
from doorstep.installation import Installation
from doorstep.model import DoorstepError, UsageError
from doorstep.net import Client
from doorstep.search.commutes import with_travel_times
from doorstep.search.filters import Filters
from doorstep.search.marks import Mark, marks_of
from doorstep.search.properties import load_properties
from doorstep.stage import Commit
from doorstep.store.batches import Values, update_rows
from doorstep.store.database import lock_outbox
from doorstep.store.rows import DeliveryRow, DestinationRow, fetch
from doorstep.store.schema.accounts import api_keys, users
from doorstep.store.schema.alerts import deliveries, destinations, searches
from doorstep.store.schema.history import listings
from doorstep.store.work import Claim, drop_repeats

PHOTO_ATTEMPTS = 2  # after these it goes without, in case the photo is the trouble
LATE = timedelta(minutes=15)  # alerts that have waited this long go together

# These are built once: to build a query takes longer than to run it.
_DESTINATION = (
    select(*(column for column in destinations.c if column.name not in ("url", "secret", "label")))
    .add_columns(SHOWN_LABEL.label("label"), users.c.time_zone)
    .add_columns(func.coalesce(api_keys.c.webhook_url, destinations.c.url).label("url"))
    .add_columns(func.coalesce(api_keys.c.webhook_secret, destinations.c.secret).label("secret"))
    .outerjoin_from(destinations, users)
    .outerjoin(api_keys, api_keys.c.id == destinations.c.key_id)
    .where(destinations.c.id == bindparam("destination"))
)
_PENDING = (
    select(
        deliveries,
        listings.c.property_id,
        searches.c.name.label("search"),
        *searches.c["filters", "digest_at", "quiet_from", "quiet_until"],
        is_hidden_by(bindparam("owner")).label("hidden"),
    )
    .outerjoin(listings, listings.c.id == deliveries.c.listing_id)
    .outerjoin(searches, searches.c.id == deliveries.c.search_id)
    .where(deliveries.c.status == "pending", deliveries.c.destination_id == bindparam("destination"))
    .order_by(deliveries.c.due_at, deliveries.c.id)
    .limit(bindparam("most"))
)
_DUE = _PENDING.where(deliveries.c.due_at <= bindparam("now"))
_BACKING_OFF = _PENDING.where(
    deliveries.c.attempts > 0,
    deliveries.c.due_at > bindparam("now"),
    deliveries.c.due_at <= bindparam("until"),
)

Outcome = float | NotSent  # the seconds to rest after a success
DescribeSubmission = Callable[[Connection, int], Message]  # given by the gate, which lies above this package


class DueDelivery(DeliveryRow):
    property_id: int | None
    search: str | None
    filters: dict[str, Any] | None
    hidden: bool | None
    digest_at: time | None
    quiet_from: time | None
    quiet_until: time | None


@dataclass
class Batch:
    deliveries: list[DueDelivery] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)  # several go as one digest
    changes: dict[int, Values] = field(default_factory=dict)  # for quiet hours, and to keep each one true


async def prepare_delivery(
    installation: Installation, client: Client, describe_submission: DescribeSubmission, claim: Claim
) -> Commit:
    """For `DELIVER` work: send a destination its next message."""
    destination, batch = await installation.reading(_load, installation, claim)
    for row in batch.deliveries:
        if row["submission_id"]:
            batch.messages.append(await installation.reading(describe_submission, row["submission_id"]))
    outcome: Outcome = 0
    if destination and batch.messages:
        outcome = await _attempt(installation, client, destination, batch.messages)
    return lambda connection: _record(connection, installation, destination, batch, outcome)


async def prepare_printing(
    installation: Installation, show: Callable[[Message], object], claim: Claim
) -> Commit:
    """For `print_kind` work: hand a terminal's next message to `show`."""
    destination, batch = await installation.reading(_load, installation, claim)
    for message in batch.messages:
        show(message)
    return lambda connection: _record(connection, installation, destination, batch, 0)


async def prepare_waking(installation: Installation, claim: Claim) -> Commit:
    """For `WAKE` work: schedule destinations again when a digest's hour has come or a rest is over.

    One that is woken early is put off again.
    """

    def commit(connection: Connection) -> datetime | None:
        wakes_at = schedule(connection, claim.subjects, installation.now())
        drop_repeats(connection, claim)  # `schedule` has just asked for this very work
        return wakes_at

    return commit


async def send_test(installation: Installation, client: Client, owner_id: int, destination_id: int) -> None:
    """Send a message now, past the queue. Raises `NotSent` with the cause."""
    await installation.reading(owned_destinations, owner_id, [destination_id])
    destination = await installation.reading(_load_destination, destination_id)
    if not destination or destination["channel"] == TERMINAL or destination["status"] in CLOSED:
        raise UsageError("That destination takes no messages. Choose another.")
    arrives = await installation.reading(what_arrives, owner_id, destination_id)
    if destination["status"] == "paused":
        arrives = "This destination is paused, so its alerts wait until you resume it."
    message = notice(uuid.uuid4().hex, f"This is a test.\n{arrives}")
    memory = dict(destination["memory"])
    outcome = await _attempt(installation, client, destination, [message])
    if isinstance(outcome, NotSent) and destination["memory"] != memory:  # the group has moved
        outcome = await _attempt(installation, client, destination, [message])
    failure = outcome if isinstance(outcome, NotSent) else None
    await installation.writing(record_test, destination, failure, installation.now())
    if failure:
        raise failure


def _load(
    connection: Connection, installation: Installation, claim: Claim
) -> tuple[DestinationRow | None, Batch]:
    [destination_id] = claim.subjects
    destination = _load_destination(connection, destination_id)
    if destination is None:
        return None, Batch()
    most = 1 if destination["channel"] == TERMINAL else CHANNELS[destination["channel"]].digest_size
    over = installation.settings.alerts.digest_over
    return destination, _next_batch(connection, destination, installation.now(), most=most, over=over)


def _load_destination(connection: Connection, destination_id: int) -> DestinationRow | None:
    return next(iter(fetch(connection, DestinationRow, _DESTINATION, {"destination": destination_id})), None)


def _next_batch(
    connection: Connection, destination: DestinationRow, now: datetime, *, most: int, over: int
) -> Batch:
    """One delivery; or up to `most`, if they are a daily digest or late, or more than `over` are due."""
    batch, due = Batch(), list[DueDelivery]()
    if destination["rests_until"] > now or destination["status"] != "active":
        return batch
    rows = _due_rows(connection, destination, now, max(most, over + 1) if most > 1 else 1)
    properties = load_properties(connection, {n for row in rows if (n := row["property_id"])})
    properties = with_travel_times(connection, [destination["owner_id"] or 0], properties)
    for row in rows:
        property = properties.get(row["property_id"] or 0)
        filters = Filters.from_json(row["filters"], destination["owner_id"]) if row["filters"] else None
        changes = cancelled(HIDDEN) if row["hidden"] else corrections(row, property, filters, now)
        quiet = Timing(None, row["quiet_from"], row["quiet_until"])
        if "status" not in changes:
            if (allowed := quiet.after_quiet(now, destination["time_zone"])) > now:
                changes = {"due_at": allowed}
            else:
                due.append(cast(DueDelivery, {**row, **changes}))
        if changes:
            batch.changes[row["id"]] = changes
    if len(due) < min(len(rows), most):  # the next turn starts without those, so that a digest is full
        return batch
    together = len(due) > over or any(row["digest_at"] or now - row["created_at"] > LATE for row in due)
    batch.deliveries = (
        list(takewhile(lambda row: not row["attachment"], due[: most if together else 1])) or due[:1]
    )
    # Homes that were merged while their alerts waited are told once.
    distinct = {
        (row["property_id"] or row["key"], row["kind"], row["price"]): row
        for row in batch.deliveries
        if not row["submission_id"]
    }
    repeats = probable_repeats(
        connection, destination["id"], [n for one in distinct.values() if (n := one["property_id"])]
    )
    marks = marks_of(connection, destination["owner_id"] or 0, properties) if properties else {}
    for one in distinct.values():
        message = describe_delivery(one, properties.get(one["property_id"] or 0))
        if (mark := marks.get(one["property_id"] or 0, Mark())).has_applied:
            message = as_applied_for(message, mark)
        if one["kind"] == "new" and (first := repeats.get(one["property_id"] or 0)):
            message = as_probable_repeat(message, first)
        batch.messages.append(message if one["attempts"] < PHOTO_ATTEMPTS else replace(message, photo=None))
    return batch


def _due_rows(
    connection: Connection, destination: DestinationRow, now: datetime, limit: int
) -> list[DueDelivery]:
    """Load a destination's due deliveries.

    A retry takes along the others that are backing off, so that an outage ends in one digest.
    """
    asked = {"destination": destination["id"], "owner": destination["owner_id"], "now": now, "most": limit}
    rows = fetch(connection, DueDelivery, _DUE, asked)
    if rows and rows[0]["attempts"] and len(rows) < limit:
        rows += fetch(connection, DueDelivery, _BACKING_OFF, asked | {"until": now + LONGEST_WAIT})
    return rows


async def _attempt(
    installation: Installation, client: Client, destination: DestinationRow, messages: Sequence[Message]
) -> Outcome:
    if not (url := destination["url"]):
        return Undeliverable("The key is revoked.")
    settings, allowed = installation.settings.alerts, installation.settings.network.allow_private
    site, token = settings.public_url, unsubscribe_token(destination["id"], destination["secret"])
    target = Target(
        client=client,
        settings=settings,
        destination_id=destination["id"],
        url=url,
        secret=destination["secret"],
        trusted=destination["trusted"] or bool(destination["key_id"] and is_allowed_private(url, allowed)),
        memory=destination["memory"],
        unsubscribe_url=site and f"{site.rstrip('/')}/unsubscribe/{token}",
    )
    try:
        async with asyncio.timeout(settings.timeout.total_seconds()):
            return await CHANNELS[destination["channel"]].send(target, messages)
    except NotSent as failure:
        return failure
    except TimeoutError:
        return NotSent("The service did not answer in time.")
    except DoorstepError as error:
        return NotSent(str(error))
    except Exception as error:  # a library's own words may quote the URL
        return NotSent(f"Sending failed with {type(error).__name__}.")


def _record(
    connection: Connection,
    installation: Installation,
    destination: DestinationRow | None,
    batch: Batch,
    outcome: Outcome,
) -> None:
    if destination is None:
        return
    lock_outbox(connection)
    remembering = destinations.update().filter_by(id=destination["id"]).values(memory=destination["memory"])
    if destination["owner_id"]:
        remembering = remembering.filter_by(url=destination["url"])
    if connection.execute(remembering).rowcount:  # it may have been removed or moved during the send
        failed = batch.deliveries if isinstance(outcome, NotSent) else []
        wanted = _still_pending(connection, [*batch.changes, *(row["id"] for row in failed)])
        update_rows(connection, deliveries, {n: batch.changes[n] for n in wanted & batch.changes.keys()})
        if isinstance(outcome, NotSent):
            tried = [row for row in failed if row["id"] in wanted]
            record_failure(connection, installation, destination, tried, outcome)
        elif batch.deliveries:
            record_sent(connection, destination, batch.deliveries, outcome, installation.now())
    schedule(connection, [destination["id"]], installation.now())


def _still_pending(connection: Connection, ids: Sequence[int]) -> set[int]:
    """Those of these deliveries that are still pending, as their owner may cancel some during a send."""
    if not ids:
        return set()
    pending = select(deliveries.c.id).filter_by(status="pending").where(deliveries.c.id.in_(ids))
    return set(connection.scalars(pending))
