"""Small agents' own sites, each written in its own way."""

import secrets
from collections.abc import Callable, Sequence
from html import escape
from typing import NamedTuple

from aiohttp import web

from doorstep.demo.portals import frame
from doorstep.model import Listing, Transaction

Homes = Sequence[Listing]


class Design(NamedTuple):
    language: str
    lists: dict[str, tuple[str, Transaction | None]]  # by path: its link's text, and what it shows
    cards: Callable[[Homes], str]
    has_token: bool = False  # so that no two answers are the same


def own_site(design: Design, homes: Callable[[], Homes], brand: str) -> web.Application:
    is_dutch = design.language == "nl"

    def page(title: str, main: str) -> web.Response:
        links = "".join(f' <a href="{path}">{text}</a>' for path, (text, _) in design.lists.items())
        token = f'<meta name="csrf-token" content="{secrets.token_hex(8)}">' if design.has_token else ""
        return frame.html(
            f'<!doctype html><html lang="{design.language}"><head><meta charset="utf-8">{token}'
            f"<title>{escape(title)} | {escape(brand)}</title><style>{frame.STYLE}</style></head><body>"
            f'<header><nav><a href="/">{escape(brand)}</a>{links}'
            ' <a href="/contact">Contact</a></nav></header>'
            f"<main><h1>{escape(title)}</h1>{main}</main><footer>{frame.NOTICE}</footer></body></html>"
        )

    async def answer(request: web.Request) -> web.Response:
        if request.path in ("/", "/contact"):
            return page(brand, "<p>Loop gerust binnen.</p>" if is_dutch else "<p>Do drop in.</p>")
        if request.path in design.lists:
            title, transaction = design.lists[request.path]
            shown = [home for home in homes() if transaction in (None, home.transaction)]
            none = "<p>Geen woningen gevonden.</p>" if is_dutch else "<p>No properties found.</p>"
            return page(title, design.cards(shown) if shown else none)
        if home := next((one for one in homes() if _path(one) == request.path), None):
            return page(f"{home.address}, {home.city}", _advert(home, is_dutch))
        return frame.not_found(brand)

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    return app


def _path(home: Listing) -> str:
    return f"/object/{home.external_id}"


def _euros(home: Listing, is_dutch: bool = True) -> str:
    is_rent = home.transaction == "rent"
    if is_dutch:
        return f"€ {home.price:,.0f}".replace(",", ".") + (" per maand" if is_rent else " k.k.")
    return f"€{home.price:,.0f}" + (" per month" if is_rent else "")


def _advert(home: Listing, is_dutch: bool) -> str:
    price = "Huurprijs" if home.transaction == "rent" else "Vraagprijs"
    labels = (
        [price, "Adres", "Postcode", "Plaats", "Woonoppervlakte", "Slaapkamers"]
        if is_dutch
        else ["Price", "Address", "Postcode", "City", "Living area", "Bedrooms"]
    )
    values = [_euros(home, is_dutch), home.address, home.postcode, home.city, f"{home.area_m2:g} m²"]
    facts = frame.labelled("<dt>{}</dt><dd>{}</dd>", dict(zip(labels, [*values, home.bedrooms], strict=True)))
    return f"<dl>{facts}</dl>"


def _tiles(homes: Homes) -> str:
    tiles = (
        f'<article class="object"><a href="{_path(home)}"><h2>{home.address}</h2></a>'
        f"<p>{home.postcode} {home.city}</p><p>{_euros(home)}</p>"
        f"<ul><li>{home.area_m2:g} m²</li><li>{home.bedrooms} slaapkamers</li></ul></article>"
        for home in homes
    )
    return f"<section>{''.join(tiles)}</section>"


def _table(homes: Homes) -> str:
    rows = (
        f'<tr><td><a href="{_path(home)}">{home.address}</a></td><td>{home.city}</td>'
        f"<td>{home.area_m2:g} m²</td><td>{home.bedrooms}</td><td>{_euros(home)}</td></tr>"
        for home in homes
    )
    head = "<tr><th>Adres</th><th>Plaats</th><th>Woonoppervlakte</th><th>Slaapkamers</th><th>Prijs</th></tr>"
    return f"<table><thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>"


def _for_expats(homes: Homes) -> str:
    items = (
        f'<li><a href="{_path(home)}"><b>{_euros(home, False)}</b> <h3>{home.bedrooms} bedroom apartment</h3>'
        f"<address>{home.address}, {home.postcode} {home.city}</address> <i>{home.area_m2:g} m²</i></a></li>"
        for home in homes
    )
    return f"<ol>{''.join(items)}</ol>"


def _page_builder(homes: Homes) -> str:
    boxes = (
        f'<div class="x1"><div class="x2"><div>{home.city}</div><div><b>{home.address}</b></div></div>'
        f'<div class="x3"><span>Woonoppervlakte: {home.area_m2:g} m²</span> <span>{_euros(home)}</span></div>'
        f'<div class="x4"><a href="{_path(home)}">Bekijk woning</a></div></div>'
        for home in homes
    )
    return f"<div>{''.join(boxes)}</div>"


DESIGNS = {
    "tiles": Design("nl", {"/te-huur": ("Te huur", "rent"), "/te-koop": ("Te koop", "sale")}, _tiles),
    "table": Design("nl", {"/aanbod": ("Woningaanbod", None)}, _table),
    "expats": Design("en", {"/rentals": ("For rent", "rent"), "/sales": ("For sale", "sale")}, _for_expats),
    "builder": Design(
        "nl",
        {"/huurwoningen": ("Huurwoningen", "rent"), "/koopwoningen": ("Koopwoningen", "sale")},
        _page_builder,
        has_token=True,
    ),
}
BROCHURE = Design("nl", {}, _tiles)  # a firm that shows no homes
