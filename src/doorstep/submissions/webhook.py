"""The webhook that tells a submitter how a submission ended."""

import asyncio
from collections.abc import Callable
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from doorstep.channels import webhook
from doorstep.channels.contract import NotSent, SlowDown, Target, Undeliverable
from doorstep.channels.message import Message
from doorstep.installation import Installation
from doorstep.model import DoorstepError
from doorstep.net import Client
from doorstep.store import work
from doorstep.store.batches import Row
from doorstep.store.schema.accounts import api_keys
from doorstep.store.schema.submissions import submissions
from doorstep.submissions.stored import Submission, get_submission

TELL = "submission_webhook"
FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=5), timedelta(hours=1)


def owe_webhook(connection: Connection, submission_id: int, now: datetime) -> None:
    if receiver := _receiver(connection, submission_id):
        fresh = {"webhook": "pending", "webhook_attempts": 0, "webhook_error": None}
        connection.execute(submissions.update().filter_by(id=submission_id).values(fresh))
        work.enqueue(connection, TELL, [submission_id], now, lane=str(receiver["key_id"]))


async def prepare_webhook(
    installation: Installation, client: Client, claim: work.Claim
) -> Callable[[Connection], datetime | None]:
    """For `TELL` work. It sends the submission as it is now, so a retry never brings an older status."""
    [submission_id] = claim.subjects
    submission = await installation.reading(get_submission, submission_id)
    receiver = await installation.reading(_receiver, submission_id)
    failure = (
        await _send(installation, client, receiver, submission)
        if receiver
        else Undeliverable("The key is revoked.")
    )
    attempts = (receiver["webhook_attempts"] if receiver else 0) + 1
    again = (
        failure
        and not isinstance(failure, Undeliverable)
        and attempts < installation.settings.alerts.attempts
    )

    def commit(connection: Connection) -> datetime | None:
        state = "pending" if again else "failed" if failure else "sent"
        values = {"webhook": state, "webhook_attempts": attempts, "webhook_error": failure and str(failure)}
        unchanged = submissions.update().filter_by(id=submission_id, status=submission.status)
        if not connection.execute(unchanged.values(values)).rowcount:
            return installation.now()  # it has moved on meanwhile, which is news too
        asked = timedelta(seconds=failure.seconds if isinstance(failure, SlowDown) else 0)
        wait = min(FIRST_RETRY * 2 ** min(attempts - 1, 20), LONGEST_RETRY)
        return installation.now() + max(wait, asked) if again else None

    return commit


async def _send(
    installation: Installation, client: Client, receiver: Row, submission: Submission
) -> DoorstepError | None:
    settings = installation.settings.alerts
    target = Target(
        client=client,
        settings=settings,
        url=receiver["webhook_url"],
        secret=receiver["webhook_secret"],
        trusted=webhook.is_allowed_private(
            receiver["webhook_url"], installation.settings.network.allow_private
        ),
        memory={},
        unsubscribe_url=None,
        remove_command="",
    )
    shown = {name: value for name, value in submission.to_json().items() if not name.startswith("webhook")}
    message = Message(
        id=f"submission-{submission.id}-{submission.status}",
        headline=submission.status.capitalize(),
        title=submission.external_id,
        data={"event": f"submission.{submission.status}", "submission": shown},
    )
    try:
        async with asyncio.timeout(settings.timeout.total_seconds()):
            await webhook.send(target, [message])
    except TimeoutError:
        return NotSent("The webhook did not answer in time.")
    except DoorstepError as error:
        return error
    return None


def _receiver(connection: Connection, submission_id: int) -> Row | None:
    query = (
        select(*submissions.c["key_id", "webhook_attempts"], *api_keys.c["webhook_url", "webhook_secret"])
        .join_from(submissions, api_keys)
        .where(submissions.c.id == submission_id, api_keys.c.webhook_url.is_not(None))
    )
    return connection.execute(query).mappings().first()
