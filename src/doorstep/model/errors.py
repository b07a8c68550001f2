"""Failures that a user can act on. The command line prints them as one line, with no traceback."""

from logging import LogRecord

from doorstep.model.remedies import Medium, Remedy, install_extra


class DoorstepError(Exception):
    """An error that says what went wrong and what to do about it, and never holds a secret.

    Where what to do depends on the interface, it is the `remedy`. As a string, the error suits any interface.
    """

    def __init__(self, cause: str = "", remedy: Remedy | None = None) -> None:
        super().__init__(cause)
        self.remedy = remedy

    def __str__(self) -> str:
        return self.worded("message")

    def worded(self, medium: Medium) -> str:
        cause = super().__str__()
        return f"{cause} {self.remedy.worded(medium)}" if self.remedy else cause


def logged_words(record: LogRecord, medium: Medium) -> str:
    """A line of the log, with any error among its arguments worded for the medium."""
    if not (record.args and isinstance(record.args, tuple)):
        return record.getMessage()
    return str(record.msg) % tuple(
        one.worded(medium) if isinstance(one, DoorstepError) else one for one in record.args
    )


class UsageError(DoorstepError):
    """The arguments or settings make no sense."""


class MissingExtra(DoorstepError):
    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(f"{purpose} needs the '{extra}' extra.", install_extra(extra))


class NotSignedIn(UsageError):
    """The credentials are missing, wrong or out of date."""


class Forbidden(UsageError):
    """The user is known, and may not do this."""


class NotFound(UsageError):
    """The thing does not exist, or is somebody else's. The two look alike, so nobody learns what exists."""


class Conflict(UsageError):
    """A change clashes with what is stored."""
