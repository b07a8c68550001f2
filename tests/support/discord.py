"""A stand-in for Discord's webhooks and direct messages, with their documented limits and errors."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from tests.support.server import Reply, Server, fields_of

HOOK_TOKEN, BOT_TOKEN = "secret-hook_token", "secret.bot.token"
BUCKET, WINDOW = 5, 2.0


@dataclass(frozen=True)
class Posted:
    to: str  # a webhook's id, or `dm-` and a user's
    content: str
    embeds: list
    may_ping: bool
    quiet: bool


def error(status, code, message):
    return Reply(json.dumps({"message": message, "code": code}), status)


def too_many(seconds, *, everywhere=False):
    body = {"message": "You are being rate limited.", "retry_after": seconds, "global": everywhere}
    return Reply(json.dumps(body), 429)


class Discord(Server):
    def __init__(self, clock=lambda: datetime.now(UTC)):
        super().__init__()
        self.posted, self.files = [], []
        self.deleted, self.closed_to_bots = set(), set()
        self.interfere = lambda: None  # may return a reply to give instead
        self.floods = 0
        self._clock, self._buckets = clock, defaultdict(lambda: (0, 0))

    async def __aenter__(self):
        await super().__aenter__()
        self.on("*", self._handle)
        return self

    async def _handle(self, request):
        if not request.headers["User-Agent"].startswith("DiscordBot ("):
            return Reply("Blocked", 403)
        if reply := self.interfere():
            return reply
        body, (kind, to, last) = await fields_of(request), request.path.strip("/").split("/")
        if "payload_json" in body:
            self.files.append(body["files[0]"])
            body = json.loads(body["payload_json"])
        if kind == "webhooks":
            if to in self.deleted:
                return error(404, 10015, "Unknown Webhook")
            if last != HOOK_TOKEN:
                return error(401, 50027, "Invalid Webhook Token")
            if request.query.get("wait") != "true":
                return Reply(status=204)  # and the message is lost, as it may be
        elif request.headers.get("Authorization") != f"Bot {BOT_TOKEN}":
            return error(401, 0, "401: Unauthorized")
        elif kind == "users":
            return Reply(json.dumps({"id": f"dm-{body['recipient_id']}"}))
        elif to.removeprefix("dm-") in self.closed_to_bots:
            return error(403, 50007, "Cannot send messages to this user")
        return self._post(to, body)

    def _post(self, to, body):
        now = self._clock().timestamp()
        left, resets_at = self._buckets[to] if now < self._buckets[to][1] else (BUCKET, now + WINDOW)
        if not left:
            self.floods += 1
            return too_many(resets_at - now)
        self._buckets[to] = left - 1, resets_at
        content, embeds = body.get("content", ""), body.get("embeds", [])
        if not _within_limits(content, embeds):
            return error(400, 50035, "Invalid Form Body")
        shown = list({embed.get("url", number): embed for number, embed in enumerate(embeds)}.values())
        self.posted.append(
            Posted(
                to, content, shown, body.get("allowed_mentions") != {"parse": []}, body.get("flags") == 4096
            )
        )
        limits = {"X-RateLimit-Remaining": str(left - 1), "X-RateLimit-Reset-After": f"{resets_at - now:.3f}"}
        return Reply(json.dumps({"id": str(len(self.posted))}), headers=limits)


def _within_limits(content, embeds):
    titles, texts = ([len(embed.get(key, "")) for embed in embeds] for key in ("title", "description"))
    sizes = (len(content) <= 2000, len(embeds) <= 10, sum(titles + texts) <= 6000)
    return all(sizes) and max(titles, default=0) <= 256 and max(texts, default=0) <= 4096
