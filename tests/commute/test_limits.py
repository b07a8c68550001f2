"""A commute limit means the same in the API, on pages and in alerts, and only ever to its own user."""

from dataclasses import replace
from decimal import Decimal

import pytest
from shapely import Point
from shapely.geometry import shape

from doorstep.accounts.sessions import start_session
from doorstep.alerts.searches import current_matches
from doorstep.library import Library
from doorstep.search.filters import Filters
from doorstep.store.schema.alerts import deliveries
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.alerting import member, operator, see, send_due, subscribe
from tests.support.api import answer, every_item, refusal
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.routers import HOMES, OFFICE, route_due, save_place, see_each

WORK = {"name": "Work", "latitude": 52.0, "longitude": 4.3, "mode": "transit"}
DOUBT = ["commute to Work"]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"max_commute": ["work=25"]}, {1: [], 2: [], 5: DOUBT, 6: DOUBT}),
        ({"max_commute": ["Work = 22 min"]}, {1: [], 2: DOUBT, 5: DOUBT, 6: DOUBT}),
        ({"max_commute": ["90"], "strict": True}, {1: [], 2: [], 3: []}),
        ({"max_commute": ["work=50", "gym=10"], "strict": True}, {3: []}),
    ],
)
async def test_the_api_the_page_and_alerts_agree(site, motis, asked, expected):
    installation, ada, owner = site.installation, Visitor(site), operator(site.installation)
    with installation.db.write() as connection:
        token = start_session(connection, installation, owner).token
    api = site.client(token)
    ada.client.cookies.set(SESSION_COOKIE, token, domain="127.0.0.1")
    answer(await api.post("/commutes", json=WORK), 201)
    await route_due(installation)
    motis.stops = [(52.2, 4.3, 1), (52.1, 4.3, 30)]
    save_place(installation, member(installation), "Work", (52.2, 4.3))  # somebody else's
    if len(asked["max_commute"]) > 1:
        save_place(installation, owner, "Gym", (52.2, 4.3))
    await route_due(installation)
    search = subscribe(installation, filters=asked)
    see_each(installation, HOMES)

    for path in ("/properties", "/listings"):
        assert {one["id"]: one["unknown"] for one in await every_item(api, path, **asked)} == expected
    assert {one.listing_id: one.unknown for one in rows(installation, deliveries)} == expected
    with installation.db.read() as connection:
        assert {int(one.id): one.data["unknown"] for one in current_matches(connection, search)} == expected
    query = "&".join(f"{name}={text}" for name, text in Filters(**asked).to_texts())
    cards = (await ada.open(f"/homes?{query}")).css(".card")
    assert {int(card.attributes["data-home"]): bool(card.css(".not-known")) for card in cards} == {
        n: bool(unknown) for n, unknown in expected.items()
    }
    assert {one.property_id for one in Library(installation).properties(Filters(**asked))} == expected.keys()


@sqlite_only
async def test_an_alert_has_its_owners_times_and_waits_for_no_router(installation, server, motis, clock):
    owner = operator(installation)
    save_place(installation, owner, "Work", OFFICE)
    save_place(installation, member(installation), "Clinic", OFFICE)
    subscribe(installation, server.on("/hook", "ok"), filters={"max_commute": ["work=30"]})
    see(installation, HOMES[2], via="file")
    await send_due(installation)
    assert motis.received == []
    await route_due(installation)
    clock.advance(minutes=1)
    see(installation, HOMES[0], via="file")
    await send_due(installation)
    before, after = (one.json for one in server.received)
    assert "Not known: commute to Work." in before["text"]
    assert "Work: 15–20 min by public transport" in after["text"]
    assert after["commutes"] == [{"name": "Work", "mode": "transit", "min_minutes": 15, "max_minutes": 20}]
    assert not any(b"Clinic" in one.body for one in server.received)


@sqlite_only
async def test_a_queued_sure_match_outlives_a_saving_and_a_rise_in_price(installation, server):
    save_place(installation, operator(installation), "Work", OFFICE)
    await route_due(installation)
    hook, asked = server.on("/hook", "ok"), {"max_commute": ["30"], "strict": True}
    subscribe(installation, hook, filters=asked)
    see(installation, HOMES[0], via="file")
    subscribe(installation, hook, filters=asked)
    see(installation, replace(HOMES[0], price=Decimal(1550)), via="file")
    await send_due(installation)
    assert [one.json["property"]["price"] for one in server.received] == [1550]


async def test_a_second_user_sees_nothing_of_a_place(site):
    ada, bob = site.person("member"), Visitor(site, "admin")
    bobs_api = site.client(bob.client.cookies.get(SESSION_COOKIE))
    see_each(site.installation, HOMES)
    saved = answer(await ada.post("/commutes", json=WORK | {"name": "Clinic"}), 201)
    await route_due(site.installation)
    area = shape(answer(await ada.get(f"/commutes/{saved['id']}/area?minutes=25"))["geometry"])
    assert [area.contains(Point(4.3, north)) for north in (52.1, 52.2)] == [True, False]
    assert answer(await ada.get("/properties/1/commutes"))[0]["max_minutes"] == 20

    assert (
        await every_item(bobs_api, "/commutes") == answer(await bobs_api.get("/properties/1/commutes")) == []
    )
    refusal(await bobs_api.get(f"/commutes/{saved['id']}/area"), 404)
    refusal(await bobs_api.delete(f"/commutes/{saved['id']}"), 404)
    for path in ("/commutes", "/homes", "/homes/1", "/searches/new"):
        assert "Clinic" not in (await bob.open(path)).html
    for path in ("/homes", "/map/commutes", "/homes/export", "/api/v1/properties"):
        assert "needs a saved place" in (await bob.client.get(f"{path}?max_commute=Clinic=30")).text
    stolen = {"name": "hers", "filters": {"max_commute": ["Clinic=30"], "owner_id": ada.user.id}}
    refusal(await bobs_api.post("/searches", json=stolen), 422)


@sqlite_only
async def test_what_is_refused(site):
    ada = site.person()
    saved = answer(await ada.post("/commutes", json=WORK), 201)
    for wrong, words in [
        ({"name": "a=b"}, "name"),
        ({"latitude": 89}, "latitude"),
        ({"mode": "car"}, "no router"),
    ]:
        assert words in refusal(await ada.post("/commutes", json=WORK | wrong), 422)
    assert "You have: Work." in refusal(await ada.get("/properties?max_commute=gym=5"), 422)
    refusal(await ada.get("/properties?max_commute=work=91"), 422)
    search = answer(
        await ada.post("/searches", json={"name": "Near", "filters": {"max_commute": ["20"]}}), 201
    )
    assert search["filters"] == {"max_commute": ["Work=20"]}
    assert "'Near' goes by this place" in refusal(await ada.delete(f"/commutes/{saved['id']}"), 409)
    for number in range(9):
        answer(await ada.post("/commutes", json=WORK | {"name": f"Place {number}"}), 201)
    assert "10 places" in refusal(await ada.post("/commutes", json=WORK | {"name": "More"}), 409)
    answer(await ada.delete(f"/searches/{search['id']}"), 204)
    answer(await ada.delete(f"/commutes/{saved['id']}"), 204)
