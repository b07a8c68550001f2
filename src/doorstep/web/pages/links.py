"""The pages behind one-time links. Mail scanners open links, so a mailed one is spent only by its form."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from doorstep.accounts import signing_in
from doorstep.accounts.links import check_link
from doorstep.alerts import unsubscribe
from doorstep.model.refusals import NotFound
from doorstep.web.pages.rendering import go_to, page
from doorstep.web.pages.signing_in import let_in
from doorstep.web.security import caller_of, public, strictly_limited, without_csrf
from doorstep.web.site import TheHome

router = APIRouter()

Text = Annotated[str, Form()]
_NOT_GENUINE = "This link is not valid. Use the whole link from the e-mail."


@router.get("/setup/{token}")
@public
async def setup_form(request: Request, home: TheHome, token: str) -> Response:
    await home.reading(check_link, "setup", token, home.now())
    return await page(request, "entrance/setup.html")


@router.post("/setup/{token}")
@public
@strictly_limited
async def set_up(request: Request, home: TheHome, token: str, email: Text, password: Text) -> Response:
    return let_in(request, await signing_in.set_up(home, token, email, password))


@router.get("/enter/{token}")
@public
@strictly_limited
async def enter(request: Request, home: TheHome, token: str) -> Response:
    try:
        return let_in(request, await signing_in.enter(home, token))
    except NotFound:
        if caller_of(request):  # the browser that it was opened in for them
            return go_to(request, "/")
        raise


@router.get("/reset/{token}")
@public
async def reset_form(request: Request, home: TheHome, token: str) -> Response:
    await home.reading(check_link, "reset", token, home.now())
    return await page(request, "entrance/reset.html")


@router.post("/reset/{token}")
@public
@strictly_limited
async def reset(request: Request, home: TheHome, token: str, password: Text) -> Response:
    return let_in(request, await signing_in.reset_password(home, token, password), message="Password saved.")


@router.get("/verify/{token}")
@public
async def verify_form(request: Request, home: TheHome, token: str) -> Response:
    await home.reading(check_link, "verify", token, home.now())
    return await page(request, "entrance/verify.html")


@router.post("/verify/{token}")
@public
async def verify(request: Request, home: TheHome, token: str) -> Response:
    await home.writing(signing_in.verify_email, token, home.now())
    return go_to(request, "/", "Your address is confirmed.")


@router.get("/unsubscribe/{token}")
@public
async def unsubscribe_form(request: Request, home: TheHome, token: str) -> Response:
    if await home.reading(unsubscribe.verify, token) is None:
        raise NotFound(_NOT_GENUINE)
    return await page(request, "entrance/unsubscribe.html", done=False)


@router.post("/unsubscribe/{token}")
@public
@without_csrf
async def stop_mail(request: Request, home: TheHome, token: str) -> Response:
    if not await home.writing(unsubscribe.unsubscribe, token):
        raise NotFound(_NOT_GENUINE)
    return await page(request, "entrance/unsubscribe.html", done=True)
