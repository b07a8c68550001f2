"""A stand-in for the part of Stripe's API that Doorstep uses, with a bank whose cards can be made to fail."""

import hashlib
import hmac
import json
import time
from datetime import timedelta
from itertools import count
from urllib.parse import parse_qsl

from tests.support.server import Reply, Server, redirect

KEY, WEBHOOK_SECRET = "sk_test_stand_in", "whsec_stand_in"
DAYS_OF_PRICE = {"price_month": 30, "price_quarter": 90}
PLANS = {
    "monthly": {"stripe_price": "price_month", "amount": "9.99"},
    "quarterly": {"stripe_price": "price_quarter", "amount": "24.99", "months": 3},
}


def stripe_price(unit_amount, currency="eur", interval="month", count=1):
    recurring = interval and {"interval": interval, "interval_count": count}
    return {"object": "price", "unit_amount": unit_amount, "currency": currency, "recurring": recurring}


def signature(body, secret=WEBHOOK_SECRET, age=0):
    """Written from Stripe's description of the scheme, and not with its library."""
    at = int(time.time()) - age
    return f"t={at},v1={hmac.new(secret.encode(), f'{at}.'.encode() + body, hashlib.sha256).hexdigest()}"


class Stripe(Server):
    def __init__(self, clock):
        super().__init__()
        self.customers, self.checkouts, self.subscriptions = {}, {}, {}
        self.prices = {"price_month": stripe_price(999), "price_quarter": stripe_price(2499, count=3)}
        self.events = []  # the bodies of the webhooks that it owes, oldest first
        self.down = False
        self._clock, self._numbers = clock, count(1)

    async def __aenter__(self):
        await super().__aenter__()
        self.on("*", self._handle)
        return self

    @property
    def settings(self):
        secrets = {"stripe_key": KEY, "stripe_webhook_secret": WEBHOOK_SECRET}
        return secrets | {"stripe_url": self.url, "plans": PLANS}

    def pay(self, checkout_url):
        """The customer completes Checkout. Returns their subscription."""
        checkout = self.checkouts[checkout_url.rpartition("/")[2]]
        assert checkout["status"] == "open"
        checkout["status"] = "complete"
        price, now = checkout["line_items[0][price]"], self._now()
        trial_end = int(checkout.get("subscription_data[trial_end]", 0))
        period = {"current_period_start": now, "current_period_end": trial_end or now + _seconds(price)}
        subscription = self._new(self.subscriptions, "sub", "subscription", customer=checkout["customer"])
        subscription.update(
            status="trialing" if trial_end else "active",
            cancel_at=None,
            pause_collection=None,
            cancel_at_period_end=False,
            items=_list(
                [{"object": "subscription_item", "price": {"object": "price", "id": price}, **period}]
            ),
        )
        self._emit("customer.subscription.created", subscription)
        self._emit("checkout.session.completed", checkout)
        return subscription

    def renew(self, subscription, *, card_works=True):
        """The next period starts, paid for or not."""
        [item] = subscription["items"]["data"]
        item["current_period_start"] = item["current_period_end"]
        item["current_period_end"] += _seconds(item["price"]["id"])
        self.charge(subscription, card_works=card_works)

    def charge(self, subscription, *, card_works=True):
        invoice = {"object": "invoice", "customer": subscription["customer"]}
        self._emit("invoice.paid" if card_works else "invoice.payment_failed", invoice)
        self.change(subscription, status="active" if card_works else "past_due")

    def change(self, subscription, **values):
        subscription.update(values)
        ended = subscription["status"] == "canceled"
        self._emit(f"customer.subscription.{'deleted' if ended else 'updated'}", subscription)

    async def _handle(self, request):
        form = dict(parse_qsl(await request.text())) | dict(request.query)
        path = request.path.strip("/").split("/")
        if path[0] == "pay":  # the page that a browser is sent to; this customer pays at once
            self.pay(request.path)
            return redirect(self.checkouts[path[1]]["success_url"])
        if self.down:
            return _error(500, "Something went wrong.")
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return _error(401, "Invalid API key.")
        if "customer" in form and form["customer"] not in self.customers:
            return _error(400, "No such customer.", code="resource_missing", param="customer")
        answer = self._answer_api(request.method, path[1:], form)
        return answer if isinstance(answer, Reply) else Reply(json.dumps(answer))

    def _answer_api(self, method, path, form):
        match method, *path:
            case "GET", "prices", name if name in self.prices:
                return self.prices[name]
            case "POST", "customers":
                return self._new(self.customers, "cus", "customer", **form)
            case "POST", "checkout", "sessions":
                return self._start_checkout(form)
            case "GET", "checkout", "sessions":
                return _list([one for one in self.checkouts.values() if form.items() <= one.items()])
            case "POST", "checkout", "sessions", name, "expire":
                self.checkouts[name]["status"] = "expired"
                return self.checkouts[name]
            case "POST", "billing_portal", "sessions":
                return {"object": "billing_portal.session", "url": f"{self.url}/portal/{form['customer']}"}
            case "GET", "subscriptions":
                own = [one for one in self.subscriptions.values() if one["customer"] == form["customer"]]
                return _list([one for one in own if form.get("status") == "all" or _is_live(one)][::-1])
            case "DELETE", "subscriptions", name if _is_live(self.subscriptions[name]):
                self.change(self.subscriptions[name], status="canceled")
                return self.subscriptions[name]
        return _error(404, "Unrecognized request URL.")

    def _start_checkout(self, form):
        if form["mode"] != "subscription" or form["line_items[0][price]"] not in DAYS_OF_PRICE:
            return _error(400, "No such recurring price.")
        if "subscription_data[trial_end]" in form and (
            int(form["subscription_data[trial_end]"]) < self._now() + 48 * 3600
        ):
            return _error(400, "The trial must end at least two days from now.")
        checkout = self._new(self.checkouts, "cs", "checkout.session", status="open", **form)
        checkout["url"] = f"{self.url}/pay/{checkout['id']}"
        return checkout

    def _new(self, kept, prefix, kind, **values):
        name = f"{prefix}_{next(self._numbers)}"
        kept[name] = {"id": name, "object": kind, **values}
        return kept[name]

    def _emit(self, kind, subject):
        event = self._new({}, "evt", "event", type=kind, created=self._now(), data={"object": subject})
        self.events.append(json.dumps(event, indent=2).encode())

    def _now(self):
        return int(self._clock().timestamp())


def _is_live(subscription):
    return subscription["status"] != "canceled"


def _seconds(price):
    return int(timedelta(days=DAYS_OF_PRICE[price]).total_seconds())


def _list(items):
    return {"object": "list", "data": items, "has_more": False}


def _error(status, message, **more):
    return Reply(json.dumps({"error": {"type": "invalid_request_error", "message": message, **more}}), status)
