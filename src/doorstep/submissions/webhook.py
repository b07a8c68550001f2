"""The webhook that tells a submitter how a submission ended. It is a delivery, sent as alerts are."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from doorstep.alerts.destinations import key_destination
from doorstep.alerts.outbox import owe
from doorstep.channels.message import Message
from doorstep.store.schema.accounts import api_keys
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.match import match_decisions
from doorstep.store.schema.submissions import submissions
from doorstep.submissions.stored import get_submission


def owe_webhook(connection: Connection, submission_id: int, now: datetime) -> None:
    """Queue the webhook about a submission's outcome, if its key has one, in place of any earlier one."""
    listening = select(api_keys.c.id).join(submissions).where(api_keys.c.webhook_url.is_not(None))
    if key_id := connection.scalar(listening.where(submissions.c.id == submission_id)):
        earlier = connection.scalar(select(deliveries.c.id).filter_by(submission_id=submission_id))
        news = {"kind": "submission", "submission_id": submission_id, "happened_at": now}
        owe(connection, [news | {"destination_id": key_destination(connection, key_id, now)}], now)
        # Last, or SQLite would reuse the id, and a send that is under way would mark the new one as sent.
        connection.execute(deliveries.delete().filter_by(id=earlier))


def describe_submission(connection: Connection, submission_id: int) -> Message:
    """The webhook's message for a submission as it is now, so that a retry never brings an older status."""
    submission = get_submission(connection, submission_id)
    shown = {name: value for name, value in submission.to_json().items() if not name.startswith("webhook")}
    # After an undo a status comes round again, and a receiver drops an id that it has seen.
    undone = connection.scalar(
        select(func.count(match_decisions.c.undone_at)).where(
            match_decisions.c.submission_id == submission_id
        )
    )
    return Message(
        id=f"submission-{submission.id}-{submission.status}" + (f"-{undone}" if undone else ""),
        headline=submission.status.capitalize(),
        title=submission.external_id,
        data={"event": f"submission.{submission.status}", "submission": shown},
    )
