"""The files that have systemd or launchd keep Doorstep running."""

import os
import plistlib
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from doorstep.files import replacing
from doorstep.model import UsageError

# What a shell has and a service would lack. Some of it is secret, so the files are private.
_CARRIED_OVER = re.compile(
    r"DOORSTEP_\w+|AWS_\w+|(?i:(https?|all|no)_proxy)|PATH|TZ|SSL_CERT_(FILE|DIR)", re.A
)


@dataclass(frozen=True)
class Service:
    files: dict[Path, bytes]
    commands: list[str]  # that stop whatever was installed before, and start this


def install_service(folder: Path, *, timer: bool) -> Service:
    """Write the systemd or launchd files that run `serve` for good or, with `timer`, `run` every hour.

    The service gets this process's settings.
    """
    folder = folder.absolute()
    command = [sys.executable, "-P", "-m", "doorstep.cli", "run" if timer else "serve"]
    environment = {name: value for name, value in os.environ.items() if _CARRIED_OVER.fullmatch(name)}
    environment |= {"DOORSTEP_HOME": str(folder), "PYTHONUNBUFFERED": "1"}
    if sys.platform == "darwin":
        agents = Path.home() / "Library/LaunchAgents"
        service = launchd_agent(agents, command, environment, folder / "service.log", timer=timer)
    elif sys.platform == "linux":
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        service = systemd_units(config / "systemd/user", command, environment, timer=timer)
    else:
        raise UsageError("This needs systemd or launchd. For Windows, see docs/operations.md.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, content in service.files.items():
        with replacing(path, private=True) as file:
            file.write(content)
    return service


def systemd_units(
    units: Path, command: Sequence[str], environment: Mapping[str, str], *, timer: bool
) -> Service:
    # systemd refuses a program whose own path has a quote in it, but takes any argument.
    words = ["-c", 'exec "$@"', "doorstep", *command]
    service = [
        "[Unit]",
        "Description=Doorstep",
        "",
        "[Service]",
        f"ExecStart=/bin/sh {' '.join(_quoted(word).replace('$', '$$') for word in words)}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in sorted(environment.items())),
        "SyslogIdentifier=doorstep",
        "SuccessExitStatus=130",  # how it ends when it is asked to stop
    ]
    serving, hourly_timer = "doorstep.service", "doorstep-run.timer"
    started, other = (hourly_timer, serving) if timer else (serving, hourly_timer)
    if timer:
        hourly = [
            "[Timer]",
            "OnCalendar=hourly",
            "Persistent=true",
            "",
            "[Install]",
            "WantedBy=timers.target",
        ]
        texts = {"doorstep-run.service": [*service, "Type=oneshot"], started: [*service[:3], *hourly]}
    else:
        texts = {
            started: [*service, "Restart=always", "RestartSec=10", "", "[Install]", "WantedBy=default.target"]
        }
    return Service(
        {units / name: os.fsencode("\n".join([*lines, ""])) for name, lines in texts.items()},
        [
            "systemctl --user daemon-reload",
            *([f"systemctl --user disable --now {other}"] if (units / other).exists() else []),
            f"systemctl --user enable {started}",
            f"systemctl --user restart {started}",
            "loginctl enable-linger  # so that it also runs while you are logged out",
        ],
    )


def launchd_agent(
    agents: Path, command: Sequence[str], environment: Mapping[str, str], log: Path, *, timer: bool
) -> Service:
    label, other = ("doorstep.run", "doorstep.serve") if timer else ("doorstep.serve", "doorstep.run")
    agent = {
        "Label": label,
        "ProgramArguments": list(command),
        "EnvironmentVariables": dict(environment),
        "StandardOutPath": str(log),
        "StandardErrorPath": str(log),
        "RunAtLoad": True,
        # Unlike an interval, a calendar time that was slept through is made up on waking.
        **({"StartCalendarInterval": {"Minute": 0}} if timer else {"KeepAlive": True}),
    }
    path, others_path = agents / f"{label}.plist", agents / f"{other}.plist"
    commands = _unload(label) if path.exists() else []  # launchd never reads a loaded agent's file again
    if others_path.exists():
        commands += [*_unload(other), f"rm {shlex.quote(str(others_path))}"]
    commands.append(f"launchctl bootstrap gui/$UID {shlex.quote(str(path))}")
    return Service({path: plistlib.dumps(agent)}, commands)


def _unload(label: str) -> list[str]:
    """The shell commands that unload a launchd agent and wait for it to go, or `bootstrap` would fail."""
    return [
        f"launchctl bootout gui/$UID/{label} 2>/dev/null",
        f"while launchctl print gui/$UID/{label} >/dev/null 2>&1; do sleep 1; done",
    ]


def _quoted(text: str) -> str:
    escaped = re.sub(r'[\x00-\x1f\x7f"\\]', lambda found: f"\\x{ord(found[0]):02x}", text)
    return f'"{escaped.replace("%", "%%")}"'
