import signal
import socket

import httpx2

from tests.support.api import PASSWORD, answer
from tests.support.marks import sqlite_only
from tests.support.waiting import eventually


@sqlite_only
async def test_serve_prints_a_setup_link_runs_the_workers_and_stops_cleanly(doorstep):
    with doorstep.start("serve", "--port", 0) as server:
        try:
            url, _, link = (server.stdout.readline().split()[-1] for _ in range(3))
            assert url.startswith("http://127.0.0.1:")
            assert link.startswith(f"{url}/setup/")
            api = httpx2.Client(base_url=f"{url}/api/v1", timeout=60)
            setup = {"token": link.rpartition("/")[2], "email": "ada@example.com", "password": PASSWORD}
            api.headers["Authorization"] = f"Bearer {answer(api.post('/auth/setup', json=setup))['token']}"
            key = answer(api.post("/keys", json={"name": "x", "scopes": ["submit"], "source": "market"}), 201)
            api.headers["Authorization"] = f"Bearer {key['secret']}"
            job = api.post("/submissions", json={"external_id": "1", "transaction": "sale"}).headers[
                "Location"
            ]
            await eventually(lambda: answer(api.get(url + job))["status"] == "approved")
        finally:
            server.send_signal(signal.SIGTERM)
        log = server.stderr.read()
    assert server.returncode == 0
    assert log.endswith("Stopped.\n")
    assert "Traceback" not in log
    assert setup["token"] not in log
    assert "/reset/" in doorstep("users", "reset", "Ada@example.com").stdout
    assert "/reset/" in doorstep("users", "add", "bob@example.com", "--role", "reviewer").stdout
    assert "reviewer" in doorstep("users", "list").stdout


@sqlite_only
def test_a_port_that_is_taken_is_named(doorstep):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in doorstep("serve", "--port", port, status=1).stderr
