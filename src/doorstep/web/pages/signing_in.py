"""Signing in, up and out."""

from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Form, Request, Response
from sqlalchemy import Connection

from doorstep.accounts import signing_in
from doorstep.accounts.mailing import can_mail, mail_link, require_mail
from doorstep.accounts.sessions import Session, end_session
from doorstep.accounts.users import list_users, read_email
from doorstep.store.schema.accounts import users
from doorstep.web.cookies import forget_session, keep_session
from doorstep.web.pages.rendering import go_to, own_path, page
from doorstep.web.security import SignedIn, caller_of, public, strictly_limited
from doorstep.web.site import TheHome, site_url

router = APIRouter()

Text = Annotated[str, Form()]


def let_in(request: Request, session: Session, path: str = "/", message: str | None = None) -> Response:
    response = go_to(request, path, message)
    keep_session(request, response, session)
    return response


@router.get("/sign-in")
@public
async def sign_in_form(request: Request, home: TheHome, next: str = "/") -> Response:
    if caller_of(request):
        return go_to(request, own_path(next))
    return await page(request, "entrance/sign_in.html", next=next, is_set_up=await home.reading(_is_set_up))


@router.post("/sign-in")
@public
@strictly_limited
async def sign_in(request: Request, home: TheHome, email: Text, password: Text, next: Text = "/") -> Response:
    return let_in(request, await signing_in.sign_in(home, email, password), own_path(next))


@router.post("/sign-out")
async def sign_out(request: Request, home: TheHome, caller: SignedIn) -> Response:
    await home.writing(end_session, caller.token)
    response = go_to(request, "/sign-in", "You are signed out.")
    forget_session(request, response)
    return response


@router.get("/sign-up")
@public
async def sign_up_form(request: Request) -> Response:
    return await page(request, "entrance/sign_up.html")


@router.post("/sign-up")
@public
@strictly_limited
async def sign_up(
    request: Request, home: TheHome, afterwards: BackgroundTasks, email: Text, password: Text
) -> Response:
    session = await signing_in.sign_up(home, email, password)
    afterwards.add_task(mail_link, home, "verify", session.user.name, site_url(request))
    return let_in(request, session)


@router.get("/forgot")
@public
async def forgot_form(request: Request, home: TheHome) -> Response:
    return await page(request, "entrance/forgot.html", can_mail=can_mail(home))


@router.post("/forgot")
@public
@strictly_limited
async def forgot(request: Request, home: TheHome, afterwards: BackgroundTasks, email: Text) -> Response:
    require_mail(home)
    afterwards.add_task(mail_link, home, "reset", read_email(email), site_url(request))
    return go_to(request, "/sign-in", "If that address has an account, a link is on its way.")


def _is_set_up(connection: Connection) -> bool:
    return bool(list_users(connection, users.c.role == "admin", users.c.email.is_not(None)))
