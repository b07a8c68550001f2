"""Signing in with Google, against a local OpenID Connect provider."""

import re

import jwt
import pytest

from doorstep.accounts.users import find_user
from doorstep.store.schema.hosted import google_accounts
from tests.support.api import ORIGIN, PASSWORD
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.openid import CLIENT_ID, CLIENT_SECRET, key
from tests.support.pages import Visitor


@pytest.fixture
async def site(make_site, provider, mail):
    provider.be("1001", "Ada@gmail.com")
    return await make_site({"sign_up": True}, hosting=provider.settings, alerts={"smtp_url": mail.url()})


async def way_back(visitor, provider, **query):
    return provider.consent((await visitor.client.get("/google/sign-in", params=query)).headers["location"])


async def with_google(site, provider, status=303):
    visitor = Visitor(site)
    response = await visitor.client.get(await way_back(visitor, provider))
    assert response.status_code == status, response.text
    visitor.was_told = response.text
    return visitor


async def with_password(site, email):
    visitor = Visitor(site)
    await visitor.send("/sign-up", email=email, password=PASSWORD)
    return visitor


async def through_google(visitor, provider, path, **fields):
    url = (await visitor.send(path, **fields)).headers["HX-Redirect"]
    return await visitor.client.get(provider.consent(url))


async def who(visitor):
    return (await visitor.client.get("/api/v1/account")).json().get("email")


async def test_the_account_follows_sub_and_not_the_address(site, provider):
    assert await who(await with_google(site, provider)) == "ada@gmail.com"
    provider.be("1001", "renamed@gmail.com")
    assert await who(await with_google(site, provider)) == "ada@gmail.com"
    provider.be("2002", "ada@gmail.com")
    assert await who(await with_google(site, provider, 409)) is None


async def test_an_existing_account_opens_only_after_its_owner_connects_google(site, provider):
    ada = await with_password(site, "ada@gmail.com")
    assert "Sign in with its password" in (await with_google(site, provider, 409)).was_told

    await ada.send("/google/connect", 403, password="not her password")
    await through_google(ada, provider, "/google/connect", password=PASSWORD)
    assert await who(await with_google(site, provider)) == "ada@gmail.com"

    bob = await with_password(site, "bob@example.com")
    assert (await through_google(bob, provider, "/google/connect", password=PASSWORD)).status_code == 409
    await ada.send("/google/disconnect")
    await with_google(site, provider, 409)


@sqlite_only
async def test_closed_sign_up_lets_in_only_those_who_have_an_account(site, make_site, provider):
    await with_google(site, provider)
    closed = await make_site(hosting=provider.settings)
    assert await who(await with_google(closed, provider)) == "ada@gmail.com"
    provider.be("2002", "bob@gmail.com")
    assert "Sign-up is closed" in (await with_google(closed, provider, 403)).was_told


@sqlite_only
@pytest.mark.parametrize(
    ("email", "claims", "is_confirmed"),
    [
        ("ada@gmail.com", {"email_verified": "true"}, True),
        ("ada@example.com", {"hd": "example.com"}, True),
        ("ada@example.com", {}, False),
    ],
)
async def test_an_address_that_google_does_not_run_is_confirmed_by_mail(
    site, provider, mail, email, claims, is_confirmed
):
    provider.be("1001", email, **claims)
    await with_google(site, provider)
    user = await site.installation.reading(find_user, email)
    assert (user.role, user.verified, len(mail.received)) == (
        "member",
        is_confirmed,
        0 if is_confirmed else 1,
    )


@sqlite_only
async def test_a_token_with_any_fault_signs_nobody_in(site, provider):
    for fault in [
        {"aud": "another-client"},
        {"iss": "https://elsewhere.example"},
        {"exp": 1_700_000_000},
        {"exp": None},
        {"nonce": "of another sign-in"},
        {"nonce": None},
        {"sub": None},
        {"email": None},
        {"iss": None},
        {"aud": [CLIENT_ID, "another-client"]},
        {"azp": "another-client"},
        {"at_hash": "of-another-access-token"},
        {"email_verified": "false"},
    ]:
        provider.be("1001", "ada@gmail.com")
        provider.claims |= fault
        await with_google(site, provider, 403)
    provider.be("1001", "ada@gmail.com")
    for signer, algorithm, name in [
        (key("another"), "RS256", "own"),
        (key("another"), "RS256", "another"),
        (CLIENT_SECRET * 3, "HS256", "own"),
        (None, "none", "own"),
    ]:
        provider.sign = lambda claims, how=(signer, algorithm, {"kid": name}): jwt.encode(claims, *how)
        await with_google(site, provider, 403)
    assert await site.installation.reading(find_user, "ada@gmail.com") is None


async def test_the_way_back_works_once_in_time_and_only_in_the_browser_that_left(site, provider, clock):
    ada, other = Visitor(site), Visitor(site)
    url = await way_back(ada, provider)
    await other.open(url, 403)
    await way_back(other, provider)
    await other.open(url, 403)
    assert (await ada.client.get(url)).status_code == 303
    await ada.open(url, 403)

    url = await way_back(other, provider)
    clock.advance(minutes=16)
    await other.open(url, 403)
    assert await who(other) is None


@sqlite_only
async def test_a_code_from_another_sign_in_fails_pkce(site, provider):
    ada, other = Visitor(site), Visitor(site)
    adas_code = (await way_back(ada, provider)).rpartition("code=")[2]
    await other.open(re.sub("code=.*", f"code={adas_code}", await way_back(other, provider)), 424)
    assert await who(other) is None


@sqlite_only
async def test_it_goes_on_only_to_a_page_of_ours(site, provider):
    for wanted, reached in [("/searches?a=1", "/searches?a=1"), ("//elsewhere.example", "/")]:
        ada = Visitor(site)
        assert (await ada.client.get(await way_back(ada, provider, next=wanted))).headers[
            "location"
        ] == reached


@sqlite_only
async def test_saying_no_at_google_leads_back_to_sign_in(site, provider):
    provider.claims, ada = None, Visitor(site)
    assert await ada.texts(await way_back(ada, provider), "h1, .toast") == [
        "Sign in",
        "Google did not sign you in.",
    ]


@sqlite_only
async def test_a_user_with_no_password_chooses_one_through_google(site, provider):
    ada = await with_google(site, provider)
    assert "Password" not in await ada.texts("/account", "h2")
    await ada.send("/google/disconnect", 409)
    provider.be("2002", "bob@gmail.com")
    assert (await through_google(ada, provider, "/google/password")).status_code == 403

    provider.be("1001", "ada@gmail.com")
    form = (await through_google(ada, provider, "/google/password")).headers["location"]
    await ada.send(form, password=PASSWORD)
    await ada.send("/google/password", 409)
    await ada.send("/account/delete", password=PASSWORD)
    assert rows(site.installation, google_accounts) == []


@sqlite_only
async def test_recovering_an_account_by_mail_shuts_out_a_squatters_google_account(site, provider, mail):
    squatter = await with_password(site, "owner@example.com")
    await through_google(squatter, provider, "/google/connect", password=PASSWORD)
    owner = Visitor(site)
    await owner.send("/forgot", email="owner@example.com")
    [path] = re.findall(f"{ORIGIN}(/reset/\\S+)", mail.received[-1][1].get_content())
    await owner.send(path, password="the owner's own password")
    assert await who(await with_google(site, provider)) == "ada@gmail.com"
