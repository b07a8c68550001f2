"""Which proxy, if any, a request goes through."""

import urllib.request

from pydantic import SecretStr
from yarl import URL

from doorstep.model import UsageError
from doorstep.net.guard import is_public, literal
from doorstep.net.urls import endpoint
from doorstep.settings import Settings


class Proxies:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._environment = urllib.request.getproxies_environment()

    def for_portal(self, url: URL, source: str | None) -> URL | None:
        own = self._settings.sources.get(source or "")
        if own and own.proxy:
            return _read(own.proxy, f"sources.{source}.proxy")
        if self._settings.network.proxy and not self._goes_direct(url):
            return _read(self._settings.network.proxy, "network.proxy")
        return self.from_environment(url)

    def from_environment(self, url: URL) -> URL | None:
        proxy = self._environment.get(url.scheme)
        if proxy is None or self._goes_direct(url):
            return None
        return _read(SecretStr(proxy), f"{url.scheme.upper()}_PROXY")

    def _goes_direct(self, url: URL) -> bool:
        """Whether a URL bypasses the proxy: it is local or private, or `NO_PROXY` names it.

        To a proxy, a local address would mean its own machine or network.
        """
        address = literal(url.raw_host or "")
        if url.raw_host == "localhost" or (address and not is_public(address)):
            return True
        return bool(urllib.request.proxy_bypass_environment(endpoint(url), self._environment))  # type: ignore[attr-defined]


def _read(secret: SecretStr, setting: str) -> URL:
    text = secret.get_secret_value().strip()
    try:
        proxy = URL(text if "://" in text else f"http://{text}")
        # An unescaped `/`, `?` or `#` in a password would make a host of the user's name.
        if proxy.scheme in ("http", "https") and proxy.host and proxy.path_qs == "/" and not proxy.fragment:
            return proxy
    except ValueError:
        pass
    raise UsageError(
        f"{setting} must look like http://user:password@host:port, with any punctuation in the password "
        "percent-encoded. SOCKS proxies are not supported."
    )
