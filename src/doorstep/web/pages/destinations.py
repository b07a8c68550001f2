"""Where alerts go, and what became of them."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from doorstep.alerts.deliveries import WAITS, Status, delivery_page, retry_deliveries
from doorstep.alerts.destinations import (
    list_destinations,
    pause_destination,
    remove_destination,
    resume_destination,
    signing_secret,
)
from doorstep.alerts.searches import choose_searches, list_searches
from doorstep.alerts.sender import send_test
from doorstep.alerts.web_users import add_own_destination, change_own_destination, own_destination
from doorstep.channels.mail import is_bare_address
from doorstep.collect.collector import Collector
from doorstep.model import DoorstepError
from doorstep.normalise.display import counted
from doorstep.web.errors import on_a_page
from doorstep.web.pages.render import fragment, go_to, own_path, page
from doorstep.web.security import SignedIn, strictly_limited
from doorstep.web.site import Checkbox, Id, Text, TheCollector, TheInstallation

router = APIRouter()

MOST_DELIVERIES = 200
_BOT_TOKEN = re.compile(r"[0-9]+:[\w-]+(/|$)")
Ids = Annotated[tuple[int, ...], Form()]


@router.get("/destinations")
async def destinations(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    found = await installation.reading(list_destinations, caller.user.id)
    searches = await installation.reading(list_searches, caller.user.id)
    return await page(request, "alerts/destinations.html", destinations=found, searches=searches)


@router.post("/destinations")
@strictly_limited
async def add(
    request: Request,
    collector: TheCollector,
    caller: SignedIn,
    address: Text,
    channel: Text = "",
    name: Text = "",
    notices: Checkbox = False,
    searches: Ids = (),
    into: Annotated[Literal["list", "search"], Form()] = "list",
) -> Response:
    """Add a destination and send it a test message. It is kept if that fails, as the service may be down."""
    installation, owner_id = collector.installation, caller.user.id
    added = await add_own_destination(
        installation, collector.client, owner_id, typed_url(address, channel), notices=notices, name=name
    )
    for one in added:
        sends = dict.fromkeys(searches, True)
        await installation.writing(choose_searches, owner_id, one.id, sends, installation.now())
    if failure := await tested(collector, owner_id, added[0].id):
        failure = f"Added, but the test message did not arrive. {failure}"
    if into == "search":
        return fragment(request, "alerts/added.html", added=added, failure=failure)
    return go_to(request, "/destinations", failure or "Added. A test message is on its way.")


@router.get("/destinations/{destination_id}")
async def edit(
    request: Request, installation: TheInstallation, caller: SignedIn, destination_id: Id
) -> Response:
    found = await installation.reading(own_destination, caller.user.id, destination_id)
    searches = await installation.reading(list_searches, caller.user.id)
    return await page(request, "alerts/destination.html", destination=found, searches=searches)


@router.post("/destinations/{destination_id}")
@strictly_limited
async def change(
    request: Request,
    collector: TheCollector,
    caller: SignedIn,
    destination_id: Id,
    name: Text = "",
    address: Text = "",
    notices: Checkbox = False,
    searches: Ids = (),
    offered: Ids = (),
) -> Response:
    """Save the changes to a destination.

    A new address is sent a test message. A search that the form has not `offered` stays as it is.
    """
    installation, owner_id, url = collector.installation, caller.user.id, typed_url(address) or None
    await change_own_destination(
        installation,
        collector.client,
        owner_id,
        destination_id,
        name=name,
        url=url,
        notices=notices,
    )
    sends = {n: n in searches for n in offered}
    await installation.writing(choose_searches, owner_id, destination_id, sends, installation.now())
    if url and (failure := await tested(collector, owner_id, destination_id)):
        return go_to(request, "/destinations", f"Saved, but the test message did not arrive. {failure}")
    return go_to(request, "/destinations", "Saved. A test message is on its way." if url else "Saved.")


@router.post("/destinations/{destination_id}/pause")
async def pause(
    request: Request, installation: TheInstallation, caller: SignedIn, destination_id: Id
) -> Response:
    await installation.reading(own_destination, caller.user.id, destination_id)
    await installation.writing(pause_destination, caller.user.id, destination_id)
    return go_to(request, "/destinations", "Paused. Its alerts wait until you resume it.")


@router.post("/destinations/{destination_id}/resume")
async def resume(
    request: Request, installation: TheInstallation, caller: SignedIn, destination_id: Id
) -> Response:
    await installation.reading(own_destination, caller.user.id, destination_id)
    await installation.writing(resume_destination, caller.user.id, destination_id, installation.now())
    return go_to(request, "/destinations", "Resumed. What has waited is sent, if it is still true.")


@router.post("/destinations/{destination_id}/test")
@strictly_limited
async def test(
    request: Request,
    collector: TheCollector,
    caller: SignedIn,
    destination_id: Id,
    back: str = "/destinations",
) -> Response:
    await collector.installation.reading(own_destination, caller.user.id, destination_id)
    failure = await tested(collector, caller.user.id, destination_id)
    said = f"The test message did not arrive. {failure}" if failure else "Test message sent."
    return go_to(request, own_path(back), said)


@router.post("/destinations/{destination_id}/secret")
async def show_secret(
    request: Request, installation: TheInstallation, caller: SignedIn, destination_id: Id
) -> Response:
    await installation.reading(own_destination, caller.user.id, destination_id)
    secret = await installation.reading(signing_secret, caller.user.id, destination_id)
    return fragment(
        request, "secrets.html", secrets={"The secret that signs this webhook's messages": secret}
    )


@router.post("/destinations/{destination_id}/delete")
async def delete(
    request: Request, installation: TheInstallation, caller: SignedIn, destination_id: Id
) -> Response:
    await installation.reading(own_destination, caller.user.id, destination_id)
    await installation.writing(remove_destination, caller.user.id, destination_id, installation.now())
    return go_to(request, "/destinations", "Destination removed.")


@router.get("/deliveries")
async def deliveries(
    request: Request, installation: TheInstallation, caller: SignedIn, status: Status | Literal[""] = ""
) -> Response:
    found = await installation.reading(
        delivery_page, caller.user.id, installation.now(), status=status or None, limit=MOST_DELIVERIES
    )
    return await page(
        request,
        "alerts/deliveries.html",
        deliveries=found.items,
        status=status,
        most=MOST_DELIVERIES,
        waits=WAITS,
    )


@router.post("/deliveries/retry")
@strictly_limited
async def retry(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    count = await installation.writing(retry_deliveries, caller.user.id, installation.now())
    return go_to(request, "/deliveries", f"Trying {counted(count, 'message')} again.")


def typed_url(address: str, channel: str = "") -> str:
    """Turn what was typed into a destination's URL. Its form counts for more than the chosen service."""
    address = address.strip()
    is_for_telegram = channel == "telegram" and "://" not in address and not is_bare_address(address)
    return f"tgram://{address}" if is_for_telegram or _BOT_TOKEN.match(address) else address


async def tested(collector: Collector, owner_id: int, destination_id: int) -> str | None:
    """Send a test message, and return why it did not arrive, or None."""
    try:
        await send_test(collector.installation, collector.client, owner_id, destination_id)
    except DoorstepError as error:
        return on_a_page(error)
    return None
