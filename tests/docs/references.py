"""Writes the command and settings references from the code: `python -m tests.docs.references`."""

import json
from datetime import timedelta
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


def commands_page():
    commands = dict(leaves(get_command(app)))
    filters = {one.name for one in commands["doorstep search"].params}
    filters &= {one.name for one in commands["doorstep watch"].params}
    parts = [COMMANDS_INTRO]
    for name, command in commands.items():
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        options = [one for one in command.params if one.param_type_name == "option" and not one.hidden]
        takes_filters = filters <= {one.name for one in options}
        rows = [(f"`{one.metavar or one.name.upper()}`", one.help or "") for one in arguments]
        rows += [option_row(one) for one in options if not (takes_filters and one.name in filters)]
        also = " It takes the [filters](filters.md) too." if takes_filters else ""
        parts += [f"## {name}\n", f"{' '.join(command.help.split())}{also}\n"]
        parts += [table(["takes", "meaning"], rows)] if rows else []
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
