import asyncio
from contextlib import closing, nullcontext
from pathlib import Path

from doorstep.channels.webhook import new_secret
from doorstep.history.removals import mark_stale
from doorstep.ops.backup import open_backup, rows_in
from doorstep.ops.restore import _as_it_was
from doorstep.store.batches import MANY_ROWS
from doorstep.store.copy import copy_rows
from doorstep.store.database import Database
from doorstep.store.migrate import migrate
from doorstep.store.schema import all_tables
from doorstep.store.schema.history import events, listings, properties
from doorstep.submissions.decisions import reject
from doorstep.submissions.stored import load_submissions
from tests.support.api import answer, every_item, refusal
from tests.support.listings import history, make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.server import Reply
from tests.support.webhooks import Receiver, is_signed

FIRST_BACKUP = Path(__file__).parents[1] / "store/first_release/backup.zip"
FLAT = {
    "transaction": "rent",
    "price": 1725,
    "country": "NL",
    "city": "Amsterdam",
    "address": "Wibautstraat 131-2",
    "area_m2": 64.5,
    "bedrooms": 2,
    "floor": 2,
    "property_type": "apartment",
    "agent": "Gable & Sons",
    "title": "Bright corner flat with a south balcony",
    "description": "A bright corner flat on the second floor, with oak floors, a new kitchen with an island, "
    "two quiet bedrooms at the back and a balcony that faces south over the shared garden.",
}
ELSEWHERE = FLAT | {"address": "Kinkerstraat 8", "area_m2": 120, "bedrooms": 4, "price": 3100}
ELSEWHERE |= {"title": "Family house", "description": "Four floors and a roof terrace."}
# With these, the model's verdict on a true copy is one for review, and the tests don't hang on its weights.
DOUBTING = {"duplicate": 1, "review": 0.3}


def integration(site, source="market", **options):
    return site.key(site.person("admin", f"{source}@example.com"), "submit", source=source, **options)


async def send(client, external_id, property=FLAT, **changes):
    return answer(
        await client.post("/submissions", json=property | changes | {"external_id": external_id}), 202
    )


async def outcome(site, client, *arguments, **changes):
    job = await send(client, *arguments, **changes)
    await site.work()
    return answer(await client.get(f"/submissions/{job['id']}"))


async def test_a_new_home_goes_live_under_the_keys_source(site):
    market = integration(site)
    job = await send(market, "a", url="https://www.funda.nl/huur/1")
    assert (job["status"], rows(site.installation, listings)) == ("pending", [])
    await site.work()
    job = answer(await market.get(f"/submissions/{job['id']}"))
    [listing] = await every_item(site.person(), "/listings")
    assert (job["status"], job["listing_id"], job["property_id"]) == ("approved", listing["id"], 1)
    assert (listing["source"], listing["currency"], listing["price_period"]) == ("market", "EUR", "month")
    assert "source" in refusal(
        await market.post("/submissions", json=FLAT | {"external_id": "b", "source": "x"}), 422
    )


async def test_of_twins_that_wait_together_only_the_first_gets_in(site):
    market = integration(site)
    first, second = await send(market, "a"), await send(market, "b", price=1700)
    await site.work()
    first, second = [answer(await market.get(f"/submissions/{job['id']}")) for job in (first, second)]
    assert (first["status"], second["status"]) == ("approved", "duplicate")
    assert second["matched_property_id"] == first["property_id"]
    assert second["score"] >= 0.75
    assert "address" in second["explanation"]
    assert len(rows(site.installation, listings)) == 1
    counts = answer(await market.get("/submissions/counts"))
    assert (counts["approved"], counts["duplicate"], counts["review"]) == (1, 1, 0)


async def test_a_repeated_request_is_one_job(site):
    market, body, header = integration(site), FLAT | {"external_id": "a"}, {"Idempotency-Key": "k1"}
    replies = await asyncio.gather(
        *(market.post("/submissions", json=body, headers=header) for _ in range(4))
    )
    assert len({answer(reply, 202)["id"] for reply in replies}) == 1
    refusal(await market.post("/submissions", json=body | {"price": 1}, headers=header), 409)
    rival = integration(site, "rival")
    assert answer(await rival.post("/submissions", json=body, headers=header), 202)["source"] == "rival"


