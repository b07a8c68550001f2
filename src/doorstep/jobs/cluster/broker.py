"""The Celery broker. A message names only a kind of work and a lane, so losing or repeating one is safe."""

import ssl
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from doorstep.model import DoorstepError, MissingExtra, Remedy, UsageError
from doorstep.settings import Settings

TASK = "doorstep.work"
MOST_WAITING = 100  # in one queue: more would only pile up until a worker comes for it
TIMEOUT_SECONDS = 5


class BrokerUnavailable(DoorstepError):
    pass


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._url = _checked_url(settings)
        try:
            from celery import Celery  # type: ignore[import-untyped]
        except ImportError:
            raise MissingExtra("cluster", "A broker") from None
        self._app = Celery("doorstep", set_as_current=False, fixups=[])
        self._app.conf.update(_configuration(self._url))
        self._connection: Any = None

    def announce(self, queue: str, lanes: Iterable[tuple[str, str]]) -> None:
        """Tell the broker that these lanes have work. It blocks, and is for one thread at a time."""
        try:
            if self._connection is None:
                self._connection = self._app.connection_for_write()
                self._connection.ensure_connection(max_retries=0)
            channel, target = self._connection.default_channel, self._app.amqp.queues[_named(queue)]
            if target(channel).queue_declare().message_count < MOST_WAITING:
                producer = self._app.amqp.Producer(channel)
                for lane in lanes:
                    self._app.send_task(TASK, lane, queue=target, producer=producer, ignore_result=True)
        except Exception as error:  # each transport has errors of its own
            if self._connection is not None:
                with suppress(Exception):
                    self._connection.collect()
            self._connection = None
            cause = " ".join(str(error).split()).replace(urlsplit(self._url).password or self._url, "***")
            raise BrokerUnavailable(f"The broker is not available: {cause.rstrip('.')}") from None

    @contextmanager
    def listening(self, queues: Sequence[str], heard: Callable[[str, str], None]) -> Iterator[Thread]:
        """Runs a Celery worker on a thread, from which it calls `heard(kind, lane)`. Once in a process."""
        from celery.worker import state  # type: ignore[import-untyped]

        self._app.task(name=TASK, shared=False)(heard)
        self._app.set_default()  # where the pool looks its tasks up
        worker = self._app.WorkController(
            queues=[_named(queue) for queue in queues],
            pool="solo",
            concurrency=1,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        # A daemon, as nothing interrupts its wait for a broker that is down.
        thread = Thread(target=worker.start, name="broker", daemon=True)
        thread.start()
        try:
            yield thread
        finally:
            state.should_stop = 0


def _named(queue: str) -> str:
    return f"doorstep.{queue}"


def _checked_url(settings: Settings) -> str:
    if settings.broker_url is None:
        raise UsageError(
            "A worker needs a broker: set DOORSTEP_BROKER_URL.",
            Remedy(
                "On one machine, the server does it all.",
                in_terminal="On one machine, `doorstep serve` does it all.",
            ),
        )
    url = settings.broker_url.get_secret_value().strip()
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("redis", "rediss", "amqp", "amqps") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise UsageError("The broker's URL must look like redis://:password@host:6379/0, or amqp://host.")
    if settings.database_url is None:
        raise UsageError(
            "A broker needs PostgreSQL, as workers can't share a SQLite file.",
            Remedy(
                "Move the data, and set DOORSTEP_DATABASE_URL; or unset DOORSTEP_BROKER_URL.",
                in_terminal="Move the data with `doorstep migrate-to`, and set DOORSTEP_DATABASE_URL; or "
                "unset DOORSTEP_BROKER_URL.",
            ),
        )
    return url


def _configuration(url: str) -> dict[str, Any]:
    parts = urlsplit(url)
    verified = {  # by itself, Celery takes any certificate
        "rediss": {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True},
        "amqps": {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": parts.hostname},
    }
    timeouts = ("socket_timeout", "socket_connect_timeout")
    return {
        # Unlike `broker_url`, these two are not overruled by another program's CELERY_BROKER_URL.
        "broker_read_url": url,
        "broker_write_url": url,
        "broker_use_ssl": verified.get(parts.scheme, False),
        "broker_transport_options": dict.fromkeys(timeouts, TIMEOUT_SECONDS) | {"socket_keepalive": True},
        "broker_connection_timeout": TIMEOUT_SECONDS,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "broker_channel_error_retry": True,
        "task_publish_retry": False,
        "task_default_delivery_mode": "transient",
        "task_ignore_result": True,
        "worker_enable_remote_control": False,
        "worker_disable_rate_limits": True,
    }
