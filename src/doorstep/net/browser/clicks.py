"""Pressing "next" or "load more"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from doorstep.model.text import fold

if TYPE_CHECKING:
    from playwright.async_api import Locator, Page

_BUTTONS = "a, button, [role=button], input[type=button], input[type=submit]"
_DESCRIBE = """buttons => buttons.map(button =>
    button.checkVisibility() && !button.closest('[disabled], [aria-disabled=true], .disabled')
        ? [button.innerText || button.value || '', button.ariaLabel || button.title || '']
        : null)"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Clicks:
    """What to press, and how often at most: a CSS selector's element, or else one with these words."""

    limit: int
    words: Sequence[str] = ()
    selector: str | None = None


async def find_button(page: "Page", clicks: Clicks) -> "Locator | None":
    buttons = page.locator(f"css={clicks.selector or _BUTTONS}")
    # From the last: paging comes after the cards, whose photo galleries have a "next" of their own.
    usable = [(n, labels) for n, labels in enumerate(await buttons.evaluate_all(_DESCRIBE)) if labels][::-1]
    if clicks.selector:
        return buttons.nth(usable[0][0]) if usable else None
    phrases = set(map(_words_of, clicks.words))
    shown = (n for n, (text, _) in usable if _says(text, phrases))
    spoken = (n for n, (_, hidden_label) in usable if _says(hidden_label, phrases))
    return next((buttons.nth(n) for n in (*shown, *spoken)), None)


async def press(button: "Locator") -> None:
    # By script, as a consent banner may cover it.
    await button.evaluate("button => { button.removeAttribute('target'); button.click() }")


def _says(label: str, phrases: set[str]) -> bool:
    """`Load 20 more homes` says "load more", but `Next to the park` doesn't say "next"."""
    words = _words_of(label)
    return bool(words) and any(
        words == each or (" " in each and words.startswith(f"{each} ")) for each in phrases
    )


def _words_of(label: str) -> str:
    """A label of signs alone, such as `›`, stands for itself."""
    return " ".join(re.findall(r"[^\W\d_]+", fold(label))) or label.strip()