async def test_an_edit_is_never_its_own_duplicate_and_replaces_the_advert(site, clock):
    market = integration(site)
    first = await outcome(site, market, "a")
    clock.advance(hours=1)
    edit = await outcome(site, market, "a", price=1600, area_m2=65, agent=None)
    assert (edit["status"], edit["listing_id"]) == ("approved", first["listing_id"])
    clock.advance(days=30)
    await outcome(site, market, "a", price=1600, area_m2=65, agent=None)  # which only confirms it
    [listing] = rows(site.installation, listings)
    assert (listing.price, listing.area_m2, listing.agent, listing.last_seen_at) == (1600, 65, None, clock())
    assert history(site.installation) == [("listed", None, 1725), ("price_changed", 1725, 1600)]


@sqlite_only
async def test_an_edit_cannot_turn_into_a_copy_of_another_home(site):
    market = integration(site)
    await outcome(site, market, "a")
    await outcome(site, market, "b", ELSEWHERE)
    assert (await outcome(site, market, "b"))["status"] == "duplicate"
    assert rows(site.installation, listings)[1].address == ELSEWHERE["address"]


async def test_a_withdrawn_home_can_be_listed_again(site, clock):
    market = integration(site)
    first = await outcome(site, market, "a/1")
    clock.advance(days=1)
    refusal(await integration(site, "rival").delete("/submissions/listings/a/1"), 404)
    answer(await market.delete("/submissions/listings/a/1", params={"reason": "let"}), 204)
    assert [(row.kind, row.reason) for row in rows(site.installation, events)][-1] == ("removed", "let")
    again = await outcome(site, market, "b")
    assert (again["status"], again["property_id"]) == ("approved", first["property_id"])
    assert (await outcome(site, market, "a/1"))["status"] == "duplicate"


@sqlite_only
async def test_the_last_word_on_a_listing_counts(site):
    market = integration(site)
    await send(market, "a")
    await send(market, "a", price=1500)
    await send(market, "b", ELSEWHERE)
    answer(await market.delete("/submissions/listings/b"), 204)
    await site.work()
    jobs = await every_item(market, "/submissions", limit=2)
    assert [job["status"] for job in jobs] == ["withdrawn", "approved", "superseded"]
    assert [row.price for row in rows(site.installation, listings)] == [1500]


@sqlite_only
async def test_another_agents_advert_is_rejected_by_default(site):
    market = integration(site)
    await outcome(site, market, "a")
    assert (await outcome(site, market, "b", agent="Canal Lettings"))["status"] == "duplicate"


@sqlite_only
async def test_another_agents_advert_can_be_linked_but_never_the_same_agents(make_site):
    site = await make_site(web={"other_agents": "link"})
    market = integration(site)
    first = await outcome(site, market, "a")
    other = await outcome(site, market, "b", agent="Canal Lettings")
    assert (other["status"], other["property_id"]) == ("approved", first["property_id"])
    assert (await outcome(site, market, "c", agent="canal lettings"))["status"] == "duplicate"
    assert (await outcome(site, market, "b", agent="Canal Lettings", area_m2=65))["status"] == "approved"


