"""The market report, as a download."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from doorstep.web.api.market import ReportQuery, market_report
from doorstep.web.security import SignedIn
from doorstep.web.site import TheInstallation

router = APIRouter()


@router.get("/market/report")
async def download_report(
    query: Annotated[ReportQuery, Query()], installation: TheInstallation, caller: SignedIn
) -> Response:
    return await market_report(query, installation, caller)
