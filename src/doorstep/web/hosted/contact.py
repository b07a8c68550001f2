"""The contact form, and the page on which admins read what it brings."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from sqlalchemy import Connection

from doorstep.accounts import enquiries
from doorstep.alerts.outbox import notify_operator
from doorstep.channels.message import clip
from doorstep.web.limits import address_of
from doorstep.web.pages.rendering import go_to, page
from doorstep.web.security import Admin, public, strictly_limited
from doorstep.web.site import Id, TheHome, site_url

router = APIRouter()

Text = Annotated[str, Form()]
MOST_SHOWN = 200


@router.get("/contact")
@public
async def contact_form(request: Request) -> Response:
    return await page(request, "hosted/contact.html", longest=enquiries.LONGEST_TEXT)


@router.post("/contact")
@public
@strictly_limited
async def write(request: Request, home: TheHome, email: Text, message: Text) -> Response:
    """Nothing is sent to the address given, so the form can't be used to pester anybody."""

    def take(connection: Connection) -> None:
        taken = enquiries.add_enquiry(connection, email, message, address_of(request), home.now())
        lines = (f"A message from {taken.email}", clip(taken.text, 240), f"{site_url(request)}/messages")
        notify_operator(connection, "\n".join(lines), home.now())

    try:
        await home.writing(take)
    except enquiries.TooManyEnquiries as refusal:
        raise HTTPException(429, str(refusal), {"Retry-After": "3600"}) from None
    return go_to(request, "/contact", "Thank you. We have your message.")


@router.get("/messages")
async def messages(request: Request, home: TheHome, caller: Admin) -> Response:
    found = await home.reading(enquiries.newest_enquiries, MOST_SHOWN)
    return await page(request, "hosted/messages.html", messages=found, most=MOST_SHOWN)


@router.post("/messages/{message_id}/delete")
async def delete(request: Request, home: TheHome, caller: Admin, message_id: Id) -> Response:
    await home.writing(enquiries.delete_enquiry, message_id)
    return go_to(request, "/messages", "Message deleted.")
