"""Why a request got no response. A message names the host, but never a whole URL, which may be a secret."""

from datetime import UTC, datetime

from doorstep.model import DoorstepError


class FetchError(DoorstepError):
    pass


class Unreachable(FetchError):
    """It may work later. `offline`: the name didn't resolve, or there is no route."""

    def __init__(self, message: str, *, offline: bool = False, worth_retrying: bool = False) -> None:
        super().__init__(message)
        self.offline = offline
        self.worth_retrying = worth_retrying


class Disallowed(FetchError):
    """By the host's robots.txt."""


class Refused(FetchError):
    """By Doorstep itself: a private address, a URL that isn't HTTP, or too many redirects."""


class TooLarge(FetchError):
    pass


class Paused(FetchError):
    def __init__(self, host: str, until: datetime) -> None:
        super().__init__(
            f"Requests to {host} are paused until {until.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC, "
            "as it asked for a rest or kept failing."
        )
        self.until = until
