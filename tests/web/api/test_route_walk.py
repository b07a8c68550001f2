"""Every route that the app has, pages included, called by people who should and shouldn't get in.

Who may do what is written out here, and not read from the app, so that a new route can't excuse itself.
"""

import re

import pytest
from fastapi.routing import iter_route_contexts

from doorstep.accounts.hashes import digest
from doorstep.alerts.outcomes import unsubscribe_token
from doorstep.store.schema import accounts, alerts, records
from doorstep.store.schema.commute import commutes
from doorstep.store.schema.search import marks
from doorstep.web.cookies import CSRF_HEADER, SESSION_COOKIE
from tests.support.api import ORIGIN, answer
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.records import ROLL, load

PUBLIC = re.compile(
    r"/(healthz|docs|openapi\.json|sign-in|sign-up|forgot|(setup|enter|reset|verify|unsubscribe)/\{token\})"
    r"|/api/v1/auth/(setup|sign-in|sign-up|verify|forgot|reset)"
)
FOR_REVIEWERS = re.compile(
    r"(/api/v1)?/(review|decisions|submissions|listings/\{listing_id\}/split|signals/.*/parcel)\b.*|/signals"
)
FOR_ADMINS = re.compile(
    r"(/api/v1)?/(users|sources|cities|feeds|runs|rejects|health|import|records|save|start|metrics|do-not-mail)\b.*"
    r"|/api/v1/documents/.*|/documents/.*/file"  # a filing's own bytes name its owners
)
FOR_KEYS = re.compile(r"POST /api/v1/submissions(/bulk|/dry-run)?|DELETE /api/v1/submissions/.*")
OWNED = re.compile(r"\{(search_id|destination_id|key_id|list_id|commute_id)\}")
# Valid, so that it is ownership that refuses them.
A_SEARCH = {"name": "changed", "events": ["new"]}
BODIES = {
    "/lists/{list_id}": {"rule": "foreclosure"},
    "/lists/{list_id}/export": {},
    "/lists/{list_id}/batches/{number}": {"taken_back": True},
    "/destinations/{destination_id}": {"name": "changed"},
}
ADAS = "zq7-only-ada-knows"
OWNED_TABLES = (
    records.parcel_lists,
    records.list_batches,
    alerts.searches,
    alerts.destinations,
    alerts.search_destinations,
    accounts.api_keys,
    marks,
    commutes,
)


def routes(site):
    found = [
        (method, route.path_format)
        for route in iter_route_contexts(site.app.routes)
        for method in sorted((route.methods or set()) - {"HEAD"})
    ]
    assert ("GET", "/homes") in found
    assert ("PUT", "/api/v1/searches/{search_id}") in found
    return [one for one in found if not one[1].endswith("/sign-out")] + [
        one for one in found if one[1].endswith("/sign-out")
    ]


async def call(client, method, path, *, ids=None):
    """Every id is 1, unless it is given."""
    url = ORIGIN + re.sub(r"\{(\w+)\}", lambda found: str((ids or {}).get(found[1], 1)), path)
    body = {
        "json" if path.startswith("/api/") else "data": BODIES.get(path.removeprefix("/api/v1"), A_SEARCH)
    }
    return await client.request(method, url, **({} if method == "GET" else body))


def in_browser(site, person, *, with_token=True):
    client = site.client()
    client.cookies[SESSION_COOKIE] = person.token
    if with_token:
        client.headers[CSRF_HEADER] = digest(f"csrf:{person.token}")
    return client


async def belongings(person):
    """One of each thing that a user can own. Returns their ids."""
    [hook] = answer(await person.post("/destinations", json={"url": f"https://{ADAS}.example/a"}), 201)
    search = answer(await person.post("/searches", json={"name": ADAS, "destination_ids": [hook["id"]]}), 201)
    key = answer(await person.post("/keys", json={"name": ADAS}), 201)["key"]
    answer(await person.patch("/properties/1/mark", json={"favourite": True, "note": ADAS}))
    saved = answer(await person.post("/lists", json={"name": ADAS, "rule": "absentee"}), 201)
    await person.post(f"/lists/{saved['id']}/export", json={"only_new": True})
    place = {"name": ADAS, "latitude": 52, "longitude": 4, "mode": "walk"}
    return {
        "commute_id": answer(await person.post("/commutes", json=place), 201)["id"],
        "destination_id": hook["id"],
        "search_id": search["id"],
        "key_id": key["id"],
        "list_id": saved["id"],
    }


