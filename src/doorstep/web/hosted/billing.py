"""A member's plan, the ways to Stripe and back, and Stripe's webhook."""

from fastapi import APIRouter, Request, Response

from doorstep.hosted.billing import open_portal, start_checkout, take_event
from doorstep.hosted.stages import refresh_stage
from doorstep.hosted.subscriptions import membership_of, subscription_id
from doorstep.stage import work_now
from doorstep.web.pages.render import go_to, leave_for, page
from doorstep.web.security import SignedIn, public, strictly_limited, unlimited
from doorstep.web.site import Text, TheInstallation, site_url

router = APIRouter(prefix="/billing")


@router.get("")
async def plan(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    standing = await installation.reading(membership_of, installation.settings.hosting, caller.user.id)
    return await page(request, "hosted/billing.html", standing=standing)


@router.post("/checkout")
@strictly_limited
async def checkout(request: Request, installation: TheInstallation, caller: SignedIn, plan: Text) -> Response:
    return leave_for(
        request, "Stripe", await start_checkout(installation, caller.user, plan, _way_back(request))
    )


@router.post("/portal")
@strictly_limited
async def portal(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    return leave_for(request, "Stripe", await open_portal(installation, caller.user, _way_back(request)))


@router.get("/back")
@strictly_limited
async def back_from_stripe(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    """Ask Stripe how the user's subscription stands, and go to the billing page.

    The browser is often here before the webhook, and coming here proves nothing.
    """
    await work_now(
        installation, refresh_stage(installation), await installation.writing(subscription_id, caller.user.id)
    )
    return go_to(request, "/billing")


@router.post("/webhook")
@public
@unlimited
async def webhook(request: Request, installation: TheInstallation) -> Response:
    await take_event(installation, await request.body(), request.headers.get("stripe-signature"))
    return Response(status_code=204)


def _way_back(request: Request) -> str:
    return f"{site_url(request)}/billing/back"
