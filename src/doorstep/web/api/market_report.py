"""The market report. It is a page, so it stands apart from the figures that assistants are offered."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse
from sqlalchemy import Connection

from doorstep.market import Span, find_place_key
from doorstep.market.report import Report, make_report
from doorstep.web.api.market import Day, read_figures
from doorstep.web.api.shapes import Input, Line
from doorstep.web.security import Reader
from doorstep.web.site import TheInstallation

router = APIRouter(prefix="/market", tags=["market"])


class ReportQuery(Input):
    place: Line
    period: Span = "month"
    day: Day | None = None
    """The last period with data up to this day. Without it, the latest."""


@router.get("/report", response_class=HTMLResponse)
async def market_report(
    query: Annotated[ReportQuery, Query()], installation: TheInstallation, _: Reader
) -> HTMLResponse:
    """A place's report: one page that needs no other file."""

    def read(db: Connection) -> Report:
        key = find_place_key(db, query.place)
        return make_report(db, key, installation.now().date(), query.period, query.day)

    report = await read_figures(installation, read)
    return HTMLResponse(
        report.html, headers={"Content-Disposition": f'attachment; filename="{report.file_name}"'}
    )
