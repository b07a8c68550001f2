"""The sections of doorstep.toml. The docstring under each setting is its entry in the manual."""

import re
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    SecretStr,
    model_validator,
)

from doorstep.model.duration import read_duration

TIERS = {
    "fast": timedelta(minutes=2),
    "normal": timedelta(minutes=15),
    "hourly": timedelta(hours=1),
    "weekly": timedelta(weeks=1),
}

PUBLIC_SERVERS = {"nominatim": "https://nominatim.openstreetmap.org", "photon": "https://photon.komoot.io"}
PUBLIC_GAP = timedelta(seconds=15)  # Nominatim allows a program that runs regularly four requests a minute
_PUBLIC_DOMAINS = (".openstreetmap.org", ".osm.org", ".komoot.io", ".komoot.de")

_WEB_URL = r"^https?://[!-~]+$"

Rate = Annotated[str, Field(pattern=r"^[1-9]\d{0,8}/(second|minute|hour|day)$")]

WebUrl = Annotated[str, Field(pattern=r"^https?://[!-~]+$")]
ServerUrl = Annotated[str, Field(pattern=r"^https?://[^\s@?#/][^\s@?#]*$")]


def _duration(value: object) -> timedelta:
    return value if isinstance(value, timedelta) else read_duration(str(value))


Duration = Annotated[timedelta, BeforeValidator(_duration)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


def _host_and_port(text: str) -> str:
    found = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})", text.strip())
    if not found or not 0 < int(found[1]) < 65536:
        raise ValueError("give a host and its port, such as 192.168.1.20:8080")
    return found[0]


class NetworkSettings(Section):
    delay: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    """The least gap in seconds between two requests to one host."""
    concurrency: int = Field(default=2, ge=1, le=8)
    """Requests in flight to one host."""
    timeout: float = Field(default=30, gt=0, allow_inf_nan=False)
    """Seconds for one request, its whole body included."""
    retries: int = Field(default=2, ge=0, le=5)
    """Further tries after a 429, a 5xx, a timeout or a lost connection."""
    max_bytes: int = Field(default=20_000_000, gt=0)
    """The largest body that is read, once decompressed."""
    user_agents: tuple[Annotated[str, Field(pattern=r"^[ -~]+$")], ...] = ()
    """User-Agent headers to use in rotation, instead of Doorstep's own."""
    proxy: SecretStr | None = None
    """The proxy URL for requests to portals. Unlike `HTTPS_PROXY`, it leaves alerts and S3 alone."""
    allow_private: tuple[Annotated[str, AfterValidator(_host_and_port)], ...] = ()
    """Exact `host:port` pairs that may resolve to a private address."""
    chromium: str | None = None
    """The browser's program. Without it, Chromium or Chrome is looked for on `PATH`."""


class ScheduleSettings(Section):
    sweep_every: Duration = timedelta(hours=6)
    """How often every page of a feed is read. Polls in between stop at the first page with nothing new."""
    max_pages: int = Field(default=500, ge=1)
    """The most pages of one search that a sweep follows."""
    detail_wait: Duration = timedelta(seconds=5)
    """How long an alert waits for a listing's detail page if its card is enough for the search."""
    offline_retry: Duration = timedelta(seconds=30)
    """How soon work is tried again while there is no network."""
    lease: Duration = timedelta(seconds=15)
    """How long after a process dies its work goes to another."""


class CheckInterval(Section):
    from_days: float = Field(ge=0)
    """The listing's age, in days, from which this row holds."""
    every_days: float = Field(gt=0)
    """Days between checks."""


class CheckSettings(Section):
    # Just under whole days, so that a daily run doesn't miss a listing by minutes.
    intervals: tuple[CheckInterval, ...] = Field(
        default=(
            CheckInterval(from_days=0, every_days=1.9),
            CheckInterval(from_days=14, every_days=6.8),
            CheckInterval(from_days=60, every_days=13.8),
        ),
        min_length=1,
    )
    """Time between checks, by a listing's age."""
    most_per_run: int = Field(default=1000, ge=1)
    """The most listings that one run checks."""
    stale_after: Duration = timedelta(days=45)
    """A listing that nothing has confirmed for this long no longer counts as on the market."""


