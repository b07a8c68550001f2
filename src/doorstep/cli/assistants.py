"""`doorstep mcp`: read-only tools for an assistant on this machine."""

import os
from contextlib import suppress

import typer

from doorstep.cli.shared.installation import open_installation

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Give an assistant read-only tools, over standard input and output.

    It reads as the operator, or as the owner of the key in DOORSTEP_API_KEY.
    """
    import asyncio

    from doorstep.web.assistants import require_sdk

    require_sdk()
    from doorstep.web.assistants.server import over_stdio

    with open_installation() as installation, suppress(KeyboardInterrupt):
        asyncio.run(over_stdio(installation, os.environ.get("DOORSTEP_API_KEY")))
