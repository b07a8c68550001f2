"""[schedule]: how often feeds are read, and how work is shared out."""

from datetime import timedelta

from pydantic import Field

from doorstep.settings.section import Duration, Section

TIERS = {
    "fast": timedelta(minutes=2),
    "normal": timedelta(minutes=15),
    "hourly": timedelta(hours=1),
    "weekly": timedelta(weeks=1),
}


class ScheduleSettings(Section):
    sweep_every: Duration = timedelta(hours=6)
    """How often every page of a feed is read. Polls in between stop at the first page with nothing new."""
    max_pages: int = Field(default=500, ge=1)
    """The most pages of one search that a sweep follows."""
    detail_wait: Duration = timedelta(seconds=5)
    """How long an alert waits for a listing's detail page before it goes with what is known."""
    offline_retry: Duration = timedelta(seconds=30)
    """How soon work is tried again while there is no network."""
    lease: Duration = timedelta(seconds=15)
    """How long after a process dies its work goes to another."""
