"""Read a mailbox from where it was left, and store the messages that hold listings."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from email.parser import BytesHeaderParser
from functools import partial
from urllib.parse import urljoin

from sqlalchemy import Connection

from doorstep.collect.collector import Collector
from doorstep.collect.documents import key_for, last_taken_at, note_taken
from doorstep.collect.erased import keep_bytes
from doorstep.collect.mail.imap import Folder, Mail
from doorstep.collect.mail.mailboxes import Mailbox, update_mailbox
from doorstep.collect.runs import Run, end_run, start_run
from doorstep.extract.mail.links import hides_its_target, unwrap
from doorstep.extract.mail.message import CONTENT_TYPE, Alert, identify, read_mail
from doorstep.extract.mail.public import public_url
from doorstep.extract.mail.wordings import manages_the_alert
from doorstep.extract.page.reader import listing_id
from doorstep.history.aliases import add_aliases, known_listings
from doorstep.history.erased import keep_out
from doorstep.history.intake import identity, store_dated
from doorstep.history.private_links import keep_private_links
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import Hints, Page
from doorstep.net import FetchError
from doorstep.net.messages import Request
from doorstep.net.urls import read_url
from doorstep.profiles import Profiles
from doorstep.store import work
from doorstep.store.batches import Values, insert_rows
from doorstep.store.database import lock_catalog
from doorstep.store.erasures import load_erased
from doorstep.store.schema.collect import documents
from doorstep.store.users import operator_id

MOST_ASKED = 30  # for one message
MOST_HOPS = 3

log = logging.getLogger(__name__)

LOOK_BACK = timedelta(days=30)  # an older alert's homes have mostly gone
CLOCKS_DIFFER = timedelta(minutes=10)


def message_key(content: bytes) -> str:
    """A key that tells whether a message has been read before.

    It is made from the Message-ID, as a copy in another folder or file has other headers.
    """
    stated = str(BytesHeaderParser().parsebytes(content)["Message-ID"] or "").strip()
    return key_for(b"mail", stated.encode(errors="replace") or content)


def land_mail(installation: Installation, content: bytes, page: Page) -> Values:
    """Keep a message in the raw store, and return the values of its document.

    Unlike a page, a message is read before it is kept, so that other mail never reaches the raw store.
    """
    digest = keep_bytes(installation, content, page.listings)
    return {
        "hash": digest,
        "role": "mail",
        "url": f"mail:{digest[:16]}",
        "content_type": CONTENT_TYPE,
        "size": len(content),
    }


def keep_mail(
    connection: Connection,
    installation: Installation,
    profiles: Profiles,
    document: Values,
    page: Page,
    sighting: Sighting,
    owner_id: int | None = None,
) -> Counter[str]:
    """Store a message's document and its listings, and return their counts.

    Without an owner, as for a file, the private links are not kept.
    """
    insert_rows(connection, documents, [document | {"run_id": sighting.run_id, "landed_at": sighting.at}])
    erased = load_erased(connection)
    keep_out(connection, erased, page.listings, installation.now())
    admitted = erased.admitted(page.listings)
    public = [one for one in admitted if one.url]
    crawled = {identity(one): (identity(one)[0], listing_id(one.url or "", profiles)) for one in public}
    seen = {crawled[identity(one)]: one for one in public if crawled[identity(one)] != identity(one)}
    met = known_listings(connection, seen)
    add_aliases(connection, {identity(seen[key]): row["id"] for key, row in met.items()})
    stored = store_dated(connection, installation, public, sighting)
    add_aliases(connection, {key: stored.ids[identity(one)] for key, one in seen.items() if key not in met})

    without_page = [one for one in admitted if not one.url]
    hidden = store_dated(connection, installation, without_page, replace(sighting, details_follow=False))
    if owner_id and isinstance(page, Alert):
        links = {n: page.private_links[external_id].url for (_, external_id), n in hidden.ids.items()}
        keep_private_links(connection, owner_id, links)
    return stored.counts + hidden.counts + Counter(pages=1, listings=len(page.listings))


async def resolve_links(collector: Collector, alert: Alert) -> None:
    """Ask click counters where a message's links lead, to give its listings their public URLs.

    Only a click counter is asked, and only for a link that is surely a home's own.
    """
    profiles = collector.profiles
    links = [
        (one, link) for one in alert.listings if (link := alert.private_links.get(one.external_id or ""))
    ]
    for listing, link in [(one, link) for one, link in links if link.shows_the_home][:MOST_ASKED]:
        with suppress(FetchError, ValueError):
            if url := public_url(await _target(collector, link.url), profiles, alert.personal_codes):
                identify(listing, url, profiles)


async def _target(collector: Collector, url: str) -> str:
    """Follow a link through click counters, and return where it leads.

    The portal itself is not asked: it may be the one that refuses, or take the link for a sign-in.
    """
    for _ in range(MOST_HOPS):
        if not hides_its_target(url, collector.profiles) or manages_the_alert(url):
            break
        request = Request(url=read_url(url), urgent=True, uses_jar=False, max_bytes=4096, truncate=True)
        response = await collector.client.one_hop(request)
        if not (300 <= response.status < 400 and (location := response.headers.get("Location"))):
            break
        url = unwrap(str(read_url(urljoin(url, location))), collector.profiles)
    return url


async def read_new_mail(
    collector: Collector, held: work.Claim, mailbox: Mailbox, folder: Folder
) -> Run | None:
    """Read and store a folder's new messages, as one run. None if no message held a listing."""
    installation, begin = collector.installation, partial(start_run, source_id=mailbox.source_id)
    run: Run | None = None
    is_renumbered = folder.uid_validity != mailbox.uid_validity
    last = 0 if is_renumbered else mailbox.last_uid
    try:
        while uids := await folder.uids_after(last, (installation.now() - LOOK_BACK).date()):
            for last in uids:
                mail = await folder.fetch(last)
                if mail and (page := await _unread_listings(collector, mailbox, mail)):
                    run = run or await installation.writing(begin, "poll", installation.now())
                    await _keep(collector, held, mailbox, run, mail, page)
                place = partial(update_mailbox, uid_validity=folder.uid_validity, last_uid=last)
                await installation.writing(place, mailbox)
    finally:
        if run:  # what it counts has been stored, whatever came after
            await asyncio.shield(installation.writing(end_run, run, installation.now(), "complete"))
    if mailbox.primed_at is None:
        await installation.writing(partial(update_mailbox, primed_at=installation.now()), mailbox)
    return run


