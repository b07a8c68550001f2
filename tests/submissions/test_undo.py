"""A reviewer's decision on a submission can be taken back."""

import pytest

from doorstep.store.schema.history import listings
from doorstep.store.schema.match import judgements
from tests.support.api import NO_LIMITS, answer, every_item, open_site, refusal
from tests.support.listings import rows

FLAT = {"transaction": "rent", "price": 1725, "country": "NL", "address": "Wibautstraat 131-2", "area_m2": 64}
ELSEWHERE = FLAT | {"address": "Kade 1", "price": 900, "area_m2": 30}


@pytest.fixture
async def site(make_installation, clock):
    async with open_site(make_installation(clock=clock, web=NO_LIMITS, matching={"duplicate": 1})) as opened:
        opened.market = opened.key(opened.person("admin"), "submit", source="market")
        opened.reviewer = opened.person("reviewer")
        await submit(opened, "a", FLAT)
        yield opened


async def submit(site, name, listing):
    job = answer(await site.market.post("/submissions", json=listing | {"external_id": name}), 202)
    await site.work()
    return f"/submissions/{job['id']}"


async def undo_last(site):
    latest = (await every_item(site.reviewer, "/review/decisions"))[0]
    return await site.reviewer.delete(f"/review/decisions/{latest['id']}")


def live(site):
    return sorted(row.address for row in rows(site.installation, listings, listings.c.status == "active"))


async def test_a_rejection_and_an_approval_are_undone_and_overrule_nobody(site):
    held = await submit(site, "b", FLAT)
    other = site.person("reviewer", "other@example.com")
    for verdict in ("reject", "approve"):
        answer(await site.reviewer.post(f"{held}/{verdict}"))
        assert "already decided" in refusal(await other.post(f"{held}/reject"), 409)
        answer(await undo_last(site), 204)
        assert answer(await site.market.get(held))["status"] == "review"
        assert len(live(site)) == 1
    assert rows(site.installation, judgements, judgements.c.decision_id.is_not(None)) == []
    answer(await site.reviewer.post(f"{held}/approve", json={"same_home": True}))
    assert len(live(site)) == 2
    assert [one["kind"] for one in await every_item(site.reviewer, "/review/decisions")] == [
        "link",
        "approve",
        "reject",
    ]


async def test_undoing_an_edits_approval_brings_the_earlier_version_back(site):
    await submit(site, "b", ELSEWHERE)
    answer(await site.reviewer.post(f"{await submit(site, 'b', FLAT)}/approve"))
    answer(await undo_last(site), 204)
    assert live(site) == ["Kade 1", "Wibautstraat 131-2"]


@pytest.mark.parametrize("verdict", ["approve", "reject"])
async def test_what_was_withdrawn_since_does_not_come_back(site, verdict):
    answer(await site.reviewer.post(f"{await submit(site, 'b', FLAT)}/{verdict}"))
    answer(await site.market.delete("/submissions/listings/b"), 204)
    assert "withdrawn" in refusal(await undo_last(site), 409)
