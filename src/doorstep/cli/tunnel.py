"""`doorstep tunnel`."""

from typing import Annotated

import typer

from doorstep.cli.console import say

app = typer.Typer()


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
    from contextlib import suppress

    from doorstep.ops.tunnel.run import Plan, run_tunnel
    from doorstep.store.home import open_home

    plan = Plan(port=port, allow=allow or (), use_ngrok=ngrok, via=via, repository=github_repo)

    async def run() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task is not None
        with suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(signal.SIGTERM, task.cancel)
        await run_tunnel(home, plan, say)

    with open_home() as home, suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(run())