async def _unread_listings(collector: Collector, mailbox: Mailbox, mail: Mail) -> Alert | None:
    try:
        key = message_key(mail.content)
        page = await asyncio.to_thread(
            read_mail, mail.content, Hints(country=mailbox.country), collector.profiles
        )
    except Exception as error:  # anybody can send a message, and none may hold up those after it
        log.warning(
            "%s: a message was passed over, as reading it raised %s.", mailbox.name, type(error).__name__
        )
        return None
    return page if page.listings and not await collector.installation.reading(last_taken_at, key) else None


async def _keep(
    collector: Collector, held: work.Claim, mailbox: Mailbox, run: Run, mail: Mail, page: Alert
) -> None:
    installation = collector.installation
    await resolve_links(collector, page)
    document = await asyncio.to_thread(land_mail, installation, mail.content, page) | {
        "source_id": mailbox.source_id
    }
    now = installation.now()
    # Old mail that is moved into the folder keeps the date that it arrived.
    is_news = mailbox.primed_at is not None and mail.received_at > mailbox.primed_at - CLOCKS_DIFFER
    at = now if mail.received_at > now - CLOCKS_DIFFER else mail.received_at
    details = is_news and mailbox.details
    sighting = Sighting(via="card", at=at, run_id=run.id, silent=not is_news, details_follow=details)

    owner_id = mailbox.owner_id or await installation.writing(operator_id, now)

    def commit(connection: Connection) -> None:
        lock_catalog(connection)
        work.renew(connection, held, installation.now() + installation.settings.schedule.lease)
        note_taken(connection, message_key(mail.content), at, Hints(country=mailbox.country))
        run.counts += keep_mail(
            connection, installation, collector.profiles, document, page, sighting, owner_id
        )

    await installation.writing(commit)
