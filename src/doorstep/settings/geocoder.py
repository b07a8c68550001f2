"""[geocoder]: the opt-in service that turns addresses into coordinates."""

from datetime import timedelta
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field

from doorstep.settings.section import Duration, Section

PUBLIC_SERVERS = {"nominatim": "https://nominatim.openstreetmap.org", "photon": "https://photon.komoot.io"}
PUBLIC_GAP = timedelta(seconds=15)  # Nominatim allows a program that runs regularly four requests a minute
_PUBLIC_DOMAINS = (".openstreetmap.org", ".osm.org", ".komoot.io", ".komoot.de")


class GeocoderSettings(Section):
    service: Literal["nominatim", "photon"] | None = None
    """Turns the geocoder on. Listings' street addresses are then sent to it."""
    url: str | None = Field(default=None, pattern=r"^https?://[^\s@?#/][^\s@?#]*$")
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
