"""A member's own webhook, from the form to the delivery."""

import ssl

import pytest

from tests.support.alerting import see
from tests.support.api import NO_LIMITS, open_site
from tests.support.listings import make_listing
from tests.support.pages import Visitor, shown_secret
from tests.support.tls import certified
from tests.support.transport import local_transport
from tests.support.webhooks import Receiver, is_signed


@pytest.fixture
async def served(make_installation, clock):
    """A site for which two public names lead to one receiver, whose certificate is for the first."""
    (authority, serving), trusting = certified("hooks.example"), ssl.create_default_context()
    authority.configure_trust(trusting)
    async with Receiver(serving) as receiver:
        transport = local_transport(dict.fromkeys(("hooks.example", "other.example"), receiver.url), trusting)
        async with open_site(make_installation(clock=clock, web=NO_LIMITS), transport) as site:
            yield site, receiver


async def test_a_public_https_webhook_gets_alerts_signed_with_the_secret_that_the_page_showed(served):
    site, receiver = served
    member = Visitor(site, "member")
    await member.send("/destinations", address="https://hooks.example/in?key=1")
    secret = shown_secret(await member.send("/destinations/1/secret"))
    await member.send("/searches", name="mine", destinations=1, events="new")
    see(site.installation, make_listing())
    await site.work()
    alert = receiver.received[-1]
    assert (alert.host, alert.path) == ("hooks.example", "/in?key=1")
    assert (alert.json["type"], alert.json["search"], alert.json["url"]) == (
        "new",
        "mine",
        make_listing().url,
    )
    assert all(is_signed(request, secret) for request in receiver.received)


async def test_a_webhook_with_another_names_certificate_gets_nothing(served):
    site, receiver = served
    member = Visitor(site, "member")
    await member.send("/destinations", address="https://other.example/in")
    assert receiver.received == []
    assert "certificate" in (await member.open("/destinations")).text()
