"""The signed-in user's own account."""

from fastapi import APIRouter, BackgroundTasks, Request

from doorstep.accounts import passwords
from doorstep.accounts.links import mail_link, require_mail
from doorstep.accounts.users import User, get_user, read_email
from doorstep.alerts.searches import set_time_zone
from doorstep.web.api.auth import Session
from doorstep.web.api.shapes import Input, Line
from doorstep.web.security import Reader, SignedIn, strictly_limited
from doorstep.web.site import TheInstallation, site_url

router = APIRouter(prefix="/account", tags=["account"])


class Preferences(Input):
    time_zone: Line
    """Such as `Europe/Amsterdam`. Digests and quiet hours go by it."""


class Password(Input):
    password: Line


class PasswordChange(Password):
    new_password: Line


@router.get("")
async def get_account(caller: Reader) -> User:
    return caller.user


@router.patch("")
async def change_account(given: Preferences, installation: TheInstallation, caller: SignedIn) -> User:
    await installation.writing(set_time_zone, caller.user.id, given.time_zone, installation.now())
    return await installation.reading(get_user, caller.user.id)


@router.post("/password")
@strictly_limited
async def change_password(given: PasswordChange, installation: TheInstallation, caller: SignedIn) -> Session:
    """Every session ends. Carry on with the one that is returned."""
    session = await passwords.change_password(
        installation, caller.user.id, given.password, given.new_password
    )
    return Session.model_validate(session)


@router.post("/verification", status_code=204)
@strictly_limited
async def send_verification(
    request: Request, later: BackgroundTasks, installation: TheInstallation, caller: SignedIn
) -> None:
    await require_mail(installation)
    later.add_task(mail_link, installation, "verify", read_email(caller.user.name), site_url(request))


@router.post("/delete", status_code=204)
@strictly_limited
async def delete_account(given: Password, installation: TheInstallation, caller: SignedIn) -> None:
    """With its searches, destinations and keys. This can't be undone."""
    await passwords.close_account(installation, caller.user.id, given.password)
