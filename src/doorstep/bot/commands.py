"""The commands that a bot answers. They concern only the searches that send to the chat."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from doorstep.alerts.coverage import is_covered, sources_lost
from doorstep.alerts.destinations import owned_destinations
from doorstep.alerts.searches import Search, list_searches, pause_search, resume_search
from doorstep.bot.chats import Link
from doorstep.channels.message import clip
from doorstep.installation import Installation
from doorstep.store.users import alerts_paused

MOST_LISTED = 25
HELP = (
    "/searches lists the searches that send here.\n"
    "/pause pauses them all, and /pause 3 only search 3.\n"
    "/resume starts them again.\n"
    "/status says whether alerts can reach you."
)

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s+(.*))?", re.DOTALL)


class Command(NamedTuple):
    name: str
    bot: str  # in a group, it may be meant for another
    argument: str


def read_command(text: str) -> Command | None:
    found = _COMMAND.fullmatch(text.strip())
    return Command(found[1].lower(), (found[2] or "").lower(), found[3] or "") if found else None


def obey_command(
    connection: Connection, installation: Installation, links: Sequence[Link], command: Command
) -> str:
    """Carry out a chat's command on the searches that send there, and return the reply."""
    if command.name not in ("searches", "pause", "resume", "status"):
        return HELP
    here = {link.destination_id for link in links}
    searches = [
        search
        for owner_id in dict.fromkeys(link.owner_id for link in links)
        for search in list_searches(connection, owner_id)
        if not here.isdisjoint(search.destination_ids)
    ]
    if not searches:
        return "No search sends its alerts here. Choose this chat as a search's destination."
    if command.name == "searches":
        return _listed([f"{_title(one)}{' (paused)' if one.paused else ''}" for one in searches])
    if command.name == "status":
        held = _holdups(connection, installation, links)
        return _listed(
            [*held, *(f"{_title(one)}: {_state(connection, installation, one)}" for one in searches)]
        )
    if not (chosen := _chosen(searches, command.argument)):
        return f"No search here is called “{clip(command.argument, 60)}”. /searches lists them."
    for search in chosen:
        change = pause_search if command.name == "pause" else resume_search
        change(connection, search.owner_id, search.name, installation.now())
    return _listed([f"{_title(one)} is {'paused' if command.name == 'pause' else 'on'}." for one in chosen])


def _chosen(searches: list[Search], wanted: str) -> list[Search]:
    """The searches that a command names by number or name, or all of them if it names none."""
    by_number = [one for one in searches if str(one.id) == wanted]
    return by_number or [one for one in searches if wanted.casefold() in ("", one.name.casefold())]


def _holdups(connection: Connection, installation: Installation, links: Sequence[Link]) -> list[str]:
    found = []
    for link in links:
        [destination] = owned_destinations(connection, link.owner_id, [link.destination_id])
        if not destination.is_on:
            found.append(f"This destination is {destination.status}, so nothing is sent here.")
        if alerts_paused(connection, installation.settings, link.owner_id):
            found.append("Your alerts are paused until you subscribe.")
    return found


def _state(connection: Connection, installation: Installation, search: Search) -> str:
    if search.paused:
        return "paused."
    lost = clip(", ".join(sources_lost(connection, search)), 60)
    if not is_covered(connection, search, installation.now()):
        return f"no working feed covers it{f', as there is trouble with {lost}' if lost else ''}."
    return f"on, but there is trouble with {lost}." if lost else "on."


def _title(search: Search) -> str:
    return f"{search.id}. {clip(search.name, 50)}"


def _listed(lines: Sequence[str]) -> str:
    more = [f"And {len(lines) - MOST_LISTED} more."] if len(lines) > MOST_LISTED else []
    return "\n".join([*lines[:MOST_LISTED], *more])
