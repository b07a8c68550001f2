"""[sources.NAME]: what differs for one source."""

from pydantic import Field, SecretStr

from doorstep.settings.checks import CheckInterval
from doorstep.settings.section import Section


class SourceSettings(Section):
    proxy: SecretStr | None = None
    """The proxy URL for this source's requests."""
    browser: bool = False
    """Always read this source's pages in the browser."""
    check_intervals: tuple[CheckInterval, ...] | None = Field(default=None, min_length=1)
    """Replaces `checks.intervals`."""
