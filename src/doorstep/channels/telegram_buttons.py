"""The buttons under an alert in Telegram, and what comes back when one is pressed."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

LABELS = {"favourite": "Favourite", "hide": "Hide", "applied": "Applied"}

_DATA = re.compile(rf"(undo-)?({'|'.join(LABELS)}):(\d{{1,18}}):(\d{{1,18}})", re.ASCII)


class Press(NamedTuple):
    action: str
    is_on: bool  # what it asks for, so that a second tap on the same button changes nothing
    destination_id: int
    property_id: int


def keyboard(url: str | None, ids: tuple[int, int] | None, done: Collection[str] = ()) -> dict[str, Any]:
    """Build an alert's inline keyboard: a link to `url`, and the action buttons if there are `ids`.

    `ids` are the destination's and the property's. A `done` button has a tick, and undoes itself.
    """
    opening = [{"text": "Open", "url": url}] if url else []
    actions = [
        {
            "text": f"✓ {label}" if action in done else label,
            "callback_data": f"{'undo-' if action in done else ''}{action}:{ids[0]}:{ids[1]}",
        }
        for action, label in LABELS.items()
        if ids
    ]
    return {"inline_keyboard": [row for row in (opening, actions) if row]}


def opened_url(message: dict[str, Any]) -> str | None:
    rows = message.get("reply_markup", {}).get("inline_keyboard", ())
    return next((button["url"] for row in rows for button in row if "url" in button), None)


def read_press(data: str) -> Press | None:
    """Parse a pressed button's data. None if it is malformed, as Telegram passes on whatever is sent."""
    found = _DATA.fullmatch(data)
    return Press(found[2], not found[1], int(found[3]), int(found[4])) if found else None
