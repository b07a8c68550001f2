"""Upload, preview, correct, import and undo."""

import asyncio
import os
import re
import threading
from decimal import Decimal

from playwright.sync_api import expect

from doorstep.accounts.sessions import start_session
from doorstep.accounts.users import add_user
from doorstep.collect.files import batches
from doorstep.collect.files.upload_folders import upload_folder
from doorstep.jobs.prune import prune
from doorstep.store.schema.collect import runs
from doorstep.store.schema.history import listings
from doorstep.web.cookies import SESSION_COOKIE
from tests.support.alerting import see, send_due, subscribe
from tests.support.api import NO_LIMITS
from tests.support.browsing import chromium, served, watched_page
from tests.support.listings import make_listing, rows
from tests.support.marks import sqlite_only
from tests.support.misreading import misreading
from tests.support.pages import Visitor
from tests.support.portal import crawl, publish
from tests.support.server import Reply

pytestmark = sqlite_only
TABLE = "id,title,price,city,bedrooms\n1,Canal flat,1800,Amsterdam,2\n2,Attic,1200,Amsterdam,1\n3,,,,\n"
RIVAL = "id,title,price,city,bedrooms\n1,Garden house,900,Delft,3\n2,Studio,700,Delft,0\n"
RENTS = {"country": "NL", "transaction": "rent"}


async def upload(admin, *files, **form):
    answer = await admin.send("/import", files=[("file", one) for one in files], **form)
    return answer.headers["HX-Redirect"]


async def go_on(admin, path, step, status=200, **changes):
    """Send the preview's form as it stands, but for the changes."""
    page = await admin.open(path)
    form = {
        one.attributes["name"]: one.attributes["value"] or ""
        for one in page.css(".import input[value]")
        if one.attributes["type"] != "checkbox" or "checked" in one.attributes
    }
    form |= {
        one.parent.attributes["name"]: one.attributes["value"] for one in page.css(".import option[selected]")
    }
    return await admin.send(path, status, **form | changes | {"step": step})


async def test_a_file_is_imported_and_its_reject_is_listed(site):
    admin = Visitor(site, "admin")
    path = await upload(admin, ("C:\\data\\homes.csv", TABLE), source="mine", as_of="", **RENTS)
    assert rows(site.installation, listings) == rows(site.installation, runs) == []
    await go_on(admin, path, "import")
    assert await admin.texts(path, ".panel header") == ["homes.csvImported into mine, as run 1."]
    await site.work()
    assert sorted(await admin.texts("/homes", ".price")) == ["€ 1.200 / month", "€ 1.800 / month"]
    [reject] = await admin.texts("/rejects", ".rows summary")
    assert "mine, row 4" in reject
    assert len((await admin.client.get("/rejects/export")).text.splitlines()) == 2
    assert await admin.texts("/runs", "td .badge") == ["Complete"]
    again = await upload(admin, ("homes.csv", TABLE), source="mine", **RENTS)
    assert "It is already imported, so nothing changes." in await admin.texts(again, ".message")


async def test_each_file_has_its_own_result_and_a_namesake_overwrites_nothing(site):
    admin = Visitor(site, "admin")
    path = await upload(
        admin, ("export.csv", TABLE), ("bad.xlsx", b"PK\3\4junk"), ("export.csv", RIVAL), **RENTS
    )
    broken, namesake = await admin.texts(path, ".message.bad:not([hidden])")
    assert "under “Source”" in namesake
    assert await admin.texts(path, ".import .button.primary") == ["Import 1 of 3"]
    await go_on(admin, path, "import", **{"2.source": "rival"})
    assert await admin.texts(path, ".panel header p") == [
        "Imported into export, as run 1.",
        "Not imported.",
        "Imported into rival, as run 2.",
    ]
    assert await admin.texts(path, ".message.bad:not([hidden])") == [broken]
    assert [one.price for one in rows(site.installation, listings)] == [1800, 1200, 900, 700]


async def test_the_terminals_decisions_and_warnings_are_shown_in_the_forms_words(site):
    admin = Visitor(site, "admin")
    dutch = "url,title,price\n" + "".join(
        f"https://huis.nl/te-koop/{n}000,Huis,{70 + n}\n" for n in range(1, 25)
    )
    unsaid, unknown = "id,title,price\n1,Flat,90000\n", "a,b\nx,y\n"
    path = await upload(
        admin, ("dutch.csv", dutch), ("unsaid.csv", unsaid), ("unknown.csv", unknown), transaction="sale"
    )
    said = " ".join(await admin.texts(path, ".message"))
    assert "Decided for this file: the country is NL (from the URLs" in said
    assert "is not read as the price" in said
    assert "don't say their currency. Say so under “Currency”." in said
    assert "--" not in said
    await go_on(admin, path, "preview", **{"2.column.0": "title"})
    assert await admin.texts(path, ".message.bad:not([hidden])") == []


