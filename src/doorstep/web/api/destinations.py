"""Where a user's alerts go, and what was sent there."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query

from doorstep.alerts import destinations
from doorstep.alerts.deliveries import Reason, Status, delivery_page, retry_deliveries
from doorstep.alerts.destinations import Destination
from doorstep.alerts.sender import send_test
from doorstep.alerts.web_users import add_own_destination, change_own_destination, own_destination
from doorstep.web.api.shapes import Input, Line, Output, Paged, PageOf, Paging, RowId, Url
from doorstep.web.security import Reader, Writer, strictly_limited
from doorstep.web.site import Id, TheCollector, TheInstallation

router = APIRouter(tags=["destinations"])


class DestinationInput(Input):
    url: Url
    """An e-mail address, or a tgram://, discord:// or https:// URL. It is never shown again."""
    notices: bool = False
    """Admins only: also send run summaries and source trouble."""
    name: Line | None = None


class DestinationChanges(Input):
    """What is left out stays as it is."""

    name: Line | None = None
    """An empty one is removed."""
    url: Url | None = None
    notices: bool | None = None


class SigningSecret(Output):
    secret: str


class Retried(Output):
    deliveries: int


class DeliveryQuery(Paging):
    destination_id: RowId | None = None
    status: Status | None = None


class Delivery(Output):
    id: int
    destination_id: int
    property_id: int | None
    kind: str
    status: Status
    attempts: int
    error: str | None
    """Or why it was cancelled."""
    created_at: datetime
    sent_at: datetime | None
    waits_for: Reason | None
    """Why it is pending."""
    waits_until: datetime | None


@router.get("/destinations")
async def list_destinations(
    paging: Paged, installation: TheInstallation, caller: Reader
) -> PageOf[Destination]:
    found = await installation.reading(destinations.list_destinations, caller.user.id)
    return PageOf[Destination].model_validate(paging.of(found))


@router.post("/destinations", status_code=201)
async def add_destination(
    wanted: DestinationInput, collector: TheCollector, caller: Writer
) -> list[Destination]:
    """One for each recipient that the URL names."""
    return await add_own_destination(
        collector.installation,
        collector.client,
        caller.user.id,
        wanted.url,
        notices=wanted.notices,
        name=wanted.name,
    )


@router.get("/destinations/{destination_id}")
async def get_destination(destination_id: Id, installation: TheInstallation, caller: Reader) -> Destination:
    return await installation.reading(own_destination, caller.user.id, destination_id)


@router.patch("/destinations/{destination_id}")
async def change_destination(
    destination_id: Id, changes: DestinationChanges, collector: TheCollector, caller: Writer
) -> Destination:
    """It keeps its searches, and what waits for it."""
    return await change_own_destination(
        collector.installation, collector.client, caller.user.id, destination_id, **dict(changes)
    )


@router.post("/destinations/{destination_id}/pause")
async def pause_destination(destination_id: Id, installation: TheInstallation, caller: Writer) -> Destination:
    """Its alerts wait until it is resumed."""
    await installation.reading(own_destination, caller.user.id, destination_id)
    await installation.writing(destinations.pause_destination, caller.user.id, destination_id)
    return await get_destination(destination_id, installation, caller)


@router.post("/destinations/{destination_id}/resume")
async def resume_destination(
    destination_id: Id, installation: TheInstallation, caller: Writer
) -> Destination:
    """What has waited is sent, if it is still true."""
    await installation.reading(own_destination, caller.user.id, destination_id)
    await installation.writing(
        destinations.resume_destination, caller.user.id, destination_id, installation.now()
    )
    return await get_destination(destination_id, installation, caller)


@router.delete("/destinations/{destination_id}", status_code=204)
async def remove_destination(destination_id: Id, installation: TheInstallation, caller: Writer) -> None:
    await installation.reading(own_destination, caller.user.id, destination_id)
    await installation.writing(
        destinations.remove_destination, caller.user.id, destination_id, installation.now()
    )


@router.get("/destinations/{destination_id}/secret")
async def get_signing_secret(
    destination_id: Id, installation: TheInstallation, caller: Writer
) -> SigningSecret:
    """What a webhook's requests are signed with."""
    await installation.reading(own_destination, caller.user.id, destination_id)
    secret = await installation.reading(destinations.signing_secret, caller.user.id, destination_id)
    return SigningSecret(secret=secret)


@router.post("/destinations/{destination_id}/test", status_code=204)
@strictly_limited
async def send_test_message(destination_id: Id, collector: TheCollector, caller: Writer) -> None:
    """424, with the cause, if the service did not take it."""
    await collector.installation.reading(own_destination, caller.user.id, destination_id)
    await send_test(collector.installation, collector.client, caller.user.id, destination_id)


@router.post("/destinations/{destination_id}/retry")
@strictly_limited
async def retry_destination(destination_id: Id, installation: TheInstallation, caller: Writer) -> Retried:
    """Enable it again, and send what has failed."""
    await installation.reading(own_destination, caller.user.id, destination_id)
    count = await installation.writing(
        retry_deliveries, caller.user.id, installation.now(), destination_id=destination_id
    )
    return Retried(deliveries=count)


@router.get("/deliveries")
async def list_deliveries(
    query: Annotated[DeliveryQuery, Query()], installation: TheInstallation, caller: Reader
) -> PageOf[Delivery]:
    """The newest first."""
    return PageOf[Delivery].model_validate(
        await installation.reading(delivery_page, caller.user.id, installation.now(), **dict(query))
    )
