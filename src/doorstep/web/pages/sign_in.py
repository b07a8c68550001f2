"""Signing in, up and out, and the pages behind one-time links.

Mail scanners open links, so a mailed one is spent only by its form.
"""

from fastapi import APIRouter, BackgroundTasks, Request, Response

from doorstep.accounts import passwords
from doorstep.accounts.links import can_mail, check_link, mail_link, require_mail
from doorstep.accounts.sessions import Session, end_session
from doorstep.accounts.users import is_set_up, read_email
from doorstep.alerts import outcomes
from doorstep.model.errors import NotFound
from doorstep.web.cookies import forget_session, keep_session
from doorstep.web.pages.render import go_to, own_path, page
from doorstep.web.security import SignedIn, caller_of, public, strictly_limited, without_csrf
from doorstep.web.site import Text, TheInstallation, site_url

router = APIRouter()


_NOT_GENUINE = "This link is not valid. Use the whole link from the e-mail."


def let_in(request: Request, session: Session, path: str = "/", message: str | None = None) -> Response:
    response = go_to(request, path, message)
    keep_session(request, response, session)
    return response


@router.get("/sign-in")
@public
async def sign_in_form(request: Request, installation: TheInstallation, next: str = "/") -> Response:
    if caller_of(request):
        return go_to(request, own_path(next))
    return await page(
        request, "entrance/sign_in.html", next=next, is_set_up=await installation.reading(is_set_up)
    )


@router.post("/sign-in")
@public
@strictly_limited
async def sign_in(
    request: Request, installation: TheInstallation, email: Text, password: Text, next: Text = "/"
) -> Response:
    return let_in(request, await passwords.sign_in(installation, email, password), own_path(next))


@router.post("/sign-out")
async def sign_out(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    await installation.writing(end_session, caller.token)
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
    request: Request, installation: TheInstallation, afterwards: BackgroundTasks, email: Text, password: Text
) -> Response:
    session = await passwords.sign_up(installation, email, password)
    afterwards.add_task(mail_link, installation, "verify", session.user.name, site_url(request))
    return let_in(request, session)


@router.get("/forgot")
@public
async def forgot_form(request: Request, installation: TheInstallation) -> Response:
    return await page(request, "entrance/forgot.html", can_mail=can_mail(installation))


@router.post("/forgot")
@public
@strictly_limited
async def forgot(
    request: Request, installation: TheInstallation, afterwards: BackgroundTasks, email: Text
) -> Response:
    await require_mail(installation)
    afterwards.add_task(mail_link, installation, "reset", read_email(email), site_url(request))
    return go_to(request, "/sign-in", "If that address has an account, a link is on its way.")


@router.get("/setup/{token}")
@public
async def setup_form(request: Request, installation: TheInstallation, token: str) -> Response:
    await installation.reading(check_link, "setup", token, installation.now())
    return await page(request, "entrance/setup.html")


@router.post("/setup/{token}")
@public
@strictly_limited
async def set_up(
    request: Request, installation: TheInstallation, token: str, email: Text, password: Text
) -> Response:
    return let_in(request, await passwords.set_up(installation, token, email, password))


@router.get("/enter/{token}")
@public
@strictly_limited
async def enter(request: Request, installation: TheInstallation, token: str) -> Response:
    try:
        return let_in(request, await passwords.enter(installation, token))
    except NotFound:
        if caller_of(request):  # the browser that it was opened in for them
            return go_to(request, "/")
        raise


@router.get("/reset/{token}")
@public
async def reset_form(request: Request, installation: TheInstallation, token: str) -> Response:
    await installation.reading(check_link, "reset", token, installation.now())
    return await page(request, "entrance/reset.html")


@router.post("/reset/{token}")
@public
@strictly_limited
async def reset(request: Request, installation: TheInstallation, token: str, password: Text) -> Response:
    return let_in(
        request, await passwords.reset_password(installation, token, password), message="Password saved."
    )


@router.get("/verify/{token}")
@public
async def verify_form(request: Request, installation: TheInstallation, token: str) -> Response:
    await installation.reading(check_link, "verify", token, installation.now())
    return await page(request, "entrance/verify.html")


@router.post("/verify/{token}")
@public
async def verify(request: Request, installation: TheInstallation, token: str) -> Response:
    await installation.writing(passwords.verify_email, token, installation.now())
    return go_to(request, "/", "Your address is confirmed.")


@router.get("/unsubscribe/{token}")
@public
async def unsubscribe_form(request: Request, installation: TheInstallation, token: str) -> Response:
    if await installation.reading(outcomes.verify, token) is None:
        raise NotFound(_NOT_GENUINE)
    return await page(request, "entrance/unsubscribe.html", done=False)


@router.post("/unsubscribe/{token}")
@public
@without_csrf
async def stop_mail(request: Request, installation: TheInstallation, token: str) -> Response:
    if not await installation.writing(outcomes.unsubscribe, token):
        raise NotFound(_NOT_GENUINE)
    return await page(request, "entrance/unsubscribe.html", done=True)
