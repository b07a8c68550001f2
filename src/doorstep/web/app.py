"""The web app, put together."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from doorstep.collect.collector import Collector
from doorstep.web import api, hosted, pages
from doorstep.web.errors import handle_errors
from doorstep.web.limits import Limiter
from doorstep.web.metrics import measure
from doorstep.web.middleware import BodyLimit, ETags, Shield
from doorstep.web.security import guard


def create_app(collector: Collector, own_url: str = "http://127.0.0.1:8000") -> FastAPI:
    """`own_url` is where it listens: the start of the links that it hands out, short of a public URL."""
    settings = collector.installation.settings
    app = FastAPI(
        title="Doorstep",
        summary="One history per home, from any listing portal.",
        version=version("doorstep"),
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        dependencies=[Depends(guard)],
    )
    app.state.collector, app.state.own_url, app.state.limiter = collector, own_url, Limiter(settings)
    handle_errors(app)
    api.install(app)
    hosted.install(app, settings)
    pages.install(app)
    # The last to be added is the first to see a request.
    app.add_middleware(BodyLimit)
    app.add_middleware(ETags)
    measure(app, collector.installation)
    app.add_middleware(Shield, settings, own_url)
    proxies = [str(network) for network in settings.web.trusted_proxies]
    app.add_middleware(ProxyHeadersMiddleware, proxies)
    return app
