"""Owners' details, and the documents that hold them, are for the roles that the settings name."""

import asyncio
import re
from typing import Annotated

from fastapi import Depends, Request, Response

from doorstep.catalog.browsing_signals import get_document
from doorstep.model.refusals import Forbidden
from doorstep.store.home import Home
from doorstep.web.security import caller_of
from doorstep.web.site import home_of


async def _sees_owners(request: Request) -> bool:
    caller = caller_of(request)
    return caller is not None and caller.user.role in home_of(request).settings.records.owner_details_for


SeesOwners = Annotated[bool, Depends(_sees_owners)]


async def download_document(home: Home, document_id: int, *, owners: bool) -> Response:
    """Always a download: a county's HTML must never run as this site."""
    if not owners:
        raise Forbidden("Documents name owners, and your role may not see owners' details.")
    document = await home.reading(get_document, document_id)
    content = await asyncio.to_thread(home.raw.get, document["hash"])
    name = re.sub(r"[^\w.-]+", "_", document["url"].partition("?")[0].rpartition("/")[2], flags=re.ASCII)[
        -100:
    ]
    if name.lower().endswith(".shp"):
        name += ".zip"
    headers = {"Content-Disposition": f'attachment; filename="{name or "document"}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)
