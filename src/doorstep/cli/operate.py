"""`doorstep status`, `retry`, `prune`, `backup`, `restore`, `service` and `tunnel`."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from doorstep.cli.destinations import MENDING
from doorstep.cli.shared.console import explain_troubles, note, progress, run_in_brief, say, show_table, size
from doorstep.cli.shared.installation import open_installation
from doorstep.model.plain import plain
from doorstep.paths import installation_folder

if TYPE_CHECKING:
    from doorstep.ops.backup import Contents
    from doorstep.ops.status import Status


app = typer.Typer()
service = typer.Typer(help="Keep Doorstep running in the background.", no_args_is_help=True)

app.add_typer(service, name="service")


@app.command()
def status(as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False) -> None:
    """Show each source's health, the backlog, what has failed, and the storage in use."""
    import json

    from doorstep.ops.status import read_status

    with open_installation() as installation:
        found = read_status(installation)
    if as_json:
        say(json.dumps(asdict(found), default=plain))
    else:
        _show_sources(found)
        _show_work(found)


@app.command()
def retry() -> None:
    """Requeue the work that was given up on."""
    import asyncio

    from doorstep.jobs.pipeline import settle
    from doorstep.store.work import requeue_dead_work

    with open_installation() as installation, progress("Retrying") as report:
        with installation.db.write() as connection:
            count = requeue_dead_work(connection, installation.now())
        asyncio.run(settle(installation, report))
    say(f"Work requeued: {count:,}.")
    if count:
        note("Pages are fetched by the next `doorstep run`, or by a `serve` or `watch` that is running.")


@app.command()
def prune() -> None:
    """Clear old pages and records now. The schedule does this daily."""
    from doorstep.jobs.prune import prune as prune_old

    with open_installation() as installation:
        counts = prune_old(installation)
    cleared = ", ".join(f"{name} {counts[name]:,}" for name in ("documents", "runs", "deliveries", "files"))
    say(f"Cleared: {cleared} ({size(counts['bytes'])}).")


@app.command()
def backup(
    target: Annotated[
        Path,
        typer.Argument(
            metavar="[FILE_OR_FOLDER]", help="A folder, or a new .zip file. Default: this folder."
        ),
    ] = Path(),
) -> None:
    """Save the database, raw store, settings and profiles in one file, while Doorstep runs."""
    from doorstep.ops.backup import back_up

    with open_installation() as installation, progress("Saving") as report:
        made = back_up(installation, target, report)
    say(str(made.path))
    note(f"Saved {_in_words(made.contents)} in {size(made.path.stat().st_size)}. It holds your tokens.")
    if made.lost:
        note(f"warning: documents left out as missing or damaged in the raw store: {made.lost:,}")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `doorstep backup` wrote.")],
    force: Annotated[
        bool, typer.Option("--force", help="Replace the data that this installation holds.")
    ] = False,
) -> None:
    """Verify a backup and put it into this home. Stop `serve` and `watch` first."""
    from doorstep.ops.restore import restore as restore_backup

    with progress("Restoring") as report:
        done = restore_backup(installation_folder(), file, force=force, report=report)
    say(f"Restored {_in_words(done.contents)}, as of {done.contents.made_at:%Y-%m-%d %H:%M} UTC.")
    if done.damaged:
        note(f"The database that was here is damaged. It is now {done.damaged}.")
    for path, reason in done.set_beside.items():
        note(f"The backup's {path.stem} is not in use, as {reason}. Take what you need from {path}.")


@service.command()
def install(
    timer: Annotated[bool, typer.Option("--timer", help="Start `doorstep run` hourly, not `serve`.")] = False,
) -> None:
    """Write a systemd user unit, or a launchd agent on macOS, that runs `doorstep serve`."""
    from doorstep.ops.service import install_service
    from doorstep.settings import load_settings

    load_settings(installation_folder())  # a mistake shows here, not in a log
    installed = install_service(installation_folder(), timer=timer)
    for path in installed.files:
        say(f"Wrote {path}")
    say("\n  ".join(["Start it with:", *installed.commands]))


def _in_words(contents: "Contents") -> str:
    return f"{contents.listings:,} listings ({contents.rows:,} rows) and {contents.documents:,} documents"


def _show_sources(found: "Status") -> None:
    if not found.sources:
        say("There are no sources yet. Add one with `doorstep sources add URL`.")
        return
    rows = (
        [
            one.name,
            one.health,
            len(one.feeds),
            f"{one.active:,}",
            f"{one.listings:,}",
            run_in_brief(one.last_run, found.at),
        ]
        for one in found.sources
    )
    show_table(["source", "health", "feeds", "active", "listings", "last run"], rows)
    explain_troubles(found.sources)


def _show_work(found: "Status") -> None:
    checks, storage = found.checks, found.storage
    say(f"Checks: {checks.due:,} due. Last: {run_in_brief(checks.last_run, found.at)}")
    if checks.outgrowing:
        say(f"  The due checks are outgrowing checks.most_per_run ({checks.most_per_run:,}). Raise it.")
    say(f"Backlog: {', '.join(f'{one.due:,} {one.kind}' for one in found.queues if one.due) or 'none'}")
    for queue in found.queues:
        if queue.held_up:
            say(f"  {queue.held_up:,} {queue.kind} held up: {queue.error}")
    dead = [one for one in found.queues if one.dead]
    say("Dead work: `doorstep retry` requeues it" if dead else "Dead work: none")
    for queue in dead:
        say(f"  {queue.dead:,} {queue.kind}: {queue.error}")
    for ailing in found.failing_destinations:
        say(f"Destination {ailing.id}, {ailing.label}, is {ailing.status}: {ailing.error}")
    if found.failing_destinations:
        say(f"  {MENDING}")
    failed = found.failed_deliveries
    say(f"Failed deliveries: {'`doorstep destinations retry` sends them' if failed else 'none'}")
    for one in failed:
        say(f"  {one.count:,} to {one.destination}: {one.error}")
    say(f"Open rejects: {found.open_rejects:,}")
    say(
        f"Storage: database {size(storage.database_bytes)} ({storage.database}), "
        f"raw store {size(storage.raw_bytes)} ({storage.documents:,} documents)"
    )


@app.command()
def tunnel(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1.")] = 8118,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="A host to carry besides those of the feeds.")
    ] = None,
    ngrok: Annotated[
        bool,
        typer.Option("--ngrok", help="Publish it with `ngrok tcp`, which carries the password unencrypted."),
    ] = False,
    via: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Where a VPN or SSH forward of yours publishes it."),
    ] = None,
    github_repo: Annotated[
        str | None,
        typer.Option(
            metavar="OWNER/REPO", help="Keep the URL in this repository's secret PROXY_URL, with `gh`."
        ),
    ] = None,
) -> None:
    """Let a scheduled cloud job reach the portals through this machine's connection."""
    import asyncio
    import signal

    from doorstep.ops.tunnel.run import Plan, run_tunnel

    plan = Plan(port=port, allow=allow or (), use_ngrok=ngrok, via=via, repository=github_repo)

    async def run() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        with suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(signal.SIGTERM, task.cancel)
        await run_tunnel(installation, plan, say)

    with open_installation() as installation, suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(run())
