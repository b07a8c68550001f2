"""Failures that a user can act on. The command line prints them as one line, with no traceback."""


class DoorstepError(Exception):
    """The message says what went wrong and what to do about it. It never holds a secret."""


class UsageError(DoorstepError):
    """The arguments or settings make no sense."""


class MissingExtra(DoorstepError):
    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(
            f"{purpose} needs the '{extra}' extra. In Doorstep's folder, run: "
            f"uv tool install --reinstall '.[{extra}]'"
        )


class NotSignedIn(UsageError):
    """The credentials are missing, wrong or out of date."""


class Forbidden(UsageError):
    """The user is known, and may not do this."""


class NotFound(UsageError):
    """Also for what is somebody else's, so that nobody learns that it exists."""


class Conflict(UsageError):
    """It clashes with what is stored."""