async def test_a_held_listing_is_not_live_and_alerts_nobody_until_it_is_approved(make_site):
    async with Receiver() as receiver:
        site = await make_site({"hooks.example": receiver.url}, matching=DOUBTING)
        market, member, reviewer = integration(site), site.person(), site.person("reviewer")
        first = await outcome(site, market, "a")
        [hook] = answer(await member.post("/destinations", json={"url": "https://hooks.example/me"}), 201)
        answer(await member.post("/searches", json={"name": "all", "destination_ids": [hook["id"]]}), 201)
        held, spam = await outcome(site, market, "b"), await outcome(site, market, "c")
        assert (held["status"], spam["status"]) == ("review", "review")
        refusal(await market.post(f"/submissions/{held['id']}/approve"), 403)
        rejected = answer(await reviewer.post(f"/submissions/{spam['id']}/reject", json={"reason": "A copy"}))
        await site.work()
        assert (rejected["status"], len(rows(site.installation, listings)), receiver.bodies) == (
            "rejected",
            1,
            [],
        )

        approved = answer(await reviewer.post(f"/submissions/{held['id']}/approve"))
        await site.work()
        assert approved["property_id"] not in (None, first["property_id"])
        assert len(receiver.bodies) == 1
        refusal(await reviewer.post(f"/submissions/{spam['id']}/approve"), 409)
        assert (await outcome(site, market, "b", area_m2=65))["status"] == "approved"  # it isn't asked again


@sqlite_only
async def test_a_reviewer_can_link_a_held_listing(make_site):
    site = await make_site(matching=DOUBTING)
    market = integration(site)
    first, held = await outcome(site, market, "a"), await outcome(site, market, "b")
    linked = await site.person("reviewer").post(
        f"/submissions/{held['id']}/approve", json={"same_home": True}
    )
    assert answer(linked)["property_id"] == first["property_id"]


async def test_a_newcomer_is_compared_with_what_is_held(make_site):
    site = await make_site(matching=DOUBTING)
    market = integration(site)
    await outcome(site, market, "a")
    held = await outcome(site, market, "b")
    answer(await market.delete("/submissions/listings/a"), 204)
    newcomer = await outcome(site, market, "c")
    assert (newcomer["status"], newcomer["matched_submission_id"]) == ("review", held["id"])
    answer(await market.delete("/submissions/listings/c"), 204)
    tried = answer(await market.post("/submissions/dry-run", json=FLAT | {"external_id": "b"}))
    assert tried["outcome"] == "approved"  # nor is a held one its own duplicate


async def test_a_dry_run_stores_nothing(site):
    store(site.installation, make_listing(**FLAT))
    market = integration(site)
    before = [rows(site.installation, table) for table in all_tables().sorted_tables]
    copy = answer(await market.post("/submissions/dry-run", json=FLAT | {"external_id": "a"}))
    other = answer(
        await market.post("/submissions/dry-run", json=ELSEWHERE | {"external_id": "a", "city": "Nieuw"})
    )
    assert (copy["outcome"], copy["matched_property_id"], other["outcome"]) == ("duplicate", 1, "approved")
    assert [rows(site.installation, table) for table in all_tables().sorted_tables] == before


async def test_a_bulk_load_is_quiet_and_all_or_nothing(site):
    market = integration(site)
    subjects = [property | {"external_id": str(n)} for n, property in enumerate((FLAT, ELSEWHERE, FLAT))]
    bad = await market.post(
        "/submissions/bulk", json={"listings": [*subjects, subjects[0] | {"latitude": 91}]}
    )
    assert "listings.3.latitude" in refusal(bad, 422)
    refusal(await market.post("/submissions/bulk", json={"listings": [subjects[0], subjects[0]]}), 422)
    for _ in range(2):
        answer(
            await market.post(
                "/submissions/bulk", json={"listings": subjects}, headers={"Idempotency-Key": "k"}
            ),
            202,
        )
    await site.work()
    assert [job["status"] for job in await every_item(market, "/submissions")] == [
        "duplicate",
        "approved",
        "approved",
    ]
    assert [row.silent for row in rows(site.installation, events)] == [True, True]
    assert len(rows(site.installation, properties)) == 2


@sqlite_only
async def test_a_bulk_load_may_be_larger_than_other_requests(site):
    subjects = [FLAT | {"external_id": str(n), "description": "x" * 20_000} for n in range(MANY_ROWS)]
    refusal(await site.anonymous.post("/submissions/bulk", json={"listings": subjects}), 413)
    jobs = answer(await integration(site).post("/submissions/bulk", json={"listings": subjects}), 202)
    assert len(jobs) == MANY_ROWS


