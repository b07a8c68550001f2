"""[alerts]: how deliveries are sent."""

from datetime import timedelta

from pydantic import Field, SecretStr

from doorstep.settings.section import Duration, Section

_WEB_URL = r"^https?://[!-~]+$"


class AlertSettings(Section):
    smtp_url: SecretStr | None = None
    """The mail server for destinations that are only an address, as `mailtos://user:password@example.com`."""
    public_url: str | None = Field(default=None, pattern=_WEB_URL)
    """Where recipients reach this Doorstep. With it, e-mails have a one-click unsubscribe link."""
    telegram_token: SecretStr | None = None
    """The token of a bot of your own. With it, users link their Telegram chat to that bot in one press."""
    telegram_url: str = Field(default="https://api.telegram.org", pattern=_WEB_URL)
    """The base of Telegram's Bot API."""
    discord_url: str = Field(default="https://discord.com/api/v10", pattern=_WEB_URL)
    """The base of Discord's API."""
    timeout: Duration = timedelta(seconds=15)
    """How long a service gets to take one message."""
    attempts: int = Field(default=16, ge=1)
    """How often a delivery is tried before it is marked as failed. The default spans about five hours."""
    digest_over: int = Field(default=5, ge=1)
    """When more alerts than this wait for one destination, they go as a digest."""
