"""A small agent's site on each of the platforms that many agents share, with that platform's markup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2s
from html import escape
from uuid import UUID

from aiohttp import web

from doorstep.demo.portals import frame
from doorstep.model import Listing

Homes = Sequence[Listing]
SQUARE_FEET = 10.7639  # in a square metre


@dataclass(frozen=True, kw_only=True)
class Platform:
    language: str
    list_path: str
    path_of: Callable[[Listing], str]
    list_page: Callable[[Homes], str]
    data_route: tuple[str, str] | None = None  # the method and path of the JSON that its script asks for
    data: Callable[[Homes], object] = list
    only_rents: bool = False


def platform_site(name: str, homes: Callable[[], Homes], brand: str = "Verzin Makelaars") -> web.Application:
    """Build an agent's site on one of `PLATFORMS`.

    `homes` gives those on offer now; each needs a numeric `external_id`.
    """
    platform = PLATFORMS[name]

    def on_offer() -> Homes:
        return [home for home in homes() if home.transaction == "rent" or not platform.only_rents]

    def page(title: str, main: str) -> web.Response:
        label = "Woningaanbod" if platform.language == "nl" else "Available properties"
        return frame.html(
            f'<!doctype html><html lang="{platform.language}"><head><meta charset="utf-8">'
            f"<title>{escape(title)} | {escape(brand)}</title><style>{frame.STYLE}</style></head><body>"
            f'<nav><a href="/">{escape(brand)}</a> <a href="{platform.list_path}">{label}</a></nav>'
            f"<main><h1>{escape(title)}</h1>{main}</main><footer>{frame.NOTICE}</footer></body></html>"
        )

    async def answer(request: web.Request) -> web.Response:
        if (request.method, request.path) == platform.data_route:
            return web.json_response(platform.data(on_offer()))
        if request.path == "/":
            return page(brand, "")
        if request.path == platform.list_path:
            return page(brand, platform.list_page(on_offer()))
        if home := next((one for one in on_offer() if platform.path_of(one) == request.path), None):
            return page(_street(home), _advert(home, platform.language))
        return frame.not_found(brand)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    return app


def _street(home: Listing) -> str:
    return (home.address or "").partition(",")[0]


def _price(home: Listing, language: str) -> str:
    sign = {"USD": "$", "GBP": "£"}.get(home.currency or "", "€")
    if language == "en":
        return f"{sign}{home.price:,.0f}"
    return f"{sign} {home.price:,.0f}".replace(",", ".") + (" /mnd" if _is_rent(home) else " k.k.")


def _is_rent(home: Listing) -> bool:
    return home.transaction == "rent"


def _feet(home: Listing) -> int:
    return round((home.area_m2 or 0) * SQUARE_FEET)


def _digest(home: Listing, size: int) -> str:
    return blake2s(str(home.external_id).encode(), digest_size=size).hexdigest()


def _advert(home: Listing, language: str) -> str:
    price = _price(home, language)
    if language == "nl":
        labels = ["Huurprijs" if _is_rent(home) else "Vraagprijs", "Adres", "Postcode", "Plaats"]
        labels += ["Woonoppervlakte", "Slaapkamers"]
    else:
        labels = ["Rent" if _is_rent(home) else "Price", "Address", "Postcode", "City", "Size", "Bedrooms"]
        price += " per month" if _is_rent(home) else ""
    values = [price, _street(home), home.postcode, home.city, f"{home.area_m2:g} m²", home.bedrooms]
    facts = frame.labelled("<dt>{}</dt><dd>{}</dd>", dict(zip(labels, values, strict=True)))
    return f"<dl>{facts}</dl><p>{escape(home.description or '')}</p>"


def _cards(card: Callable[[Listing], str], none: str) -> Callable[[Homes], str]:
    return lambda homes: f"<div>{''.join(map(card, homes))}</div>" if homes else f"<p>{none}</p>"


def _realworks_path(home: Listing) -> str:
    return f"/aanbod/woningaanbod/{'huur' if _is_rent(home) else 'koop'}/huis-{home.external_id:0>7}-woning/"


def _realworks_card(home: Listing) -> str:
    row = '<p class="kenmerk"><span class="kenmerkName">{}</span> <span class="kenmerkValue">{}</span></p>'
    facts: dict[str, object] = {
        "Huurprijs" if _is_rent(home) else "Vraagprijs": _price(home, "nl"),
        "Woonoppervlakte": f"{home.area_m2:g} m²",
        "Aantal slaapkamers": home.bedrooms,
    }
    return f"""<div class="al2woning aanbodEntry"><a class="aanbodEntryLink" href="{_realworks_path(home)}">
