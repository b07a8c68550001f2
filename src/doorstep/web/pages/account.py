"""A user's own settings and API keys, and the API's reference."""

from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from fastapi import APIRouter, BackgroundTasks, Form, Request, Response

from doorstep.accounts.google import ways_in
from doorstep.accounts.keys import create_key, list_keys, revoke_key
from doorstep.accounts.mailing import can_mail, mail_link, require_mail
from doorstep.accounts.roles import SCOPES, KeyScope
from doorstep.accounts.signing_in import change_password, close_account
from doorstep.alerts.searches import set_time_zone
from doorstep.web.cookies import forget_session, keep_session
from doorstep.web.pages.rendering import fragment, go_to, page
from doorstep.web.security import SignedIn, public, strictly_limited
from doorstep.web.site import Id, TheHome, site_url

router = APIRouter()

Text = Annotated[str, Form()]


@router.get("/account")
async def account(request: Request, home: TheHome, caller: SignedIn) -> Response:
    return await page(
        request,
        "account/index.html",
        keys=await home.reading(list_keys, caller.user.id),
        scopes=SCOPES[caller.user.role],
        zones=_time_zones(),
        can_mail=can_mail(home),
        ways_in=await home.reading(ways_in, caller.user.id),
    )


@router.post("/account/time-zone")
async def save_time_zone(request: Request, home: TheHome, caller: SignedIn, time_zone: Text) -> Response:
    await home.writing(set_time_zone, caller.user.id, time_zone)
    return go_to(request, "/account", "Time zone saved.")


@router.post("/account/verification")
@strictly_limited
async def send_verification(
    request: Request, home: TheHome, caller: SignedIn, afterwards: BackgroundTasks
) -> Response:
    require_mail(home)
    afterwards.add_task(mail_link, home, "verify", caller.user.name, site_url(request))
    return go_to(request, "/account", "A link is on its way to your mailbox.")


@router.post("/account/password")
@strictly_limited
async def new_password(
    request: Request, home: TheHome, caller: SignedIn, current: Text, password: Text
) -> Response:
    session = await change_password(home, caller.user.id, current, password)
    response = go_to(request, "/account", "Password changed. You are signed out everywhere else.")
    keep_session(request, response, session)
    return response


@router.post("/account/delete")
@strictly_limited
async def delete(request: Request, home: TheHome, caller: SignedIn, password: Text) -> Response:
    await close_account(home, caller.user.id, password)
    response = go_to(request, "/sign-in", "Your account is deleted.")
    forget_session(request, response)
    return response


@router.post("/account/keys")
async def add_key(
    request: Request,
    home: TheHome,
    caller: SignedIn,
    name: Text,
    scopes: Annotated[list[KeyScope], Form(default_factory=list)],
    source: Annotated[str | None, Form()] = None,
    webhook_url: Annotated[str | None, Form()] = None,
) -> Response:
    new = await home.writing(
        create_key,
        caller.user,
        name,
        scopes,
        home.now(),
        source=source,
        webhook_url=webhook_url,
        allow_private=home.settings.network.allow_private,
    )
    secrets = {"Your new key. Copy it now: it is not shown again.": new.secret}
    if new.webhook_secret:
        secrets["The secret that signs its webhooks"] = new.webhook_secret
    keys = await home.reading(list_keys, caller.user.id)
    return fragment(request, "account/new_key.html", secrets=secrets, keys=keys)


@router.post("/account/keys/{key_id}/delete")
async def revoke(request: Request, home: TheHome, caller: SignedIn, key_id: Id) -> Response:
    await home.writing(revoke_key, caller.user.id, key_id)
    return go_to(request, "/account", "Key revoked.")


@router.get("/docs")
@public
async def api_reference(request: Request) -> Response:
    return fragment(request, "api_docs.html")


@cache
def _time_zones() -> list[str]:
    return sorted(available_timezones())
