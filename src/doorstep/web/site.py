"""What every route can reach, as FastAPI dependencies."""

from typing import Annotated

from fastapi import Depends, Form, Path, Request

from doorstep.collect.collector import Collector
from doorstep.installation import Installation

LARGEST_ID = 2**53 - 1


def collector_of(request: Request) -> Collector:
    collector: Collector = request.app.state.collector
    return collector


def installation_of(request: Request) -> Installation:
    return collector_of(request).installation


def site_url(request: Request) -> str:
    """The site's URL, for links that leave the browser. Never from the Host header, which can be forged."""
    url: str = installation_of(request).settings.alerts.public_url or request.app.state.own_url
    return url.rstrip("/")


def is_for_programs(request: Request) -> bool:
    path: str = request.scope["path"]
    return path.startswith("/api/") or path in ("/mcp", "/metrics", "/healthz", "/openapi.json")


# Asynchronous, as FastAPI would send a plain function to a thread.
async def _collector(request: Request) -> Collector:
    return collector_of(request)


async def _installation(request: Request) -> Installation:
    return installation_of(request)


TheCollector = Annotated[Collector, Depends(_collector)]
TheInstallation = Annotated[Installation, Depends(_installation)]
Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]
Text = Annotated[str, Form()]
Checkbox = Annotated[bool, Form()]
