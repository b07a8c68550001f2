"""E-mail through a real SMTP server, the signed webhook, and Apprise."""

import pytest

from doorstep.alerts.destinations import add_destination, signing_secret
from doorstep.alerts.outcomes import unsubscribe, verify
from doorstep.alerts.searches import save_search
from doorstep.net import Transport
from doorstep.search.filters import Filters
from doorstep.store.schema.alerts import deliveries, destinations
from tests.support.alerting import member, see, send_due, subscribe
from tests.support.listings import make_listing, rows
from tests.support.marks import sqlite_only
from tests.support.server import Reply
from tests.support.webhooks import is_signed

pytestmark = sqlite_only


def parts(message):
    return [message.get_body([kind]).get_content() for kind in ("plain", "html")]


async def test_each_recipient_has_a_delivery_and_a_fate_of_their_own(installation, mail):
    mail.refusals = {"gone@example.com": "550 5.1.1 No such user", "full@example.com": "452 Try later"}
    subscribe(
        installation, mail.url("ada@example.com", "gone@example.com", "full@example.com", "bo@example.com")
    )
    see(installation, make_listing(title="Canal flat", photos=["https://img.example/1.jpg"]))
    await send_due(installation)
    alerts = {to: message for [to], message in mail.received if message["Subject"].startswith("New")}
    assert alerts.keys() == {"ada@example.com", "bo@example.com"}
    assert [row.status for row in rows(installation, destinations)] == [
        "active",
        "disabled",
        "active",
        "active",
    ]
    text, html = parts(alerts["ada@example.com"])
    assert alerts["ada@example.com"]["Subject"] == "New: Canal flat · €1,500 a month"
    assert "https://portal.example/flat/1" in text and "remove this destination in Doorstep" in text
    assert '<img src="https://img.example/1.jpg"' in html
    assert alerts["ada@example.com"]["List-Unsubscribe"].startswith("<mailto:alerts@example.com?subject=")


@pytest.mark.parametrize(
    "title",
    [
        "Flat\r\nBcc: x@evil.example\r\n\r\n<script>",
        "=?utf-8?q?Flat=0D=0ABcc:_x?= <script>",
        "<script>" + "🏠" * 5000,
    ],
    ids=["newlines", "encoded newlines", "long"],
)
async def test_a_title_stays_text_in_an_email(installation, mail, title):
    subscribe(installation, mail.url("ada@example.com"))
    see(installation, make_listing(title=title, photos=["javascript:alert(1)"]))
    await send_due(installation)
    [(recipients, message)] = mail.received
    assert (recipients, message["Bcc"]) == (["ada@example.com"], None)
    assert "<script>" in message["Subject"] and message["Subject"].isprintable()
    html = parts(message)[1]
    assert "&lt;script&gt;" in html and "<script>" not in html and "javascript" not in html


async def test_the_unsubscribe_link_stops_everything(make_sender, mail):
    installation = make_sender(public_url="https://homes.example/", smtp_url=mail.url())
    subscribe(installation, "ada@example.com")
    see(installation, make_listing(1))
    await send_due(installation)
    [(_, message)] = mail.received
    link = dict(message.raw_items())["List-Unsubscribe"].strip("<>")
    token = link.removeprefix("https://homes.example/unsubscribe/")
    assert all(link in part for part in parts(message))
    assert message["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    subscribe(installation, "bo@example.com", name="other", filters={"max_price": 1})
    see(installation, make_listing(2))
    with installation.db.write() as connection:
        for forged in ("", "2" + token[1:], "1." + "0" * 32, "9" * 30 + token, token + "é"):
            assert verify(connection, forged) is None and not unsubscribe(connection, forged)
        assert unsubscribe(connection, token)
    subscribe(installation, "ada@example.com")
    see(installation, make_listing(3))
    await send_due(installation)
    assert len(mail.received) == 1


async def test_a_webhook_is_signed_and_says_what_happened(installation, clock, receiver):
    search = subscribe(installation, receiver.url, events=["price_drop"])
    see(installation, make_listing(1, 1500, bedrooms=2))
    clock.advance(hours=1)
    see(installation, make_listing(1, 1399.5))
    await send_due(installation)
    [request], [body] = receiver.received, receiver.bodies
    with installation.db.read() as connection:
        assert is_signed(request, signing_secret(connection, search.owner_id, *search.destination_ids))
    assert request.headers["Webhook-Id"] == body["id"]
    assert (body["type"], body["search"], body["url"]) == ("price_drop", "mine", make_listing(1).url)
    assert (body["old_price"], body["property"]["price"], body["property"]["bedrooms"]) == (1500, 1399.5, 2)
    assert "€1,399.50 a month (was €1,500)" in body["text"]


async def test_a_webhook_may_ask_for_a_pause_or_say_that_it_is_gone(installation, clock, receiver):
    subscribe(
        installation,
        receiver.on("/hook", Reply(status=429, headers={"Retry-After": "90"}), Reply(status=410)),
    )
    see(installation, make_listing())
    for seconds, requests in ((0, 1), (89, 1), (1, 2), (3600, 2)):
        clock.advance(seconds=seconds)
        await send_due(installation)
        assert len(receiver.received) == requests
    assert [row.status for row in rows(installation, destinations)] == ["disabled"]


async def test_a_members_webhook_cannot_reach_a_private_address_by_name(make_installation, clock, receiver):
    async def resolve(host, port):
        return ["127.0.0.1"]

    pair = f"hooks.example:{receiver.port}"
    installation = make_installation(clock=clock, network={"allow_private": [pair]})
    owner = member(installation)
    with installation.db.write() as connection:
        ids = add_destination(connection, owner, f"http://{pair}/", installation.now(), trusted=True)
        save_search(connection, owner, "mine", Filters(), ids, now=installation.now())
    see(installation, make_listing())
    await send_due(installation, transport=Transport(resolve=resolve))
    assert receiver.received == []
    assert "private" in rows(installation, deliveries)[0].error


async def test_any_other_service_goes_through_apprise(installation, clock, receiver):
    receiver.interfere = iter([Reply(status=500), None]).__next__
    subscribe(installation, f"json://127.0.0.1:{receiver.port}/secret")
    see(installation, make_listing(title="Flat for @everyone"))
    await send_due(installation)
    assert rows(installation, deliveries)[0].error == "JSON did not take the message."
    clock.advance(seconds=1)
    await send_due(installation)
    [body] = receiver.bodies
    assert body["title"] == "New: Flat for @\u200beveryone" and make_listing().url in body["message"]
