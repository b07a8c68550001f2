"""The routes of a key with the scope `extension`, which can call no others."""

import asyncio
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, BackgroundTasks
from pydantic import Field
from sqlalchemy import Connection

from doorstep.accounts.api_keys import revoke_key
from doorstep.accounts.callers import Caller
from doorstep.accounts.users import SCOPES
from doorstep.alerts.held import mark_property
from doorstep.collect.collector import Collector
from doorstep.extension.follows import set_following
from doorstep.extension.visits import only_confirms, read_visit, store_visit, stored_rows
from doorstep.extract.page.dom.document import LARGEST
from doorstep.model import UsageError
from doorstep.normalise import is_web_url
from doorstep.web.api.shapes import Input
from doorstep.web.extension.answers import Choices, PageAnswer, choices_for, page_answer
from doorstep.web.security import needs
from doorstep.web.site import Id, TheCollector, TheInstallation

router = APIRouter(prefix="/extension", tags=["extension"])

OLDEST_PAGE = timedelta(days=30)

Extension = Annotated[Caller, needs("extension")]
Link = Annotated[str, Field(max_length=4000)]


class OpenedPage(Input):
    url: Link
    html: str
    status: int = Field(200, ge=200, le=599)
    age_seconds: float | None = Field(None, ge=0, le=OLDEST_PAGE.total_seconds())
    """How long ago it was shown, so that no two clocks need agree. Without it, it is only looked up."""
    links: list[Link] = Field([], max_length=3000)
    """The page's links, as the browser resolves them. Each card in the answer names its own."""


class ChoicesInput(Input):
    """What is left out stays as it is."""

    favourite: bool | None = None
    hidden: bool | None = None
    following: bool | None = None


@router.post("/pages", max_body_size=LARGEST)
async def send_page(
    opened: OpenedPage, collector: TheCollector, caller: Extension, afterwards: BackgroundTasks
) -> PageAnswer:
    """Says what is known of the page's homes. From a contributor, they also join the history."""
    if not is_web_url(opened.url):
        raise UsageError("A page's address starts with http:// or https://.")
    return await asyncio.to_thread(_take, collector, caller, opened, afterwards)


def _take(
    collector: Collector, caller: Caller, opened: OpenedPage, afterwards: BackgroundTasks
) -> PageAnswer:
    installation, profiles, now = collector.installation, collector.profiles, collector.installation.now()
    # By the role and not by the key, so that a grant needs no new pairing.
    contributes = "contribute" in SCOPES[caller.user.role]
    visit = read_visit(installation, profiles, opened.url, opened.html, opened.status)

    def store(age: float) -> None:
        with installation.db.write() as connection:
            store_visit(connection, installation, visit, now - timedelta(seconds=age))

    with installation.db.read() as connection:
        rows = stored_rows(connection, visit)
    if contributes and opened.age_seconds is not None and (visit.page.listings or visit.row):
        if only_confirms(visit.page, rows):  # so the answer need not wait for a crawl or an import to finish
            afterwards.add_task(store, opened.age_seconds)
        else:
            store(opened.age_seconds)
            with installation.db.read() as connection:
                rows = stored_rows(connection, visit)
    with installation.db.read() as connection:
        return page_answer(
            connection, caller.user, visit.page, rows, opened.links, profiles, now, contributes=contributes
        )


@router.patch("/properties/{property_id}")
async def choose(
    property_id: Id, given: ChoicesInput, installation: TheInstallation, caller: Extension
) -> Choices:
    """Favourite, hide or follow a home."""
    user_id = caller.user.id

    def change(connection: Connection) -> Choices:
        mark_property(connection, user_id, property_id, favourite=given.favourite, hidden=given.hidden)
        if given.following is not None:
            set_following(connection, user_id, property_id, given.following, installation.now())
        return choices_for(connection, user_id, property_id)

    return await installation.writing(change)


@router.delete("/key", status_code=204)
async def unpair(installation: TheInstallation, caller: Extension) -> None:
    """Revokes the key that asks."""
    if caller.key is None:
        raise UsageError("Send the key that is to be revoked.")
    await installation.writing(revoke_key, caller.user.id, caller.key.id)
