"""The stages that send deliveries. Each takes one claim, and returns the writes that complete it."""

import asyncio
import uuid
from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from doorstep.alerts.batch import Batch, load_destination, next_batch
from doorstep.alerts.destinations import owned_destinations
from doorstep.alerts.messages import notice
from doorstep.alerts.outbox import TERMINAL, schedule
from doorstep.alerts.outcomes import record_failure, record_sent
from doorstep.alerts.unsubscribe import unsubscribe_token
from doorstep.catalog.stored import Row
from doorstep.channels.choosing import CHANNELS
from doorstep.channels.contract import NotSent, Target
from doorstep.channels.message import Message
from doorstep.model import DoorstepError, UsageError
from doorstep.net import Client
from doorstep.store.batches import update_rows
from doorstep.store.home import Home
from doorstep.store.schema.alerts import deliveries, destinations
from doorstep.store.work import Claim

Commit = Callable[[Connection], object]
Outcome = float | NotSent  # the seconds to rest after a success


async def prepare_delivery(home: Home, client: Client, claim: Claim) -> Commit:
    """For `DELIVER` work: send a destination its next message."""
    destination, batch = await home.reading(_load, home, claim)
    outcome: Outcome = 0
    if destination and batch.messages:
        outcome = await _attempt(home, client, destination, batch.messages)
    return lambda connection: _record(connection, home, destination, batch, outcome)


async def prepare_printing(home: Home, show: Callable[[Message], object], claim: Claim) -> Commit:
    """For `print_kind` work: hand a terminal's next message to `show`."""
    destination, batch = await home.reading(_load, home, claim)
    for message in batch.messages:
        show(message)
    return lambda connection: _record(connection, home, destination, batch, 0)


async def prepare_waking(home: Home, claim: Claim) -> Commit:
    """For `WAKE` work: a digest's hour has come, or a pause is over."""
    return lambda connection: schedule(connection, claim.subjects, home.now())


async def send_test(home: Home, client: Client, owner_id: int, destination_id: int) -> None:
    """Send a message now, past the queue. Raises `NotSent` with the cause."""
    await home.reading(owned_destinations, owner_id, [destination_id])
    destination = await home.reading(load_destination, destination_id)
    if not destination or destination["channel"] == TERMINAL or destination["status"] == "unsubscribed":
        raise UsageError("That destination takes no messages.")
    message = notice(uuid.uuid4().hex, "This is a test.\nYour alerts will arrive here.")
    memory = dict(destination["memory"])
    outcome = await _attempt(home, client, destination, [message])
    if isinstance(outcome, NotSent) and destination["memory"] != memory:  # the group has moved
        outcome = await _attempt(home, client, destination, [message])
    if isinstance(outcome, NotSent):
        raise outcome
    sound = destinations.update().filter_by(id=destination_id).where(destinations.c.status != "unsubscribed")
    values = {"status": "active", "error": None, "memory": destination["memory"]}
    await home.writing(lambda connection: connection.execute(sound.values(values)).close())


def _load(connection: Connection, home: Home, claim: Claim) -> tuple[Row | None, Batch]:
    [destination_id] = claim.subjects
    destination = load_destination(connection, destination_id)
    if destination is None:
        return None, Batch()
    most = 1 if destination["channel"] == TERMINAL else CHANNELS[destination["channel"]].digest_size
    over = home.settings.alerts.digest_over
    return destination, next_batch(connection, destination, home.now(), most=most, over=over)


async def _attempt(home: Home, client: Client, destination: Row, messages: Sequence[Message]) -> Outcome:
    settings = home.settings.alerts
    site, token = settings.public_url, unsubscribe_token(destination["id"], destination["secret"])
    target = Target(
        client=client,
        settings=settings,
        **{name: destination[name] for name in ("url", "secret", "trusted", "memory")},
        unsubscribe_url=site and f"{site.rstrip('/')}/unsubscribe/{token}",
        remove_command=f"doorstep destinations remove {destination['id']}",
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
    connection: Connection, home: Home, destination: Row | None, batch: Batch, outcome: Outcome
) -> None:
    if destination is None:
        return
    remembering = destinations.update().filter_by(id=destination["id"]).values(memory=destination["memory"])
    if connection.execute(remembering).rowcount:  # it may have been removed during the send
        update_rows(connection, deliveries, {n: {"due_at": until} for n, until in batch.hushed.items()})
        if isinstance(outcome, NotSent):
            record_failure(home, connection, destination, batch.deliveries, outcome)
        elif batch.deliveries:
            record_sent(connection, destination, batch.deliveries, outcome, home.now())
    schedule(connection, [destination["id"]], home.now())
