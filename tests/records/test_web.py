import pytest

from doorstep.demo.county import LISTS, load_county
from doorstep.store.schema.collect import rejects
from tests.support.api import NO_LIMITS, ORIGIN, answer, every_item, open_site, refusal
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.records import ROLL, list_of, load, placed, settle, stored, table

PAGE = "<table><tr><th>Case<th>Address<th>Owner<tr><td>&lt;svg&gt;F1<td>12 Alder St<td>SAMPLE</table>"


@pytest.fixture
def granted():
    return ("admin",)


@pytest.fixture
async def site(make_installation, clock, granted):
    installation = make_installation(clock=clock, web=NO_LIMITS, records={"owner_details_for": granted})
    load(installation, ROLL, "roll")
    load(installation, PAGE, name="SAMPLE.html")
    load(installation, table("address,owner", ("the old mill", "SAMPLE HOLDINGS")), "lien")
    store(installation, make_listing(address="12 Alder Street, Elm Grove, OH 45999", country="US"))
    settle(installation)
    async with open_site(installation) as opened:
        yield opened


async def everything_shown(site, person):
    """The text of each route and page that could name an owner."""
    made = answer(await person.post("/lists", json={"name": "leads", "rule": "absentee and signal"}), 201)
    [row] = await every_item(person, f"/lists/{made['id']}/rows")
    paths = [f"/lists/{made['id']}", f"/parcels/{row['id']}", f"/documents/{row['documents'][0]['id']}"]
    browser = site.client(person.token, base=ORIGIN)
    replies = [
        *[
            await person.get(path)
            for path in (f"{paths[0]}/rows", paths[1], "/signals", "/signals/1", "/properties/1/parcel")
        ],
        await person.post(f"{paths[0]}/export", json={}),
        *[await browser.get(path) for path in (*paths, "/signals?state=unmatched", "/homes/1")],
        await browser.post(f"{paths[0]}/export", data={"format": "geojson"}),
    ]
    assert [reply.status_code for reply in replies] == [200] * len(replies)
    return [reply.text for reply in replies]


@pytest.mark.parametrize(("granted", "sees"), [(("admin",), False), (("admin", "reviewer"), True)])
async def test_owners_details_are_for_the_roles_that_are_granted_them(site, sees):
    reviewer = site.person("reviewer")
    shown = await everything_shown(site, reviewer)
    assert ["SAMPLE" in text for text in shown] == [sees] * len(shown)
    assert sees or not any("FARAWAY" in text or "PO BOX" in text for text in shown)
    document = f"/documents/{stored(site.installation)[0]['document_id']}"
    guarded = [
        await reviewer.get(document),
        await site.client(reviewer.token, base=ORIGIN).get(f"{document}/file"),
        await reviewer.post("/lists/1/export", json={"by_owner": True}),
    ]
    assert [reply.status_code for reply in guarded] == [200 if sees else 403] * 3


@sqlite_only
async def test_a_countys_text_stays_text(site):
    admin, document = site.person("admin"), f"/documents/{stored(site.installation)[0]['document_id']}"
    file = await admin.get(document)
    assert (file.text, file.headers["content-type"]) == (PAGE, "application/octet-stream")
    assert file.headers["content-disposition"] == 'attachment; filename="SAMPLE.html"'
    assert "&lt;svg&gt;F1" in (await site.client(admin.token, base=ORIGIN).get(document)).text


async def test_a_list_is_its_owners_alone(site):
    ada, bram = site.person(email="ada@example.com"), site.person(email="bram@example.com")
    path = f"/lists/{answer(await ada.post('/lists', json={'name': 'a', 'rule': 'absentee'}), 201)['id']}"
    refusal(await ada.post("/lists", json={"name": "a", "rule": "lien"}), 409)
    assert "where it needs" in refusal(await ada.put(path, json={"rule": "absent"}), 422)
    assert len(await every_item(ada, f"{path}/rows", limit=2)) == 3
    assert answer(await ada.put(path, json={"rule": "out of state", "county": "elm"}))["size"] == 2
    assert await every_item(bram, "/lists") == []
    for reply in (
        await bram.get(f"{path}/rows"),
        await bram.post(f"{path}/export", json={}),
        await bram.delete(path),
    ):
        refusal(reply, 404)
    answer(await ada.delete(path), 204)
    assert await every_item(ada, "/lists") == []


@sqlite_only
async def test_a_reviewer_matches_a_signal_by_hand(site):
    member, reviewer = site.person(), site.person("reviewer")
    [signal] = await every_item(member, "/signals", state="unmatched")
    path = f"/signals/{signal['signal_id']}/parcel"
    refusal(await member.put(path, json={"parcel_id": "A01 0001"}), 403)
    assert answer(await reviewer.put(path, json={"parcel_id": "A01 0001"}))["parcel_id"] == "A01 0001"
    refusal(await site.person("reviewer", "other@example.com").put(path, json={"parcel_id": None}), 409)
    answer(await reviewer.put(path, json={"parcel_id": None}))
    assert placed(site.installation) == ["A01 0002", "dismissed"]


@sqlite_only
def test_the_demos_county_has_something_to_show(installation):
    load_county(installation)
    assert all(list_of(installation, name=name) for name in LISTS)
    assert {one["state"] for one in stored(installation)} == {"matched", "review", "unmatched"}
    assert rows(installation, rejects) == []
