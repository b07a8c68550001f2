import re

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from doorstep.accounts.links import make_link, setup_link
from doorstep.accounts.passwords import enter
from doorstep.alerts.searches import save_search
from doorstep.model.errors import NotFound
from doorstep.search.filters import Filters
from doorstep.store.schema import accounts, alerts
from doorstep.store.users import operator_id
from tests.support.api import PASSWORD, answer, every_item, refusal
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.smtp import MailServer

ADA = {"email": "ada@example.com", "password": PASSWORD}


def token_of(link):
    return link.rpartition("/")[2]


def mailed_link(server):
    recipients, message = server.received.pop()
    assert recipients == [ADA["email"]]
    return re.search(r"http\S+", message.get_content())[0]


async def signed_up(site):
    return site.client(answer(await site.anonymous.post("/auth/sign-up", json=ADA), 201)["token"])


async def test_the_setup_link_makes_the_operator_an_admin_once(site):
    installation = site.installation
    with installation.db.write() as db:
        save_search(
            db,
            operator_id(db, installation.now()),
            "from the terminal",
            Filters(),
            [],
            now=installation.now(),
        )
        stale, link = (
            token_of(setup_link(db, installation.now())),
            token_of(setup_link(db, installation.now())),
        )
    setup = ADA | {"email": " Ada@Example.com ", "token": link}
    refusal(await site.anonymous.post("/auth/setup", json=setup | {"token": stale}), 404)
    assert "10 to" in refusal(
        await site.anonymous.post("/auth/setup", json=setup | {"password": "short"}), 422
    )
    assert answer(await site.anonymous.post("/auth/setup", json=setup))["user"]["role"] == "admin"
    refusal(await site.anonymous.post("/auth/setup", json=setup), 404)

    admin = site.client(answer(await site.anonymous.post("/auth/sign-in", json=ADA))["token"])
    assert [one["name"] for one in await every_item(admin, "/searches")] == ["from the terminal"]
    assert rows(installation, accounts.users)[0].password_hash.startswith("$argon2id$")
    assert await installation.writing(setup_link, installation.now()) is None


@sqlite_only
async def test_sign_up_is_closed_and_there_is_no_password_to_guess(site):
    site.person(email=ADA["email"])
    refusal(await site.anonymous.post("/auth/sign-up", json=ADA | {"email": "new@example.com"}), 403)
    known = await site.anonymous.post("/auth/sign-in", json=ADA | {"password": ""})
    unknown = await site.anonymous.post("/auth/sign-in", json=ADA | {"email": "new@example.com"})
    assert refusal(known, 401) == refusal(unknown, 401)


async def test_signing_out_ends_one_session_and_a_new_password_ends_all(make_site):
    site = await make_site(web={"sign_up": True})
    phone = await signed_up(site)
    assert answer(await phone.get("/account"))["role"] == "member"  # even the very first to come
    laptop, tablet = [
        site.client(answer(await site.anonymous.post("/auth/sign-in", json=ADA))["token"]) for _ in "ab"
    ]
    answer(await phone.post("/auth/sign-out"), 204)
    refusal(await phone.get("/account"), 401)
    change = {"password": PASSWORD, "new_password": "a brand new one"}
    refusal(await laptop.post("/account/password", json=change | {"password": "wrong"}), 403)
    fresh = site.client(answer(await laptop.post("/account/password", json=change))["token"])
    assert [(await one.get("/account")).status_code for one in (laptop, tablet, fresh)] == [401, 401, 200]
    refusal(await site.anonymous.post("/auth/sign-in", json=ADA), 401)


@sqlite_only
async def test_only_our_own_unexpired_rs256_token_is_taken(site, clock):
    member = site.person()
    claims = jwt.decode(member.token, options={"verify_signature": False})
    assert jwt.get_unverified_header(member.token)["alg"] == "RS256"
    others = [(None, "none"), ("k" * 32, "HS256"), (rsa.generate_private_key(65537, 2048), "RS256")]
    headers = [
        b"[]",
        b"1",
        b'"alg"',
        b'["alg"]',
        b"{}",
        b'{"alg": []}',
        b'{"alg": "RS256", "crit": 1}',
        b"\xff",
    ]
    malformed = [f"{jwt.utils.base64url_encode(header).decode()}.e30.AA" for header in headers]
    forged = [jwt.encode(claims, *other) for other in others]
    for token in [*forged, *malformed, member.token[:-4], "dsk_none", "a.b.c"]:
        refusal(await site.client(token).get("/account"), 401)
    answer(await member.get("/account"))
    clock.advance(days=30)
    refusal(await member.get("/account"), 401)


