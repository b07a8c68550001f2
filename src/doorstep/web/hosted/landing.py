"""What a visitor sees before they have an account."""

from fastapi import APIRouter, Request, Response

from doorstep.web.pages.first_run import front_page
from doorstep.web.pages.rendering import page
from doorstep.web.security import caller_of, public
from doorstep.web.site import TheHome

router = APIRouter()


@router.get("/")
@public
async def landing(request: Request, home: TheHome) -> Response:
    if caller := caller_of(request):
        return await front_page(request, home, caller)
    return await page(request, "hosted/landing.html", can_mail=home.settings.alerts.smtp_url is not None)
