"""Why a request is turned down, where the web app has a status of its own for it."""

from doorstep.model.errors import UsageError


class NotSignedIn(UsageError):
    """The credentials are missing, wrong or out of date."""


class Forbidden(UsageError):
    """The user is known, and may not do this."""


class NotFound(UsageError):
    """Also for what is somebody else's, so that nobody learns that it exists."""


class Conflict(UsageError):
    """It clashes with what is stored."""
