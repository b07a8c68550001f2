"""Fills a home through the real commands and a real server, beside stand-ins for all that is outside."""

import asyncio
import json
import re
from contextlib import asynccontextmanager, contextmanager

import httpx2

from doorstep.demo.server import Simulator
from doorstep.installation import system_time
from tests.store.first_release import inputs
from tests.support import mail
from tests.support.api import answer, every_item
from tests.support.cluster import name_portals
from tests.support.openid import Provider
from tests.support.routers import Motis
from tests.support.stripe import Stripe
from tests.support.webhooks import Receiver


async def fill(doorstep, scratch):
    """Returns the secrets that let the admin in."""

    async def run(*words):
        return (await asyncio.to_thread(doorstep, *words)).stdout

    for name, content in inputs.FILES.items():
        (scratch / name).write_bytes(content.encode())
    async with Simulator(size=8) as portals, Receiver() as outside:
        name_portals(doorstep.folder, {name: site.url for name, site in portals.sites.items()})
        (doorstep.folder / "doorstep.toml").write_text(inputs.SETTINGS)
        await _subscribe(run, outside)
        await _crawl(run, portals)
        await _import(run, scratch)
        await _use_the_other_ways_in(run, portals, outside)
        with _setting(doorstep, "GEOCODER", service="nominatim", url=outside.url, gap="1s"):
            outside.on("/search", inputs.GEOCODED, "[]")
            await run("geocode", "--limit", 2)
        await _load_records(run, scratch, outside)
        await _keep_personal_choices(doorstep, run, portals, outside)
        await run("market")
        await run("export", "properties", "--estimates")
        async with _served(doorstep) as (url, setup_token, stripe, google):
            secrets = await _use_the_api(url, setup_token)
            await _be_a_member(url, stripe, google)
        await run("users", "add", "reviewer@example.com", "--role", "reviewer")
    return secrets


async def _subscribe(run, outside):
    await run("destinations", "add", f"{outside.url}/alerts", "--notices")
    await run("destinations", "add", f"{outside.url}/removed")
    await run("destinations", "remove", 2)
    await run("searches", "add", "rents", "--transaction", "rent", "--max-price", "9999.99")
    timing = ("--digest", "08:30", "--quiet", "23:00-07:00", "--time-zone", "Europe/Amsterdam")
    await run("searches", "add", "mornings", "--transaction", "sale", *timing)


async def _crawl(run, portals):
    searches = [site.search_url(one) for site in portals.sites.values() for one in ("rent", "sale")]
    cut, gone = portals.add("keyring"), portals.add("canalside")
    await run("crawl", *searches)
    portals.reprice(cut, cut.price_at(portals.now()) - 200)
    portals.remove(gone)
    portals.add("gablestone", same_property_as=portals.add("keyring"))
    portals.add("keyring", transaction="sale")
    await run("crawl", *searches)
    await run("check", "--all")
    await run("sources", "add", searches[0], "--every", "hourly")


async def _import(run, scratch):
    await run("places", "import", scratch / "districts.geojson", "--city", "Voorbeeldstad", "--country", "NL")
    await run("places", "alias", "De Molens", "Molenbuurt")
    rents = ("--source", "agency", "--country", "NL", "--transaction", "rent", "--complete")
    await run("import", scratch / "january.csv", *rents, "--as-of", "2026-01-05")
    await run("import", scratch / "february.csv", *rents, "--as-of", "2026-02-02")
    await run("import", scratch / "sales.csv", "--country", "US", "--transaction", "sale")
    await run("duplicates", "merge", "agency:a2", "agency:a3")
    await run("duplicates", "split", "agency:a2")


async def _use_the_other_ways_in(run, portals, outside):
    outside.on("/robots.txt", "")
    page = outside.on("/property/1", "<h1>2 bedroom flat to rent</h1><p>€1,400 per month</p>")
    await run("crawl", outside.on("/sitemap.xml", inputs.SITEMAP.format(page)), "--country", "NL")
    with mail.dovecot() as mailbox:
        mailbox.deliver(mail.message(inputs.MAIL.format(portals.url_of(portals.add("keyring")))))
        await run("sources", "add", mailbox.url.replace("@127", f":{mail.PASSWORD}@127"), "--country", "NL")
        await run("run")


