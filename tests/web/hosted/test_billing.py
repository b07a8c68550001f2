"""Members' lives as payers, through Stripe's own library, a stand-in for its API and signed events."""

import json
import random
from itertools import count

import pytest

from doorstep.accounts.roles import set_role
from doorstep.alerts.destinations import add_destination
from doorstep.alerts.searches import save_search
from doorstep.search.filters import Filters
from doorstep.store.schema.alerts import searches
from doorstep.store.schema.hosted import subscriptions
from tests.support.alerting import see
from tests.support.api import ORIGIN, answer
from tests.support.listings import make_listing, rows
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.stripe import signature, stripe_price

TRIAL_ENDED = "Your trial has ended, so your alerts are paused."
LAPSED = "Your subscription has lapsed, so your alerts are paused."
FAILED = "Your payment did not go through."
RESUMED = "Your alerts are on again."

_properties = count(1)


class Customer(Visitor):
    """Has a search for every home, which mails them."""

    def __init__(self, site, mail, role="member", email="ada@example.com"):
        super().__init__(site, role, email)
        self.site, self.mail = site, mail
        with site.installation.db.write() as db:
            ids = add_destination(db, self.user.id, f"mailto:{email}", site.installation.now())
            save_search(db, self.user.id, "all", Filters(), ids, now=site.installation.now())

    async def checkout(self, plan="monthly"):
        return (await self.send("/billing/checkout", plan=plan)).headers["HX-Redirect"]

    async def standing(self):
        return (await self.texts("/billing", ".standing .badge"))[0]

    async def gets_alerts(self):
        before = len(self.subjects)
        see(self.site.installation, make_listing(str(next(_properties))))
        await self.site.work()
        return len(self.subjects) > before

    @property
    def subjects(self):
        return [message["Subject"] for to, message in self.mail.received if to == [self.user.email]]

    @property
    def notices(self):
        return [one.removeprefix("Doorstep: ") for one in self.subjects if one.startswith("Doorstep: ")]


@pytest.fixture
async def site(make_site, stripe, mail):
    return await make_site(hosting=stripe.settings, alerts={"smtp_url": mail.url(), "public_url": ORIGIN})


@pytest.fixture
def ada(site, mail):
    return Customer(site, mail)


@pytest.fixture
def hooks(site, stripe):
    """Delivers these events, or else all that Stripe owes, and does the work that follows from each."""

    async def deliver(events=None):
        if events is None:
            events, stripe.events = stripe.events, []
        for body in events:
            assert (await post_event(site, body, signature(body))).status_code == 204
            await site.work()

    return deliver


@pytest.fixture
def later(site, clock):
    async def wait(**length):
        clock.advance(**length)
        await site.work()

    return wait


@pytest.fixture
async def subscription(ada, stripe, clock, hooks):
    """Ada's first month, bought as her trial ends."""
    clock.advance(days=6)
    bought = stripe.pay(await ada.checkout())
    await hooks()
    return bought


def post_event(site, body, signed):
    headers = {"Content-Type": "application/json"} | ({"Stripe-Signature": signed} if signed else {})
    return site.anonymous.post(f"{ORIGIN}/billing/webhook", content=body, headers=headers)


async def test_a_trial_ends_with_one_notice_and_paying_resumes_with_no_flood(ada, stripe, hooks, later):
    await later(days=6, hours=23)
    assert await ada.gets_alerts()
    assert await ada.standing() == "Free trial"

    await later(hours=16)  # 03:00
    assert not await ada.gets_alerts()
    await later(days=1)
    assert not await ada.gets_alerts()
    assert ada.notices == [TRIAL_ENDED]
    assert f"{ORIGIN}/billing" in ada.mail.received[-1][1].get_body(["plain"]).get_content()
    assert await ada.texts("/searches", "nav .paused a") == ["Start them again"]
    assert len(rows(ada.site.installation, searches)) == 1
    assert stripe.received == []

    stripe.pay(await ada.checkout())
    await hooks()
    assert (len(ada.subjects), ada.notices) == (3, [TRIAL_ENDED, RESUMED])
    assert await ada.gets_alerts()
    assert await ada.texts("/searches", ".paused") == []


@sqlite_only
async def test_paying_early_keeps_the_rest_of_the_trial(ada, stripe):
    url = await ada.checkout("quarterly")
    assert await ada.texts("/billing/back", ".standing .badge") == ["Free trial"]
    stripe.pay(url)
    assert await ada.texts("/billing/back", ".standing p") == [  # before any webhook
        "€24.99 a quarter. Your first payment is on 9 Mar 2026."
    ]
    assert [one["email"] for one in stripe.customers.values()] == ["ada@example.com"]
    portal = await ada.send("/billing/portal")
    assert portal.headers["HX-Redirect"] == f"{stripe.url}/portal/{next(iter(stripe.customers))}"


