"""A thousand alerts through failing services, from a sender that keeps being killed."""

import asyncio
import random
import sys
from collections import Counter
from pathlib import Path

from doorstep.alerts.outbox import DELIVER
from doorstep.store.schema.alerts import deliveries
from doorstep.store.schema.work import work
from tests.support import discord as discord_api
from tests.support import telegram as telegram_api
from tests.support.alerting import see, subscribe
from tests.support.listings import make_listing, rows
from tests.support.marks import sqlite_only
from tests.support.server import Reply

KILL_AFTER = (60, 200, 350, 500, 700, 900)  # alerts received


def unreliable(seed, failure, too_many):
    chance = random.Random(seed)
    return lambda: chance.choices([failure, too_many, None], weights=[20, 5, 75])[0]


@sqlite_only
async def test_no_alert_is_lost_and_only_sends_in_flight_repeat(make_installation, doorstep, mail, receiver):
    async with telegram_api.Telegram() as telegram, discord_api.Discord() as discord:
        telegram.interfere = unreliable(1, Reply(status=502), telegram_api.too_many(2))
        discord.interfere = unreliable(2, Reply(status=500), discord_api.too_many(1.5))
        receiver.interfere = unreliable(3, Reply(status=500), Reply(status=429, headers={"Retry-After": "2"}))
        mail.interfere = unreliable(4, "451 Local error", "421 Too many messages")
        installation = make_installation()
        hooks, people = [f"/{n}" for n in range(16)], ["ada@example.com", "bo@example.com"]
        chats = [str(n) for n in range(100, 110)]
        subscribe(installation, *(receiver.url + hook for hook in hooks), mail.url(*people))
        chat_urls = [f"tgram://{telegram_api.TOKEN}/{n}" for n in chats]
        chat_urls += [f"discord://{n}/{discord_api.HOOK_TOKEN}" for n in chats]
        subscribe(installation, *chat_urls, name="cheapest", filters={"max_price": 1004})
        properties = [make_listing(n, 1000 + n) for n in range(50)]
        see(installation, *properties)
        expected = {(to, one.url) for to in hooks + people for one in properties}
        expected |= {(f"{kind} {n}", one.url) for kind in "td" for n in chats for one in properties[:5]}
        assert len(expected) == len(rows(installation, deliveries)) == 1000

        def count():
            return len(receiver.taken) + len(mail.received) + len(telegram.posted) + len(discord.posted)

        # Without digests, a send is one alert, so the two can be counted against each other.
        settings = {"TELEGRAM_URL": telegram.url, "DISCORD_URL": discord.url, "DIGEST_OVER": "1000"}
        environment = doorstep.environment | {f"DOORSTEP_ALERTS__{name}": settings[name] for name in settings}

        def start(days_later):
            command = (sys.executable, "-m", "tests.alerts.faulty_sender", str(days_later))
            return asyncio.create_subprocess_exec(*command, env=environment, cwd=Path(__file__).parents[2])

        in_flight = set()
        for days_later, enough in enumerate(KILL_AFTER):
            process = await start(days_later)
            try:
                while count() < enough:
                    assert process.returncode is None
                    await asyncio.sleep(0.005)
            finally:
                process.kill()
                await process.wait()
            in_flight |= {row.token for row in rows(installation, work, work.c.kind == DELIVER) if row.token}
        assert await (await start(len(KILL_AFTER))).wait() == 0

    alerts = [(path, body) for path, body in receiver.taken if body["type"] != "notice"]
    arrived = Counter((path, body["url"]) for path, body in alerts)
    arrived.update((f"t {post.chat}", post.links[0]) for post in telegram.posted if post.links)
    arrived.update((f"d {post.to}", url) for post in discord.posted if (url := post.embeds[0].get("url")))
    for [to], message in mail.received:
        arrived.update(
            (to, word) for word in message.get_body(["plain"]).get_content().split() if "://" in word
        )
    repeats = arrived.total() - len(expected)
    print(f"{len(KILL_AFTER)} kills, {len(in_flight)} sends in flight, {repeats} repeats")
    assert arrived.keys() == expected
    assert repeats <= len(in_flight)
    assert len({body["id"] for _, body in alerts}) == len(hooks) * len(properties)
