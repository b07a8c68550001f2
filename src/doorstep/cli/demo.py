"""`doorstep demo`."""

import os
import signal
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.console import note, say

if TYPE_CHECKING:
    from doorstep.demo.run import Entrance

app = typer.Typer()


@app.command()
def demo(
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default=False, help="Default: any free port.")
    ] = 0,
) -> None:
    """Try everything on simulated portals. Your own data is not touched."""
    import asyncio

    note("Making up a few months of a housing market. Its homes, prices and portals are not real.")
    from doorstep.demo.run import run_demo

    async def run() -> None:
        task = asyncio.current_task()
        assert task is not None
        with suppress(NotImplementedError, AttributeError):  # Windows
            for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(
                    stop, lambda: task.cancelling() or task.cancel()
                )
        await run_demo(port, _invite, lambda text: say(f"\nAlert from a saved search\n{text}"))

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(run())
    note("Stopped. The demo's data is deleted.")


def _invite(entrance: "Entrance") -> None:
    say(f"\nOpen {entrance.link}\n")
    say(
        f"That link works once. After that, sign in as {entrance.email} with the password {entrance.password}"
    )
    say("Under Sources, Cities shows the sites that it finds in a made-up Delft.")
    say(f"A simulated Telegram chat, whose buttons work, is at {entrance.chat}")
    say("New homes keep arriving, and alerts are printed here. Ctrl-C stops it.")
    if sys.stdout.isatty() and _has_a_desktop():
        threading.Thread(target=webbrowser.open, args=[entrance.link], daemon=True).start()


def _has_a_desktop() -> bool:
    """Whether there is a desktop. Without one, `webbrowser` would open a text browser in the terminal."""
    return sys.platform in ("darwin", "win32") or any(
        map(os.getenv, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))
    )