@pytest.fixture
async def site(make_site, server):
    return await make_site(commute={"valhalla_url": server.url})


@pytest.fixture
async def ada(site):
    store(site.installation, make_listing())
    load(site.installation, ROLL, "roll")
    person = site.person(email="ada@example.com")
    person.ids = await belongings(person)
    return person


def is_turned_away(reply):
    return reply.status_code == 401 or reply.headers.get("location", "").startswith("/sign-in")


@sqlite_only
async def test_a_stranger_gets_only_health_docs_and_sign_in(site, ada):
    for method, path in routes(site):
        reply = await call(site.anonymous, method, path, ids=ada.ids)
        assert reply.status_code < 500, (method, path)
        assert is_turned_away(reply) != bool(PUBLIC.fullmatch(path)), (method, path, reply.status_code)


@sqlite_only
@pytest.mark.parametrize("role", ["member", "contributor", "reviewer", "admin"])
async def test_another_user_has_their_roles_routes_and_nothing_of_adas(site, ada, role):
    before = [rows(site.installation, table) for table in OWNED_TABLES]
    other = site.person(role)
    browser = in_browser(site, other)
    for method, path in routes(site):
        if PUBLIC.fullmatch(path):
            continue
        if path.endswith("/sign-out"):
            browser = in_browser(site, site.person(role, f"{len(path)}@example.com"))
        reply, step = await call(browser, method, path, ids=ada.ids), (method, path)
        barred = (
            (FOR_ADMINS.fullmatch(path) and role != "admin")
            or (FOR_REVIEWERS.fullmatch(path) and role in ("member", "contributor"))
            or FOR_KEYS.fullmatch(f"{method} {path}")
        )
        assert reply.status_code < 500, step
        assert (reply.status_code == 403) == bool(barred), (*step, reply.status_code)
        assert ADAS not in reply.text, step
        if OWNED.search(path):
            assert reply.status_code in ((404,) if path.startswith("/api/") else (404, 422)), step
    for table, was in zip(OWNED_TABLES, before, strict=True):
        assert set(map(repr, was)) <= set(map(repr, rows(site.installation, table))), table.name


async def test_the_owner_reaches_each_of_her_things(site, ada):
    browser, ids = in_browser(site, ada), ada.ids
    for method, path in routes(site):
        if OWNED.search(path):
            status = (await call(browser, method, path, ids=ids)).status_code
            assert status < 400 or (status == 424 and path.endswith("/test")), (method, path, status)
            for kind, name in (("searches", "search_id"), ("lists", "list_id")):
                await ada.delete(f"/{kind}/{ids[name]}")
            ids = await belongings(ada)


@sqlite_only
async def test_no_route_takes_a_change_on_a_cookie_alone(site):
    browser = in_browser(site, site.person("admin"), with_token=False)
    for method, path in routes(site):
        if method != "GET" and not path.startswith("/unsubscribe/"):
            assert (await call(browser, method, path)).status_code == 403, (method, path)


@sqlite_only
async def test_a_reading_key_opens_no_page_and_changes_nothing(site, ada):
    key = site.key(site.person("admin"), "read")
    for method, path in routes(site):
        reads = path.startswith("/api/") and (method == "GET" or path.endswith(("/valuation", "/export")))
        if not reads and path != "/mcp" and not PUBLIC.fullmatch(path):
            assert (await call(key, method, path)).status_code == 403, (method, path)


@sqlite_only
async def test_an_extensions_key_does_only_its_own_job(site, ada):
    key = site.key(site.person("admin"), "extension")
    for method, path in routes(site):
        if not path.startswith("/api/v1/extension/") and not PUBLIC.fullmatch(path):
            assert (await call(key, method, path)).status_code == 403, (method, path)


@sqlite_only
async def test_a_mail_program_unsubscribes_in_one_post_and_a_scanner_does_not(site, ada):
    [hook] = rows(site.installation, alerts.destinations)
    url = f"{ORIGIN}/unsubscribe/{unsubscribe_token(hook.id, hook.secret)}"
    assert (await site.anonymous.get(url)).status_code == 200
    assert (await site.anonymous.post(f"{ORIGIN}/unsubscribe/{hook.id}.{'0' * 32}")).status_code == 404
    assert rows(site.installation, alerts.destinations)[0].status == "active"
    assert (await site.client().post(url, data={"List-Unsubscribe": "One-Click"})).status_code == 200
    assert rows(site.installation, alerts.destinations)[0].status == "unsubscribed"
