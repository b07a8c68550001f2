"""Read a mailbox from where it was left."""

import asyncio
import logging
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from doorstep.catalog.mailboxes import Mailbox, update_mailbox
from doorstep.catalog.observing import Sighting
from doorstep.catalog.runs import Run, end_run, start_run
from doorstep.catalog.stored import lock_catalog
from doorstep.catalog.taken_in import last_taken_at, note_taken
from doorstep.collect.landing import Collector
from doorstep.collect.mail.counters import resolve_links
from doorstep.collect.mail.imap import Folder, Mail
from doorstep.collect.mail.keeping import keep_mail, land_mail, message_key
from doorstep.extract.mail.links import hides_its_target
from doorstep.extract.mail.message import read_mail
from doorstep.model import Hints, Page
from doorstep.store import work

log = logging.getLogger(__name__)

LOOK_BACK = timedelta(days=30)  # an older alert's homes have mostly gone
CLOCKS_DIFFER = timedelta(minutes=10)


async def read_new_mail(
    collector: Collector, held: work.Claim, mailbox: Mailbox, folder: Folder
) -> Run | None:
    """Until the folder has no more. None if no message held a listing."""
    home, begin = collector.home, partial(start_run, source_id=mailbox.source_id)
    run: Run | None = None
    is_renumbered = folder.uid_validity != mailbox.uid_validity
    last = 0 if is_renumbered else mailbox.last_uid
    try:
        while uids := await folder.uids_after(last, (home.now() - LOOK_BACK).date()):
            for last in uids:
                mail = await folder.fetch(last)
                if mail and (page := await _unread_listings(collector, mailbox, mail)):
                    run = run or await home.writing(begin, "poll", home.now())
                    await _keep(collector, held, mailbox, run, mail, page)
                place = partial(update_mailbox, uid_validity=folder.uid_validity, last_uid=last)
                await home.writing(place, mailbox)
    finally:
        if run:  # what it counts has been stored, whatever came after
            await asyncio.shield(home.writing(end_run, run, home.now(), "complete"))
    if mailbox.primed_at is None:
        await home.writing(partial(update_mailbox, primed_at=home.now()), mailbox)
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
    return page if page.listings and not await collector.home.reading(last_taken_at, key) else None


async def _keep(
    collector: Collector, held: work.Claim, mailbox: Mailbox, run: Run, mail: Mail, page: Page
) -> None:
    home = collector.home
    await resolve_links(collector, page)
    document = await asyncio.to_thread(land_mail, home, mail.content) | {"source_id": mailbox.source_id}
    now = home.now()
    # Old mail that is moved into the folder keeps the date that it arrived.
    is_news = mailbox.primed_at is not None and mail.received_at > mailbox.primed_at - CLOCKS_DIFFER
    at = now if mail.received_at > now - CLOCKS_DIFFER else mail.received_at
    links_are_known = not any(hides_its_target(one.url or "", collector.profiles) for one in page.listings)
    details = is_news and mailbox.details and links_are_known
    sighting = Sighting(via="card", at=at, run_id=run.id, silent=not is_news, details_follow=details)

    def commit(connection: Connection) -> None:
        lock_catalog(connection)
        work.renew(connection, held, home.now() + home.settings.schedule.lease)
        note_taken(connection, message_key(mail.content), at, Hints(country=mailbox.country))
        run.counts += keep_mail(home, connection, document, page, sighting)

    await home.writing(commit)
