"""Runs an asynchronous server beside a test that blocks, such as one that waits for a subprocess."""

import asyncio
import threading
from contextlib import contextmanager


@contextmanager
def in_thread(server):
    """Enters an asynchronous context manager on an event loop of its own."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield asyncio.run_coroutine_threadsafe(server.__aenter__(), loop).result()
    finally:
        asyncio.run_coroutine_threadsafe(server.__aexit__(None, None, None), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
