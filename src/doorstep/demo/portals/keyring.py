"""A portal in the manner of Next.js, with its state embedded. An ended advert redirects to the search."""

from datetime import datetime
from html import escape

from aiohttp import web

from doorstep.demo.adverts import Advert
from doorstep.demo.portals import frame
from doorstep.demo.search import Results

BRAND = "Keyring"


def search_page(results: Results, moment: datetime, site: str) -> str:
    title = f"Properties for {results.transaction} in Amsterdam"
    cards = "".join(_card(advert, moment) for advert in results.adverts)
    main = f'<h1>{results.total} properties for {results.transaction} in Amsterdam</h1><div class="css-9q2x">'
    main += (cards or "<p>No properties match your search.</p>") + "</div>"
    if results.next_path:
        main += f'<a class="css-p4gn" aria-label="Next page" href="{escape(results.next_path)}">›</a>'
    state = {
        "listings": [_summary(advert, moment, site) for advert in results.adverts],
        "pagination": {"page": results.page, "totalPages": results.pages, "totalCount": results.total},
    }
    return _document(title, main, "/[transaction]/[city]", {"searchResult": state})


def detail_page(advert: Advert, moment: datetime, site: str) -> str:
    home = advert.home
    main = f"""<div class="css-g4ll">{frame.gallery(advert)}</div>
<h1 class="css-h3ad">{escape(advert.title)}</h1>
{_facts(advert, moment)}<section class="css-d3sc"><h2>About this home</h2>
<p>{escape(advert.description)}</p></section><aside class="css-4gnt">Listed by {escape(home.agent)}</aside>"""
    state = _summary(advert, moment, site) | {
        "description": advert.description,
        "bathrooms": home.bathrooms,
        "floor": home.floor,
        "furnished": home.furnished,
        "yearBuilt": home.year_built,
        "energyLabel": home.energy_class,
        "images": [{"url": site + path} for path in advert.photo_paths],
        "agency": {"name": home.agent},
    }
    return _document(advert.title, main, "/property/[id]/[slug]", {"listing": state})


def ended(advert: Advert, moment: datetime, site: str) -> web.Response:
    return web.Response(status=302, headers={"Location": f"/{advert.home.transaction}/amsterdam"})


def _document(title: str, main: str, route: str, properties: dict[str, object]) -> str:
    state = {"props": {"pageProps": properties}, "page": route, "buildId": "simulated"}
    tail = frame.script('id="__NEXT_DATA__" type="application/json"', state)
    return frame.document(BRAND, title, f'<div id="__next">{main}</div>', tail=tail)


def _card(advert: Advert, moment: datetime) -> str:
    return f"""<div class="css-c4rd"><a class="css-l1nk" href="{escape(advert.path)}">
<img src="{advert.photo_paths[0]}" alt=""><h3 class="css-t1tl">{escape(advert.title)}</h3></a>
{_facts(advert, moment)}</div>"""


def _facts(advert: Advert, moment: datetime) -> str:
    home = advert.home
    period = " /month" if home.transaction == "rent" else ""
    badge = (
        '<div class="css-b4dg">Under offer</div>' if advert.availability_at(moment) == "under_offer" else ""
    )
    beds = f"{home.bedrooms} bed" if home.bedrooms else "Studio"
    return f"""{badge}<div class="css-k8w2">€ {advert.price_at(moment):,}{period}</div>
<div class="css-z7m1">{escape(home.street)}, {escape(home.neighbourhood)}, Amsterdam</div>
<div class="css-r5v0"><span>{beds}</span> · <span>{home.bathrooms} bath</span> ·
<span>{home.area_m2} m²</span></div>"""


def _summary(advert: Advert, moment: datetime, site: str) -> dict[str, object]:
    home = advert.home
    period = "month" if home.transaction == "rent" else None
    return {
        "id": int(advert.id),
        "url": advert.path,
        "title": advert.title,
        "transactionType": home.transaction,
        "propertyType": home.property_type,
        "status": advert.availability_at(moment),
        "price": {"amount": advert.price_at(moment), "currency": "EUR", "period": period},
        "bedrooms": home.bedrooms,
        "livingArea": home.area_m2,
        "publishedAt": advert.starts.isoformat(),
        "images": [{"url": site + advert.photo_paths[0]}],
        # Like many portals, it keeps the house number to itself.
        "location": {
            "street": home.street,
            "postcode": home.postcode,
            "neighbourhood": home.neighbourhood,
            "city": "Amsterdam",
            "country": "NL",
            "latitude": round(home.latitude, 4),
            "longitude": round(home.longitude, 4),
        },
    }


PORTAL = frame.Portal("keyring", 560, search_page, detail_page, ended)
