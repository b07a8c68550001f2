"""Where alerts go, and what became of them."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from doorstep.alerts.deliveries import Status, list_deliveries, retry_deliveries
from doorstep.alerts.destinations import list_destinations, remove_destination, signing_secret
from doorstep.alerts.sender import send_test
from doorstep.alerts.web_users import add_own_destination, own_destination
from doorstep.model import DoorstepError
from doorstep.web.pages.formats import counted
from doorstep.web.pages.render import fragment, go_to, page
from doorstep.web.security import SignedIn, strictly_limited
from doorstep.web.site import Checkbox, Id, Text, TheCollector, TheInstallation

router = APIRouter()

MOST_DELIVERIES = 200


@router.get("/destinations")
async def destinations(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    found = await installation.reading(list_destinations, caller.user.id)
    return await page(request, "alerts/destinations.html", destinations=found)


@router.post("/destinations")
@strictly_limited
async def add(
    request: Request,
    collector: TheCollector,
    caller: SignedIn,
    address: Text,
    channel: Text = "",
    notices: Checkbox = False,
    into: Annotated[Literal["list", "search"], Form()] = "list",
) -> Response:
    """Sends it a test message too. It is kept if that fails, as the service may only be down."""
    installation, owner_id, address = collector.installation, caller.user.id, address.strip()
    if channel == "telegram" and "://" not in address:
        address = f"tgram://{address}"
    added = await add_own_destination(installation, collector.client, owner_id, address, notices=notices)
    failure = None
    try:
        await send_test(installation, collector.client, owner_id, added[0].id)
    except DoorstepError as error:
        failure = f"Added, but the test message did not arrive. {error}"
    if into == "search":
        return fragment(request, "alerts/added.html", added=added, failure=failure)
    return go_to(request, "/destinations", failure or "Added. A test message is on its way.")


@router.post("/destinations/{destination_id}/test")
@strictly_limited
async def test(request: Request, collector: TheCollector, caller: SignedIn, destination_id: Id) -> Response:
    await collector.installation.reading(own_destination, caller.user.id, destination_id)
    await send_test(collector.installation, collector.client, caller.user.id, destination_id)
    return go_to(request, "/destinations", "Test message sent.")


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
    await installation.writing(remove_destination, caller.user.id, destination_id)
    return go_to(request, "/destinations", "Destination removed.")


@router.get("/deliveries")
async def deliveries(
    request: Request, installation: TheInstallation, caller: SignedIn, status: Status | Literal[""] = ""
) -> Response:
    found = await installation.reading(
        list_deliveries, caller.user.id, status=status or None, limit=MOST_DELIVERIES
    )
    return await page(
        request, "alerts/deliveries.html", deliveries=found, status=status, most=MOST_DELIVERIES
    )


@router.post("/deliveries/retry")
@strictly_limited
async def retry(request: Request, installation: TheInstallation, caller: SignedIn) -> Response:
    count = await installation.writing(retry_deliveries, caller.user.id, installation.now())
    return go_to(request, "/deliveries", f"Trying {counted(count, 'message')} again.")
