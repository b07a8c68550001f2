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
    unit, scale = next((pair for pair in (("GB", 1e9), ("MB", 1e6)) if count >= pair[1]), ("kB", 1e3))
    return f"{count / scale:,.1f} {unit}"


def run_in_brief(run: "PastRun | None", now: datetime) -> str:
    if run is None:
        return "never"
    outcome = f"{run.outcome}: {run.message}" if run.message else run.outcome or "unfinished"
    return f"{run.kind} {when(run.started_at, now)}, {outcome}"
