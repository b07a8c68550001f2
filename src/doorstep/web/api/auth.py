"""Getting and giving up a session. The API sets no cookies: send the token as a Bearer header."""

from datetime import datetime

from fastapi import APIRouter, BackgroundTasks, Request

from doorstep.accounts import signing_in
from doorstep.accounts.mailing import mail_link, require_mail
from doorstep.accounts.sessions import end_session
from doorstep.accounts.users import read_email
from doorstep.web.api.shapes import Input, Line, Output
from doorstep.web.api.users import User
from doorstep.web.security import SignedIn, public, strictly_limited
from doorstep.web.site import TheHome, site_url

router = APIRouter(prefix="/auth", tags=["account"])


class Address(Input):
    email: Line


class Credentials(Address):
    password: Line


class LinkToken(Input):
    token: Line
    """The last part of the link."""


class NewPassword(LinkToken):
    password: Line


class Setup(Credentials, LinkToken):
    pass


class Session(Output):
    token: str
    expires_at: datetime
    user: User


@router.post("/setup")
@public
@strictly_limited
async def set_up(given: Setup, home: TheHome) -> Session:
    """Make the first admin's account, with the link that `doorstep serve` prints."""
    return Session.model_validate(await signing_in.set_up(home, given.token, given.email, given.password))


@router.post("/sign-in")
@public
@strictly_limited
async def sign_in(given: Credentials, home: TheHome) -> Session:
    return Session.model_validate(await signing_in.sign_in(home, given.email, given.password))


@router.post("/sign-out", status_code=204)
async def sign_out(home: TheHome, caller: SignedIn) -> None:
    await home.writing(end_session, caller.token)


@router.post("/sign-up", status_code=201)
@public
@strictly_limited
async def sign_up(given: Credentials, request: Request, later: BackgroundTasks, home: TheHome) -> Session:
    """403 unless the setting `web.sign_up` is on."""
    session = await signing_in.sign_up(home, given.email, given.password)
    later.add_task(mail_link, home, "verify", session.user.name, site_url(request))
    return Session.model_validate(session)


@router.post("/verify")
@public
@strictly_limited
async def verify_email(given: LinkToken, home: TheHome) -> User:
    return User.model_validate(await home.writing(signing_in.verify_email, given.token, home.now()))


@router.post("/forgot", status_code=204)
@public
@strictly_limited
async def ask_for_reset(given: Address, request: Request, later: BackgroundTasks, home: TheHome) -> None:
    """Mails a reset link. The answer is the same whether or not the address has an account."""
    require_mail(home)
    later.add_task(mail_link, home, "reset", read_email(given.email), site_url(request))


@router.post("/reset")
@public
@strictly_limited
async def reset_password(given: NewPassword, home: TheHome) -> Session:
    return Session.model_validate(await signing_in.reset_password(home, given.token, given.password))
