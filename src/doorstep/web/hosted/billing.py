"""A member's plan, the ways to Stripe and back, and Stripe's webhook."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from doorstep.accounts.billing import open_portal, start_checkout, take_event
from doorstep.accounts.subscriptions import standing_of, subscription_id
from doorstep.jobs.hosting import refresh_stage
from doorstep.jobs.stage import work_now
from doorstep.web.hosted.leaving import leave_for
from doorstep.web.pages.rendering import go_to, page
from doorstep.web.security import SignedIn, public, strictly_limited, unlimited
from doorstep.web.site import TheHome, site_url

router = APIRouter(prefix="/billing")


@router.get("")
async def plan(request: Request, home: TheHome, caller: SignedIn) -> Response:
    standing = await home.reading(standing_of, home.settings.hosting, caller.user.id)
    return await page(request, "hosted/billing.html", standing=standing)


@router.post("/checkout")
@strictly_limited
async def checkout(
    request: Request, home: TheHome, caller: SignedIn, plan: Annotated[str, Form()]
) -> Response:
    return leave_for(request, "Stripe", await start_checkout(home, caller.user, plan, _way_back(request)))


@router.post("/portal")
@strictly_limited
async def portal(request: Request, home: TheHome, caller: SignedIn) -> Response:
    return leave_for(request, "Stripe", await open_portal(home, caller.user, _way_back(request)))


@router.get("/back")
@strictly_limited
async def back_from_stripe(request: Request, home: TheHome, caller: SignedIn) -> Response:
    """The browser is often here before the webhook. Coming here proves nothing, so Stripe is asked."""
    await work_now(home, refresh_stage(home), await home.writing(subscription_id, caller.user.id))
    return go_to(request, "/billing")


@router.post("/webhook")
@public
@unlimited
async def webhook(request: Request, home: TheHome) -> Response:
    await take_event(home, await request.body(), request.headers.get("stripe-signature"))
    return Response(status_code=204)


def _way_back(request: Request) -> str:
    return f"{site_url(request)}/billing/back"
