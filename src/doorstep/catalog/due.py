"""When a listing's own page is next worth a request."""

from datetime import datetime, timedelta

from doorstep.settings import Settings


def check_interval(settings: Settings, source: str, age: timedelta) -> timedelta:
    own = settings.sources.get(source)
    table = sorted((own and own.check_intervals) or settings.checks.intervals, key=lambda row: row.from_days)
    reached = [row for row in table if timedelta(days=row.from_days) <= age] or table[:1]
    return timedelta(days=reached[-1].every_days)


def next_check(settings: Settings, source: str, on_market_since: datetime, now: datetime) -> datetime:
    return now + check_interval(settings, source, now - on_market_since)
