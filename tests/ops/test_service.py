import os
import plistlib
import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from doorstep.ops.service import install_service, systemd_units
from tests.support.marks import sqlite_only
from tests.support.needs import program

AWKWARD = '/my files/100%h "it\'s" $HOME \\ é\nExecStart=evil'


def words(line):
    """A unit's quoted words, as systemd reads them."""
    unescaped = (
        re.sub(r"\\x(..)", lambda found: chr(int(found[1], 16)), word) for word in re.findall('"(.*?)"', line)
    )
    return [re.sub("%(.)", lambda found: {"%": "%"}[found[1]], word) for word in unescaped]


def test_awkward_paths_reach_the_program_as_they_were(tmp_path):
    command = [sys.executable, "-c", "import sys; print(sys.argv[1], end='')", AWKWARD]
    [unit] = systemd_units(tmp_path, command, {"DOORSTEP_HOME": AWKWARD}, timer=False).files.values()
    lines = unit.decode().splitlines()
    [start], [setting] = ([one for one in lines if one.startswith(key)] for key in ("Exec", "Environment"))
    assert words(setting) == [f"DOORSTEP_HOME={AWKWARD}"]
    arguments = [word.replace("$$", "$") for word in words(start)]
    assert subprocess.check_output(["/bin/sh", *arguments], encoding="utf-8") == AWKWARD


@pytest.mark.parametrize("timer", [False, True])
def test_systemd_itself_accepts_the_units(tmp_path, timer):
    service = systemd_units(tmp_path, [AWKWARD, "serve"], {"DOORSTEP_HOME": AWKWARD}, timer=timer)
    for path, content in service.files.items():
        path.write_bytes(content)
    verified = subprocess.run(
        [program("systemd-analyze"), "verify", "--man=no", *service.files], capture_output=True, text=True
    )
    assert verified.returncode == 0, verified.stderr
    assert "doorstep" not in verified.stderr


@sqlite_only
def test_the_installed_unit_is_private_and_runs_with_the_shells_settings(doorstep, tmp_path):
    doorstep.environment |= {"XDG_CONFIG_HOME": str(tmp_path), "AWS_SECRET_ACCESS_KEY": "hush", "OTHER": "x"}
    said = doorstep("service", "install", "--timer").stdout
    assert "enable doorstep-run.timer" in said
    assert "hush" not in said
    unit = tmp_path / "systemd/user/doorstep-run.service"
    assert stat.S_IMODE(unit.stat().st_mode) == 0o600
    lines = unit.read_text().splitlines()
    environment = dict(words(one)[0].split("=", 1) for one in lines if one.startswith("Environment"))
    assert (environment["AWS_SECRET_ACCESS_KEY"], environment["PYTHONUNBUFFERED"]) == ("hush", "1")
    assert "OTHER" not in environment
    [start] = [one for one in lines if one.startswith("ExecStart")]
    subprocess.run(["/bin/sh", *words(start.replace("$$", "$"))], env=environment, check=True, cwd="/")
    assert (doorstep.folder / "doorstep.db").exists()


def test_macos_gets_a_private_launchd_agent(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    [path] = install_service(Path("a <b> & 'c'"), timer=False).files
    agent = plistlib.loads(path.read_bytes())
    assert (path.parent, path.stat().st_mode & 0o777) == (tmp_path / "Library/LaunchAgents", 0o600)
    assert (agent["ProgramArguments"][-1], agent["KeepAlive"]) == ("serve", True)
    assert agent["EnvironmentVariables"]["DOORSTEP_HOME"] == f"{tmp_path}{os.sep}a <b> & 'c'"


# As launchd: it refuses a label that is loaded, and keeps the copy of the file that it was given then.
LAUNCHCTL = """launchctl() {
  case $1 in
    bootstrap) loaded=$(basename "$3" .plist); [ ! -e "$loaded" ] && cp "$3" "$loaded" ;;
    bootout) rm "${2##*/}" ;;
    print) [ -e "${2##*/}" ] ;;
  esac
}"""


def test_installing_again_on_macos_replaces_the_agent_that_runs(tmp_path, monkeypatch):
    bash, loaded = program("bash"), tmp_path / "loaded"
    loaded.mkdir()
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("HOME", str(tmp_path / "my home"))
    for name, timer in (("first", False), ("second", False), ("third", True), ("fourth", False)):
        service = install_service(tmp_path / name, timer=timer)
        subprocess.run([bash, "-c", "\n".join([LAUNCHCTL, *service.commands])], cwd=loaded, check=True)
        [agent], [path] = (plistlib.loads(one.read_bytes()) for one in loaded.iterdir()), service.files
        assert agent["EnvironmentVariables"]["DOORSTEP_HOME"] == str(tmp_path / name)
        assert list(path.parent.iterdir()) == [path]  # or the other would be back at the next login


def test_a_change_between_serving_and_the_timer_stops_the_other_unit(tmp_path):
    stopping = "systemctl --user disable --now doorstep.service"
    assert stopping not in systemd_units(tmp_path, ["run"], {}, timer=True).commands
    (tmp_path / "doorstep.service").touch()
    assert stopping in systemd_units(tmp_path, ["run"], {}, timer=True).commands