class MatchingSettings(Section):
    duplicate: float = Field(default=0.75, ge=0.05, le=1)
    """Two listings are merged at this probability of being one home, or above."""
    review: float = Field(default=0.3, ge=0.05, le=1)
    """From this probability up to `duplicate`, a pair waits for a person's review."""
    photos: int = Field(default=3, ge=0, le=10)
    """How many of a crawled or submitted listing's photos are fetched and hashed. With 0, none are."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.review > self.duplicate:
            raise ValueError("review must not be above duplicate")
        return self


class GeocoderSettings(Section):
    service: Literal["nominatim", "photon"] | None = None
    """Turns the geocoder on. Listings' street addresses are then sent to it."""
    url: ServerUrl | None = None
    """Your own server. Without it, the service's public server is used, under its usage policy."""
    gap: Duration = timedelta(seconds=1)
    """The least time between two requests to your own server. A public one gets at least 15 seconds."""

    @property
    def endpoint(self) -> str:
        return (self.url or PUBLIC_SERVERS[self.service or "nominatim"]).rstrip("/")

    @property
    def least_gap(self) -> timedelta:
        host = (urlsplit(self.endpoint).hostname or "").rstrip(".")
        return max(self.gap, PUBLIC_GAP) if host.endswith(_PUBLIC_DOMAINS) else self.gap


class CommuteSettings(Section):
    valhalla_url: ServerUrl | None = None
    """A Valhalla server, for times on foot, by bicycle and by car. Users' saved places are sent to it."""
    motis_url: ServerUrl | None = None
    """A MOTIS server, without `/api`, for times by public transport. Users' saved places are sent to it."""
    contact: str | None = Field(default=None, pattern=r"^[!-~]+$")
    """Your e-mail address or site, which the routers get in the User-Agent. Transitous requires it."""
    valhalla_gap: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    """The least gap in seconds between two requests to Valhalla."""
    motis_gap: float = Field(default=3.1, ge=0, allow_inf_nan=False)
    """The same for MOTIS. Transitous allows 20 requests a minute."""

    @property
    def uses_transitous(self) -> bool:
        return f".{urlsplit(self.motis_url or '').hostname}".rstrip(".").endswith(".transitous.org")

    @model_validator(mode="after")
    def _names_a_contact(self) -> Self:
        if self.uses_transitous and not self.contact:
            raise ValueError("Transitous needs contact. Read https://transitous.org/api/ first")
        return self


class DiscoverySettings(Section):
    directories: tuple[Literal["overture", "openstreetmap"], ...] = ("overture", "openstreetmap")
    """Those that are asked for a city's sites, on your command only."""
    overpass_url: WebUrl = "https://overpass-api.de/api/interpreter"
    """Where OpenStreetMap is asked. The public server is not for commercial use."""
    overture_file: str | None = None
    """A GeoParquet file of Overture's places, to read in place of its latest release."""
    keep_for: Duration = timedelta(days=30)
    """How long a directory's answer is used before it is asked again."""


class AlertSettings(Section):
    smtp_url: SecretStr | None = None
    """The mail server for destinations that are only an address, as `mailtos://user:password@example.com`."""
    public_url: str | None = Field(default=None, pattern=_WEB_URL)
    """Where recipients reach this Doorstep. With it, e-mails have a one-click unsubscribe link."""
    telegram_token: SecretStr | None = None
    """The token of a bot of your own. With it, users link their Telegram chat to that bot in one press."""
    telegram_buttons: bool = True
    """Read each bot's messages, for its buttons and commands. Turn it off if another program reads them."""
    telegram_url: str = Field(default="https://api.telegram.org", pattern=_WEB_URL)
    """The base of Telegram's Bot API."""
    discord_url: str = Field(default="https://discord.com/api/v10", pattern=_WEB_URL)
    """The base of Discord's API."""
    timeout: Duration = timedelta(seconds=15)
    """How long a service gets to take one message."""
    attempts: int | None = Field(default=None, ge=1)
    """Give up on a message after this many tries. Unset: an alert is kept while true; the gate's get 16."""
    digest_over: int = Field(default=5, ge=1)
    """When more alerts than this wait for one destination, they go as a digest."""


class OperationsSettings(Section):
    run_summaries: bool = False
    """Send the counts of each sweep and check to the destinations that take notices."""
    keep_search_pages: Duration = timedelta(hours=48)
    """How long a search page stays in the raw store."""
    keep_other_pages: Duration = timedelta(days=30)
    """How long a listing's own page stays in the raw store."""
    keep_polls: Duration = timedelta(days=7)
    """How long the record of a poll that found no news is kept, and that of a run that was offline."""
    keep_deliveries: Duration = timedelta(days=30)
    """The least time that the record of a sent alert is kept."""


