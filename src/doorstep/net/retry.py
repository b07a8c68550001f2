"""Backing off and trying again. The whole host rests, not just the request that failed."""

import logging
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from doorstep.installation import Clock
from doorstep.net.budget import LONGEST_REST, Budget
from doorstep.net.errors import Unreachable
from doorstep.net.messages import Fetch, Request, Response

log = logging.getLogger(__name__)

SHORTEST_BACKOFF = 0.05


async def with_retries(request: Request, fetch: Fetch, budget: Budget, retries: int, now: Clock) -> Response:
    tries = 0
    while True:
        tries += 1
        is_last = tries > retries or request.method not in ("GET", "HEAD")
        backoff = min(max(budget.pace.delay, SHORTEST_BACKOFF) * 2**tries, LONGEST_REST)
        # The rest starts inside the slot, before the next request can be admitted.
        async with budget.slot(urgent=request.urgent):
            try:
                response = await fetch(request)
            except Unreachable as error:
                if is_last or not error.worth_retrying:
                    raise
                log.debug("%s Trying again.", error)
                budget.pace.rest(backoff)
                continue
            if not is_overloaded(response):
                if 300 <= response.status < 400 and (asked := retry_after(response, now())):
                    _rest(budget, asked)
                return response
            _rest(budget, max(retry_after(response, now()), backoff))
            if is_last:
                return response


def is_overloaded(response: Response) -> bool:
    return response.status == 429 or 500 <= response.status < 600


def retry_after(response: Response, now: datetime) -> float:
    """The seconds that a server asks for; 0 when the header is missing, unreadable or past."""
    text = response.headers.get("Retry-After", "").strip()
    if text.isascii() and text.replace(".", "", 1).isdigit():
        return float(text)
    until = _date(text)
    # A date is on the server's clock, which may be set differently from ours.
    return max(0, (until - (_date(response.headers.get("Date", "")) or now)).total_seconds()) if until else 0


def _rest(budget: Budget, seconds: float) -> None:
    if seconds > LONGEST_REST:
        raise budget.pause(seconds)
    budget.pace.rest(seconds)


def _date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