async def test_an_advert_that_was_never_withdrawn_keeps_its_copies_out(site, clock):
    market = integration(site)
    await outcome(site, market, "a")
    clock.advance(days=100)
    with site.installation.db.write() as db:
        assert mark_stale(db, site.installation) == 1
    assert (await outcome(site, market, "b"))["status"] == "duplicate"


async def test_a_reviewer_can_overrule_the_latest_duplicate(site):
    market, reviewer = integration(site), site.person("reviewer")
    first, earlier, later = [await outcome(site, market, name) for name in "abb"]
    assert "later version" in refusal(await reviewer.post(f"/submissions/{earlier['id']}/approve"), 409)
    approved = answer(await reviewer.post(f"/submissions/{later['id']}/approve"))
    assert (later["status"], approved["status"]) == ("duplicate", "approved")
    assert approved["property_id"] not in (None, first["property_id"])


@sqlite_only
async def test_an_id_may_be_a_number_and_a_body_that_is_not_marked_as_json_says_so(site):
    market = integration(site)
    assert (await send(market, 1042))["external_id"] == "1042"
    as_curl_sends_it = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "Content-Type" in refusal(
        await market.post("/submissions", content="{}", headers=as_curl_sends_it), 422
    )


@sqlite_only
async def test_a_keys_webhook_may_be_at_a_private_address_that_the_operator_allows(make_site):
    async with Receiver() as receiver, Receiver() as other:
        site = await make_site(network={"allow_private": [f"127.0.0.1:{receiver.port}"]})
        admin, wanted = site.person("admin"), {"name": "shop", "scopes": ["submit"], "source": "shop"}
        refusal(await admin.post("/keys", json=wanted | {"webhook_url": other.url}), 422)
        refusal(await site.person().post("/destinations", json={"url": receiver.url}), 422)
        made = answer(await admin.post("/keys", json=wanted | {"webhook_url": receiver.url}), 201)
        await outcome(site, site.client(made["secret"]), "a")
    assert [body["event"] for body in receiver.bodies] == ["submission.approved"]


async def test_the_submitter_is_told_by_a_signed_webhook_that_is_retried(make_site, clock):
    async with Receiver() as receiver:
        site = await make_site({"hooks.example": receiver.url})
        market = integration(site, webhook_url="https://hooks.example/gate")
        receiver.interfere = lambda: Reply(status=500)
        job = await outcome(site, market, "a")
        assert (job["webhook"], job["webhook_error"]) == ("pending", "The webhook answered 500.")
        receiver.interfere = lambda: None
        clock.advance(minutes=1)
        await site.work()
    [body] = receiver.bodies
    assert (body["event"], body["submission"]["property_id"]) == ("submission.approved", 1)
    assert is_signed(receiver.received[-1], market.made.webhook_secret)
    assert len({request.headers["webhook-id"] for request in receiver.received}) == 1
    assert answer(await market.get(f"/submissions/{job['id']}"))["webhook"] == "sent"


async def webhook_of(client, job):
    shown = answer(await client.get(f"/submissions/{job['id']}"))
    return shown["webhook"], shown["webhook_error"]


async def test_a_webhook_that_is_gone_or_revoked_fails_alone_and_is_nobodys_destination(make_site, clock):
    async with Receiver() as receiver:
        site = await make_site({"hooks.example": receiver.url})
        admin, url = site.person("admin"), "https://hooks.example/gate"
        market, second = (site.key(admin, "submit", source=name, webhook_url=url) for name in ("a", "b"))
        receiver.interfere = lambda: Reply(status=410)
        gone = await outcome(site, market, "a")
        receiver.interfere = lambda: Reply(status=500)
        revoked = await outcome(site, second, "a")
        answer(await admin.delete(f"/keys/{second.made.key.id}"), 204)
        receiver.interfere = lambda: None
        clock.advance(minutes=1)
        later = await outcome(site, market, "b", ELSEWHERE)
    assert [body["submission"]["id"] for body in receiver.bodies] == [later["id"]]
    assert await webhook_of(admin, gone) == (
        "failed",
        "The webhook answered 410: it is gone for good. Give it a new address.",
    )
    assert await webhook_of(admin, revoked) == ("failed", "The key is revoked.")
    assert await every_item(admin, "/deliveries") == []


