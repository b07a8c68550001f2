"""What exists with and without [hosting], who may reach it, and the contact form."""

import re
import sys

import pytest
from fastapi.routing import iter_route_contexts

from doorstep.alerts.destinations import add_destination
from doorstep.hosted import enquiries
from doorstep.hosted.stages import hosting_stages
from doorstep.model import MissingExtra, UsageError
from doorstep.settings import load_settings
from doorstep.store.schema import hosted
from tests.docs.references import DOCS
from tests.support.api import ORIGIN
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.telegram import TOKEN

FOR_ANYBODY = {"/", "/contact", "/google/sign-in", "/google/callback", "/billing/webhook"}


@pytest.fixture
async def site(make_site, stripe, provider, telegram, mail):
    return await make_site(
        {"sign_up": True},
        hosting={"landing": True, "links": {"Terms": "https://terms.example"}}
        | stripe.settings
        | provider.settings,
        alerts={"telegram_token": TOKEN, "telegram_url": telegram.url, "smtp_url": mail.url()},
    )


def hosted_routes(site):
    return [
        (method, re.sub(r"\{\w+\}", "1", route.path_format))
        for route in iter_route_contexts(site.app.routes)
        if route.methods and route.endpoint.__module__.startswith("doorstep.web.hosted")
        for method in route.methods - {"HEAD"}
    ]


@sqlite_only
async def test_a_self_hosted_install_has_none_of_it(make_site):
    site = await make_site()
    assert (hosted_routes(site), hosting_stages(site.collector)) == ([], [])
    assert await Visitor(site).texts("/", "h1") == ["Sign in"]
    admin = Visitor(site, "admin")
    await admin.open("/billing", 404)
    for visitor, path in [(admin, "/account"), (admin, "/destinations"), (Visitor(site), "/sign-in")]:
        assert not re.search("/(billing|google|telegram|messages)", (await visitor.open(path)).html)


@sqlite_only
async def test_each_hosted_route_is_as_guarded_as_the_rest(site):
    member = Visitor(site, "member")
    assert {path for _, path in hosted_routes(site)} > FOR_ANYBODY
    for method, path in hosted_routes(site):
        reply = await Visitor(site).client.request(method, path)
        assert reply.status_code < 500, path
        assert reply.headers.get("location", "").startswith("/sign-in") != (path in FOR_ANYBODY), path
        if method == "POST" and path != "/billing/webhook":
            assert (await member.client.post(path)).status_code == 403, path
    await member.open("/messages", 403)
    await member.send("/messages/1/delete", 403)


@sqlite_only
async def test_the_landing_page_shows_what_is_configured(site, make_site):
    visitor = Visitor(site)
    assert await visitor.texts("/", ".plans strong") == ["€9.99", "€24.99"]
    assert await visitor.texts("/", ".pitch a[href='/sign-up']") == ["Try it free for 7 days"]
    assert await visitor.texts("/", "footer nav a") == ["Contact", "Terms"]
    assert (await Visitor(site, "member").client.get("/")).headers["location"] == "/homes"
    free_and_closed = Visitor(await make_site(hosting={"landing": True}))
    assert await free_and_closed.texts("/", ".primary, #pricing") == ["Ask for an account"]


async def test_a_message_reaches_the_operator_whole_and_as_text(site, mail):
    admin, text = (
        Visitor(site, "admin"),
        "<script>alert(1)</script>\r\nBcc: x@example.com\r\n" + "long " * 700,
    )
    await site.installation.writing(
        add_destination, admin.user.id, "mailto:admin@example.com", site.installation.now(), notices=True
    )
    await Visitor(site).send("/contact", email=" Bob@Example.com ", message=text)
    await site.work()
    [(to, notice)] = mail.received
    assert (to, notice["Subject"]) == (["admin@example.com"], "Doorstep: A message from bob@example.com")
    assert f"{ORIGIN}/messages" in notice.get_body(["plain"]).get_content()
    assert await admin.texts("/messages", "blockquote") == [" ".join(text.split())]
    await admin.send("/messages/1/delete")
    assert await admin.texts("/messages", "blockquote") == []


async def test_the_contact_form_is_limited_for_each_address_and_for_all(site, clock, monkeypatch):
    monkeypatch.setattr(enquiries, "MOST_A_DAY", 5)
    bob, elsewhere = Visitor(site), Visitor(site)
    elsewhere.client = site.client(base=ORIGIN, address="192.0.2.7")
    letter = {"email": "bob@example.com", "message": "Hello"}
    for wrong in ({"email": "bob"}, {"message": " \n"}, {"message": "x" * 4001}):
        await bob.send("/contact", 422, **letter | wrong)
    for status in (200, 200, 200, 429):
        await bob.send("/contact", status, **letter)
    await elsewhere.send("/contact", **letter)
    clock.advance(hours=1)
    await bob.send("/contact", **letter)
    assert "tomorrow" in (await bob.send("/contact", 429, **letter)).text
    assert len(rows(site.installation, hosted.enquiries)) == 5


@sqlite_only
async def test_charging_without_the_extra_says_what_to_install(make_site, stripe, monkeypatch):
    monkeypatch.setitem(sys.modules, "stripe", None)
    with pytest.raises(MissingExtra, match="billing"):
        await make_site(hosting=stripe.settings)


def test_the_example_in_the_docs_is_a_whole_set_up(tmp_path):
    blocks = re.findall(r"```toml\n(.*?)```", (DOCS / "hosting.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "doorstep.toml").write_text(blocks[0], "utf-8")
    plans = load_settings(tmp_path).hosting.plans.values()
    assert [(str(plan.amount), plan.months) for plan in plans] == [("9.99", 1), ("24.99", 3)]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('stripe_key = "sk_hidden"', "needs stripe_webhook_secret"),
        ('plans.monthly = { stripe_price = "price_1", amount = 9.99 }', "need stripe_key"),
        ('google_client_secret = "sk_hidden"', "go together"),
    ],
)
def test_half_a_set_up_is_refused(tmp_path, lines, cause):
    (tmp_path / "doorstep.toml").write_text(f"[hosting]\n{lines}\n")
    with pytest.raises(UsageError, match=cause) as refusal:
        load_settings(tmp_path)
    assert "sk_hidden" not in str(refusal.value)
