import pytest
from fastapi import Request, Response

from doorstep.accounts.sessions import Session
from doorstep.web.cookies import CSRF_HEADER, SESSION_COOKIE, csrf_token, keep_session
from doorstep.web.security import public
from tests.support.api import ORIGIN, answer, refusal
from tests.support.marks import sqlite_only

pytestmark = sqlite_only
GUESS = {"token": "guess"}


def browser(site, person=None, **options):
    """It holds a cookie, and can fetch a form's token and post the form."""

    @public
    async def form(request: Request):
        return csrf_token(request)

    site.app.add_api_route("/a-form", form, methods=["GET", "POST"])
    client = site.client(base=ORIGIN, **options)
    if person:
        client.cookies[SESSION_COOKIE] = person.token
    return client


async def test_a_cookie_alone_changes_nothing(site):
    ada, bob = browser(site, site.person()), browser(site, site.person(email="bob@example.com"))
    own, foreign = answer(await ada.get("/a-form")), answer(await bob.get("/a-form"))
    for headers in ({}, {CSRF_HEADER: foreign}, {CSRF_HEADER: own, "Sec-Fetch-Site": "same-site"}):
        refusal(await ada.post("/api/v1/searches", json={"name": "x"}, headers=headers), 403)
    answer(await ada.post("/api/v1/searches", json={"name": "x"}, headers={CSRF_HEADER: own}), 201)
    answer(await ada.post("/a-form", data={"csrf_token": own}))


async def test_a_signed_out_form_needs_its_own_browsers_token(site):
    visitor, other = browser(site), browser(site)
    token = {"csrf_token": answer(await visitor.get("/a-form"))}
    answer(await visitor.post("/a-form", data=token))
    assert (await visitor.post("/a-form")).status_code == 403
    assert (await other.post("/a-form", data=token)).status_code == 403


async def test_the_session_cookie_is_out_of_scripts_reach_and_secure_behind_tls(make_site):
    site = await make_site(web={"trusted_proxies": ["10.0.0.1"]})

    @site.app.get("/a-sign-in")
    @public
    async def sign_in(request: Request, response: Response):
        keep_session(request, response, Session("token", None, None))

    for address, secure in (("10.0.0.1", True), ("10.0.0.2", False)):
        reply = await site.client(address=address, base=ORIGIN).get(
            "/a-sign-in", headers={"X-Forwarded-Proto": "https"}
        )
        flags = set(reply.headers["set-cookie"].split("; "))
        assert {"HttpOnly", "SameSite=lax"} <= flags
        assert ("Secure" in flags) == secure


async def test_only_known_host_names_are_answered(make_site):
    site = await make_site(
        web={"allowed_hosts": ["NAS.lan"]}, alerts={"public_url": "https://homes.example/"}
    )
    member = site.person()
    for host in ("localhost:8000", "[::1]:8000", "192.168.1.5", "nas.lan:8000", "homes.example"):
        answer(await member.get("/account", headers={"Host": host}))
    for host in ("rebound.example", "localhost.rebound.example", "127.0.0.1.rebound.example", "[", ""):
        assert "allowed_hosts" in refusal(await member.get("/account", headers={"Host": host}), 400)
    assert answer(await site.anonymous.get(f"{ORIGIN}/healthz", headers={"Host": "app"})) == {"status": "ok"}


async def test_every_failure_has_one_format_and_the_security_headers(site):
    @site.app.get("/api/v1/broken")
    async def broken():
        raise RuntimeError("postgresql://secret")

    member, as_json = site.person(), {"Content-Type": "application/json"}
    replies = {
        401: await site.anonymous.get("/account"),
        404: await member.get("/nothing"),
        405: await member.put("/properties"),
        413: await member.post("/searches", content=b" " * 1_000_001, headers=as_json),
        422: await member.post("/auth/sign-in", json={"password": "secret"}),
        500: await member.get("/broken"),
    }
    for status, reply in replies.items():
        refusal(reply, status)
        assert "secret" not in reply.text
        assert "default-src 'self'" in reply.headers["content-security-policy"]
        assert "unsafe" not in reply.headers["content-security-policy"]


async def test_each_tier_has_its_own_limit(make_site):
    limits = {"sign_in_limit": "2/day", "anonymous_limit": "3/day", "signed_in_limit": "4/day"}
    site = await make_site(web=limits)
    ada, bob = site.person(), site.person(email="bob@example.com")

    async def allowed(call):
        replies = [await call() for _ in range(6)]
        refusal(replies[-1], 429)
        assert int(replies[-1].headers["Retry-After"]) > 0
        return sum(reply.status_code != 429 for reply in replies)

    assert await allowed(lambda: site.anonymous.post("/auth/verify", json=GUESS)) == 2
    assert await allowed(lambda: site.client("dsk_guess").get("/account")) == 3
    assert await allowed(lambda: ada.get("/account")) == await allowed(lambda: bob.get("/account")) == 4
    refusal(await site.key(ada, "read").get("/account"), 429)
    answer(await site.anonymous.get(f"{ORIGIN}/healthz"))


@pytest.mark.parametrize(
    ("peer", "first", "second", "shared"),
    [
        ("10.0.0.1", "198.51.100.1", "198.51.100.2", False),
        ("10.0.0.1", "1.1.1.1, 198.51.100.1", "2.2.2.2, 198.51.100.1", True),  # the client wrote the first
        ("10.0.0.1", "2001:db8::1", "2001:db8::2", True),
        ("203.0.113.9", "198.51.100.1", "198.51.100.2", True),  # not our proxy
    ],
)
async def test_limits_go_by_the_address_that_our_proxy_saw(make_site, peer, first, second, shared):
    site = await make_site(web={"sign_in_limit": "1/day", "trusted_proxies": ["10.0.0.0/24"]})
    client = site.client(address=peer)
    refusal(await client.post("/auth/verify", json=GUESS, headers={"X-Forwarded-For": first}), 404)
    refusal(
        await client.post("/auth/verify", json=GUESS, headers={"X-Forwarded-For": second}),
        429 if shared else 404,
    )
