"""Pages that need JavaScript, read in the system's Chromium. The client makes every request for it."""

from doorstep.net.browser.chromium import require_browser
from doorstep.net.browser.pages import Clicks, Rendered, Step, render

__all__ = ["Clicks", "Rendered", "Step", "render", "require_browser"]
