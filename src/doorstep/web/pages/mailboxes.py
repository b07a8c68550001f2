"""Add a mailbox of alert e-mails, and remove one."""

from fastapi import APIRouter, Request, Response

from doorstep.collect.mail.imap import MailboxRefused, mailbox_at
from doorstep.jobs.mail import drop_mailbox, follow_mailbox, require_allowed_host
from doorstep.model import UsageError
from doorstep.net import FetchError
from doorstep.settings.sections import TIERS
from doorstep.web.errors import on_a_page
from doorstep.web.pages.render import go_to, page
from doorstep.web.security import Admin, strictly_limited
from doorstep.web.site import Text, TheInstallation

router = APIRouter()


@router.get("/sources/mailboxes/new")
async def new_mailbox(request: Request, caller: Admin) -> Response:
    return await page(request, "operate/mailbox.html")


@router.post("/sources/mailboxes")
@strictly_limited
async def add_mailbox(
    request: Request,
    installation: TheInstallation,
    caller: Admin,
    server: Text,
    user: Text,
    password: Text,
    folder: Text = "",
) -> Response:
    address = mailbox_at(server, user, folder)
    try:
        await require_allowed_host(installation, address)
        await follow_mailbox(
            installation,
            address,
            password,
            TIERS["fast"],
            details=True,
            country=None,
            owner_id=caller.user.id,
        )
    except (MailboxRefused, FetchError) as error:
        raise UsageError(on_a_page(error)) from None
    return go_to(request, "/sources", "Reading the mailbox now. Its first reading sends no alerts.")


@router.post("/sources/mailboxes/delete")
async def remove_mailbox(
    request: Request, installation: TheInstallation, caller: Admin, name: str
) -> Response:
    await installation.writing(drop_mailbox, name, installation.now())
    return go_to(request, "/sources", "The mailbox and its password are forgotten. Its homes stay.")
