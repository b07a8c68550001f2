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
