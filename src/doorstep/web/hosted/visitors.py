"""What a visitor sees before they have an account: the landing page and the contact form."""

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy import Connection

from doorstep.accounts.links import can_mail
from doorstep.alerts.outbox import notify_operator
from doorstep.channels.message import clip
from doorstep.hosted import enquiries
from doorstep.web.limits import address_of
from doorstep.web.pages.first_run import front_page
from doorstep.web.pages.render import go_to, page
from doorstep.web.security import Admin, caller_of, public, strictly_limited
from doorstep.web.site import Id, Text, TheInstallation, site_url

router = APIRouter()

MOST_SHOWN = 200


@router.get("/")
@public
async def landing(request: Request, installation: TheInstallation) -> Response:
    if caller := caller_of(request):
        return await front_page(request, installation, caller)
    return await page(request, "hosted/landing.html", can_mail=can_mail(installation))


@router.get("/contact")
@public
async def contact_form(request: Request) -> Response:
    return await page(request, "hosted/contact.html", longest=enquiries.LONGEST_TEXT)


@router.post("/contact")
@public
@strictly_limited
async def write(request: Request, installation: TheInstallation, email: Text, message: Text) -> Response:
    """Store a message from the contact form, and tell the operator.

    Nothing is sent to the address given, so the form can't be used to pester anybody.
    """

    def take(connection: Connection) -> None:
        taken = enquiries.add_enquiry(connection, email, message, address_of(request), installation.now())
        lines = (f"A message from {taken.email}", clip(taken.text, 240), f"{site_url(request)}/messages")
        notify_operator(connection, "\n".join(lines), installation.now())

    try:
        await installation.writing(take)
    except enquiries.TooManyEnquiries as refusal:
        raise HTTPException(429, str(refusal), {"Retry-After": "3600"}) from None
    return go_to(request, "/contact", "Thank you. We have your message.")


@router.get("/messages")
async def messages(request: Request, installation: TheInstallation, caller: Admin) -> Response:
    found = await installation.reading(enquiries.newest_enquiries, MOST_SHOWN)
    return await page(request, "hosted/messages.html", messages=found, most=MOST_SHOWN)


@router.post("/messages/{message_id}/delete")
async def delete(request: Request, installation: TheInstallation, caller: Admin, message_id: Id) -> Response:
    await installation.writing(enquiries.delete_enquiry, message_id)
    return go_to(request, "/messages", "Message deleted.")
