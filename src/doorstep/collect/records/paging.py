"""The pages of a JSON API: Socrata's, ArcGIS's, or any whose reply names the next one."""

import re
from typing import Any

import orjson
from yarl import URL

from doorstep.model import DoorstepError
from doorstep.net import Response

SOCRATA_PAGE = 5000

_SOCRATA = re.compile(r"/resource/\w{4}-\w{4}\.(?:geo)?json$")
_ARCGIS = re.compile(r"/(?:Feature|Map)Server/\d+(?:/query)?/?$", re.I)
_NEXT_LINK = re.compile(r'<([^<>]+)>\s*;\s*rel="?next\b')


def first_page(url: str) -> str:
    """With what the service needs in order to give every row once. What the URL says itself is kept."""
    given = URL(url)
    if _SOCRATA.search(given.path):
        return str(given.with_query({"$order": ":id", "$limit": str(SOCRATA_PAGE)} | dict(given.query)))
    if _ARCGIS.search(given.path):
        wanted = {"where": "1=1", "outFields": "*", "outSR": "4326"} | dict(given.query) | {"f": "json"}
        return str(
            given.with_path(f"{given.path.rstrip('/').removesuffix('/query')}/query").with_query(wanted)
        )
    return url


def is_json(body: bytes) -> bool:
    return body[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"[", b"{"))


def next_page(url: str, response: Response) -> str | None:
    asked = URL(url)
    try:
        reply = orjson.loads(response.body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError:
        return None  # JSON Lines, or damaged: the table reader will say which
    if isinstance(reply, dict) and reply.get("error"):  # ArcGIS says so with status 200
        raise DoorstepError(f"The service answered with an error: {str(reply['error'])[:200]}")
    rows = reply.get("features", []) if isinstance(reply, dict) else reply
    if _SOCRATA.search(asked.path):
        return _after(asked, "$offset", len(rows)) if len(rows) >= int(asked.query["$limit"]) else None
    if _ARCGIS.search(asked.path):
        return (
            _after(asked, "resultOffset", len(rows)) if rows and reply.get("exceededTransferLimit") else None
        )
    link = _NEXT_LINK.search(response.headers.get("Link", ""))
    named = link[1] if link else _named_next(reply)
    return str(URL(response.url).join(URL(named))) if named else None


def _after(url: URL, parameter: str, rows: int) -> str:
    return str(url.update_query({parameter: int(url.query.get(parameter, 0)) + rows}))


def _named_next(reply: Any) -> str | None:
    if not isinstance(reply, dict):
        return None
    holders = [reply, *(reply.get(name) for name in ("links", "_links", "paging", "meta"))]
    names = ("next", "next_url", "nextUrl", "@odata.nextLink")
    values = (holder.get(name) for holder in holders if isinstance(holder, dict) for name in names)
    return next((one for one in values if isinstance(one, str) and re.match(r"https?://|[/?]", one)), None)