<h3 class="street-address">{escape(_street(home))}</h3></a>
<span class="postal-code">{home.postcode or ""}</span>
<span class="locality">{escape(home.city or "")}</span><div>{frame.labelled(row, facts)}</div></div>"""


def _ogonline_path(home: Listing) -> str:
    return f"/nl/woningaanbod/details/woning/{_digest(home, 12)}"


def _ogonline_record(home: Listing) -> dict[str, object]:
    return {
        "url": _ogonline_path(home),
        "address": _street(home),
        "zipcode": home.postcode,
        "city": home.city,
        "isRentals": _is_rent(home),
        "isSales": not _is_rent(home),
        "price": _price(home, "nl"),
        "rentalsPrice": int(home.price or 0) if _is_rent(home) else 0,
        "salesPrice": 0 if _is_rent(home) else int(home.price or 0),
        "livingSurface": home.area_m2,
        "bedrooms": home.bedrooms,
        "status": "Beschikbaar",
        "lat": home.latitude,
        "lng": home.longitude,
    }


def _zig_record(home: Listing) -> dict[str, object]:
    street, _, number = _street(home).rpartition(" ")
    return {
        "urlKey": f"{home.external_id}-woning",
        "street": street,
        "houseNumber": number,
        "houseNumberAddition": "",
        "postalcode": home.postcode,
        "city": {"name": home.city},
        "rentBuy": "Huur",
        "netRent": float(home.price or 0),
        "totalRent": float(home.price or 0) + 45,
        "areaDwelling": home.area_m2,
        "sleepingRoom": {"amountOfRooms": str(home.bedrooms)},
    }


def _houzez_card(home: Listing) -> str:
    return f"""<div class="item-listing-wrap card"><div class="item-body">
<span class="label-status">{"For Rent" if _is_rent(home) else "For Sale"}</span>
<h2 class="item-title"><a href="/property/home-{home.external_id}/">{escape(_street(home))}</a></h2>
<ul><li class="item-price">{_price(home, "en")}{"/mo" if _is_rent(home) else ""}</li></ul>
<address class="item-address">{escape(f"{_street(home)}, {home.city}")}</address>
<ul><li class="h-beds">Beds: <span class="hz-figure">{home.bedrooms}</span></li>
<li class="h-area"><span class="hz-figure">{home.area_m2:g}</span> m²</li></ul></div></div>"""


def _appfolio_path(home: Listing) -> str:
    return f"/listings/detail/{UUID(_digest(home, 16))}"


def _appfolio_card(home: Listing) -> str:
    return f"""<div class="listing-item result js-listing-item">
<div class="js-listing-blurb-rent">{_price(home, "en")}</div>
<span class="js-listing-blurb-bed-bath">{f"{home.bedrooms} bd" if home.bedrooms else "Studio"} / 1 ba</span>
<h2 class="js-listing-title"><a href="{_appfolio_path(home)}">{escape(home.title or _street(home))}</a></h2>
<p><span class="js-listing-address">{escape(f"{_street(home)}, {home.city}")}</span></p>
<span class="js-listing-square-feet">Square Feet: {_feet(home):,}</span></div>"""


def _buildium_card(home: Listing) -> str:
    return f"""<a class="featured-listing" href="/Resident/public/rentals/{home.external_id}"
data-bedrooms="{home.bedrooms}" data-square-feet="{_feet(home)}"
data-location="{escape(home.city or "")}|{home.postcode or ""}">
<h3 class="featured-listing__title">{escape(_street(home))}</h3>
<p class="featured-listing__price">{_price(home, "en")}</p></a>"""


PLATFORMS = {
    "realworks": Platform(
        language="nl",
        list_path="/aanbod/woningaanbod/",
        path_of=_realworks_path,
        list_page=_cards(_realworks_card, "Geen woningen gevonden."),
    ),
    "ogonline": Platform(
        language="nl",
        list_path="/nl/woningaanbod",
        path_of=_ogonline_path,
        list_page=lambda homes: '<div data-url="/nl/realtime-listings/consumer"></div><script></script>',
        data_route=("GET", "/nl/realtime-listings/consumer"),
        data=lambda homes: list(map(_ogonline_record, homes)),
    ),
    "zig": Platform(
        language="nl",
        list_path="/aanbod/te-huur",
        path_of=lambda home: f"/aanbod/te-huur/details/{home.external_id}-woning",
        list_page=lambda homes: '<div id="aanbod"></div><script>api = "/portal/object/frontend/"</script>',
        data_route=("POST", "/portal/object/frontend/getallobjects/format/json"),
        data=lambda homes: {"result": list(map(_zig_record, homes))},
        only_rents=True,
    ),
    "houzez": Platform(
        language="en",
        list_path="/properties/",
        path_of=lambda home: f"/property/home-{home.external_id}/",
        list_page=_cards(_houzez_card, "No properties found."),
    ),
    "appfolio": Platform(
        language="en",
        list_path="/listings",
        path_of=_appfolio_path,
        list_page=_cards(_appfolio_card, "No properties found."),
        only_rents=True,
    ),
    "buildium": Platform(
        language="en",
        list_path="/Resident/public/rentals",
        path_of=lambda home: f"/Resident/public/rentals/{home.external_id}",
        list_page=_cards(_buildium_card, "No properties found."),
        only_rents=True,
    ),
}
