"""What `import` and `reparse` share: `--preview`, and what is said of a run afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.shared.collection import finish_up
from doorstep.cli.shared.console import note, say
from doorstep.cli.shared.installation import open_installation

if TYPE_CHECKING:
    from doorstep.installation import Installation

Previewing = Annotated[bool, typer.Option("--preview", help="Show what would change, and store nothing.")]


@contextmanager
def open_or_rehearse(preview: bool) -> Iterator["Installation"]:
    from doorstep.collect.rehearsal import rehearsal

    with open_installation() as installation:
        if not preview:
            yield installation
            return
        with rehearsal(installation) as scratch:
            yield scratch
        say("This was a preview, so nothing was stored.")


def conclude(installation: "Installation", run_id: int | None, preview: bool) -> None:
    """Show a preview's events. After a real run, say how to undo it, then match and send what is due."""
    from doorstep.collect.run_events import events_of_run

    if not preview:
        if run_id:
            note(f"To take this back: doorstep undo {run_id}")
        finish_up(installation)
        return
    with installation.db.read() as connection:
        events = events_of_run(connection, run_id)
    say(f"Events: {events.total:,}, of which {events.news:,} can send alerts.")
    for line in events.first:
        say(f"  {line}")
    if events.total > len(events.first):
        say(f"  and {events.total - len(events.first):,} more")
