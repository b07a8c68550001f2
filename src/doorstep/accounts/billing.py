"""What a member does to pay, and what Stripe's webhooks set in motion."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from doorstep.accounts import stripe_api
from doorstep.accounts.subscriptions import keep_customer, refresh_soon, standing_of
from doorstep.accounts.users import User
from doorstep.model.refusals import Conflict, NotFound
from doorstep.store.home import Home
from doorstep.store.schema.hosting import subscriptions

SHORTEST_STRIPE_TRIAL = timedelta(hours=49)  # Checkout refuses one of under 48
CHECKOUT_LASTS = timedelta(hours=24)


async def start_checkout(home: Home, user: User, plan_name: str, back_url: str) -> str:
    """Returns the address of Stripe's page. Paying early costs none of the trial, bar its last two days."""
    settings = home.settings.hosting
    if (plan := settings.plans.get(plan_name)) is None:
        raise NotFound("There is no such plan. Reload the page.")
    standing = await home.reading(standing_of, settings, user.id)
    if not standing.pays:
        raise Conflict("Your role gets alerts without a plan.")
    first_charge = standing.trial_ends if standing.trial_ends - home.now() > SHORTEST_STRIPE_TRIAL else None

    async def checkout_for(customer: str) -> str:
        own = subscriptions.c.customer == customer
        # They may pay and never come back, and the webhook may be lost.
        await home.writing(refresh_soon, own, home.now() + CHECKOUT_LASTS)
        try:
            return await asyncio.to_thread(
                stripe_api.checkout_url, settings, customer, plan.stripe_price, first_charge, back_url
            )
        except Conflict:  # that has happened
            await home.writing(refresh_soon, own, home.now())
            raise

    if standing.customer:
        with suppress(stripe_api.NoSuchCustomer):
            return await checkout_for(standing.customer)
    created = await asyncio.to_thread(stripe_api.create_customer, settings, user.name)
    return await checkout_for(await home.writing(keep_customer, user.id, created, standing.customer))


async def open_portal(home: Home, user: User, back_url: str) -> str:
    """Returns the address of Stripe's page for cards, invoices and cancelling."""
    settings = home.settings.hosting
    if (customer := (await home.reading(standing_of, settings, user.id)).customer) is None:
        raise Conflict("You have no subscription to manage yet.")
    return await asyncio.to_thread(stripe_api.portal_url, settings, customer, back_url)


async def take_event(home: Home, body: bytes, signature: str | None) -> None:
    """An event only says whom to ask Stripe about, so neither its order nor a repeat can matter."""
    settings = home.settings.hosting
    if customer := await asyncio.to_thread(stripe_api.customer_of_event, settings, body, signature):
        await home.writing(refresh_soon, subscriptions.c.customer == customer, home.now())
