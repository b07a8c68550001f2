"""`/healthz`, and `/metrics` for Prometheus."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, FastAPI, Request, Response
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from pydantic import BaseModel
from sqlalchemy import select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from doorstep.accounts.callers import Caller
from doorstep.installation import Installation
from doorstep.ops.status import gauge_queries
from doorstep.web.security import needs, public, unlimited
from doorstep.web.site import TheInstallation

router = APIRouter(tags=["health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
@public
@unlimited
async def health(installation: TheInstallation) -> Health:
    """503 if the database does not answer."""
    await installation.reading(lambda connection: connection.scalar(select(1)))
    return Health()


@router.get("/metrics", response_class=Response)
def metrics(request: Request, _: Annotated[Caller, needs("metrics")]) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def measure(app: FastAPI, installation: Installation) -> None:
    registry = app.state.metrics = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Stored(installation))
    seconds = Histogram(
        "doorstep_request_seconds", "Time to answer a request.", ["route", "status"], registry=registry
    )
    app.add_middleware(_Timing, seconds)
    app.include_router(router)


class _Timing:
    def __init__(self, app: ASGIApp, seconds: Histogram) -> None:
        self.app, self.seconds = app, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, send_noted)
        finally:
            # The route's name: a path may hold a token, and would make a series for every id.
            route = getattr(scope.get("endpoint"), "__name__", "other")
            self.seconds.labels(route, status).observe(time.perf_counter() - started)


class _Stored:
    """Collects gauges from the database at each scrape, so they hold for every process that shares it."""

    def __init__(self, installation: Installation) -> None:
        self.installation = installation

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self.installation.db.read() as connection:
            for name, meaning, query in gauge_queries(self.installation.now()):
                labels = list(query.selected_columns.keys())[:-1]
                gauge = GaugeMetricFamily(f"doorstep_{name}", meaning, labels=labels)
                for *values, amount in connection.execute(query.group_by(*labels)):
                    gauge.add_metric(values, amount.timestamp() if isinstance(amount, datetime) else amount)
                yield gauge
