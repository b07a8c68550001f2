"""To Google and back: to sign in, to connect it to an account, or to choose a first password."""

import hmac

from fastapi import APIRouter, BackgroundTasks, Request, Response

from doorstep.accounts.links import mail_link
from doorstep.accounts.passwords import require_password
from doorstep.hosted import google, openid
from doorstep.hosted.google import OUT_OF_DATE, VISIT_LENGTH, Visit
from doorstep.model.errors import Conflict, Forbidden
from doorstep.web.cookies import is_https
from doorstep.web.pages.render import go_to, leave_for, own_path
from doorstep.web.pages.sign_in import let_in
from doorstep.web.security import SignedIn, caller_of, public, strictly_limited
from doorstep.web.site import Text, TheCollector, TheInstallation, collector_of, site_url

router = APIRouter(prefix="/google")

VISIT_COOKIE = "doorstep_google"


@router.get("/sign-in")
@public
@strictly_limited
async def sign_in(request: Request, next: str = "/") -> Response:
    return await _send_to_google(request, Visit("sign_in", next_path=own_path(next[:2000])))


@router.post("/connect")
@strictly_limited
async def connect(
    request: Request, installation: TheInstallation, caller: SignedIn, password: Text
) -> Response:
    await require_password(installation, caller.user.id, password)
    return await _send_to_google(request, Visit("connect", caller.user.id))


@router.post("/password")
@strictly_limited
async def choose_password(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    if (await installation.reading(google.ways_in, caller.user.id)).has_password:
        raise Conflict("You already have a password. Reload the page to change it.")
    return await _send_to_google(request, Visit("password", caller.user.id))


@router.post("/disconnect")
async def disconnect(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    await installation.writing(google.disconnect, caller.user.id)
    return go_to(request, "/account", "Google no longer opens this account.")


@router.get("/callback")
@public
@strictly_limited
async def callback(
    request: Request, collector: TheCollector, afterwards: BackgroundTasks, state: str = "", code: str = ""
) -> Response:
    installation, caller, secret = (
        collector.installation,
        caller_of(request),
        request.cookies.get(VISIT_COOKIE, ""),
    )
    if not hmac.compare_digest(state.encode(), openid.state_of(secret).encode()):
        raise Forbidden(OUT_OF_DATE)
    visit = await installation.writing(google.end_visit, secret, installation.now())
    if not code:
        return go_to(request, "/account" if visit.user_id else "/sign-in", "Google did not sign you in.")
    identity = await openid.redeem(
        collector.client, installation.settings.hosting, secret, _way_back(request), code
    )
    if visit.purpose == "sign_in":
        session, is_new = await installation.writing(google.sign_in, installation, identity)
        if is_new and not session.user.verified:
            afterwards.add_task(mail_link, installation, "verify", session.user.name, site_url(request))
        return let_in(request, session, visit.next_path)
    if caller is None or caller.user.id != visit.user_id:
        raise Forbidden(OUT_OF_DATE)
    if visit.purpose == "password":
        return go_to(
            request,
            await installation.writing(google.password_link, caller.user.id, identity, installation.now()),
        )
    await installation.writing(google.connect, caller.user.id, identity, installation.now())
    return go_to(request, "/account", "You can now sign in with Google.")


async def _send_to_google(request: Request, visit: Visit) -> Response:
    collector = collector_of(request)
    installation = collector.installation
    secret = await installation.writing(google.begin_visit, visit, installation.now())
    url = await openid.authorization_url(
        collector.client, installation.settings.hosting, secret, _way_back(request)
    )
    response = go_to(request, url) if request.method == "GET" else leave_for(request, "Google", url)
    seconds = int(VISIT_LENGTH.total_seconds())
    response.set_cookie(
        VISIT_COOKIE, secret, seconds, path="/google", secure=is_https(request), httponly=True
    )
    return response


def _way_back(request: Request) -> str:
    return f"{site_url(request)}/google/callback"
