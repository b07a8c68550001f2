"""[network]: politeness and the limits of one request."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from doorstep.settings.section import Section


def _host_and_port(text: str) -> str:
    found = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})", text.strip())
    if not found or not 0 < int(found[1]) < 65536:
        raise ValueError("give a host and its port, such as 192.168.1.20:8080")
    return found[0]


class NetworkSettings(Section):
    delay: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    """The least gap in seconds between two requests to one host."""
    concurrency: int = Field(default=2, ge=1, le=8)
    """Requests in flight to one host."""
    timeout: float = Field(default=30, gt=0, allow_inf_nan=False)
    """Seconds for one request, its whole body included."""
    retries: int = Field(default=2, ge=0, le=5)
    """Further tries after a 429, a 5xx, a timeout or a lost connection."""
    max_bytes: int = Field(default=20_000_000, gt=0)
    """The largest body that is read, once decompressed."""
    user_agents: tuple[Annotated[str, Field(pattern=r"^[ -~]+$")], ...] = ()
    """User-Agent headers to use in rotation, instead of Doorstep's own."""
    proxy: SecretStr | None = None
    """The proxy URL for requests to portals. Unlike `HTTPS_PROXY`, it leaves alerts and S3 alone."""
    allow_private: tuple[Annotated[str, AfterValidator(_host_and_port)], ...] = ()
    """Exact `host:port` pairs that may resolve to a private address."""
    chromium: str | None = None
    """The browser's program. Without it, Chromium or Chrome is looked for on `PATH`."""
