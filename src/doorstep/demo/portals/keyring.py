"""A portal in the manner of Next.js, with its state embedded. An ended advert redirects to the search."""

from datetime import datetime
from html import escape

from aiohttp import web

from doorstep.demo.listings import SimulatedListing
from doorstep.demo.portals import frame
from doorstep.demo.search import Results

BRAND = "Keyring"


def search_page(results: Results, moment: datetime, site: str) -> str:
    title = f"Properties for {results.transaction} in Amsterdam"
    cards = "".join(_card(listing, moment) for listing in results.listings)
    main = f'<h1>{results.total} properties for {results.transaction} in Amsterdam</h1><div class="css-9q2x">'
    main += (cards or "<p>No properties match your search.</p>") + "</div>"
    if results.next_path:
        main += f'<a class="css-p4gn" aria-label="Next page" href="{escape(results.next_path)}">›</a>'
    state = {
        "listings": [_summary(listing, moment, site) for listing in results.listings],
        "pagination": {"page": results.page, "totalPages": results.pages, "totalCount": results.total},
    }
    return _document(title, main, "/[transaction]/[city]", {"searchResult": state})


def detail_page(listing: SimulatedListing, moment: datetime, site: str) -> str:
    property = listing.property
    main = f"""<div class="css-g4ll">{frame.gallery(listing)}</div>
<h1 class="css-h3ad">{escape(listing.title)}</h1>
{_facts(listing, moment)}<section class="css-d3sc"><h2>About this home</h2>
<p>{escape(listing.description)}</p></section>
<aside class="css-4gnt">Listed by {escape(property.agent)}</aside>"""
    state = _summary(listing, moment, site) | {
        "description": listing.description,
        "bathrooms": property.bathrooms,
        "floor": property.floor,
        "furnished": property.furnished,
        "yearBuilt": property.year_built,
        "energyLabel": property.energy_class,
        "images": [{"url": site + path} for path in listing.photo_paths],
        "agency": {"name": property.agent},
    }
    return _document(listing.title, main, "/property/[id]/[slug]", {"listing": state})


def ended(listing: SimulatedListing, moment: datetime, site: str) -> web.Response:
    return web.Response(status=302, headers={"Location": f"/{listing.property.transaction}/amsterdam"})


def _document(title: str, main: str, route: str, properties: dict[str, object]) -> str:
    state = {"props": {"pageProps": properties}, "page": route, "buildId": "simulated"}
    tail = frame.script('id="__NEXT_DATA__" type="application/json"', state)
    return frame.document(BRAND, title, f'<div id="__next">{main}</div>', tail=tail)


def _card(listing: SimulatedListing, moment: datetime) -> str:
    return f"""<div class="css-c4rd"><a class="css-l1nk" href="{escape(listing.path)}">
<img src="{listing.photo_paths[0]}" alt=""><h3 class="css-t1tl">{escape(listing.title)}</h3></a>
{_facts(listing, moment)}</div>"""


def _facts(listing: SimulatedListing, moment: datetime) -> str:
    property = listing.property
    period = " /month" if property.transaction == "rent" else ""
    badge = (
        '<div class="css-b4dg">Under offer</div>' if listing.availability_at(moment) == "under_offer" else ""
    )
    beds = f"{property.bedrooms} bed" if property.bedrooms else "Studio"
    return f"""{badge}<div class="css-k8w2">€ {listing.price_at(moment):,}{period}</div>
<div class="css-z7m1">{escape(property.street)}, {escape(property.neighbourhood)}, Amsterdam</div>
<div class="css-r5v0"><span>{beds}</span> · <span>{property.bathrooms} bath</span> ·
<span>{property.area_m2} m²</span></div>"""


def _summary(listing: SimulatedListing, moment: datetime, site: str) -> dict[str, object]:
    property = listing.property
    period = "month" if property.transaction == "rent" else None
    return {
        "id": int(listing.id),
        "url": listing.path,
        "title": listing.title,
        "transactionType": property.transaction,
        "propertyType": property.property_type,
        "status": listing.availability_at(moment),
        "price": {"amount": listing.price_at(moment), "currency": "EUR", "period": period},
        "bedrooms": property.bedrooms,
        "livingArea": property.area_m2,
        "publishedAt": listing.starts.isoformat(),
        "images": [{"url": site + listing.photo_paths[0]}],
        # Like many portals, it keeps the house number to itself.
        "location": {
            "street": property.street,
            "postcode": property.postcode,
            "neighbourhood": property.neighbourhood,
            "city": "Amsterdam",
            "country": "NL",
            "latitude": round(property.latitude, 4),
            "longitude": round(property.longitude, 4),
        },
    }


PORTAL = frame.Portal("keyring", 560, search_page, detail_page, ended)
