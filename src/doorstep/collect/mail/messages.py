"""Read a mailbox from where it was left, and store the messages that hold listings."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from email.parser import BytesHeaderParser
from functools import partial
from urllib.parse import urljoin

from sqlalchemy import Connection

from doorstep.collect.collector import Collector
from doorstep.collect.documents import key_for, last_taken_at, note_taken
from doorstep.collect.mail.imap import Folder, Mail
from doorstep.collect.mail.mailboxes import Mailbox, update_mailbox
from doorstep.collect.runs import Run, end_run, start_run
from doorstep.extract.mail.links import hides_its_target, is_fit_to_keep, unwrap
from doorstep.extract.mail.message import CONTENT_TYPE, identify, read_mail
from doorstep.extract.page.snippets import is_listing_url
from doorstep.history.intake import store_dated
from doorstep.history.sightings import Sighting
from doorstep.installation import Installation
from doorstep.model import Hints, Page
from doorstep.net import FetchError
from doorstep.net.messages import Request
from doorstep.net.urls import read_url
from doorstep.store import work
from doorstep.store.batches import Values, insert_rows
from doorstep.store.database import lock_catalog
from doorstep.store.schema.collect import documents

MOST_ASKED = 30  # for one message
MOST_HOPS = 3

log = logging.getLogger(__name__)

LOOK_BACK = timedelta(days=30)  # an older alert's homes have mostly gone
CLOCKS_DIFFER = timedelta(minutes=10)


def message_key(content: bytes) -> str:
    """By its Message-ID, as a copy in another folder or file has other headers."""
    stated = str(BytesHeaderParser().parsebytes(content)["Message-ID"] or "").strip()
    return key_for(b"mail", stated.encode(errors="replace") or content)


def land_mail(installation: Installation, content: bytes) -> Values:
    """Unlike a page, a message is read before it is kept, so that other mail never reaches the raw store."""
    digest = installation.raw.put(content)
    return {
        "hash": digest,
        "role": "mail",
        "url": f"mail:{digest[:16]}",
        "content_type": CONTENT_TYPE,
        "size": len(content),
    }


def keep_mail(
    connection: Connection, installation: Installation, document: Values, page: Page, sighting: Sighting
) -> Counter[str]:
    insert_rows(connection, documents, [document | {"run_id": sighting.run_id, "landed_at": sighting.at}])
    counts = store_dated(connection, installation, page.listings, sighting).counts
    return counts + Counter(pages=1, listings=len(page.listings))


async def resolve_links(collector: Collector, page: Page) -> None:
    """Only cards' links are asked, so never an unsubscribe link. One that stays hidden keeps its own id."""
    profiles = collector.profiles
    hidden = [one for one in page.listings if one.url and hides_its_target(one.url, profiles)]
    for listing in hidden[:MOST_ASKED]:
        with suppress(FetchError, ValueError):
            target = await _target(collector, listing.url or "")
            if target and is_fit_to_keep(target) and is_listing_url(target, profiles) is not False:
                identify(listing, target, profiles)


async def _target(collector: Collector, url: str) -> str | None:
    """The portal itself is not asked: it may be the one that refuses."""
    for _ in range(MOST_HOPS):
        request = Request(url=read_url(url), urgent=True, uses_jar=False, max_bytes=4096, truncate=True)
        response = await collector.client.one_hop(request)
        if not (300 <= response.status < 400 and (location := response.headers.get("Location"))):
            return None
        url = unwrap(str(read_url(urljoin(url, location))), collector.profiles)
        if not hides_its_target(url, collector.profiles):
            return url if read_url(url).path != "/" else None
    return None


async def read_new_mail(
    collector: Collector, held: work.Claim, mailbox: Mailbox, folder: Folder
) -> Run | None:
    """Until the folder has no more. None if no message held a listing."""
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


async def _unread_listings(collector: Collector, mailbox: Mailbox, mail: Mail) -> Page | None:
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
    collector: Collector, held: work.Claim, mailbox: Mailbox, run: Run, mail: Mail, page: Page
) -> None:
    installation = collector.installation
    await resolve_links(collector, page)
    document = await asyncio.to_thread(land_mail, installation, mail.content) | {
        "source_id": mailbox.source_id
    }
    now = installation.now()
    # Old mail that is moved into the folder keeps the date that it arrived.
    is_news = mailbox.primed_at is not None and mail.received_at > mailbox.primed_at - CLOCKS_DIFFER
    at = now if mail.received_at > now - CLOCKS_DIFFER else mail.received_at
    links_are_known = not any(hides_its_target(one.url or "", collector.profiles) for one in page.listings)
    details = is_news and mailbox.details and links_are_known
    sighting = Sighting(via="card", at=at, run_id=run.id, silent=not is_news, details_follow=details)

    def commit(connection: Connection) -> None:
        lock_catalog(connection)
        work.renew(connection, held, installation.now() + installation.settings.schedule.lease)
        note_taken(connection, message_key(mail.content), at, Hints(country=mailbox.country))
        run.counts += keep_mail(connection, installation, document, page, sighting)

    await installation.writing(commit)
