"""[web]: the dashboard, the API and accounts."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field, IPvAnyNetwork

from doorstep.settings.section import Duration, Section

Rate = Annotated[str, Field(pattern=r"^[1-9]\d{0,8}/(second|minute|hour|day)$")]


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
