"""A throwaway Redis, and PgBouncer in front of a throwaway PostgreSQL, both on loopback."""

import socket
import subprocess
import time
from contextlib import contextmanager

import redis

from tests.support.needs import program
from tests.support.postgres import free_port
from tests.support.waiting import PATIENCE_SECONDS


class Service:
    def __init__(self, port, *command, **options):
        self.port, self._command, self._options = port, list(map(str, command)), options

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self._command, **quiet, **self._options)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            assert self.process.poll() is None and time.monotonic() < deadline, f"{self._command} failed"
            time.sleep(0.02)

    def stop(self):
        self.process.kill()
        self.process.wait()


class Redis(Service):
    """It saves nothing, so a restart empties it."""

    def __init__(self, *options):
        port = free_port()
        plain = ("--bind", "127.0.0.1", "--port", port, "--save", "")
        super().__init__(
            port, program("redis-server"), *plain, *(str(one).format(port=port) for one in options)
        )
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis("127.0.0.1", port)


@contextmanager
def pooled(postgres, url):
    """Yields a URL for the same database through a pooler in transaction mode, spelt as hosts spell it."""
    port = free_port()
    users, settings = postgres.folder / f"users-{port}", postgres.folder / f"pgbouncer-{port}.ini"
    users.write_text('"doorstep" ""\n')
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = trust\nauth_file = {users}\n"
        "pool_mode = transaction\nserver_login_retry = 1\n"
        # Anything that leans on a session fails at once, not only when it gets another connection.
        "server_reset_query_always = 1\nserver_round_robin = 1\n"
    )
    with Service(port, program("pgbouncer", "/usr/sbin"), settings, user=postgres.user):
        yield f"postgres://doorstep@127.0.0.1:{port}/{url.rpartition('/')[2]}?sslmode=prefer&pgbouncer=true"
