"""Finding Chromium, and starting it with no network of its own."""

import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from doorstep.model import DoorstepError, MissingExtra, Remedy
from doorstep.settings.sections import NetworkSettings

if TYPE_CHECKING:
    from playwright.async_api import Browser

PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
FLAGS = (
    # What the relay doesn't carry, such as a WebSocket, gets nowhere. The rule covers IP addresses too.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
)


def require_browser(settings: NetworkSettings) -> str:
    """Return Chromium's path, or raise an error that says what to install."""
    if find_spec("playwright") is None:
        raise MissingExtra("browser", "A page that is built by JavaScript")
    names = [settings.chromium] if settings.chromium else PROGRAMS
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    raise DoorstepError(
        f"The setting network.chromium names {settings.chromium}, which is not a program."
        if settings.chromium
        else "A page that is built by JavaScript needs Chromium. Install it (apt install chromium), "
        "or give its path in the setting network.chromium."
    )


@asynccontextmanager
async def running_chromium(program: str) -> AsyncIterator["Browser"]:
    """Start Chromium for the length of the block, with no network of its own.

    Playwright and Chromium are each driven through a pipe, and end when it closes, even by a kill.
    """
    from playwright.async_api import Error, async_playwright

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses to run as root
    async with async_playwright() as playwright:
        try:
            browser = await playwright.chromium.launch(
                executable_path=program, args=FLAGS, chromium_sandbox=not is_root
            )
        except Error as error:
            raise DoorstepError(
                f"{program} did not start.",
                Remedy("Check that it starts by hand.", in_terminal="Run again with --debug to see why."),
            ) from error
        async with browser:
            yield browser
