"""Linking a chat to the operator's Telegram bot."""

from fastapi import APIRouter, Request, Response

from doorstep.bot.links import deep_link, waiting_users
from doorstep.web.pages.render import fragment, go_to
from doorstep.web.security import SignedIn, strictly_limited
from doorstep.web.site import TheCollector, TheInstallation

router = APIRouter(prefix="/telegram")


@router.post("/link")
@strictly_limited
async def make_link(request: Request, collector: TheCollector, caller: SignedIn) -> Response:
    link = await deep_link(collector.installation, collector.client, caller.user.id)
    return fragment(request, "hosted/telegram_link.html", link=link)


@router.get("/link")
async def wait_for_start(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    """Answer the page's polling: 204 until the link has been used or has run out, and then a redirect."""
    if caller.user.id in await installation.reading(waiting_users, installation.now()):
        return Response(status_code=204)
    return go_to(request, "/destinations")
