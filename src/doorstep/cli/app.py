"""The root command, and the one place where a failure becomes a line and an exit status."""

import logging
import os
import sys
from glob import glob
from importlib import import_module
from typing import Annotated

import typer

from doorstep.cli.shared.console import complain, start_logging, use_utf8
from doorstep.model import DoorstepError, UsageError
from doorstep.model.heap import share_one_heap

# In the order that --help shows them. Each module has an `app` with its commands.
COMMAND_MODULES = (
    "demo",
    "watch",
    "crawl",
    "imports",
    "undo",
    "parse",
    "export",
    "searches",
    "destinations",
    "commutes",
    "market.commands",
    "market.report",
    "duplicates",
    "places",
    "sources",
    "records.commands",
    "records.lists",
    "serve",
    "assistants",
    "operate",
    "erase",
)

app = typer.Typer(
    name="doorstep",
    help="Track a property market: one history per home, from any listing portal.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMAND_MODULES:
    app.add_typer(import_module(f"doorstep.cli.{name}").app)


@app.callback()
def root(
    debug: Annotated[bool, typer.Option("--debug", help="Log every step, and show tracebacks.")] = False,
) -> None:
    start_logging(debug=debug)


def main() -> None:
    # On matrices as small as ours, numpy's other threads only spin, and take a core from the server.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    share_one_heap()
    use_utf8()
    # --debug belongs to the root command, but people put it last.
    words = sorted(sys.argv[1:], key=lambda word: word != "--debug")
    try:
        app(_with_wildcards_expanded(words) if sys.platform == "win32" else words)
    except BrokenPipeError:  # `doorstep export listings | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        logging.getLogger("doorstep").debug("Traceback:", exc_info=True)
        complain(describe(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _with_wildcards_expanded(words: list[str]) -> list[str]:
    """Expand `*` in the arguments to the files that match.

    Windows' shells leave `*.csv` to the program. Click's way would also rewrite a URL's `%` and `$`.
    """
    return [one for word in words for one in ("*" in word and sorted(glob(word))) or [word]]  # noqa: PTH207


def describe(error: Exception) -> str:
    if isinstance(error, DoorstepError):
        return error.worded("terminal")
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"Unexpected {type(error).__name__}. Run again with --debug, and report what it prints."
