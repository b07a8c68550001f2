"""Times, sizes and runs in a few characters, for tables."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from doorstep.model.duration import write_duration

if TYPE_CHECKING:
    from doorstep.catalog.standing import PastRun


def when(moment: datetime | None, now: datetime) -> str | None:
    if moment is None:
        return None
    gap = write_duration(timedelta(seconds=round(abs(moment - now).total_seconds())))
    return f"in {gap}" if moment > now else f"{gap} ago"


def size(count: int) -> str:
    return f"{count / 1e9:,.2f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"


def run_in_brief(run: "PastRun | None", now: datetime) -> str:
    if run is None:
        return "never"
    outcome = f"{run.outcome}: {run.message}" if run.message else run.outcome or "unfinished"
    return f"{run.kind} {when(run.started_at, now)}, {outcome}"
