"""The web app, the schedule and the workers in one process."""

import asyncio
import gc
import socket
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import uvicorn

from doorstep.collect.collector import Collector
from doorstep.jobs.server import keep_serving
from doorstep.model import DoorstepError
from doorstep.web.app import create_app

GRACE_SECONDS = 5  # for requests that are under way at the end
THREADS = 40
TURN_SECONDS = 0.0005


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the command handles signals, by cancelling `serve`


async def serve(collector: Collector, host: str, port: int, on_ready: Callable[[str], object]) -> None:
    """Runs until it is cancelled. `on_ready` gets the server's URL; port 0 takes any free one."""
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
    """Requests share this process with the crawl, and should not wait for it."""
    # Workers that queue for the database's writer must leave some threads over.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
    # A request gives up the interpreter at every row that it reads, and then waits out a busy thread's turn.
    sys.setswitchinterval(TURN_SECONDS)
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
