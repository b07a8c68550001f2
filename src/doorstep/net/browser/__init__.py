"""Pages that need JavaScript, read in the system's Chromium. The client makes every request for it."""

from doorstep.net.browser.chromium import browser_available, require_browser
from doorstep.net.browser.pages import Clicks, Rendered, Step, render

__all__ = ["Clicks", "Rendered", "Step", "browser_available", "render", "require_browser"]
