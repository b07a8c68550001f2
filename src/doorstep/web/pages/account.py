"""A user's own settings and API keys, and the API's reference."""

from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from fastapi import APIRouter, BackgroundTasks, Form, Request, Response

from doorstep.accounts.api_keys import create_key, list_keys, revoke_key
from doorstep.accounts.links import can_mail, mail_link, require_mail
from doorstep.accounts.passwords import change_password, close_account
from doorstep.accounts.users import SCOPES, KeyScope
from doorstep.alerts.searches import set_time_zone
from doorstep.hosted.google import ways_in
from doorstep.web.cookies import forget_session, keep_session
from doorstep.web.pages.render import fragment, go_to, page
from doorstep.web.security import SignedIn, public, strictly_limited
from doorstep.web.site import Id, Text, TheInstallation, site_url

router = APIRouter()


@router.get("/account")
async def account(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    return await page(
        request,
        "account/index.html",
        keys=await installation.reading(list_keys, caller.user.id),
        scopes=SCOPES[caller.user.role],
        zones=_time_zones(),
        can_mail=can_mail(installation),
        ways_in=await installation.reading(ways_in, caller.user.id),
    )


@router.post("/account/time-zone")
async def save_time_zone(
    request: Request, installation: TheInstallation, caller: SignedIn, time_zone: Text
) -> Response:
    await installation.writing(set_time_zone, caller.user.id, time_zone, installation.now())
    return go_to(request, "/account", "Time zone saved.")


@router.post("/account/verification")
@strictly_limited
async def send_verification(
    request: Request, installation: TheInstallation, caller: SignedIn, afterwards: BackgroundTasks
) -> Response:
    await require_mail(installation)
    afterwards.add_task(mail_link, installation, "verify", caller.user.name, site_url(request))
    return go_to(request, "/account", "A link is on its way to your mailbox.")


@router.post("/account/password")
@strictly_limited
async def new_password(
    request: Request, installation: TheInstallation, caller: SignedIn, current: Text, password: Text
) -> Response:
    session = await change_password(installation, caller.user.id, current, password)
    response = go_to(request, "/account", "Password changed. You are signed out everywhere else.")
    keep_session(request, response, session)
    return response


@router.post("/account/delete")
@strictly_limited
async def delete(
    request: Request, installation: TheInstallation, caller: SignedIn, password: Text
) -> Response:
    await close_account(installation, caller.user.id, password)
    response = go_to(request, "/sign-in", "Your account is deleted.")
    forget_session(request, response)
    return response


@router.post("/account/keys")
async def add_key(
    request: Request,
    installation: TheInstallation,
    caller: SignedIn,
    name: Text,
    scopes: Annotated[list[KeyScope], Form(default_factory=list)],
    source: Annotated[str | None, Form()] = None,
    webhook_url: Annotated[str | None, Form()] = None,
) -> Response:
    new = await installation.writing(
        create_key,
        caller.user,
        name,
        scopes,
        installation.now(),
        source=source,
        webhook_url=webhook_url,
        allow_private=installation.settings.network.allow_private,
    )
    secrets = {"Your new key. Copy it now: it is not shown again.": new.secret}
    if new.webhook_secret:
        secrets["The secret that signs its webhooks"] = new.webhook_secret
    keys = await installation.reading(list_keys, caller.user.id)
    return fragment(request, "account/new_key.html", secrets=secrets, keys=keys)


@router.post("/account/keys/{key_id}/delete")
async def revoke(request: Request, installation: TheInstallation, caller: SignedIn, key_id: Id) -> Response:
    await installation.writing(revoke_key, caller.user.id, key_id)
    return go_to(request, "/account", "Key revoked.")


@router.get("/docs")
@public
async def api_reference(request: Request) -> Response:
    return fragment(request, "api_docs.html")


@cache
def _time_zones() -> list[str]:
    return sorted(available_timezones())
