"""Everything that is said to Stripe, through its own library. Each call blocks."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from decimal import Decimal
from importlib.util import find_spec
from typing import TYPE_CHECKING

from doorstep.hosted.subscriptions import Subscription
from doorstep.model import DoorstepError, MissingExtra, UsageError
from doorstep.model.errors import Conflict
from doorstep.settings.sections import HostingSettings, Plan

if TYPE_CHECKING:
    import stripe

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
_NEVER = datetime.min.replace(tzinfo=UTC)
_MONTHS = {"month": 1, "year": 12}
# Stripe counts in hundredths but for these. Its list is not ISO's: https://docs.stripe.com/currencies
_DECIMALS = {
    **dict.fromkeys(("BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA"), 0),
    **dict.fromkeys(("PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF"), 0),
    **dict.fromkeys(("BHD", "JOD", "KWD", "OMR", "TND"), 3),
}


class StripeFailed(DoorstepError):
    def __init__(self) -> None:
        super().__init__("Our payment service did not answer as it should. Try again in a few minutes.")


class NoSuchCustomer(StripeFailed):
    """Stripe doesn't know the customer: the operator deleted them, or moved from a test key to a live one."""


def require_stripe() -> None:
    if find_spec("stripe") is None:
        raise MissingExtra("billing", "Charging for alerts")


def check_price(settings: HostingSettings, plan: Plan) -> None:
    """Refuse a plan whose amount, currency or period is not what Stripe would charge."""
    with _stripe(settings) as api:
        price = api.v1.prices.retrieve(plan.stripe_price)
    currency, every = price.currency.upper(), price.recurring
    amount = Decimal(price.unit_amount or 0).scaleb(-_DECIMALS.get(currency, 2))
    months = every and every.interval_count * _MONTHS.get(every.interval, 0)
    if (amount, currency, months) != (plan.amount, plan.currency, plan.months):
        period = f"every {every.interval_count} {every.interval}(s)" if every else "once"
        log.error(
            "Nobody can buy %s: Stripe charges %s, but hosting.plans says %s. Make them agree.",
            plan.stripe_price,
            f"{amount} {currency} {period}",
            f"{plan.amount} {plan.currency} every {plan.months} month(s)",
        )
        raise Conflict(
            "This plan can't be bought now, as our payment service has another price for it than this page. "
            "You have not been charged. Please tell us."
        )


def create_customer(settings: HostingSettings, email: str) -> str:
    with _stripe(settings) as api:
        return api.v1.customers.create({"email": email}).id


def checkout_url(
    settings: HostingSettings, customer: str, price: str, first_charge: datetime | None, back_url: str
) -> str:
    with _stripe(settings) as api:
        _close_checkouts(api, customer)  # or two tabs could each buy a subscription
        if any(_read(one).is_open for one in _subscriptions(api, customer)):
            raise Conflict("You already have a subscription. Reload this page to manage it.")
        session = api.v1.checkout.sessions.create(
            {
                "mode": "subscription",
                "customer": customer,
                "line_items": [{"price": price, "quantity": 1}],
                "subscription_data": {"trial_end": int(first_charge.timestamp())} if first_charge else {},
                "success_url": back_url,
                "cancel_url": back_url,
            }
        )
        return str(session.url)


def portal_url(settings: HostingSettings, customer: str, back_url: str) -> str:
    with _stripe(settings) as api:
        return api.v1.billing_portal.sessions.create({"customer": customer, "return_url": back_url}).url


def current_subscription(settings: HostingSettings, customer: str) -> Subscription:
    """A customer's subscription that is paid furthest ahead; failing that, an open one, or the newest."""
    found = []
    with suppress(NoSuchCustomer), _stripe(settings) as api:
        found = [_read(one) for one in _subscriptions(api, customer)]
    return max(found, key=lambda one: (one.paid_until or _NEVER, one.is_open), default=Subscription())


def stop_charging(settings: HostingSettings, customer: str) -> None:
    """Cancel a customer's subscriptions and open checkouts.

    The customer stays in Stripe, for the operator's books and for refunds.
    """
    with suppress(NoSuchCustomer), _stripe(settings) as api:
        _close_checkouts(api, customer)
        for one in _subscriptions(api, customer):
            if one.status not in ("canceled", "incomplete_expired"):
                api.v1.subscriptions.cancel(one.id)


def customer_of_event(settings: HostingSettings, body: bytes, signature: str | None) -> str | None:
    """Verify a webhook event's signature, and return the id of its customer, if it has one.

    Nothing else is taken from an event: it may be a repeat, be overtaken, or be in an old format.
    """
    import stripe

    assert settings.stripe_webhook_secret
    try:
        event = stripe.Webhook.construct_event(
            body, signature, settings.stripe_webhook_secret.get_secret_value()
        )
    except (stripe.SignatureVerificationError, ValueError):
        raise UsageError("This is not an event that Stripe signed in the last five minutes.") from None
    customer = event.to_dict()["data"]["object"].get("customer")
    return customer if isinstance(customer, str) else None


@contextmanager
def _stripe(settings: HostingSettings) -> Iterator["stripe.StripeClient"]:
    import stripe

    assert settings.stripe_key
    stripe.enable_telemetry = False
    with closing(stripe.RequestsClient(timeout=TIMEOUT_SECONDS)) as http:
        try:
            yield stripe.StripeClient(
                settings.stripe_key.get_secret_value(),
                base_addresses={"api": settings.stripe_url.rstrip("/")},
                http_client=http,
                max_network_retries=0,
            )
        except stripe.StripeError as error:
            if error.code == "resource_missing" and getattr(error, "param", None) == "customer":
                raise NoSuchCustomer from None
            log.warning("A call to Stripe failed: %s", " ".join(str(error).split()))
            raise StripeFailed from None


def _subscriptions(api: "stripe.StripeClient", customer: str) -> list["stripe.Subscription"]:
    return list(api.v1.subscriptions.list({"customer": customer, "status": "all"}).auto_paging_iter())


def _close_checkouts(api: "stripe.StripeClient", customer: str) -> None:
    for session in api.v1.checkout.sessions.list({"customer": customer, "status": "open"}).data:
        api.v1.checkout.sessions.expire(session.id)


def _read(subscription: "stripe.Subscription") -> Subscription:
    item = subscription["items"].data[0]
    # A renewal starts the new period whether or not its payment goes through.
    ends = {
        "active": item.current_period_end,
        "trialing": item.current_period_end,
        "past_due": item.current_period_start,
    }
    if (end := ends.get(subscription.status)) is None:
        return Subscription(subscription.status, item.price.id)
    if subscription.pause_collection:  # Stripe leaves the status as it was, and periods go on unpaid
        return Subscription("paused", item.price.id)
    cancel_at = item.current_period_end if subscription.cancel_at_period_end else subscription.cancel_at
    renews = cancel_at is None or cancel_at > end
    paid_until = datetime.fromtimestamp(min(end, cancel_at or end), UTC)
    return Subscription(subscription.status, item.price.id, paid_until, renews)
