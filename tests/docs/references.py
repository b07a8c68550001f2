"""Writes the command and settings references from the code: `python -m tests.docs.references`."""

import json
import re
from collections import Counter
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from typer.main import get_command

from doorstep.cli.app import app
from doorstep.model.duration import write_duration
from doorstep.settings import Settings
from doorstep.settings.sections import SourceSettings

DOCS = Path(__file__).resolve().parents[2] / "docs"

COMMANDS_INTRO = """\
# Commands

Results go to standard output; progress and logs go to standard error. `--debug`, on any command, logs
every step and shows tracebacks.

| exit status | meaning |
| --- | --- |
| 0 | done, also with rejects, and when a scheduled run is skipped as offline or not yet due |
| 1 | failed, or blocked by a portal |
| 2 | wrong usage, or a wrong setting |

## Shared options

These mean the same in each command that lists them as shared.
"""

SETTINGS_INTRO = """\
# Configuration

Doorstep needs no configuration. Its data lives in the folder that `DOORSTEP_HOME` names, by default your
platform's user data folder, such as `~/.local/share/doorstep`. Settings go in `doorstep.toml` there. An
unknown setting is an error.

```toml
[network]
delay = 2

[sources.funda]
proxy = "http://192.168.1.20:3128"
```

An environment variable outranks the file: `DOORSTEP_DATABASE_URL` for `database_url`, and
`DOORSTEP_NETWORK__DELAY`, with two underscores, for `delay` under `[network]`. A length of time is text
such as `"30s"`, `"2m"`, `"6h"` or `"45d"`.
"""


def table(headers, rows):
    cells = [[" ".join(str(cell).split()).replace("|", r"\|") for cell in row] for row in rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in [headers, ["---"] * len(headers), *cells])


def leaves(command, name="doorstep"):
    if not hasattr(command, "commands"):
        yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from leaves(child, f"{name} {word}")


def option_row(option):
    choices = (
        "|".join(get_args(next(iter(get_args(kind)), None)) or get_args(kind))
        if "Literal" in str(kind := option.type_descriptor.annotation)
        else ""
    )
    value = "" if option.is_flag else f" {option.metavar or choices or option.name.upper()}"
    shown = option.default is not None and not option.is_flag and option.show_default
    meaning = (option.help or "") + (f" Default: `{option.default}`." if shown else "")
    return f"`{', '.join(option.opts + option.secondary_opts)}{value}`", meaning


def bullets(rows):
    return "".join(
        f"- {' '.join(f'{name}: {meaning}'.split()).removesuffix(':')}\n" for name, meaning in rows
    )


def parameters(command, kind):
    return [
        one for one in command.params if one.param_type_name == kind and not getattr(one, "hidden", False)
    ]


def filter_names(commands):
    search, watch = (
        {one.name for one in commands[f"doorstep {name}"].params} for name in ("search", "watch")
    )
    return search & watch


def shared_options(rows):
    """The options that three or more commands word alike, with one wording for each flag."""
    shared = {}
    for (name, meaning), count in Counter(rows).most_common():
        if count >= 3:
            shared.setdefault(flag_of(name), (name, meaning))
    return sorted(shared.values())


def flag_of(name):
    return re.match(r"`([\w-]+)", name)[1]


def commands_page():
    commands = dict(leaves(get_command(app)))
    filters = filter_names(commands)
    filtered = {name for name, command in commands.items() if filters <= {one.name for one in command.params}}
    options = {
        name: [
            option_row(one)
            for one in parameters(command, "option")
            if not (name in filtered and one.name in filters)
        ]
        for name, command in commands.items()
    }
    shared = shared_options(chain(*options.values()))
    parts = [COMMANDS_INTRO, bullets(shared)]
    for name, command in commands.items():
        arguments = parameters(command, "argument")
        rows = [(f"`{one.metavar or one.name.upper()}`", one.help or "") for one in arguments]
        rows += [row for row in options[name] if row not in shared]
        also = ["The [filters](filters.md)."] * (name in filtered)
        if flags := [f"`{flag_of(row[0])}`" for row in options[name] if row in shared]:
            also.append(f"[Shared](#shared-options): {', '.join(flags)}.")
        listed = bullets(rows) + "".join(f"- {line}\n" for line in also)
        parts += [f"## {name}\n", f"{' '.join(command.help.split())}\n", *filter(None, [listed])]
    return "\n".join(parts)


def written(value):
    if isinstance(value, timedelta):
        return write_duration(value)
    return value.model_dump() if isinstance(value, BaseModel) else str(value)


def settings_tables(model, heading):
    rows, sections = [], []
    for name, field in model.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if isinstance(default, BaseModel):
            sections += settings_tables(type(default), f"[{name}]")
        elif name != "sources":
            shown = (
                ""
                if default in (None, (), {}, [])
                else f"`{json.dumps(default, default=written, ensure_ascii=False)}`"
            )
            rows.append((f"`{name}`", shown, field.description or ""))
    return [f"## {heading}\n", table(["setting", "default", "meaning"], rows)] * bool(rows) + sections


def settings_page():
    tables = settings_tables(Settings, "At the top") + settings_tables(SourceSettings, "[sources.NAME]")
    return "\n".join([SETTINGS_INTRO, *tables])


PAGES = {"commands.md": commands_page, "configuration.md": settings_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), encoding="utf-8")
