"""What the buttons under an alert do."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from doorstep.alerts.held import mark_property
from doorstep.bot.chats import Link
from doorstep.channels.telegram_buttons import Press
from doorstep.history.properties import surviving_id
from doorstep.search.applications import set_application
from doorstep.search.marks import Mark, marks_of, progress

_ANSWERS = {
    ("favourite", True): "It is among your favourites.",
    ("favourite", False): "It is no longer a favourite.",
    ("hide", True): "Hidden. You will hear no more of this home.",
    ("hide", False): "It is no longer hidden.",
    ("applied", True): "Noted: you have applied.",
    ("applied", False): "Noted: you have not applied.",
}


class Answer(NamedTuple):
    text: str
    done: list[str] | None = None  # the buttons that now have a tick


def obey_press(connection: Connection, links: Sequence[Link], press: Press | None) -> Answer:
    owners = {link.destination_id: link.owner_id for link in links}
    if press is None or press.destination_id not in owners:
        return Answer("This chat is not linked to that alert.")
    owner_id, property_id = owners[press.destination_id], surviving_id(connection, press.property_id)
    if property_id is None:
        return Answer("Doorstep does not know that home.")
    mark, text = (
        marks_of(connection, owner_id, [property_id])[property_id],
        _ANSWERS[press.action, press.is_on],
    )
    if press.action != "applied":
        field = "hidden" if press.action == "hide" else "favourite"
        mark = mark_property(connection, owner_id, property_id, **{field: press.is_on})
    elif progress(mark.application) > progress("applied"):  # an old alert's button must not lose a viewing
        text = f"Its status stays “{mark.application}”. Change it on the home's page."
    elif press.is_on or mark.application == "applied":
        mark = set_application(connection, owner_id, property_id, "applied" if press.is_on else None)
    return Answer(text, _done(mark))


def _done(mark: Mark) -> list[str]:
    states = {"favourite": mark.favourite, "hide": mark.hidden, "applied": mark.has_applied}
    return [action for action, is_on in states.items() if is_on]
