"""When mailboxes are read. Each is a work row that recurs."""

import asyncio
import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from doorstep.alerts.source_notices import forget_source_trouble, report_source
from doorstep.collect.collector import Collector
from doorstep.collect.health import last_run
from doorstep.collect.mail.imap import MailboxRefused, MailboxUrl, open_folder, read_mailbox_url
from doorstep.collect.mail.mailboxes import READ_MAIL, Mailbox, add_mailbox, find_mailboxes, remove_mailbox
from doorstep.collect.mail.messages import read_new_mail
from doorstep.collect.runs import OnSourceRun, Outcome, Run, end_run, start_run
from doorstep.collect.troubles import Cause, Trouble
from doorstep.installation import Installation
from doorstep.jobs.reports import summary
from doorstep.model import UsageError
from doorstep.model.remedies import SEE_SOURCES
from doorstep.net import Unreachable
from doorstep.net.guard import public_addresses, system_resolve
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.schema.collect import mailboxes, runs, sources

log = logging.getLogger(__name__)

IDLE_SECONDS = 60  # a router forgets a connection that stays quiet for long
SESSION = timedelta(minutes=25)
AFTER_A_DROP = timedelta(seconds=2)
AFTER_A_REFUSAL = timedelta(hours=1)  # providers lock an account that keeps failing to sign in
FAILING_AFTER = timedelta(minutes=15)


def log_run(name: str, run: Run) -> None:
    log.info("%s", summary(name, run))


def mailbox_stage(
    collector: Collector,
    *,
    listen: bool,
    on_run: OnSourceRun = log_run,
    only: Sequence[Mailbox] | None = None,
) -> Stage:
    """The stage that reads mailboxes.

    With `listen`, a turn stays connected and waits for mail. Without, it reads what is there.
    """
    installation = collector.installation

    async def prepare(held: work.Claim) -> Commit:
        found = await installation.reading(find_mailboxes, mailboxes.c.id == held.subjects[0])
        if not found:
            return lambda connection: None
        try:
            wait = await _session(collector, held, found[0], listen, on_run)
        except (MailboxRefused, Unreachable) as error:
            is_refused = isinstance(error, MailboxRefused)
            outcome: Outcome = "offline" if isinstance(error, Unreachable) and error.offline else "failed"
            run, is_news = await installation.writing(
                _note_failure, installation, found[0], outcome, str(error), is_refused
            )
            if is_news or not listen:
                on_run(found[0].name, run)
            wait = AFTER_A_REFUSAL if is_refused else installation.settings.schedule.offline_retry
        return lambda connection: installation.now() + wait

    lanes = None if only is None else {str(one.id) for one in only}
    return Stage(READ_MAIL, prepare, recurring=True, lanes=lanes)


async def follow_mailbox(
    installation: Installation,
    address: MailboxUrl,
    password: str,
    every: timedelta,
    *,
    details: bool,
    country: str | None,
    owner_id: int | None = None,
) -> Mailbox:
    """Put a mailbox on the schedule.

    It is tried first, so that a wrong password or folder is told of at once.
    """
    async with open_folder(address, password):
        pass
    return await installation.writing(
        add_mailbox,
        address.name,
        password,
        every,
        installation.now(),
        details=details,
        country=country,
        owner_id=owner_id,
    )


async def require_allowed_host(installation: Installation, address: MailboxUrl) -> None:
    """Refuse a mailbox, given through the web, whose server is on a private network that is not allowed."""
    if f"{address.host}:{address.port}" not in installation.settings.network.allow_private:
        try:
            await public_addresses(address.host, address.port, system_resolve)
        except (OSError, UnicodeError):
            raise UsageError(f"There is no server {address.host}. Check its name.") from None


def drop_mailbox(connection: Connection, name: str, now: datetime) -> None:
    found = find_mailboxes(connection, sources.c.name == name)
    if not found:
        raise UsageError(f"There is no mailbox {name}.", SEE_SOURCES)
    forget_source_trouble(connection, found[0].source_id, now)
    remove_mailbox(connection, found[0])


async def _session(
    collector: Collector, held: work.Claim, first: Mailbox, listen: bool, on_run: OnSourceRun
) -> timedelta:
    """Read a mailbox over one connection, and return how long to wait before the next."""
    installation, clock = collector.installation, asyncio.get_running_loop().time
    ends = clock() + SESSION.total_seconds()
    async with open_folder(read_mailbox_url(first.name)[0], first.password) as folder:
        while found := await installation.reading(find_mailboxes, mailboxes.c.source_id == first.source_id):
            if run := await read_new_mail(collector, held, found[0], folder):
                on_run(first.name, run)
            await installation.writing(_note_success, installation, first)
            if not (listen and folder.can_idle):
                return timedelta(
                    seconds=found[0].every_seconds * 0.98
                )  # in time for a cron line's next start
            if clock() > ends:
                break
            try:
                await folder.wait(IDLE_SECONDS)
            except Unreachable:  # servers drop idle connections as a matter of course
                return AFTER_A_DROP
    return timedelta()


def _note_success(connection: Connection, installation: Installation, mailbox: Mailbox) -> None:
    last = last_run(connection, runs.c.source_id == mailbox.source_id)
    if last is None or last.outcome != "complete":
        now = installation.now()
        end_run(connection, start_run(connection, "poll", now, source_id=mailbox.source_id), now, "complete")
    report_source(connection, installation, mailbox.source_id, None)


def _note_failure(
    connection: Connection,
    installation: Installation,
    mailbox: Mailbox,
    outcome: Outcome,
    message: str,
    is_refused: bool,
) -> tuple[Run, bool]:
    """Record a failed reading of a mailbox, and return its run and whether that is new.

    A lasting failure is one run, and the operator hears of it once.
    """
    now, last = installation.now(), last_run(connection, runs.c.source_id == mailbox.source_id)
    cause: Cause = "sign_in" if is_refused else "offline" if outcome == "offline" else "mail_down"
    goes_on = last is not None and (last.outcome, last.message) == (outcome, message)
    if is_refused or (last and goes_on and outcome == "failed" and now - last.started_at > FAILING_AFTER):
        report_source(connection, installation, mailbox.source_id, Trouble.of("failing", cause, message))
    if goes_on:
        return Run(0, "poll", now, outcome=outcome, message=message, cause=cause), False
    run = start_run(connection, "poll", now, source_id=mailbox.source_id)
    run.cause = cause
    end_run(connection, run, now, outcome, message)
    return run, True
