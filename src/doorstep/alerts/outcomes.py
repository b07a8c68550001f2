"""What follows from a send: done, tried again later, or the destination disabled or unsubscribed."""

import hmac
import logging
import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.alerts.destinations import trouble_topic
from doorstep.alerts.notices import Notice, clear_trouble, follow_up, tell_of_trouble
from doorstep.alerts.outbox import AILING_AFTER, TERMINAL, cancel, reopen
from doorstep.channels.contract import NotSent, SlowDown, Undeliverable
from doorstep.collect.health import is_offline
from doorstep.installation import Installation
from doorstep.store.batches import update_rows
from doorstep.store.database import lock_outbox
from doorstep.store.rows import DeliveryRow, DestinationRow
from doorstep.store.schema.alerts import deliveries, destinations

log = logging.getLogger(__name__)

RETRY_SECONDS = (1, 2, 4, 8, 15, 30, 60, 120, 300, 600, 1800, 3600)
LONGEST_WAIT = timedelta(minutes=5)  # of an alert, which should go soon after the way is open
GATE_ATTEMPTS = 16  # about five hours
MOST_TOLD = 5  # of one destination's failure, or a shaky network would have many tell of each other
LONGEST_REST = timedelta(minutes=1)

_TOKEN = re.compile(r"([0-9]{1,18})\.[0-9a-f]{32}")


def record_sent(
    connection: Connection,
    destination: DestinationRow,
    sent: Sequence[DeliveryRow],
    rest: float,
    now: datetime,
) -> None:
    done = deliveries.update().where(deliveries.c.id.in_([row["id"] for row in sent]))
    connection.execute(
        done.values(status="sent", sent_at=now, error=None, attempts=deliveries.c.attempts + 1)
    )
    if troubles := [row["id"] for row in sent if row["topic"]]:
        follow_up(connection, troubles, now)
    _update(connection, destination, failures=0, rests_until=now + timedelta(seconds=rest))
    _recover(connection, destination, now)
    if destination["failures"] >= AILING_AFTER:  # the service is back, so nothing need wait out its backoff
        waiting = deliveries.update().filter_by(destination_id=destination["id"], status="pending")
        connection.execute(waiting.where(deliveries.c.attempts > 0).values(due_at=now))


def record_failure(
    connection: Connection,
    installation: Installation,
    destination: DestinationRow,
    tried: Sequence[DeliveryRow],
    failure: NotSent,
) -> None:
    now, failures = installation.now(), destination["failures"] + 1
    if isinstance(failure, Undeliverable):
        if destination["owner_id"]:
            disable(connection, destination, str(failure), now)
        else:  # nobody could enable an API key's webhook again, so its next message is tried afresh
            ended = {"status": "failed", "error": str(failure)}
            update_rows(connection, deliveries, {row["id"]: ended for row in tried})
        return
    # One failure may be one message's; several in a row are the service's, and it is left in peace.
    rest = min(_backoff(failures - 1), LONGEST_REST) if failures >= AILING_AFTER else timedelta()
    if isinstance(failure, SlowDown):  # costs the deliveries no attempt
        rest = max(rest, timedelta(seconds=failure.seconds))
        if failure.everywhere:
            others = destinations.update().filter_by(channel=destination["channel"])
            connection.execute(
                others.where(destinations.c.rests_until < now + rest).values(rests_until=now + rest)
            )
    else:
        _count_attempt(connection, installation, destination, tried, str(failure))
    _update(connection, destination, failures=failures, rests_until=now + rest)
    if failures >= AILING_AFTER or not isinstance(failure, SlowDown):
        _update(connection, destination, error=str(failure))
    # Offline, every destination fails, and word of it could only come when it is no longer true.
    if failures >= AILING_AFTER and not is_offline(connection):
        advice = "Its alerts are kept, and go when it answers again. If its address has changed, edit it."
        _tell_owner(connection, destination, f"{_failing(destination)}\n{failure}\n{advice}", now)


def record_test(
    connection: Connection, destination: DestinationRow, failure: NotSent | None, now: datetime
) -> None:
    """Store the outcome of a test message.

    A pass queues what the destination has missed. A failure marks it as failing.
    """
    lock_outbox(connection)
    _update(connection, destination, memory=destination["memory"])
    if failure is None:
        _recover(connection, destination, now)
        reopen(connection, [destination["id"]], now)
    else:
        _update(connection, destination, error=str(failure))
        advice = "A test message did not arrive. Check its address, and try again."
        _tell_owner(connection, destination, f"{_failing(destination)}\n{failure}\n{advice}", now)


