"""The homes that a user is after, by how far each has come."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection

from doorstep.model import UsageError
from doorstep.model.money import per_period
from doorstep.search.marks import STATUSES, Mark, Status, marked, marks_of, write_mark
from doorstep.search.properties import get_property, property_rows
from doorstep.store.batches import batches
from doorstep.store.rows import PropertyRow

_YEARS = range(2000, 2100)
_NO_TIME = datetime.max.replace(tzinfo=UTC)


class Application(NamedTuple):
    facts: PropertyRow
    mark: Mark

    @property
    def cut_from(self) -> Decimal | None:
        """The price when the user first gave the home a status, if it is lower now."""
        first, now = self.mark.first_price, self.facts["comparable_price"]
        if first is None or now is None or now >= first or self.facts["warnings"]:
            return None
        return per_period(first, "month", self.facts["price_period"]) if self.facts["price_period"] else first

    @property
    def is_gone(self) -> bool:
        return self.facts["status"] == "removed" or self.facts["availability"] == "gone"


def set_application(
    connection: Connection,
    user_id: int,
    property_id: int,
    status: Status | None,
    viewing_at: datetime | None = None,
) -> Mark:
    """Set the user's application status for a home.

    None takes the home off the list. Only a viewing has a time, which without a zone is this machine's.
    """
    if viewing_at and viewing_at.year not in _YEARS:
        raise UsageError(f"A viewing in the year {viewing_at.year} must be a slip. Check its date.")
    facts = get_property(connection, property_id).facts
    earlier = marks_of(connection, user_id, [facts["id"]])[facts["id"]]
    changes = {
        "application": status,
        "viewing_at": viewing_at.astimezone(UTC) if viewing_at and status == "viewing" else None,
        "first_price": (earlier.first_price or facts["comparable_price"]) if status else None,
    }
    return write_mark(connection, user_id, facts["id"], changes)


def applications_of(connection: Connection, user_id: int) -> dict[Status, list[Application]]:
    """The user's applications by status. The soonest viewing comes first, and homes that have gone last."""
    found = []
    for batch in batches(sorted(set(connection.scalars(marked(user_id, "application"))), reverse=True)):
        marks = marks_of(connection, user_id, batch)
        found += [Application(row, marks[row["id"]]) for row in property_rows(connection, batch)]
    found.sort(key=lambda one: (one.is_gone, one.mark.viewing_at or _NO_TIME))
    groups = {status: [one for one in found if one.mark.application == status] for status in STATUSES}
    return {status: group for status, group in groups.items() if group}
