"""A portal's scripts, kept between renders: fetched again, each would cost the host's delay on every page."""

from time import monotonic

from doorstep.net.messages import Response

KEPT_SECONDS = 3600
MAX_BYTES = 30_000_000


class Scripts:
    def __init__(self) -> None:
        self._kept: dict[str, tuple[float, Response]] = {}

    def get(self, url: str) -> Response | None:
        until, response = self._kept.get(url, (0, None))
        return response if monotonic() < until else None

    def keep(self, response: Response) -> None:
        """Only for as long as the server says, since a script may also carry the listings themselves."""
        directives = [each.strip() for each in response.headers.get("Cache-Control", "").lower().split(",")]
        ages = [each.removeprefix("max-age=") for each in directives if each.startswith("max-age=")]
        if response.status != 200 or "no-cache" in directives or not ages or not ages[0].isdecimal():
            return
        self._kept[response.url] = monotonic() + min(float(ages[0]), KEPT_SECONDS), response
        while sum(len(kept.body) for _, kept in self._kept.values()) > MAX_BYTES:
            del self._kept[next(iter(self._kept))]
