"""A place's market report, sent to a destination when it is asked for and then at the start of each month."""

import asyncio
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from doorstep.alerts.destinations import SHOWN_LABEL, owned_destinations
from doorstep.alerts.outbox import TERMINAL, owe
from doorstep.installation import Installation
from doorstep.market import last_collected, place_names, update_market
from doorstep.model import UsageError
from doorstep.model.errors import NotFound
from doorstep.places.stored import current_keys
from doorstep.stage import Stage, recurring_stage
from doorstep.store import work
from doorstep.store.batches import Values, upsert
from doorstep.store.database import lock_outbox
from doorstep.store.schema.alerts import destinations, monthly_reports
from doorstep.store.users import is_paused

REPORTS = "reports"
MOST_EACH = 20  # for one user


class MonthlyReport(NamedTuple):
    place_key: str
    place: str
    destination_id: int
    destination: str


def list_monthly_reports(
    connection: Connection, owner_id: int, place_key: str | None = None
) -> list[MonthlyReport]:
    """A user's subscriptions to monthly reports: all of them, or those of one place."""
    query = select(monthly_reports.c.place_key, destinations.c.id, SHOWN_LABEL).join_from(
        monthly_reports, destinations
    )
    rows = connection.execute(query.where(destinations.c.owner_id == owner_id)).all()
    keys = current_keys(connection, (row.place_key for row in rows))
    names = place_names(connection, set(keys))
    return sorted(
        MonthlyReport(stored, names[key], destination_id, label)
        for key, (stored, destination_id, label) in zip(keys, rows, strict=True)
        if place_key in (None, key)
    )


def send_monthly(
    connection: Connection, owner_id: int, place_key: str, destination_ids: Collection[int], now: datetime
) -> None:
    """Subscribe destinations to a place's monthly report.

    The first is due at once. Asking again changes nothing.
    """
    lock_outbox(connection)
    for destination in owned_destinations(connection, owner_id, destination_ids):
        if destination.channel == TERMINAL or not destination.is_on:
            raise UsageError(f"{destination.label} takes no messages at present. Choose another destination.")
    if last_collected(connection, place_key, "month") is None:
        raise NotFound("No home has been seen in that place, so there is nothing to report. Choose another.")
    rows = [{"destination_id": n, "place_key": place_key} for n in destination_ids]
    connection.execute(upsert(connection, monthly_reports).on_conflict_do_nothing(), rows)
    owned = (
        select(func.count())
        .join_from(monthly_reports, destinations)
        .where(destinations.c.owner_id == owner_id)
    )
    if connection.execute(owned).scalar_one() > MOST_EACH:
        raise UsageError(f"You can have at most {MOST_EACH} monthly reports. Stop another first.")
    work.enqueue(connection, REPORTS, [0], now)


def stop_monthly(
    connection: Connection, owner_id: int, place_key: str, destination_id: int | None = None
) -> int:
    """Stop a place's report to one destination, or to all of a user's. Returns how many were stopped."""
    lock_outbox(connection)
    own = list_monthly_reports(connection, owner_id, place_key)
    stopped = [one for one in own if destination_id in (None, one.destination_id)]
    for one in stopped:
        connection.execute(
            monthly_reports.delete().filter_by(destination_id=one.destination_id, place_key=one.place_key)
        )
    return len(stopped)


def owe_due_reports(installation: Installation) -> None:
    """Make the monthly reports that are due, and queue their messages.

    Blocks. After months of standing still, only the last one is sent.
    """
    now = installation.now()
    is_first = monthly_reports.c.owed_at.is_(None)
    month = now.astimezone(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    listening = select(destinations.c.id).where(
        destinations.c.status == "active", ~is_paused(installation.settings, destinations.c.owner_id)
    )
    is_due = (is_first | (monthly_reports.c.owed_at < month)) & monthly_reports.c.destination_id.in_(
        listening
    )
    with installation.db.read() as connection:
        due = connection.execute(select(monthly_reports.c.place_key, is_first).where(is_due).distinct()).all()
    if due:
        update_market(installation, ["month"])
    for place_key, first in due:
        with installation.db.read() as connection:
            notice = _notice(
                connection, place_key, now.date(), None if first else month.date() - timedelta(1)
            )
        with installation.db.write() as connection:
            _owe(
                connection,
                is_due & (monthly_reports.c.place_key == place_key) & (is_first if first else ~is_first),
                notice,
                now,
            )


def reports_stage(installation: Installation) -> Stage:
    async def owe_them() -> timedelta:
        await asyncio.to_thread(owe_due_reports, installation)
        return timedelta(hours=1)

    return recurring_stage(installation, REPORTS, owe_them)


def _notice(connection: Connection, stored_key: str, today: date, month_ends: date | None) -> Values:
    """The message with a place's report for the month that ends then, or else with the latest.

    A month with no data gets a message that says so, never an older report.
    """
    from doorstep.market.report import make_report  # its templates are of use once a month

    [key] = current_keys(connection, [stored_key])
    try:
        report = make_report(connection, key, today, "month", month_ends)
    except NotFound:
        report = None
    if report and (month_ends is None or report.period == month_ends.replace(day=1)):
        attachment = {"name": report.file_name, "html": report.html}
        return {"text": "\n".join([report.title, *report.lines]), "attachment": attachment}
    title = f"No report on {place_names(connection, {key})[key]} for {month_ends or today:%B %Y}"
    return {"text": f"{title}\nNo homes were collected or imported there in that month."}


def _owe(connection: Connection, which: ColumnElement[bool], notice: Values, now: datetime) -> None:
    lock_outbox(connection)
    marking = monthly_reports.update().where(which).values(owed_at=now)
    ids = connection.scalars(marking.returning(monthly_reports.c.destination_id)).all()
    owe(connection, [notice | {"kind": "notice", "happened_at": now, "destination_id": n} for n in ids], now)
