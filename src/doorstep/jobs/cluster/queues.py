"""Which queue a lane's work is announced on."""

from collections.abc import Iterable

from doorstep.accounts.subscriptions import REFRESH
from doorstep.accounts.telegram import LISTEN
from doorstep.alerts.outbox import DELIVER
from doorstep.catalog import counties
from doorstep.catalog.mailboxes import READ_MAIL
from doorstep.channels.choosing import CHANNELS
from doorstep.gate.telling import TELL
from doorstep.jobs.stage import Stage
from doorstep.model import UsageError

QUEUES = ("collect", "extract", "match", "upkeep", *CHANNELS)

_COLLECTING = ("poll", "sweep", "check", "detail", "fresh_detail", "photos", "geocode")
_BY_KIND = {
    **dict.fromkeys((*_COLLECTING, counties.COLLECT, READ_MAIL), "collect"),
    counties.EXTRACT: "extract",
    TELL: "webhook",
    LISTEN: "telegram",
    REFRESH: "upkeep",
}


def queue_of(stage: Stage, lane: str) -> str:
    if stage.kind == DELIVER:
        return lane.partition(" ")[0]  # the channel, also of its lane for retries
    return _BY_KIND.get(stage.kind, "upkeep" if stage.recurring else "match")


def choose_queues(given: Iterable[str]) -> list[str]:
    """Names as they are typed, with commas or spaces between them. None at all means every queue."""
    names = " ".join(given).replace(",", " ").lower().split()
    for name in names:
        if name not in (*QUEUES, "alerts"):
            raise UsageError(f"There is no queue '{name}'. Choose from {', '.join(QUEUES)}, or alerts.")
    wanted = {*names, *(CHANNELS if "alerts" in names else ())}
    return [queue for queue in QUEUES if queue in wanted or not names]
