"""Copies that are made to look new, and rulings that come late."""

import pytest

from doorstep.store.schema.history import listings
from tests.submissions.test_gate import DOUBTING, ELSEWHERE, FLAT, integration, outcome
from tests.support.api import answer, refusal
from tests.support.listings import rows
from tests.support.marks import sqlite_only
from tests.support.photos import COPIES, encoded, picture
from tests.support.server import Reply, Server
from tests.support.webhooks import Receiver

BUILDING = FLAT | {"address": "Wibautstraat 131"}
REWORDED = {
    "title": "Sunny home",
    "description": "Call today to see this one.",
    "price": 1673,
    "area_m2": 67.1,
}
VAGUE = {"transaction": "rent", "country": "NL", "city": "Amsterdam", "price": 1500}


def photos(*names):
    return {"photos": [f"https://img.example/{name}.jpg" for name in names]}


async def test_the_same_photos_under_new_urls_are_found(make_site):
    async with Server() as server:
        for n in range(2):
            server.on(f"/first-{n}.jpg", Reply(encoded(picture(n))))
            server.on(f"/again-{n}.jpg", Reply(COPIES["resized"](picture(n))))
            server.on(f"/other-{n}.jpg", Reply(encoded(picture(n + 2))))
        site = await make_site({"img.example": server.url})
        market = integration(site)
        await outcome(site, market, "a", FLAT | photos("first-0", "first-1"))
        copy = await outcome(site, market, "b", VAGUE | photos("gone", "again-0", "again-1"))
        other = await outcome(site, market, "c", VAGUE | photos("other-0", "other-1"))
        asked = len(server.received)
        edit = await outcome(site, market, "a", FLAT | photos("first-0", "first-1"), price=1700)
    assert [job["status"] for job in (copy, other, edit)] == ["duplicate", "approved", "approved"]
    assert "photos (several in common)" in copy["explanation"]
    assert len(server.received) == asked


@sqlite_only
async def test_a_photo_at_a_private_address_is_not_fetched(site):
    async with Server() as server:
        job = await outcome(site, integration(site), "a", photos=[f"{server.url}/1.jpg"])
    assert (job["status"], server.received) == ("approved", [])


@sqlite_only
async def test_a_reworded_copy_in_square_feet_is_held(site):
    market = integration(site)
    await outcome(site, market, "a", BUILDING)
    copy = await outcome(site, market, "b", BUILDING | REWORDED, area_m2=None, area_ft2=722)
    assert (copy["status"], copy["listing"]["area_m2"]) == ("review", 67.1)
    both = FLAT | {"external_id": "c", "area_ft2": 700}
    assert "not both" in refusal(await market.post("/submissions", json=both), 422)


@sqlite_only
async def test_an_edit_of_only_words_and_price_cannot_make_a_copy(site):
    market = integration(site)
    await outcome(site, market, "a", BUILDING)
    other = await outcome(site, market, "b", BUILDING | REWORDED, price=2400)
    edit = await outcome(site, market, "b", BUILDING, area_m2=REWORDED["area_m2"])
    assert (other["status"], edit["status"]) == ("approved", "duplicate")
    assert rows(site.installation, listings)[1].price == 2400


async def test_a_reviewer_s_yes_does_not_cover_an_edit_into_a_plain_copy(site):
    market = integration(site)
    await outcome(site, market, "a", BUILDING)
    held = await outcome(site, market, "b", BUILDING | REWORDED)
    answer(await site.person("reviewer").post(f"/submissions/{held['id']}/approve"))
    assert (await outcome(site, market, "b", BUILDING | REWORDED, price=1660))["status"] == "approved"
    assert (await outcome(site, market, "b", BUILDING))["status"] == "review"


@sqlite_only
@pytest.mark.parametrize("changes", [{}, REWORDED], ids=["duplicate", "review"])
async def test_what_was_withdrawn_never_goes_live(site, changes):
    market = integration(site)
    await outcome(site, market, "a", BUILDING)
    job = await outcome(site, market, "b", BUILDING | changes)
    answer(await market.delete("/submissions/listings/b"), 204)
    assert "withdrawn" in refusal(
        await site.person("reviewer").post(f"/submissions/{job['id']}/approve"), 409
    )
    assert len(rows(site.installation, listings)) == 1


async def test_the_second_of_two_held_twins_is_approved_only_knowingly(make_site):
    site = await make_site(matching=DOUBTING)
    market, reviewer = integration(site), site.person("reviewer")
    _, first, second = [await outcome(site, market, name) for name in "abc"]
    live = answer(await reviewer.post(f"/submissions/{first['id']}/approve"))["listing_id"]
    path = f"/submissions/{second['id']}/approve"
    assert f"resembles listing {live}" in refusal(await reviewer.post(path), 409)
    answer(await reviewer.post(path, json={"despite": live}))
    assert len({row.property_id for row in rows(site.installation, listings)}) == 3


@sqlite_only
async def test_a_reworded_copy_of_a_held_submission_is_held_too(make_site):
    site = await make_site(matching=DOUBTING)
    market = integration(site)
    _, held = [await outcome(site, market, name, BUILDING) for name in "ab"]
    answer(await market.delete("/submissions/listings/a"), 204)
    copy = await outcome(site, market, "c", BUILDING | REWORDED)
    assert (copy["status"], copy["matched_submission_id"]) == ("review", held["id"])
    assert (await outcome(site, market, "d", ELSEWHERE))["status"] == "approved"


@sqlite_only
async def test_the_marketplace_is_not_told_who_reviewed(make_site):
    async with Receiver() as receiver:
        site = await make_site({"hooks.example": receiver.url})
        market = integration(site, webhook_url="https://hooks.example/gate")
        _, copy = [await outcome(site, market, name) for name in "ab"]
        answer(await site.person("reviewer").post(f"/submissions/{copy['id']}/reject"))
        await site.work()
    assert receiver.bodies[-1]["event"] == "submission.rejected"
    assert "reviewer@" not in str(receiver.bodies)
