import asyncio
import contextlib
import json
import os
import select
import signal
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from doorstep.model import DoorstepError, MissingExtra
from doorstep.net import Disallowed, Refused
from doorstep.net.browser import Clicks, chromium, render
from tests.support.marks import sqlite_only
from tests.support.needs import program
from tests.support.server import Reply, Server, redirect
from tests.support.transport import local_transport

pytestmark = sqlite_only

SHELL = """<meta charset="iso-8859-1"><link rel=stylesheet href=/a.css><img src=/a.jpg>
<link rel=prefetch href=/guess><script>new EventSource('/events')</script>
<script src=/app.js defer></script>"""
APP = """
let page = 0;
async function more() {
  const reply = await (await fetch('/api', {method: 'POST', body: `page=${++page}`})).json();
  document.querySelector('#more')?.remove();
  document.body.insertAdjacentHTML('beforeend', `<p>${reply.title} <button aria-label=Next>›</button></p>`);
  const button = '<button id=more onclick=more()>Load 20 more homes</button>';
  if (page < 3) document.body.insertAdjacentHTML('beforeend', button);
  else document.querySelectorAll('button').forEach(button => button.disabled = true);
}
more();
"""


@pytest.fixture
def browser():
    program("chromium")


def html(step):
    return step.page.body.decode("utf-8-sig")


async def api(request):
    title = f"Töölö flat {(await request.text()).removeprefix('page=')}"
    return Reply(json.dumps({"title": title}), headers={"Content-Type": "application/json"})


async def test_it_loads_more_and_returns_each_step_with_its_json(browser, connect, server):
    client = await connect(transport=local_transport({"portal.example": server.url}))
    server.on("/", Reply(status=301, headers={"Location": "/rent", "Set-Cookie": "visit=1"}))
    server.on("/rent", SHELL)
    server.on(
        "/app.js", Reply(APP, headers={"Content-Type": "text/javascript", "Cache-Control": "max-age=600"})
    )
    server.on("/api", api)

    rendered = await render(
        client, "https://portal.example/", clicks=Clicks(limit=9, words=["next", "load more"])
    )

    assert [html(step).count("Töölö flat") for step in rendered.steps] == [1, 2, 3]
    titles = [[json.loads(reply.body)["title"] for reply in step.replies] for step in rendered.steps]
    assert titles == [["Töölö flat 1"], ["Töölö flat 2"], ["Töölö flat 3"]]
    assert not rendered.has_more
    first = rendered.steps[0].page
    assert (first.url, first.redirects) == ("https://portal.example/rent", ("https://portal.example/",))
    assert server.paths == ["/", "/rent", "/app.js", "/api", "/api", "/api"]
    assert server.received[-1].headers["Cookie"] == "visit=1"
    assert all(request.headers["User-Agent"].startswith("Doorstep/") for request in server.received)

    cut_short = await render(client, "https://portal.example/", clicks=Clicks(limit=1, selector="#more"))

    assert (len(cut_short.steps), cut_short.has_more) == (2, True)
    assert server.paths.count("/app.js") == 1


async def test_a_next_link_is_followed_until_robots_txt_forbids_it(browser, client, server):
    server.on("/robots.txt", "User-agent: *\nDisallow: /3")
    for page in (1, 2):
        server.on(
            f"/{page}", f"<a href=/x>Next to the park {page}</a><a target=_blank href=/{page + 1}>Next »</a>"
        )

    rendered = await render(client, f"{server.url}/1", clicks=Clicks(limit=9, words=["Next"]))

    assert [step.page.url for step in rendered.steps] == [f"{server.url}/1", f"{server.url}/2"]
    assert rendered.has_more
    assert server.paths == ["/1", "/2"]