async def test_a_ruling_during_the_send_of_the_verdict_is_sent_too(make_site):
    async with Receiver() as receiver:
        site = await make_site({"hooks.example": receiver.url}, matching=DOUBTING)
        market = integration(site, webhook_url="https://hooks.example/gate")
        await outcome(site, market, "a")
        held = await send(market, "b")

        def rule():
            receiver.interfere = lambda: None
            with site.installation.db.write() as connection:
                reject(connection, site.installation, held["id"], by="a reviewer")

        receiver.interfere = rule
        await site.work()
    told = [body["id"] for body in receiver.bodies]
    assert told == ["submission-1-approved", "submission-2-review", "submission-2-rejected"]
    assert await webhook_of(market, held) == ("sent", None)


def upgrade_with_webhooks(database, secret):
    """The first release's data, with two webhooks owed, one sent, and one failed whose key is revoked."""
    migrate(database, "0001")
    with open_backup(FIRST_BACKUP) as (archive, manifest), database.write() as connection:
        tables = {
            name: _as_it_was(connection, name)
            for name in ("users", "sources", "api_keys", "submissions", "work")
        }
        rows = {name: list(rows_in(archive, manifest, table)) for name, table in tables.items()}
        for key in rows["api_keys"]:
            key |= {"webhook_url": "https://hooks.example/gate", "webhook_secret": secret}
        states = [{"webhook": "pending"}, {"webhook": "pending"}, {"webhook": "sent"}]
        states.append({"webhook": "failed", "webhook_error": "No.", "key_id": None})
        first = rows["submissions"][0] | dict.fromkeys(
            ("idempotency_key", "listing_id", "matched_listing_id")
        )
        rows["submissions"] = [first | state | {"id": n} for n, state in enumerate(states, 90)]
        owed = rows["work"][0] | {"kind": "submission_webhook", "lane": "1", "due_at": 0}
        rows["work"] = [owed | {"subject": n} for n in (90, 91)]
        for name, table in tables.items():
            connection.execute(table.insert(), rows[name])
    migrate(database)


async def test_webhooks_that_the_first_release_still_owed_are_sent(make_site, clock, tmp_path, request):
    async with Receiver() as receiver:
        site, secret = await make_site({"hooks.example": receiver.url}), new_secret()
        db = site.installation.db
        empty = (
            nullcontext(tmp_path / "old.db")
            if db.sqlite_path
            else request.getfixturevalue("postgres").database()
        )
        with empty as location, closing(Database(location)) as older:
            upgrade_with_webhooks(older, secret)
            with older.read() as upgraded, db.write() as connection:
                copy_rows(upgraded, connection, lambda *_: None)
        await site.work()  # woken before anything is due, it must go back to sleep
        assert receiver.bodies == []
        clock.advance(days=365)
        await site.work()
    assert [body["id"] for body in receiver.bodies] == ["submission-90-approved", "submission-91-approved"]
    assert all(is_signed(request, secret) for request in receiver.received)
    stored = await site.installation.reading(load_submissions, range(90, 94))
    assert [(one.webhook, one.webhook_error) for one in stored] == [("sent", None)] * 3 + [("failed", "No.")]


@sqlite_only
async def test_an_integration_sees_only_its_own_and_cannot_pose_as_a_portal(site):
    store(site.installation, make_listing())
    job, rival = await send(integration(site), "a"), integration(site, "rival")
    refusal(await rival.get(f"/submissions/{job['id']}"), 404)
    assert await every_item(rival, "/submissions") == []
    assert not any(answer(await rival.get("/submissions/counts")).values())
    posing = {"name": "x", "scopes": ["submit"], "source": "portal"}
    refusal(await site.person("admin").post("/keys", json=posing), 409)