def disable(connection: Connection, destination: DestinationRow, reason: str, now: datetime) -> None:
    """Disable a destination, and tell its owner through their other destinations."""
    active = destinations.update().filter_by(id=destination["id"], status="active")
    if not connection.execute(active.values(status="disabled", error=reason)).rowcount:
        return
    pending = deliveries.update().filter_by(destination_id=destination["id"], status="pending")
    connection.execute(pending.values(status="failed", error=reason))
    title = f"Alerts to {destination['label']} have stopped."
    log.warning(
        "%s %s Mend that, then run `doorstep destinations retry %s`.", title, reason, destination["id"]
    )
    advice = "Mend that or edit its address, then send it a test. What it has missed is kept."
    _tell_owner(connection, destination, f"{title}\n{reason}\n{advice}", now)


def _failing(destination: DestinationRow) -> str:
    return f"Alerts to {destination['label']} are failing."


def _tell_owner(connection: Connection, destination: DestinationRow, text: str, now: datetime) -> None:
    """Tell a destination's owner of its trouble, through their other destinations that work."""
    if destination["owner_id"]:
        others = select(destinations.c.id).filter_by(owner_id=destination["owner_id"], status="active")
        others = others.filter_by(error=None).where(destinations.c.channel != TERMINAL)
        first = others.order_by(destinations.c.notices.desc(), destinations.c.id).limit(MOST_TOLD)
        ids = connection.scalars(first).all()
        tell_of_trouble(connection, trouble_topic(destination["id"]), dict.fromkeys(ids, Notice(text)), now)


def _recover(connection: Connection, destination: DestinationRow, now: datetime) -> None:
    if destination["error"]:
        _update(connection, destination, error=None)
        news = f"Alerts to {destination['label']} work again."
        clear_trouble(connection, trouble_topic(destination["id"]), news, now)


def _count_attempt(
    connection: Connection,
    installation: Installation,
    destination: DestinationRow,
    tried: Sequence[DeliveryRow],
    error: str,
) -> None:
    is_gates, changes = destination["owner_id"] is None, {}
    most = installation.settings.alerts.attempts or (GATE_ATTEMPTS if is_gates else None)
    for row in tried:
        attempts = row["attempts"] + 1
        wait = _backoff(attempts) if is_gates else min(_backoff(attempts), LONGEST_WAIT)
        changes[row["id"]] = {"attempts": attempts, "error": error, "due_at": installation.now() + wait}
        if most and attempts >= most:
            changes[row["id"]]["status"] = "failed"
    update_rows(connection, deliveries, changes)
    if any("status" in values for values in changes.values()):
        if destination["owner_id"]:
            log.warning(
                "Gave up on an alert to %s. %s See `doorstep destinations history`.",
                destination["label"],
                error,
            )
        else:
            log.warning("Gave up on an alert to %s. %s", destination["label"], error)
    elif not destination["failures"]:
        log.warning("An alert to %s will be tried again. %s", destination["label"], error)


def _backoff(attempts: int) -> timedelta:
    return timedelta(seconds=RETRY_SECONDS[min(attempts, len(RETRY_SECONDS)) - 1])


def _update(connection: Connection, destination: DestinationRow, **values: object) -> None:
    connection.execute(destinations.update().filter_by(id=destination["id"]).values(values))


def unsubscribe_token(destination_id: int, secret: str) -> str:
    return f"{destination_id}.{hmac.digest(secret.encode(), b'unsubscribe', 'sha256')[:16].hex()}"


def verify(connection: Connection, token: str) -> int | None:
    """The destination that a token is for, if it is genuine."""
    if not (found := _TOKEN.fullmatch(token)):
        return None
    destination_id = int(found[1])
    secret = connection.scalar(select(destinations.c.secret).filter_by(id=destination_id))
    genuine = secret and hmac.compare_digest(token, unsubscribe_token(destination_id, secret))
    return destination_id if genuine else None


def unsubscribe(connection: Connection, token: str) -> bool:
    """Unsubscribe the destination that a token names.

    Nothing more is sent, even if the owner adds the address again. False if the token isn't genuine.
    """
    destination_id = verify(connection, token)
    if destination_id is None:
        return False
    lock_outbox(connection)
    connection.execute(destinations.update().filter_by(id=destination_id).values(status="unsubscribed"))
    cancel(connection, deliveries.c.destination_id == destination_id, "The recipient unsubscribed.")
    return True