class RecordsSettings(Section):
    owner_details_for: tuple[Literal["member", "contributor", "reviewer", "admin"], ...] = ("admin",)
    """The roles that may see owners' names, mailing addresses, parties and documents."""
    least_confidence: float = Field(default=0.85, gt=0.5, lt=1)
    """How probable a parcel must be for a signal to be matched to it without review."""
    max_bytes: int = Field(default=1_000_000_000, gt=0)
    """The largest file of records, and the most that one ZIP may unpack to."""


class WebSettings(Section):
    allowed_hosts: tuple[str, ...] = ()
    """Host names that the server answers to, besides localhost, IP addresses and `alerts.public_url`."""
    trusted_proxies: tuple[IPvAnyNetwork, ...] = ()
    """The addresses or networks of your reverse proxies. Only their X-Forwarded headers are believed."""
    sign_up: bool = False
    """Let anybody who reaches the server make a member's account."""
    session_length: Duration = timedelta(days=30)
    """How long a sign-in lasts."""
    sign_in_limit: Rate = "10/minute"
    """For each address: attempts to sign in, and other requests that check a password or send a message."""
    anonymous_limit: Rate = "60/minute"
    """For each address: requests without a sign-in."""
    signed_in_limit: Rate = "1200/minute"
    """For each user: requests with a sign-in or an API key."""
    tile_url: str = Field(
        default="https://tile.openstreetmap.org/{z}/{x}/{y}.png",
        pattern=r"^(https?://[\w.:{}\[\]-]+/[!-~]*)?$",
    )
    """Where the browser gets the map's tiles. If it is empty, the map has none."""
    tile_credit: str = "© OpenStreetMap contributors"
    """The credit that the tiles' maker asks for, as plain text."""
    other_agents: Literal["reject", "link"] = "reject"
    """What the marketplace gate does with another agent's advert for a home that is already listed."""


class Plan(Section):
    stripe_price: str = Field(pattern=r"^[\w-]+$")
    """The id of a recurring price in Stripe, which is what is charged."""
    amount: Decimal = Field(gt=0)
    """The price that the pages show."""
    currency: str = Field(default="EUR", pattern=r"^[A-Z]{3}$")
    """Its currency."""
    months: int = Field(default=1, ge=1)
    """How many months one payment covers."""


class HostingSettings(Section):
    landing: bool = False
    """Show visitors a landing page, the prices and a contact form."""
    headline: str = "Hear of your next home as soon as it is listed."
    """The landing page's first line."""
    links: dict[str, WebUrl] = Field(default={})
    """Links for the foot of the public pages, by their text, such as your terms and privacy policy."""
    stripe_key: SecretStr | None = None
    """Stripe's secret API key. With it, members pay for alerts."""
    stripe_webhook_secret: SecretStr | None = None
    """The signing secret of the webhook that Stripe sends to `/billing/webhook`."""
    stripe_url: WebUrl = "https://api.stripe.com"
    """The base of Stripe's API."""
    plans: dict[str, Plan] = Field(default={})
    """What members can buy, by name."""
    trial: Duration = timedelta(days=7)
    """How long a member gets alerts for nothing, from sign-up."""
    grace: Duration = timedelta(days=3)
    """How long alerts go on after a renewal is due and not paid."""
    google_client_id: str | None = None
    """The id of an OAuth client. With it, people can sign in with Google."""
    google_client_secret: SecretStr | None = None
    """That client's secret."""
    google_issuer: WebUrl = "https://accounts.google.com"
    """The OpenID Connect issuer."""

    @property
    def charges(self) -> bool:
        return bool(self.stripe_key)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """Refuse half a set-up of Stripe or Google. With no webhook, Stripe would take money unnoticed."""
        if self.stripe_key and not (self.stripe_webhook_secret and self.plans):
            raise ValueError("stripe_key needs stripe_webhook_secret and at least one plan")
        if self.plans and not self.charges:
            raise ValueError("plans need stripe_key")
        if bool(self.google_client_id) != bool(self.google_client_secret):
            raise ValueError("google_client_id and google_client_secret go together")
        return self


class SourceSettings(Section):
    proxy: SecretStr | None = None
    """The proxy URL for this source's requests."""
    browser: bool = False
    """Always read this source's pages in the browser."""
    check_intervals: tuple[CheckInterval, ...] | None = Field(default=None, min_length=1)
    """Replaces `checks.intervals`."""