async def test_a_failed_payment_gets_a_warning_then_grace_then_a_pause(
    ada, subscription, stripe, hooks, later
):
    await later(days=30)
    stripe.renew(subscription, card_works=False)
    stripe.charge(subscription, card_works=False)
    await hooks()
    assert (ada.notices, await ada.standing()) == ([FAILED], "Payment failed")
    await later(days=2)
    assert await ada.gets_alerts()
    await later(days=2)
    assert not await ada.gets_alerts()

    await later(days=26)
    stripe.renew(subscription, card_works=False)
    await hooks()
    assert not await ada.gets_alerts()
    stripe.charge(subscription)
    await hooks()
    assert await ada.gets_alerts()
    assert ada.notices == [FAILED, LAPSED, RESUMED]


@sqlite_only
@pytest.mark.parametrize("how", ["cancel_at_period_end", "cancel_at"])
async def test_a_cancelled_subscription_runs_to_its_end(ada, subscription, stripe, hooks, later, how):
    end = subscription["items"]["data"][0]["current_period_end"]
    stripe.change(subscription, **{how: end if how == "cancel_at" else True})
    await hooks()
    await later(days=29)
    assert (await ada.standing(), await ada.gets_alerts()) == ("Cancelled", True)
    await later(days=1)
    stripe.change(subscription, status="canceled")
    await hooks()
    assert not await ada.gets_alerts()

    stripe.pay(await ada.checkout())
    await hooks()
    assert (await ada.standing(), ada.notices) == ("Subscribed", [LAPSED, RESUMED])


@sqlite_only
@pytest.mark.parametrize(
    ("pausing", "resuming"),
    [
        ({"pause_collection": {"behavior": "void", "resumes_at": None}}, {"pause_collection": None}),
        ({"status": "paused"}, {"status": "active"}),
    ],
    ids=["collection", "subscription"],
)
async def test_either_of_stripes_pauses_stops_alerts_until_it_ends(
    ada, subscription, stripe, hooks, later, pausing, resuming
):
    await later(days=10)
    stripe.change(subscription, **pausing)
    await hooks()
    assert not await ada.gets_alerts()
    assert (await ada.texts("/billing", ".standing p"))[0].startswith("Your subscription is paused.")
    await ada.send("/billing/checkout", 409, plan="monthly")  # or they would pay twice once it resumes
    stripe.change(subscription, **resuming)
    await later(days=1)  # with no webhook
    assert await ada.gets_alerts()
    assert ada.notices == ["Your subscription is paused, and so are your alerts.", RESUMED]


@pytest.mark.parametrize(
    ("ending", "standing", "notices"),
    [("active", "Subscribed", []), ("canceled", "Alerts are paused", [LAPSED])],
)
async def test_events_in_any_order_and_repeated_end_the_same(
    ada, stripe, hooks, clock, ending, standing, notices
):
    clock.advance(days=6)
    subscription = stripe.pay(await ada.checkout())
    clock.advance(days=30)
    stripe.renew(subscription, card_works=False)
    stripe.change(subscription, status=ending)
    await hooks([*reversed(stripe.events), *random.Random(1).sample(stripe.events, len(stripe.events))])
    assert (await ada.standing(), ada.notices) == (standing, notices)


@sqlite_only
async def test_only_what_stripe_signed_lately_is_taken(site, ada, stripe):
    stripe.pay(await ada.checkout())
    body = stripe.events[0]
    for sent, signed in [
        (body, None),
        (body, "nonsense"),
        (body, signature(body, "whsec_another")),
        (body, signature(body, age=400)),
        (body + b" ", signature(body)),
        (b"\xff", signature(b"\xff")),
    ]:
        assert (await post_event(site, sent, signed)).status_code == 422
    await site.work()
    assert await ada.standing() == "Free trial"


@sqlite_only
async def test_events_about_other_business_are_accepted_and_ignored(site, stripe, hooks):
    subjects = [{"object": "invoice", "customer": "cus_stranger"}, {"object": "payout"}]
    await hooks([json.dumps({"object": "event", "data": {"object": one}}).encode() for one in subjects])
    assert (stripe.received, rows(site.installation, subscriptions)) == ([], [])


@sqlite_only
async def test_nobody_who_paid_is_paused_by_a_lost_webhook_or_an_outage(ada, subscription, stripe, later):
    stripe.renew(subscription)
    stripe.down = True
    await later(days=35)
    for _ in range(8):  # more often than other work is tried
        await later(minutes=3)
    assert await ada.gets_alerts()
    stripe.down = False
    await later(minutes=3)
    assert await ada.texts("/billing", ".standing p") == [
        "€9.99 a month. Your next payment is on 7 May 2026."
    ]
    assert ada.notices == []


