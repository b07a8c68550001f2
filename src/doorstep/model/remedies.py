"""What to do about a failure, in the terms of each interface.

Command-line advice belongs in a remedy's `in_terminal` and nowhere else, so it can't reach a page or the API.
"""

from typing import Literal, NamedTuple

Medium = Literal["page", "message", "terminal"]  # a message is the API's, an alert's, or one that is stored


class Remedy(NamedTuple):
    words: str  # fit for any medium
    in_terminal: str | None = None  # with the commands and options
    on_page: str | None = None  # with the labels of the form's fields
    link: tuple[str, str] | None = None  # on a page: its text and its path

    def worded(self, medium: Medium) -> str:
        return {"terminal": self.in_terminal, "page": self.on_page}.get(medium) or self.words


def restated(stored: str, medium: Medium, *remedies: Remedy) -> str:
    """Reword a stored message for a medium, by replacing each remedy's plain words with the medium's."""
    for remedy in remedies:
        stored = stored.replace(remedy.words, remedy.worded(medium))
    return stored


def install_extra(extra: str) -> Remedy:
    return Remedy(
        "Whoever runs Doorstep can install it again with that extra.",
        in_terminal=f"In Doorstep's folder, run: uv tool install --reinstall '.[{extra}]', "
        f"or start it with: uv run --extra {extra} doorstep",
    )


SEE_SOURCES = Remedy("Check its name among the sources.", in_terminal="See `doorstep sources list`.")
