"""What an alert says, in plain text that each channel escapes in its own way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MOST_WARNINGS = 3  # so that a message fits a phone's screen

_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MENTION = re.compile(r"(@|<(?=[!#]))(?=\S)")


class Link(NamedTuple):
    source: str
    url: str


class Attachment(NamedTuple):
    name: str
    html: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    id: str
    headline: str  # such as "New" or "Price drop"
    title: str
    facts: tuple[str, ...] = ()  # price, size and place
    comparison: str | None = None  # how the price compares with similar homes
    terms: tuple[str, ...] = ()  # what else decides: the total cost, floor, furnishing and move-in date
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    photo: str | None = None
    links: tuple[Link, ...] = ()  # the advert that sets the price comes first
    attachment: Attachment | None = None  # a message that has one goes alone
    quiet: bool = False  # without sound, where the channel can
    data: dict[str, Any] = field(default_factory=dict)  # the same for programs

    def heading(self, most: int = 200) -> str:
        return clip(f"{self.headline}: {self.title}", most)

    def lines(self) -> list[str]:
        """What goes between the heading and the links."""
        warnings = (f"⚠ {warning}" for warning in self.warnings[:MOST_WARNINGS])
        lines = (" · ".join(self.facts), *warnings, " · ".join(self.terms), self.comparison, *self.notes[:10])
        return [clip(line, 250) for line in lines if line]

    def summary(self, most: int) -> str:
        return clip(" · ".join(self.lines()), most)

    def text(self) -> str:
        links = (f"{clip(link.source, 40)}: {link.url}" for link in self.links)
        return "\n".join((self.heading(), *self.lines(), *links))


def digest_heading(count: int) -> str:
    return f"{count} alerts from Doorstep"


def all_quiet(messages: Sequence[Message]) -> bool:
    return all(message.quiet for message in messages)


def width(text: str) -> int:
    """A text's length in UTF-16 units, which is how the services count."""
    return len(text.encode("utf-16-le")) // 2


def clip(text: str, most: int) -> str:
    """Make a text one line, without control characters, and cut it to this width with an ellipsis."""
    line = " ".join(_INVISIBLE.sub(" ", text).split())
    if width(line) <= most:
        return line
    return line.encode("utf-16-le")[: 2 * (most - 1)].decode("utf-16-le", "ignore").rstrip() + "…"


def unmentioned(text: str) -> str:
    """Break mentions such as `@everyone` and `<!channel>` with a zero-width space, so they call nobody."""
    return _MENTION.sub("\\1\u200b", text)
