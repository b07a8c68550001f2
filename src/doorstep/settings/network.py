"""[network]: politeness and the limits of one request."""

from pydantic import Field

from doorstep.settings.section import Section


class NetworkSettings(Section):
    delay: float = Field(default=1.0, ge=0)
    """The least gap in seconds between two requests to one host."""
    concurrency: int = Field(default=2, ge=1, le=8)
    """Requests in flight to one host."""
    allow_private: tuple[str, ...] = ()
    """Exact `host:port` pairs that may resolve to a private address."""