async def test_nothing_that_a_page_does_reaches_a_private_address(browser, client, server):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        private, stun = f"127.0.0.1:{tcp.getsockname()[1]}", f"127.0.0.1:{udp.getsockname()[1]}"
        server.on("/bounce", redirect(f"http://{private}/redirected"))
        worker = f"fetch('http://{private}/worker'); new WebSocket('ws://{private}/worker')"
        server.on("/worker.js", Reply(worker, headers={"Content-Type": "text/javascript"}))
        url = server.on(
            "/",
            f"""<link rel=preconnect href=http://{private}><link rel=prefetch href=http://{private}/prefetch>
            <iframe src=http://{private}/frame></iframe><img src=http://{private}/image>
            <script type=speculationrules>{{"prefetch": [{{"urls": ["http://{private}/guess"]}}]}}</script>
            <script>
            fetch('http://{private}/fetch'); fetch('/bounce'); window.open('http://{private}/popup');
            navigator.sendBeacon('http://{private}/beacon'); new EventSource('http://{private}/events');
            new Worker('/worker.js'); new SharedWorker('/worker.js');
            navigator.serviceWorker.register('/worker.js');
            const peer = new RTCPeerConnection({{iceServers: [
                {{urls: 'stun:{stun}'}},
                {{urls: 'turn:{private}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('a'); peer.setLocalDescription();
            new WebSocket('ws://{private}/socket').onerror = () => document.body.append('no ' + 'socket');
            </script>""",
        )

        [step] = (await render(client, url)).steps

        assert "no socket" in html(step)
        assert {"/bounce", "/worker.js"} <= set(server.paths)
        assert any("private address" in failure for failure in step.failures)
        assert select.select([tcp, udp], [], [], 0)[0] == []


async def test_the_page_itself_fails_as_a_plain_request_would(browser, client, server):
    server.on("/robots.txt", "User-agent: *\nDisallow: /secret")
    async with Server() as private:
        with pytest.raises(Refused):
            await render(client, server.on("/away", f"<script>location = '{private.url}'</script>"))
        assert private.received == []
    with pytest.raises(Disallowed):
        await render(client, server.on("/old", redirect("/secret")))
    assert (await render(client, server.on("/gone", Reply(status=410)))).steps[0].page.status == 410


def processes_with(marker):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if marker.encode() in environment.read_bytes() + environment.with_name("cmdline").read_bytes():
                found.append(environment.parent.name)
    return found


RENDER = """
import asyncio, sys
from doorstep.net import open_client
from doorstep.net.browser import render
from doorstep.installation import open_installation

async def main(installation, url):
    async with open_client(installation, trusted=[url], delay=0) as client:
        await render(client, url)

with open_installation() as installation:
    asyncio.run(main(installation, sys.argv[1]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
@pytest.mark.parametrize("kill", [os.kill, getattr(os, "killpg", None)], ids=["process", "group"])
async def test_no_browser_process_survives_a_kill(browser, database_url, server, kill):
    opened = asyncio.Event()

    async def hang(request):
        opened.set()
        await asyncio.Event().wait()

    server.on("/hang", hang)
    url = server.on("/", "<script>fetch('/hang')</script>")
    # Chromium's processes overwrite their environment, but each names its profile, which is in TMPDIR.
    with tempfile.TemporaryDirectory() as marker:
        command = await asyncio.create_subprocess_exec(
            sys.executable, "-c", RENDER, url, env=os.environ | {"TMPDIR": marker}, start_new_session=True
        )
        await opened.wait()
        assert len(processes_with(marker)) > 3
        kill(command.pid, signal.SIGKILL)
        await command.wait()
        async with asyncio.timeout(60):
            while processes_with(marker):
                await asyncio.sleep(0.2)


async def test_what_is_missing_is_named(connect, server, monkeypatch):
    client = await connect(chromium="/no/such/browser")
    with pytest.raises(DoorstepError, match=r"network\.chromium"):
        await render(client, server.url)
    monkeypatch.setattr(chromium, "find_spec", lambda name: None)
    with pytest.raises(MissingExtra, match="'browser' extra"):
        await render(client, server.url)