async def test_files_with_dates_in_their_names_are_one_series(site):
    admin = Visitor(site, "admin")
    files = ("homes-2026-02-01.csv", TABLE.replace("1800", "1700")), ("homes-2026-01-01.csv", TABLE)
    path = await upload(admin, *files, complete="true", **RENTS)
    assert "2026-02-01 1 (Canal flat) changed price: 1,800 to 1,700 EUR" in await admin.texts(
        path, ".lines p"
    )


async def test_a_second_tab_cannot_import_what_it_has_not_seen(site):
    admin = Visitor(site, "admin")
    path = await upload(admin, ("homes.csv", TABLE), **RENTS)
    await go_on(admin, path, "preview", **{"0.column.2": "deposit"})
    assert "another tab" in (await go_on(admin, path, "import", 422, revision="1")).text
    assert rows(site.installation, listings) == []


async def test_an_upload_that_is_left_lying_is_cleared(site):
    admin = Visitor(site, "admin")
    path = await upload(admin, ("homes.csv", TABLE))
    os.utime(upload_folder(site.installation, path.rpartition("/")[2]), (0, 0))
    prune(site.installation)
    assert "no longer kept" in (await admin.open(path, 404)).text()


async def test_pages_are_served_and_alerts_sent_in_the_middle_of_an_import(site, server, monkeypatch):
    admin, installation = Visitor(site, "admin"), site.installation
    subscribe(installation, server.on("/hook", Reply(status=204)))
    path = await upload(admin, ("homes.csv", TABLE), **RENTS)
    paused, resumed = threading.Event(), threading.Event()
    between_batches = type("time", (), {"sleep": lambda _: (paused.set(), resumed.wait(60))})
    monkeypatch.setattr(batches, "time", between_batches)
    importing = asyncio.create_task(go_on(admin, path, "import"))
    await asyncio.to_thread(paused.wait, 60)
    see(installation, make_listing())
    await send_due(installation)
    assert (await admin.texts("/runs", "td .badge"), server.paths) == (["Running"], ["/hook"])
    resumed.set()
    await importing


async def test_a_reparse_is_previewed_applied_and_undone(site, server):
    admin, installation = Visitor(site, "admin"), site.installation
    with misreading("search", price=Decimal(15)):
        await crawl(installation, publish(server, [1]))
    assert "corrected: 15 to 1,500" in (await admin.send("/runs/reparse/preview")).text
    assert rows(installation, listings)[0].price == 15
    await admin.send("/runs/reparse")
    assert rows(installation, listings)[0].price == 1500
    await admin.send((await admin.open("/import")).css_first(".undo").attributes["action"])
    assert rows(installation, listings)[0].price == 15


def test_upload_preview_correct_import_and_undo_in_a_browser(make_installation, tmp_path):
    installation = make_installation(web=NO_LIMITS, matching={"photos": 0})
    with installation.db.write() as db:
        admin = add_user(db, "admin@example.com", "admin", installation.now())
        token = start_session(db, installation, admin.id).token
    (file := tmp_path / "agency.csv").write_text(
        "id,title,rent,city,kk\n"
        "A1,<b>Canal flat</b>,1800,Amsterdam,2\n"
        "A2,Attic,1200,Amsterdam,1\n"
        "A3,Loft,1500,Utrecht,1\n"
        "Total,,4500,,\n"
    )
    with served(installation) as url, chromium() as browser, watched_page(browser, url) as page:
        page.context.add_cookies([{"name": SESSION_COOKIE, "value": token, "url": url}])
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto("/import")
        page.locator("[name=file]").set_input_files(file)
        page.get_by_role("button", name="Preview").dblclick()
        expect(page.get_by_text("Row 5 is rejected: this row sums up the others")).to_be_visible()
        expect(page.get_by_text("the country is NL")).to_be_visible()
        page.get_by_label(re.compile("^kk")).select_option("bedrooms")
        page.get_by_role("button", name="Preview again").click()
        expect(page.locator("[name=revision]")).to_have_value("2")
        expect(page.get_by_label(re.compile("^kk"))).to_have_value("bedrooms")
        assert rows(installation, listings) == []

        page.get_by_role("button", name="Import").dblclick()
        expect(page.get_by_text("Imported into agency")).to_be_visible()
        assert [one.bedrooms for one in rows(installation, listings)] == [2, 1, 1]
        page.get_by_role("link", name="See the rejects").click()
        expect(page).to_have_url(re.compile("/rejects"))
        page.go_back()
        expect(page.get_by_role("button", name="Import")).to_have_count(0)

        page.get_by_role("button", name="Undo").dblclick()
        expect(page.get_by_text(" was undone.")).to_be_visible()
        page.go_back()
        expect(page.get_by_role("button", name="Preview")).to_be_visible()
        expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    assert (
        rows(installation, listings),
        [run.outcome for run in rows(installation, runs, runs.c.kind == "import")],
    ) == (
        [],
        ["undone"],
    )