@sqlite_only
@pytest.mark.parametrize("tries_again", [False, True])
async def test_a_paused_member_who_pays_is_resumed_though_no_news_of_it_comes(
    ada, stripe, later, tries_again
):
    await later(days=8)
    stripe.pay(await ada.checkout())
    if tries_again:
        await ada.send("/billing/checkout", 409, plan="monthly")
    await later(hours=0 if tries_again else 24)
    assert ada.notices == [TRIAL_ENDED, RESUMED]


@sqlite_only
async def test_two_tabs_cannot_buy_two_subscriptions(ada, stripe):
    await ada.checkout()
    stripe.pay(await ada.checkout("quarterly"))
    assert "already have" in (await ada.send("/billing/checkout", 409, plan="monthly")).text
    assert [one["status"] for one in stripe.checkouts.values()] == ["expired", "complete"]
    assert len(stripe.customers) == 1


async def test_a_customer_whom_stripe_no_longer_knows_lapses_and_can_pay_afresh(
    ada, subscription, stripe, hooks, later
):
    stripe.customers.clear()
    await later(days=35)
    assert not await ada.gets_alerts()
    stripe.pay(await ada.checkout())
    await hooks()
    assert await ada.gets_alerts()


@sqlite_only
async def test_checkout_refuses_clearly(ada, stripe):
    assert "no such plan" in (await ada.send("/billing/checkout", 404, plan="price_month")).text
    assert "no subscription" in (await ada.send("/billing/portal", 409)).text
    stripe.down = True
    assert "Try again" in (await ada.send("/billing/checkout", 424, plan="monthly")).text


async def test_deleting_an_account_cancels_its_subscription_even_if_stripe_is_down(
    site, ada, subscription, stripe, hooks, later
):
    stripe.down = True
    answer(await site.person("admin").delete(f"/users/{ada.user.id}"), 204)
    await site.work()
    stripe.down = False
    await later(minutes=3)
    assert subscription["status"] == "canceled"
    await hooks()
    assert rows(site.installation, subscriptions) == []


async def test_staff_are_never_limited(site, mail, ada, later):
    admin = Customer(site, mail, "admin", "admin@example.com")
    await later(days=40)
    assert (await admin.gets_alerts(), await admin.standing(), admin.notices) == (True, "No plan needed", [])
    assert not await ada.gets_alerts()
    await site.installation.writing(set_role, ada.user.id, "admin", site.installation.now())
    assert await ada.gets_alerts()


@sqlite_only
async def test_nobody_stays_paused_once_charging_is_switched_off(make_site, mail, ada, later):
    await later(days=8)
    assert not await ada.gets_alerts()
    ada.site = await make_site(alerts={"smtp_url": mail.url()})
    assert await ada.gets_alerts()


@sqlite_only
async def test_stripe_gets_no_telemetry(subscription, stripe):
    assert len(stripe.received) > 3
    assert not any("telemetry" in str(dict(one.headers)).lower() for one in stripe.received)


@sqlite_only
async def test_nobody_is_sent_to_pay_another_price_than_the_page_shows(ada, stripe, caplog):
    for charged in (
        stripe_price(1299),
        stripe_price(999, "usd"),
        stripe_price(999, count=3),
        stripe_price(999, interval="week"),
        stripe_price(999, interval=None),
        stripe_price(None),
    ):
        stripe.prices["price_month"] = charged
        refused = await ada.send("/billing/checkout", plan="monthly", status=409)
        assert "another price" in refused.text
    assert (stripe.checkouts, stripe.customers) == ({}, {})
    assert "charges 12.99 EUR every 1 month(s), but hosting.plans says 9.99 EUR" in caplog.text


@sqlite_only
@pytest.mark.parametrize(("currency", "units"), [("JPY", 1200), ("ISK", 120_000), ("KWD", 1_200_000)])
async def test_a_yearly_price_is_compared_in_stripes_units(make_site, stripe, mail, currency, units):
    stripe.prices["price_month"] = stripe_price(units, currency.lower(), "year")
    plan = {"stripe_price": "price_month", "amount": 1200, "currency": currency, "months": 12}
    alerts = {"smtp_url": mail.url(), "public_url": ORIGIN}
    site = await make_site(hosting=stripe.settings | {"plans": {"yearly": plan}}, alerts=alerts)
    assert (await Customer(site, mail).checkout("yearly")).startswith(f"{stripe.url}/pay/")
