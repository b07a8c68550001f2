"""`doorstep undo`: take back an import or a reparse."""

from typing import Annotated

import typer

from doorstep.cli.shared.collection import finish_up
from doorstep.cli.shared.console import note, say, show_table, when
from doorstep.cli.shared.installation import open_installation

app = typer.Typer()


@app.command()
def undo(
    run: Annotated[
        int | None,
        typer.Argument(min=1, max=2**62, help="Its number. Leave it out to list those that can be undone."),
    ] = None,
) -> None:
    """Take back an import or a reparse, with its events and its unsent alerts."""
    from doorstep.undo.runs import undo_run, undoable_runs

    with open_installation() as installation:
        if run is not None:
            with installation.db.write() as connection:
                undone = undo_run(connection, installation, run)
            say(undone.summary())
            finish_up(installation)
            return
        with installation.db.read() as connection:
            runs, now = undoable_runs(connection), installation.now()
    if not runs:
        say("There is no import or reparse to undo.")
        return
    rows = ([one.id, one.kind, one.file, one.source, when(one.started_at, now), one.outcome] for one in runs)
    show_table(["run", "kind", "file", "source", "started", "outcome"], rows)
    note(f"To take the latest back: doorstep undo {runs[0].id}")
