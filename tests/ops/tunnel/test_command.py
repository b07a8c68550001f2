"""`doorstep tunnel` with stand-ins for ngrok and gh."""

import json
import signal
import socket
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from doorstep.model import UsageError
from doorstep.ops.tunnel import run
from doorstep.ops.tunnel.run import Plan
from tests.support.marks import sqlite_only
from tests.support.server import server_in_thread

NGROK = """
print("not JSON", flush=True)
print(json.dumps({{"lvl": "info", "msg": "starting web service", "addr": "127.0.0.1:{api}"}}), flush=True)
time.sleep(300)
"""


@pytest.fixture
def stand_in(tmp_path):
    """Writes a program that notes each of its calls, and then runs `code`. Returns a reader of the calls."""
    (tmp_path / "bin").mkdir()

    def write(name, code=""):
        calls, path = tmp_path / f"{name}.calls", tmp_path / "bin" / name
        calls.touch()
        path.write_text(
            f"#!{sys.executable}\nimport json, os, sys, time\n"
            "call = {'words': sys.argv[1:], 'input': sys.stdin.read(), 'pid': os.getpid()}\n"
            f"print(json.dumps(call), file=open({str(calls)!r}, 'a'), flush=True)\n{code}"
        )
        path.chmod(0o755)
        return lambda: [json.loads(line) for line in calls.read_text().split("\n")[:-1]]

    return write


@pytest.fixture
def tunnel(doorstep, stand_in, tmp_path):
    doorstep.environment["PATH"] = str(tmp_path / "bin")  # never the real programs

    @contextmanager
    def running(*options):
        with doorstep.start("tunnel", "--port", 0, "--allow", "portal.example", *options) as process:
            try:
                yield process
            finally:
                process.kill()

    return running


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@sqlite_only
def test_each_new_public_url_is_stored_and_the_password_is_shown_nowhere(tunnel, stand_in):
    with server_in_thread() as api:
        ngrok, gh = stand_in("ngrok", NGROK.format(api=api.port)), stand_in("gh")
        with tunnel("--ngrok", "--github-repo", "me/homes") as process:
            [agent] = eventually(ngrok)
            kind, local = agent["words"][:2]
            others = {"url": "tcp://other.ngrok.example:1", "upstream": {"url": "localhost:22"}}
            ours = {"url": "tcp://first.ngrok.example:12345", "upstream": {"url": local}}
            api.on("/api/endpoints", json.dumps({"endpoints": [others, ours]}))
            eventually(gh)
            moved = {"public_url": "tcp://second.ngrok.example:23456", "config": {"addr": local}}
            api.on("/api/tunnels", json.dumps({"tunnels": [moved]}))  # as an older agent lists it
            api.on("/api/endpoints", "404 page not found")
            eventually(lambda: len(gh()) == 2)
            process.send_signal(signal.SIGTERM)
            output = "".join(process.communicate())

    assert (process.returncode, kind) == (0, "tcp")
    first, second = (urlsplit(call["input"]) for call in gh())
    assert [(url.hostname, url.port) for url in (first, second)] == [
        ("first.ngrok.example", 12345),
        ("second.ngrok.example", 23456),
    ]
    assert gh()[0]["words"] == ["secret", "set", "PROXY_URL", "--repo=me/homes"]
    assert len(first.password) == 32
    assert first.password not in output
    assert "unencrypted" in output
    assert has_ended(agent["pid"])


@sqlite_only
def test_it_listens_on_loopback_only_with_a_new_password_each_time(tunnel):
    with tunnel() as one, tunnel("--via", "home.example:8118") as other:
        local, public = (urlsplit(process.stdout.readline().strip()) for process in (one, other))
        listening = [each.laddr for each in psutil.Process(one.pid).net_connections("inet")]
    assert listening == [("127.0.0.1", local.port)]
    assert public.hostname == "home.example"
    assert local.password != public.password


@sqlite_only
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a child with its parent")
def test_ngrok_does_not_outlive_a_kill(tunnel, stand_in):
    ngrok = stand_in("ngrok", "time.sleep(300)")
    with tunnel("--ngrok"):
        [agent] = eventually(ngrok)
    assert eventually(lambda: has_ended(agent["pid"]))


@sqlite_only
def test_failures_say_what_to_do(tunnel, stand_in, doorstep):
    assert "--allow HOST" in doorstep("tunnel", "--port", 0, status=2).stderr
    options = ("tunnel", "--allow", "portal.example", "--ngrok", "--port")
    assert "ngrok is not on PATH" in doorstep(*options, 0, status=1).stderr

    ngrok = stand_in("ngrok", "sys.exit('Your authtoken: t0ken is invalid. ERR_NGROK_107')")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in doorstep(*options, taken.getsockname()[1], status=1).stderr
    assert ngrok() == []  # it would have published someone else's server

    complaint = doorstep(*options, 0, status=1).stderr
    assert "ERR_NGROK_107" in complaint
    assert "t0ken" not in complaint


async def test_gh_is_tried_again_and_its_complaint_holds_no_password(stand_in, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(run, "RETRY_SECONDS", 0)
    once = f"if len(open({str(tmp_path / 'gh.calls')!r}).readlines()) == 1: sys.exit('no ' + call['input'])"
    gh = stand_in("gh", once)
    await run.store_secret(str(tmp_path / "bin" / "gh"), "me/homes", "http://doorstep:pa55@a.example:1")
    assert len(gh()) == 2
    assert "no http://doorstep:***@a.example:1" in caplog.text


@pytest.mark.parametrize(
    ("use_ngrok", "via", "repository"),
    [(False, None, "me/homes"), (True, "a:1", None), (False, "no-port", None), (True, None, "--help")],
)
def test_options_that_make_no_sense_are_refused(use_ngrok, via, repository):
    with pytest.raises(UsageError):
        Plan(port=0, allow=(), use_ngrok=use_ngrok, via=via, repository=repository)
