"""`doorstep worker` and `doorstep migrate-to`."""

from contextlib import suppress
from typing import Annotated

import typer

from doorstep.cli.console import note, progress, say
from doorstep.cli.running import collecting

app = typer.Typer()

_QUEUES = (
    "Only these, with commas between them: collect, extract, match, upkeep, telegram, discord, email, "
    "webhook, apprise, or alerts for those five. Default: all."
)


@app.command()
def worker(queues: Annotated[list[str] | None, typer.Option(metavar="NAMES", help=_QUEUES)] = None) -> None:
    """Do a cluster's work until stopped. Needs PostgreSQL and a broker."""
    from doorstep.jobs.cluster.broker import Broker
    from doorstep.jobs.cluster.queues import choose_queues
    from doorstep.jobs.cluster.worker import work_queues
    from doorstep.paths import home_folder
    from doorstep.settings import load_settings

    chosen, settings = choose_queues(queues or []), load_settings(home_folder())
    Broker(settings)  # refuses before a SQLite home is made
    if not (settings.raw_url or "").startswith("s3://"):
        note("warning: the raw store is a folder, which every process must share. See DOORSTEP_RAW_URL.")
    with suppress(KeyboardInterrupt):
        collecting(lambda it: work_queues(it, chosen, lambda: say(f"Working on: {', '.join(chosen)}")))
    note("Stopped.")


@app.command("migrate-to")
def migrate_to(
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty PostgreSQL database.")],
    raw: Annotated[
        str | None, typer.Option(metavar="s3://BUCKET/PREFIX", help="Copy the raw store too, to here.")
    ] = None,
) -> None:
    """Copy this SQLite home to PostgreSQL and S3, and verify the copy. The original stays as it is."""
    from doorstep.ops.moving import move_home
    from doorstep.paths import home_folder

    with progress("Copying") as report:
        moved = move_home(home_folder(), url, raw, report)
    documents = f" and {moved.documents:,} documents" if raw else ""
    say(f"Copied and verified {moved.rows:,} rows{documents}.")
    if moved.lost:
        note(f"warning: documents left out as missing or damaged in the raw store: {moved.lost:,}")
    # Not variables: a service or a cron line that lacked them would go on with the old data.
    say(f"To use the copy, put this at the top of {home_folder() / 'doorstep.toml'}:")
    say(f'  database_url = "{moved.shown_url}"')
    say(f'  raw_url = "{raw}"' if raw else "The raw store stays where it is.")
    if ":***@" in moved.shown_url:
        say("Write the password in place of ***.")
