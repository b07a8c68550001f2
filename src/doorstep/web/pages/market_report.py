"""The market report, as a download and as something to be sent monthly."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel

from doorstep.alerts.monthly_reports import send_monthly, stop_monthly
from doorstep.web.api.market_report import ReportQuery, market_report
from doorstep.web.api.shapes import Line
from doorstep.web.pages.render import go_to, own_path
from doorstep.web.security import SignedIn
from doorstep.web.site import TheInstallation

router = APIRouter()


class MonthlyForm(BaseModel):
    place: Line  # a key
    destination: int
    next: str = "/market"


@router.get("/market/report")
async def download_report(
    query: Annotated[ReportQuery, Query()], installation: TheInstallation, caller: SignedIn
) -> Response:
    return await market_report(query, installation, caller)


@router.post("/market/monthly")
async def start_sending(
    request: Request, installation: TheInstallation, caller: SignedIn, form: Annotated[MonthlyForm, Form()]
) -> Response:
    await installation.writing(
        send_monthly, caller.user.id, form.place, [form.destination], installation.now()
    )
    return go_to(request, own_path(form.next), "The report will be sent each month.")


@router.post("/market/monthly/stop")
async def stop_sending(
    request: Request, installation: TheInstallation, caller: SignedIn, form: Annotated[MonthlyForm, Form()]
) -> Response:
    await installation.writing(stop_monthly, caller.user.id, form.place, form.destination)
    return go_to(request, own_path(form.next), "Stopped.")
