"""Until when each member has paid, and whether their alerts go on."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, select

from doorstep.settings.sections import HostingSettings
from doorstep.store import work
from doorstep.store.batches import upsert
from doorstep.store.schema.accounts import users
from doorstep.store.schema.hosted import subscriptions
from doorstep.store.users import PAYS, REFRESH

News = Literal["trial_ended", "ended", "paused", "payment_failed", "resumed"]


@dataclass(frozen=True, slots=True)
class Subscription:
    """A member's subscription as Stripe last told it. The defaults stand for having none."""

    status: str | None = None
    price: str | None = None
    paid_until: datetime | None = None
    renews: bool = False

    @property
    def is_open(self) -> bool:
        """Whether Stripe may yet charge for it, so that a second one would be paid twice."""
        return self.status not in (None, "canceled", "incomplete", "incomplete_expired")


@dataclass(frozen=True, slots=True)
class Membership:
    user_id: int
    pays: bool
    customer: str | None
    subscription: Subscription
    trial_ends: datetime
    alerts_until: datetime
    paused: bool


def membership_of(connection: Connection, settings: HostingSettings, user_id: int) -> Membership:
    [membership] = _memberships(connection, settings, users.c.id == user_id)
    return membership


def subscription_id(connection: Connection, user_id: int) -> int:
    connection.execute(upsert(connection, subscriptions).values(user_id=user_id).on_conflict_do_nothing())
    found: int = connection.execute(select(subscriptions.c.id).filter_by(user_id=user_id)).scalar_one()
    return found


def keep_customer(connection: Connection, user_id: int, customer: str, instead_of: str | None) -> str:
    """Store a user's Stripe customer, and return the stored one: of two requests at once, the first wins."""
    own = subscriptions.c.id == subscription_id(connection, user_id)
    unchanged = subscriptions.update().where(own).filter_by(customer=instead_of)
    connection.execute(unchanged.values(customer=customer))
    kept: str = connection.execute(select(subscriptions.c.customer).where(own)).scalar_one()
    return kept


def refresh_lapsed(connection: Connection, settings: HostingSettings, now: datetime) -> None:
    """Queue a refresh from Stripe for members who are due to pause or resume, who owe, or who have left.

    Stripe is asked before anybody is paused, and while they owe: news of a payment can be lost.
    """
    doubtful = [
        subscription_id(connection, one.user_id)
        for one in _memberships(connection, settings, PAYS)
        if one.paused != (one.alerts_until <= now) or (one.paused and one.subscription.is_open)
    ]
    abandoned = connection.scalars(select(subscriptions.c.id).filter_by(user_id=None)).all()
    work.enqueue(connection, REFRESH, [*doubtful, *abandoned], now)


def record_subscription(
    connection: Connection, settings: HostingSettings, user_id: int, found: Subscription, now: datetime
) -> News | None:
    """Store a subscription, and pause or resume the user's alerts. Returns any news to tell them, once."""
    change = subscriptions.update().filter_by(user_id=user_id)
    before = membership_of(connection, settings, user_id)
    connection.execute(change.values(asdict(found)))
    if not before.pays:
        return None
    lapsed = membership_of(connection, settings, user_id).alerts_until <= now
    unpaid = found.status == "past_due"
    if before.paused:
        if lapsed or unpaid:  # another unpaid period earns no more grace
            return None
        connection.execute(change.values(paused_at=None))
        return "resumed"
    if lapsed:
        connection.execute(change.values(paused_at=now))
        return "paused" if found.status == "paused" else "ended" if found.status else "trial_ended"
    return "payment_failed" if unpaid and before.subscription.status != "past_due" else None


def _memberships(
    connection: Connection, settings: HostingSettings, *conditions: ColumnElement[bool]
) -> list[Membership]:
    query = select(users.c.id.label("member"), users.c.created_at, PAYS.label("pays"), subscriptions)
    memberships = []
    for row in connection.execute(query.outerjoin_from(users, subscriptions).where(*conditions)):
        held = Subscription(row.status, row.price, row.paid_until, bool(row.renews))
        trial_ends = until = row.created_at + settings.trial
        if held.paid_until:
            until = max(until, held.paid_until + settings.grace if held.renews else held.paid_until)
        paused = row.pays and row.paused_at is not None
        memberships.append(Membership(row.member, row.pays, row.customer, held, trial_ends, until, paused))
    return memberships
