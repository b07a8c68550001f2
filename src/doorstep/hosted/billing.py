"""What a member does to pay, and what Stripe's webhooks set in motion."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from doorstep.accounts.users import User
from doorstep.hosted import stripe_api
from doorstep.hosted.subscriptions import keep_customer, membership_of
from doorstep.installation import Installation
from doorstep.model.errors import Conflict, NotFound
from doorstep.store.schema.hosted import subscriptions
from doorstep.store.users import refresh_soon

SHORTEST_STRIPE_TRIAL = timedelta(hours=49)  # Checkout refuses one of under 48
CHECKOUT_LASTS = timedelta(hours=24)


async def start_checkout(installation: Installation, user: User, plan_name: str, back_url: str) -> str:
    """Start a member's purchase of a plan, and return the address of Stripe's page for it.

    Paying early costs none of the trial, bar its last two days.
    """
    settings = installation.settings.hosting
    if (plan := settings.plans.get(plan_name)) is None:
        raise NotFound("There is no such plan. Reload the page.")
    membership = await installation.reading(membership_of, settings, user.id)
    if not membership.pays:
        raise Conflict("Your role gets alerts without a plan. There is nothing to pay.")
    await asyncio.to_thread(stripe_api.check_price, settings, plan)
    first_charge = (
        membership.trial_ends if membership.trial_ends - installation.now() > SHORTEST_STRIPE_TRIAL else None
    )

    async def checkout_for(customer: str) -> str:
        own = subscriptions.c.customer == customer
        # They may pay and never come back, and the webhook may be lost.
        await installation.writing(refresh_soon, own, installation.now() + CHECKOUT_LASTS)
        try:
            return await asyncio.to_thread(
                stripe_api.checkout_url, settings, customer, plan.stripe_price, first_charge, back_url
            )
        except Conflict:  # that has happened
            await installation.writing(refresh_soon, own, installation.now())
            raise

    if membership.customer:
        with suppress(stripe_api.NoSuchCustomer):
            return await checkout_for(membership.customer)
    created = await asyncio.to_thread(stripe_api.create_customer, settings, user.name)
    return await checkout_for(
        await installation.writing(keep_customer, user.id, created, membership.customer)
    )


async def open_portal(installation: Installation, user: User, back_url: str) -> str:
    """Returns the address of Stripe's page for cards, invoices and cancelling."""
    settings = installation.settings.hosting
    if (customer := (await installation.reading(membership_of, settings, user.id)).customer) is None:
        raise Conflict("You have no subscription to manage yet. Choose a plan first.")
    return await asyncio.to_thread(stripe_api.portal_url, settings, customer, back_url)


async def take_event(installation: Installation, body: bytes, signature: str | None) -> None:
    """Verify a Stripe webhook's event, and queue a refresh of its customer's subscription.

    An event only says whom to ask Stripe about, so neither its order nor a repeat can matter.
    """
    settings = installation.settings.hosting
    if customer := await asyncio.to_thread(stripe_api.customer_of_event, settings, body, signature):
        await installation.writing(refresh_soon, subscriptions.c.customer == customer, installation.now())
