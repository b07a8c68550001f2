"""What the simulated portals have in common."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from html import escape

from aiohttp import web

from doorstep.demo.listings import SimulatedListing
from doorstep.demo.search import Results

NOTICE = "This is a simulated portal. Its homes, prices and agencies are made up."
STYLE = (
    "body{font:16px/1.5 system-ui;max-width:56rem;margin:auto;padding:1rem}"
    "img{max-width:14rem}li{list-style:none}dt,th{font-weight:600;text-align:left}"
)


@dataclass(frozen=True, slots=True)
class Portal:
    """One portal's design: functions that make a page from an advert or results, the moment and its URL."""

    name: str
    photo_width: int
    search_page: Callable[[Results, datetime, str], str]
    detail_page: Callable[[SimulatedListing, datetime, str], str]
    ended: Callable[[SimulatedListing, datetime, str], web.Response]


def document(brand: str, title: str, main: str, *, head: str = "", tail: str = "") -> str:
    return f"""<!doctype html>
<html lang="en-NL"><head><meta charset="utf-8"><title>{escape(title)} | {brand}</title>
<meta name="viewport" content="width=device-width"><style>{STYLE}</style>{head}</head>
<body><header><a href="/">{brand}</a>
<nav><a href="/rent/amsterdam">Rent</a> <a href="/sale/amsterdam">Buy</a></nav></header>
<main>{main}</main>
<footer><p>{NOTICE}</p></footer>{tail}</body></html>"""


def html(text: str, status: int = 200) -> web.Response:
    return web.Response(text=text, status=status, content_type="text/html")


def not_found(brand: str, status: int = 404) -> web.Response:
    return html(document(brand, "Page not found", "<h1>Page not found</h1>"), status)


def script(attributes: str, data: object) -> str:
    text = json.dumps(data).replace("<", "\\u003c")
    return f"<script {attributes}>{text}</script>"


def gallery(listing: SimulatedListing) -> str:
    return "".join(f'<img src="{path}" alt="Photo">' for path in listing.photo_paths)


def floor_name(floor: int | None) -> str | None:
    return None if floor is None else str(floor) if floor else "Ground floor"


def interior(listing: SimulatedListing) -> str | None:
    return {True: "Furnished", False: "Unfurnished", None: None}[listing.property.furnished]


def labelled(row: str, facts: dict[str, object]) -> str:
    """Fill `row` with each known fact's label and value, and join the rows."""
    return "".join(
        row.format(label, escape(str(value))) for label, value in facts.items() if value is not None
    )