async def _load_records(run, scratch, outside):
    county = ("--county", "Elm")
    await run("records", "roll", scratch / "roll.csv", *county, "--map", "Held by=owner")
    await run("lists", "add", "leads", "absentee and foreclosure", "--notify", f"{outside.url}/alerts")
    await run("records", "add", scratch / "filings.csv", *county, "--kind", "foreclosure")
    await run(
        "records", "schedule", "liens", outside.on("/liens.csv", inputs.LIENS), *county, "--kind", "lien"
    )
    await run("records", "collect", "liens")
    await run("lists", "export", "leads", "--new")


async def _keep_personal_choices(doorstep, run, portals, outside):
    await run("report", "--place", "Amsterdam", "--monthly", f"{outside.url}/alerts")
    await run("lists", "do-not-mail", "add", "Bob Sample")
    await run("erase", "owner", "Carl Nobody", "--yes")
    await run("sources", "add", "--city", "Amsterdam", portals.sites["canalside"].search_url("rent"))
    async with Motis(system_time, [(52.37, 4.89, 12)]) as router:
        with _setting(doorstep, "COMMUTE", motis_url=router.url):
            await run("commutes", "add", "work", "--at", "52.3389,4.8730", "--by", "transit")


@contextmanager
def _setting(doorstep, section, **values):
    """In the environment, so that no stand-in's address is kept in the home's settings."""
    doorstep.environment[f"DOORSTEP_{section}"] = json.dumps(values)
    yield
    del doorstep.environment[f"DOORSTEP_{section}"]


@asynccontextmanager
async def _served(doorstep):
    async with Stripe(system_time) as stripe, Provider() as google:
        with (
            _setting(doorstep, "HOSTING", landing=True, **stripe.settings, **google.settings),
            _setting(doorstep, "MATCHING", duplicate=1, review=0.3),  # so that a twin is held for review
            doorstep.start("serve", "--port", 0, stderr=None) as server,
        ):
            try:
                while "/setup/" not in (line := await asyncio.to_thread(server.stdout.readline)):
                    assert line, "The server did not start."
                yield *line.strip().split("/setup/"), stripe, google
            finally:
                server.terminate()
                await asyncio.to_thread(server.wait)


async def _use_the_api(url, setup_token):
    async with httpx2.AsyncClient(base_url=f"{url}/api/v1", timeout=60) as api:
        admin = {"email": "admin@example.com", "password": inputs.PASSWORD}
        session = answer(await api.post("auth/setup", json=admin | {"token": setup_token}))["token"]
        api.headers["Authorization"] = f"Bearer {session}"
        wanted = {"name": "shop", "scopes": ["read", "submit"], "source": "shop"}
        key = answer(await api.post("keys", json=wanted), 201)["secret"]
        [property] = await every_item(api, "properties", q="dakterras")
        answer(
            await api.patch(f"properties/{property['id']}/mark", json={"favourite": True, "note": "Bel\nZoë"})
        )
        viewing = {"status": "viewing", "viewing_at": "2027-03-01T10:30:00Z"}
        answer(await api.put(f"properties/{property['id']}/application", json=viewing))
        api.headers["Authorization"] = f"Bearer {key}"
        answer(await api.post("submissions/bulk", json={"listings": inputs.SUBMISSIONS}), 202)
        while await every_item(api, "submissions", status="pending"):
            await asyncio.sleep(0.5)
    return admin | {"session": session, "key": key}


async def _be_a_member(url, stripe, google):
    async with httpx2.AsyncClient(base_url=url, timeout=60, follow_redirects=True) as browser:

        async def send(page, action, **form):
            token = re.search(r'name="csrf_token" value="([^"]+)"', (await browser.get(page)).text)[1]
            (await browser.post(action, data=form | {"csrf_token": token})).raise_for_status()

        await send("/contact", "/contact", email="visitor@example.com", message="Do you cover Delft?")
        await browser.get("/google/sign-in", follow_redirects=False)  # somebody who never comes back
        google.be("1001", "member@example.com", hd="example.com")
        (await browser.get("/google/sign-in")).raise_for_status()
        await send("/billing", "/billing/checkout", plan="monthly")
        [checkout] = stripe.checkouts.values()
        (await browser.get(checkout["url"])).raise_for_status()
