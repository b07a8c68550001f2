from doorstep.accounts.users import list_users
from doorstep.store.schema.accounts import api_keys, one_time_links, users
from tests.support.api import ORIGIN, answer, every_item, refusal
from tests.support.listings import make_listing, rows, store
from tests.support.marks import sqlite_only
from tests.support.pages import Visitor
from tests.support.server import Reply, Server


async def test_a_key_is_stored_hashed_and_does_only_what_its_scopes_allow(site):
    member = site.person()
    made = answer(await member.post("/keys", json={"name": "script", "scopes": ["read"]}), 201)
    assert made["secret"] not in repr(rows(site.installation, api_keys)) + (await member.get("/keys")).text
    key = site.client(made["secret"])
    answer(await key.get("/properties"))
    assert "'write'" in refusal(await key.post("/searches", json={"name": "x"}), 403)
    refusal(await key.post("/keys", json={"name": "another"}), 403)
    refusal(await member.post("/keys", json={"name": "x", "scopes": ["admin"]}), 403)
    answer(await member.delete(f"/keys/{made['key']['id']}"), 204)
    refusal(await key.get("/properties"), 401)


async def test_a_demotion_takes_effect_at_once(make_site):
    site = await make_site(alerts={"smtp_url": "mailto://127.0.0.1:1?from=a@example.com"})
    boss, deputy = site.person("admin"), site.person("admin", "deputy@example.com")
    key = site.key(deputy, "admin", "metrics")
    for url in ("ntfy://ntfy.example/topic", "stranger@example.com", "https://hooks.example/a"):
        answer(await deputy.post("/destinations", json={"url": url, "notices": True}), 201)
    answer(await boss.patch(f"/users/{deputy.user.id}", json={"role": "member"}))
    for client, path in ((deputy, "/users"), (key, "/users"), (key, f"{ORIGIN}/metrics")):
        refusal(await client.get(path), 403)
    left = await every_item(deputy, "/destinations")
    assert [(one["channel"], one["status"], one["notices"]) for one in left] == [
        ("apprise", "suspended", False),
        ("email", "suspended", False),
        ("webhook", "active", False),
    ]


async def test_a_demotion_spares_the_users_own_address_in_any_case(make_site):
    site = await make_site(alerts={"smtp_url": "mailto://127.0.0.1:1?from=a@example.com"})
    boss, deputy = site.person("admin"), site.person("admin", "deputy@example.com")
    with site.installation.db.write() as connection:
        connection.execute(users.update().values(verified_at=site.installation.now()))
    answer(await deputy.post("/destinations", json={"url": "Deputy@Example.com"}), 201)
    answer(await boss.patch(f"/users/{deputy.user.id}", json={"role": "member"}))
    assert [one["status"] for one in await every_item(deputy, "/destinations")] == ["active"]


async def test_a_suspended_destination_gets_nothing_until_its_owner_is_an_admin_again(site):
    boss, deputy = site.person("admin"), site.person("admin", "deputy@example.com")
    async with Server() as private:
        url = f"json://127.0.0.1:{private.port}/alerts"
        private.on("*", Reply())
        [made] = answer(await deputy.post("/destinations", json={"url": url}), 201)
        answer(await deputy.post("/searches", json={"name": "all", "destination_ids": [made["id"]]}), 201)
        answer(await boss.patch(f"/users/{deputy.user.id}", json={"role": "member"}))

        for action in ("resume", "pause", "test"):
            refusal(await deputy.post(f"/destinations/{made['id']}/{action}"), 422)
        refusal(await deputy.post("/destinations", json={"url": url}), 403)
        store(site.installation, make_listing(external_id="missed"))
        await site.work()
        assert private.received == []

        answer(await boss.patch(f"/users/{deputy.user.id}", json={"role": "admin"}))
        store(site.installation, make_listing(external_id="sent", address="Elsewhere 9", price=4000))
        await site.work()
        assert len(private.received) == 1


@sqlite_only
async def test_no_other_admin_gets_a_way_into_the_first_admins_account(site):
    admin = Visitor(site, "admin")
    operator = (await site.installation.reading(list_users))[0].id
    api = site.person("admin", "third@example.com")
    refusal(await api.post(f"/users/{operator}/reset-link"), 409)
    for action in ("link", "delete", "role"):
        await admin.send(f"/users/{operator}/{action}", 409, role="member")
    assert rows(site.installation, one_time_links) == []
    assert f"/users/{operator}/" not in (await admin.open("/users")).html


@sqlite_only
async def test_the_operator_stays_an_admin(site):
    admin = site.person("admin")
    operator = (await every_item(admin, "/users", limit=1))[0]["id"]
    refusal(await admin.patch(f"/users/{operator}", json={"role": "member"}), 409)
    refusal(await admin.delete(f"/users/{operator}"), 409)


@sqlite_only
async def test_a_member_cannot_run_a_local_notifier_or_choose_a_mail_server(site):
    member = site.person()
    for url in ("syslog://", "json://hooks.example/a", "mailtos://me:secret@example.com?smtp=mail.example"):
        assert (await member.post("/destinations", json={"url": url})).status_code in (403, 422)
    refusal(await member.post("/destinations", json={"url": "https://hooks.example", "notices": True}), 422)
    assert await every_item(member, "/destinations") == []


@sqlite_only
async def test_no_web_user_can_name_a_private_webhook(site):
    admin = site.person("admin")
    async with Server() as private:
        for client in (site.person(), admin):
            for url in (private.url, f"http://localhost:{private.port}"):
                assert "public" in refusal(await client.post("/destinations", json={"url": url}), 422)
        gate = {"name": "x", "scopes": ["submit"], "source": "market", "webhook_url": private.url}
        refusal(await admin.post("/keys", json=gate), 422)
    assert private.received == []
