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
async def test_a_role_without_owners_details_has_no_way_to_test_a_name(site):
    member, admin = site.person(), site.person("admin")
    assert [len(await every_item(one, "/parcels", q="holdings sample")) for one in (admin, member)] == [2, 0]
    refusal(await member.post("/lists", json={"name": "a", "rule": "column owner2 contains x"}), 403)
    refusal(await member.get("/lists/count", params={"rule": "column owner2 contains x"}), 403)
    answer(await member.post("/lists", json={"name": "a", "rule": "foreclosure"}), 201)
    for how in ({"only_new": True}, {"batch": 1}):
        text = (await member.post("/lists/1/export", json=how | {"format": "jsonl"})).text
        assert "A01 0002" in text and "SAMPLE" not in text and "FARAWAY" not in text


async def test_a_parcel_is_found_by_what_a_person_types(site):
    admin = site.person("admin")
    expected = {
        "a01-2": [2],
        "14 Alder Street, Elm Grove": [3],
        "alder st": [1, 2, 3, 4, 5],
        "Ada Arkwell": [1],
    }
    expected |= {"11 Alder St": [], "%": [], "": []}
    found = {typed: await every_item(admin, "/parcels", q=typed) for typed in expected}
    assert {typed: [int(row["parcel_id"][-1]) for row in rows] for typed, rows in found.items()} == expected


async def test_the_api_counts_mails_and_takes_back(site):
    admin = site.person("admin")
    assert answer(await admin.get("/lists/count", params={"rule": "value > 1"})) == {"size": 5, "gaps": []}
    answer(await admin.post("/lists", json={"name": 'Señor "A"/B', "rule": "value > 1"}), 201)
    assert answer(await admin.post("/do-not-mail", json={"entries": ["Bram Brindo"]}), 201) == {"added": 1}
    rows = await every_item(admin, "/lists/1/rows", limit=1)
    assert [(row["parcel_id"][-1], row["do_not_mail"]) for row in rows] == [
        ("2", None), ("1", None), ("3", "Bram Brindo"), ("4", None), ("5", None),
    ]  # fmt: skip
    first = await admin.post("/lists/1/export", json={"only_new": True, "by_owner": True})
    assert [first.headers[f"doorstep-{name}"] for name in ("batch", "undeliverable", "do-not-mail")] == [
        "1"
    ] * 3
    assert first.headers["content-disposition"].endswith("''Se%C3%B1or-A-B-batch-1-2026-03-02.csv")
    assert (await admin.post("/lists/1/export", json={"batch": 1})).text == first.text
    assert answer(await admin.patch("/lists/1/batches/1", json={"taken_back": True}))["letters"] == 3
    [entry] = await every_item(admin, "/do-not-mail")
    refusal(await site.person("admin", "other@example.com").delete(f"/do-not-mail/{entry['id']}"), 404)
    answer(await admin.delete(f"/do-not-mail/{entry['id']}"), 204)
    await admin.post("/lists/1/export", json={"only_new": True})
    assert [one["parcels"] for one in await every_item(admin, "/lists/1/batches", limit=1)] == [4, 5]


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