async def test_an_address_gets_alerts_only_once_it_is_verified(make_site):
    async with MailServer() as server:
        alerting = {"smtp_url": server.url("x@example.com"), "public_url": "https://homes.example"}
        site = await make_site(web={"sign_up": True}, alerts=alerting)
        ada = await signed_up(site)
        link = mailed_link(server)
    assert link.startswith("https://homes.example/verify/")
    refusal(await ada.post("/destinations", json={"url": ADA["email"]}), 403)
    refusal(
        await site.anonymous.post("/auth/reset", json={"token": token_of(link), "password": PASSWORD}), 404
    )
    assert answer(await site.anonymous.post("/auth/verify", json={"token": token_of(link)}))["verified"]
    answer(await ada.post("/destinations", json={"url": "Ada@example.com"}), 201)
    refusal(await ada.post("/destinations", json={"url": "ada@example.com,bob@example.com"}), 403)


@sqlite_only
async def test_a_mailed_reset_takes_an_account_back_from_a_squatter(make_site, clock):
    async with MailServer() as server:
        site = await make_site(alerts={"smtp_url": server.url("x@example.com")})
        squatter = site.person(email=ADA["email"])
        key = site.key(squatter, "read")
        for email in (ADA["email"], ADA["email"], "nobody@example.com"):
            asking = site.anonymous.post(
                "/auth/forgot", json={"email": email}, headers={"Host": "203.0.113.9"}
            )
            answer(await asking, 204)
        link = mailed_link(server)
        assert (link.rpartition("/")[0], server.received) == ("http://127.0.0.1:8000/reset", [])
    reset = {"token": token_of(link), "password": PASSWORD}
    assert answer(await site.anonymous.post("/auth/reset", json=reset))["user"]["verified"]
    refusal(await site.anonymous.post("/auth/reset", json=reset), 404)
    assert [(await one.get("/account")).status_code for one in (squatter, key)] == [401, 401]


@sqlite_only
async def test_a_reset_that_was_not_mailed_can_be_asked_for_again_at_once(make_site):
    async with MailServer() as server:
        site = await make_site(alerts={"smtp_url": server.url()})
        site.person(email=ADA["email"])
        server.interfere = iter(["451 4.3.0 Try later", None]).__next__
        for _ in range(2):
            answer(await site.anonymous.post("/auth/forgot", json={"email": ADA["email"]}), 204)
    reset = {"token": token_of(mailed_link(server)), "password": PASSWORD}
    answer(await site.anonymous.post("/auth/reset", json=reset))


@sqlite_only
async def test_no_link_is_promised_while_the_mail_server_refuses(make_site):
    async with MailServer() as server:
        site = await make_site(alerts={"smtp_url": server.url(password="typo")})
        site.person(email=ADA["email"])
        for email in (ADA["email"], "nobody@example.com"):  # alike, or it would tell who has an account
            asked = await site.anonymous.post("/auth/forgot", json={"email": email})
            assert "can't be sent just now" in refusal(asked, 409)


@sqlite_only
async def test_without_a_mail_server_an_admin_hands_out_links(site, clock):
    admin = site.person("admin")
    assert "Ask an admin" in refusal(await site.anonymous.post("/auth/forgot", json={"email": "a@b.c"}), 409)
    ada = answer(await admin.post("/users", json={"email": ADA["email"], "role": "reviewer"}), 201)
    refusal(await admin.post("/users", json={"email": "ADA@example.com"}), 409)
    refusal(await site.key(admin, "admin").post(f"/users/{ada['id']}/reset-link"), 403)
    for hours, status in ((25, 404), (1, 200)):
        link = answer(await admin.post(f"/users/{ada['id']}/reset-link"), 201)["url"]
        clock.advance(hours=hours)
        reset = await site.anonymous.post("/auth/reset", json={"token": token_of(link), "password": PASSWORD})
        session = answer(reset, status)
    assert not session["user"]["verified"]  # the link proves nothing about the mailbox


@sqlite_only
async def test_a_sign_in_link_works_once(installation):
    with installation.db.write() as db:
        link = make_link(db, "enter", operator_id(db, installation.now()), installation.now())
    assert (await enter(installation, token_of(link))).user.role == "admin"
    with pytest.raises(NotFound):
        await enter(installation, token_of(link))


async def test_a_deleted_account_leaves_nothing_behind(make_site):
    site = await make_site(web={"sign_up": True})
    ada = await signed_up(site)
    [hook] = answer(await ada.post("/destinations", json={"url": "https://hooks.example/a"}), 201)
    answer(await ada.post("/searches", json={"name": "mine", "destination_ids": [hook["id"]]}), 201)
    answer(await ada.post("/keys", json={"name": "mine"}), 201)
    refusal(await ada.post("/account/delete", json={"password": "wrong"}), 403)
    answer(await ada.post("/account/delete", json={"password": PASSWORD}), 204)
    tables = (accounts.sessions, accounts.api_keys, alerts.searches, alerts.destinations)
    assert [rows(site.installation, table) for table in tables] == [[]] * 4
    site.person()  # who may be given the same id
    refusal(await ada.get("/account"), 401)
