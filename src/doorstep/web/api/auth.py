"""Getting and giving up a session. The API sets no cookies: send the token as a Bearer header."""

from datetime import datetime

from fastapi import APIRouter, BackgroundTasks, Request

from doorstep.accounts import passwords
from doorstep.accounts.links import mail_link, require_mail
from doorstep.accounts.sessions import end_session
from doorstep.accounts.users import User, read_email
from doorstep.web.api.shapes import Input, Line, Output
from doorstep.web.security import SignedIn, public, strictly_limited
from doorstep.web.site import TheInstallation, site_url

router = APIRouter(prefix="/auth", tags=["account"])


class EmailInput(Input):
    email: Line


class Credentials(EmailInput):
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
async def set_up(given: Setup, installation: TheInstallation) -> Session:
    """Make the first admin's account, with the link that `doorstep serve` prints."""
    return Session.model_validate(
        await passwords.set_up(installation, given.token, given.email, given.password)
    )


@router.post("/sign-in")
@public
@strictly_limited
async def sign_in(given: Credentials, installation: TheInstallation) -> Session:
    return Session.model_validate(await passwords.sign_in(installation, given.email, given.password))


@router.post("/sign-out", status_code=204)
async def sign_out(installation: TheInstallation, caller: SignedIn) -> None:
    await installation.writing(end_session, caller.token)


@router.post("/sign-up", status_code=201)
@public
@strictly_limited
async def sign_up(
    given: Credentials, request: Request, later: BackgroundTasks, installation: TheInstallation
) -> Session:
    """403 unless the setting `web.sign_up` is on."""
    session = await passwords.sign_up(installation, given.email, given.password)
    later.add_task(mail_link, installation, "verify", session.user.name, site_url(request))
    return Session.model_validate(session)


@router.post("/verify")
@public
@strictly_limited
async def verify_email(given: LinkToken, installation: TheInstallation) -> User:
    return await installation.writing(passwords.verify_email, given.token, installation.now())


@router.post("/forgot", status_code=204)
@public
@strictly_limited
async def ask_for_reset(
    given: EmailInput, request: Request, later: BackgroundTasks, installation: TheInstallation
) -> None:
    """Mails a reset link. The answer is the same whether or not the address has an account."""
    await require_mail(installation)
    later.add_task(mail_link, installation, "reset", read_email(given.email), site_url(request))


@router.post("/reset")
@public
@strictly_limited
async def reset_password(given: NewPassword, installation: TheInstallation) -> Session:
    return Session.model_validate(await passwords.reset_password(installation, given.token, given.password))
