"""The web app, put together, and served in one process with the schedule and the workers."""

import asyncio
import gc
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from doorstep.collect.collector import Collector
from doorstep.jobs.server import keep_serving
from doorstep.model import DoorstepError
from doorstep.model.threads import take_short_turns
from doorstep.web import api, assistants, extension, hosted, pages
from doorstep.web.errors import handle_errors
from doorstep.web.limits import Limiter
from doorstep.web.metrics import measure
from doorstep.web.middleware import BodyLimit, ETags, Shield
from doorstep.web.security import guard

GRACE_SECONDS = 5  # for requests that are under way at the end
THREADS = 40


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the command handles signals, by cancelling `serve`


async def serve(collector: Collector, host: str, port: int, on_ready: Callable[[str], object]) -> None:
    """Run the web server and the workers until cancelled. `on_ready` gets the URL; port 0 is any free one."""
    with _listen(host, port) as listener:
        url = _url(host, listener.getsockname()[1])
        config = uvicorn.Config(
            create_app(collector, url),
            log_config=None,
            access_log=False,  # paths hold one-time tokens
            proxy_headers=False,  # the app decides whom to believe
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        server = _Server(config)
        _favour_requests()
        web = asyncio.create_task(server.serve([listener]))
        workers = asyncio.create_task(keep_serving(collector))
        try:
            on_ready(url)  # the socket is listening, so an early request waits and is not refused
            done, _ = await asyncio.wait([web, workers], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            server.should_exit = True
            workers.cancel()
            await asyncio.gather(web, workers, return_exceptions=True)


def _favour_requests() -> None:
    """Tune threads and garbage collection, so that requests don't wait for the crawl in this process."""
    # Workers that queue for the database's writer must leave some threads over.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    take_short_turns()
    gc.freeze()  # or each full collection walks all the imported code


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise DoorstepError(f"Can't listen on {host}, port {port}: {cause}. Try --host or --port.") from None
    # Connections inherit it. Without it, a body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def create_app(collector: Collector, own_url: str = "http://127.0.0.1:8000") -> FastAPI:
    """Build the web app. `own_url` is where it listens, and starts its links unless a public URL is set."""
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
    app.include_router(assistants.router)
    extension.install(app)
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
