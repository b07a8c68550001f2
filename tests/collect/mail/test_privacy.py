"""What an alert e-mail's links say of their recipient is seen by nobody else."""

import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

from doorstep.collect.mail.imap import read_mailbox_url
from doorstep.installation import open_installation
from doorstep.jobs.mail import follow_mailbox
from doorstep.store.schema import all_tables
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.history import events, listings, private_links
from tests.collect.mail.test_mailbox import HOUR, PORTAL, read_once
from tests.store.first_release.reading import exports
from tests.support.alerting import subscribe
from tests.support.api import NO_LIMITS, open_site
from tests.support.listings import rows
from tests.support.mail import PASSWORD, alert, counted, mail_card
from tests.support.pages import Visitor
from tests.support.server import redirect
from tests.support.transport import local_transport
from tests.support.webhooks import Receiver

TOKEN = "Zx81kQ7mPw3Rt5Yu9Io2"
HIDDEN = f"https://links.portal.co.uk/ls/click?upn={TOKEN}"
FIRST_RELEASE = Path(__file__).parents[2] / "store/first_release/home.zip"


def holders(installation):
    return {table.name for table in all_tables().sorted_tables if TOKEN in str(rows(installation, table))}


async def test_no_token_is_stored_shown_or_sent_but_to_the_mailboxs_owner(make_installation, imap, server):
    installation = make_installation(web=NO_LIMITS, network={"delay": 0})
    server.on(f"/ls/click?upn={TOKEN}a", redirect(f"{PORTAL}/flat/2000002?login={TOKEN}"))
    server.on(f"/ls/click?upn={TOKEN}b", redirect(f"https://links.portal.co.uk/unsubscribe?u={TOKEN}"))
    links = [counted(f"{PORTAL}/flat/2000001?login={TOKEN}"), f"{HIDDEN}a", f"{HIDDEN}b"]
    cards = [mail_card(url, n, 1000 + 300 * n).replace(".jpg", ".jpg?w=9") for n, url in enumerate(links)]
    cards.append(mail_card(f"{PORTAL}/open/{TOKEN}", 30, 3000).replace("30.jpg", "30.jpg?w=8"))
    cards[0] = cards[0].replace("w=9", f"u={TOKEN}")
    async with open_site(installation) as site, Receiver() as hook:
        operator, owner = Visitor(site, "admin", "first@example.com"), Visitor(site, "admin")
        address = read_mailbox_url(imap.url)[0]
        mailbox = await follow_mailbox(
            installation, address, PASSWORD, HOUR, details=False, country=None, owner_id=owner.user.id
        )
        await read_once(installation, mailbox)
        subscribe(installation, hook.url)
        imap.deliver(alert(*cards, f'<a href="{HIDDEN}c">Manage your alerts</a>'))
        await read_once(installation, mailbox, local_transport({"links.portal.co.uk": server.url}))
        await site.work()

        stored = rows(installation, listings)
        assert [one.url for one in stored] == [f"{PORTAL}/flat/2000001", f"{PORTAL}/flat/2000002", None, None]
        assert server.paths == [f"/ls/click?upn={TOKEN}{letter}" for letter in "ab"]
        assert holders(installation) == {"private_links"}
        assert "Its link is personal" in str(hook.bodies)
        api = site.person("admin", "api@example.com")
        seen = [hook.bodies, exports(installation), (await api.get("listings")).text]
        for one in stored:
            seen.append((await api.get(f"properties/{one.property_id}")).text)
            seen.append((await operator.open(f"/homes/{one.property_id}")).html)
        assert TOKEN not in str(seen)
        page = await owner.open(f"/homes/{stored[2].property_id}")
        assert page.css_first("a.outside.primary").attributes["href"] == f"{HIDDEN}b"


async def test_an_upgrade_cleans_what_came_by_mail_and_keeps_its_history(folder):
    with ZipFile(FIRST_RELEASE) as archive:
        archive.extractall(folder)
    advert = "https://www.portal.example/flat/2000001"
    links = [f"{advert}?login={TOKEN}", f"{advert}/{TOKEN}", HIDDEN]
    with closing(sqlite3.connect(folder / "doorstep.db")) as raw, raw:
        ids = [
            n for (n,) in raw.execute("SELECT id FROM listings WHERE status = 'active' ORDER BY id LIMIT 3")
        ]
        raw.execute(
            "INSERT INTO documents (hash, role, url, size, landed_at) VALUES ('', 'mail', 'mail:', 0, 7)"
        )
        photo = f"https://img.portal.example/1.jpg?u={TOKEN}"
        for n, link in zip(ids, links, strict=True):
            changes = "url = ?, external_id = ?, photos = ?, first_seen_at = 7, detailed_at = NULL"
            raw.execute(
                f"UPDATE listings SET {changes} WHERE id = ?", (link, f"{n}-{TOKEN}", f'["{photo}"]', n)
            )
            raw.execute("UPDATE properties SET photo = ? WHERE lead_listing_id = ?", (photo, n))
            raw.execute("UPDATE documents SET url = ? WHERE listing_id = ?", (link, n))
            raw.execute("DELETE FROM feed_listings WHERE listing_id = ?", (n,))
        raw.execute("UPDATE deliveries SET status = 'failed' WHERE status = 'pending'")
    with open_installation(folder) as installation:
        assert TOKEN not in str(exports(installation))  # even before any work is done
        before = rows(installation, events), len(rows(installation, deliveries))
        async with open_site(installation) as site:
            await site.work()
        first, copy, hidden = rows(installation, listings, listings.c.id.in_(ids))
        assert (first.url, first.external_id, copy.url, hidden.url) == (advert, "2000001", advert, None)
        assert copy.property_id == first.property_id
        assert [(one.listing_id, one.url) for one in rows(installation, private_links)] == [
            (hidden.id, HIDDEN)
        ]
        assert holders(installation) == {"private_links"}
        assert (rows(installation, events), len(rows(installation, deliveries))) == before
