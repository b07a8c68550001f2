"""The stages of a hosted service: following Stripe, and expiring what has lapsed."""

import asyncio
from datetime import UTC, datetime, time, timedelta
from functools import partial

from sqlalchemy import Connection, select

from doorstep.alerts.destinations import list_destinations
from doorstep.alerts.outbox import notify
from doorstep.collect.collector import Collector
from doorstep.hosted import stripe_api
from doorstep.hosted.subscriptions import News, Subscription, record_subscription, refresh_lapsed
from doorstep.installation import Installation
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.database import lock_outbox
from doorstep.store.schema.hosted import subscriptions
from doorstep.store.users import REFRESH

NIGHT = time(3, tzinfo=UTC)
AFTER_STRIPE_FAILS = timedelta(minutes=2)

_KEPT = "Your searches and destinations are kept, and alerts start again when you subscribe."
_WORDING: dict[News, str] = {
    "trial_ended": f"Your trial has ended, so your alerts are paused.\n{_KEPT}",
    "ended": f"Your subscription has lapsed, so your alerts are paused.\n{_KEPT}",
    "paused": "Your subscription is paused, and so are your alerts.\nThey start again when it does.",
    "payment_failed": "Your payment did not go through.\nCheck your card, or your alerts will soon pause.",
    "resumed": "Your alerts are on again.\nYou will hear of what happens from now on.",
}


def hosting_stages(collector: Collector) -> list[Stage]:
    """The stages that follow Stripe and expire lapsed plans. Empty unless the service charges."""
    installation, stages = collector.installation, []
    if installation.settings.hosting.charges:
        stripe_api.require_stripe()
        stages += [
            refresh_stage(installation),
            Stage("expire", partial(_expire, installation), recurring=True),
        ]
    return stages


def refresh_stage(installation: Installation) -> Stage:
    """The stage that reads a subscription from Stripe and stores it.

    A work row has one worker at a time, so an older answer from Stripe never overwrites a newer one.
    """
    return Stage(REFRESH, partial(_refresh, installation), workers=2)


async def _refresh(installation: Installation, held: work.Claim) -> Commit:
    settings, this = installation.settings.hosting, subscriptions.c.id == held.subjects[0]
    row = await installation.reading(lambda db: db.execute(select(subscriptions).where(this)).first())
    found = Subscription()
    try:
        if row is None or row.user_id is None:  # the account is deleted
            if row and row.customer:
                await asyncio.to_thread(stripe_api.stop_charging, settings, row.customer)
            return lambda connection: connection.execute(subscriptions.delete().where(this))
        if row.customer:
            found = await asyncio.to_thread(stripe_api.current_subscription, settings, row.customer)
    except stripe_api.StripeFailed as error:  # never given up on: somebody's money depends on it
        raise work.Later(installation.now() + AFTER_STRIPE_FAILS, "A call to Stripe failed.") from error

    def commit(connection: Connection) -> None:
        lock_outbox(connection)
        user_id = connection.scalar(select(subscriptions.c.user_id).where(this))
        if user_id and (
            news := record_subscription(connection, settings, user_id, found, installation.now())
        ):
            _tell(connection, installation, user_id, news)

    return commit


def _tell(connection: Connection, installation: Installation, user_id: int, news: News) -> None:
    site = installation.settings.alerts.public_url
    text = _WORDING[news] + (f"\n{site.rstrip('/')}/billing" if site else "")
    active = [one.id for one in list_destinations(connection, user_id) if one.is_on]
    notify(connection, active, text, installation.now())


async def _expire(installation: Installation, held: work.Claim) -> Commit:
    def commit(connection: Connection) -> datetime:
        now = installation.now()
        refresh_lapsed(connection, installation.settings.hosting, now)
        tonight = datetime.combine(now.astimezone(UTC), NIGHT)
        return tonight if tonight > now else tonight + timedelta(days=1)

    return commit
