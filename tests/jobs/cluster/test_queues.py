import asyncio
import json
import sys
from base64 import b64decode
from datetime import timedelta

import pytest
import trustme

from doorstep.channels.registry import CHANNELS
from doorstep.jobs.cluster import queues as queues_module
from doorstep.jobs.cluster.broker import MOST_WAITING, Broker, BrokerUnavailable
from doorstep.jobs.cluster.queues import QUEUES, announce, announce_due_work, choose_queues, queue_of
from doorstep.jobs.pipeline import open_collector
from doorstep.jobs.server import server_stages
from doorstep.model import MissingExtra, UsageError
from doorstep.settings import Settings
from doorstep.stage import Stage
from doorstep.store import work
from tests.support.services import Redis
from tests.support.waiting import eventually

STAGES = {"detail": Stage("detail", None, workers=2), "alert": Stage("alert", None)}


@pytest.fixture
def installation(make_installation, clock, redis):
    return make_installation(clock=clock, broker_url=redis.url)


def enqueue(installation, kind, *subjects, lane="", after=0):
    with installation.db.write() as connection:
        work.enqueue(connection, kind, subjects, installation.now() + timedelta(seconds=after), lane=lane)


def taken(redis, queue):
    """The arguments of the Celery messages that were waiting."""
    messages = redis.client.rpop(f"doorstep.{queue}", 1000) or []
    return [json.loads(b64decode(json.loads(message)["body"]))[0] for message in messages]


def test_a_due_lane_is_announced_once_a_round_however_long_it_is(installation, redis):
    enqueue(installation, "detail", *range(500), lane="funda")
    enqueue(installation, "detail", 500, lane="jiji")
    enqueue(installation, "detail", 501, lane="later", after=60)
    enqueue(installation, "alert", 1)
    enqueue(installation, "print:1", 1)
    announce(installation, Broker(installation.settings), STAGES)
    assert taken(redis, "collect") == [["detail", "funda"], ["detail", "jiji"]]
    assert taken(redis, "match") == [["alert", ""]]


def test_a_lane_with_enough_workers_is_left_alone_until_their_leases_end(installation, redis, clock):
    enqueue(installation, "detail", 1, 2, 3)
    broker, heard = Broker(installation.settings), []
    for _ in range(2):
        with installation.db.write() as connection:
            work.claim(connection, "detail", installation.now(), installation.settings.schedule.lease)
        heard.append(announce(installation, broker, STAGES))
    clock.advance(seconds=16)
    assert [*heard, announce(installation, broker, STAGES)] == [True, False, True]


def test_a_queue_with_no_worker_stops_growing(installation, redis):
    enqueue(installation, "alert", 1)
    broker = Broker(installation.settings)
    for _ in range(MOST_WAITING + 20):
        announce(installation, broker, STAGES)
    assert len(taken(redis, "match")) == MOST_WAITING


def test_what_the_broker_loses_is_announced_again(installation, redis):
    enqueue(installation, "alert", 1)
    broker = Broker(installation.settings)
    announce(installation, broker, STAGES)
    redis.stop()
    with pytest.raises(BrokerUnavailable):
        announce(installation, broker, STAGES)
    redis.start()
    announce(installation, broker, STAGES)
    assert taken(redis, "match") == [["alert", ""]]


async def test_a_commit_is_announced_without_waiting_for_the_next_poll(installation, redis, monkeypatch):
    monkeypatch.setattr(queues_module, "POLL_SECONDS", 3600)
    enqueue(installation, "detail", 1)
    scheduler = asyncio.create_task(
        announce_due_work(installation, Broker(installation.settings), list(STAGES.values()))
    )
    await eventually(lambda: taken(redis, "collect"))
    enqueue(installation, "alert", 1)
    assert await eventually(lambda: taken(redis, "match")) == [["alert", ""]]
    assert not taken(redis, "collect")
    scheduler.cancel()


async def test_every_stage_of_a_server_has_a_queue(installation):
    async with open_collector(installation) as collector:
        stages = server_stages(collector).stages
    by_kind = {stage.kind: stage for stage in stages}
    assert len(by_kind) == len(stages)
    queues = {stage.kind: queue_of(stage, "email retry") for stage in stages}
    assert set(queues.values()) <= set(QUEUES)
    wanted = {"sweep": "collect", "extract_records": "extract", "alert": "match", "market": "upkeep"}
    assert queues.items() >= (wanted | {"deliver": "email"}).items()


def test_queues_are_chosen_as_people_type_them():
    assert choose_queues([]) == list(QUEUES)
    assert choose_queues(["Match, collect", "match"]) == ["collect", "match"]
    assert choose_queues(["alerts"]) == list(CHANNELS)
    with pytest.raises(UsageError, match="no queue 'crawl'"):
        choose_queues(["crawl"])


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({}, "set DOORSTEP_BROKER_URL"),
        ({"broker_url": "redis://127.0.0.1"}, "needs PostgreSQL"),
        ({"broker_url": "127.0.0.1:6379"}, "must look like"),
        ({"broker_url": "redis://:se/cret@127.0.0.1"}, "must look like"),
    ],
)
def test_unsound_settings_are_named(settings, complaint):
    with pytest.raises(UsageError, match=complaint):
        Broker(Settings(**settings))


def test_without_celery_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "celery", None)
    with pytest.raises(MissingExtra, match="cluster"):
        Broker(Settings(broker_url="redis://127.0.0.1", database_url="postgres://127.0.0.1/doorstep"))


def test_the_certificate_of_a_tls_broker_is_verified(tmp_path, monkeypatch):
    authority, pem = trustme.CA(), tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    tls = ("--port", 0, "--tls-port", "{port}", "--tls-cert-file", pem, "--tls-key-file", pem)
    with Redis(*tls, "--tls-auth-clients", "no") as server:
        url = server.url.replace("redis:", "rediss:")
        broker = Broker(Settings(broker_url=url, database_url="postgres://127.0.0.1/doorstep"))
        with pytest.raises(BrokerUnavailable, match="certificate verify failed"):
            broker.announce("match", [("alert", "")])
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        broker.announce("match", [("alert", "")])
