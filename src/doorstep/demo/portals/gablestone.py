"""A portal with plain cards and a table of facts, and no structured data. An ended advert stays, marked."""

from datetime import datetime
from html import escape

from aiohttp import web

from doorstep.demo.listings import SimulatedListing
from doorstep.demo.portals import frame
from doorstep.demo.search import Results

BRAND = "Gablestone"
ENDINGS = {"let": "This property has been let.", "sold": "This property has been sold."}


def search_page(results: Results, moment: datetime, site: str) -> str:
    title = f"Amsterdam houses and flats for {results.transaction}"
    cards = "".join(_card(listing, moment) for listing in results.listings)
    found = f'<p>{results.total} homes found</p><div id="objects">{cards}</div>{_pager(results)}'
    return frame.document(BRAND, title, f"<h1>{title}</h1>{found if cards else '<p>No homes found.</p>'}")


def detail_page(listing: SimulatedListing, moment: datetime, site: str, banner: str = "") -> str:
    property = listing.property
    status = {"available": "Available", "under_offer": "Under offer", "gone": listing.outcome.capitalize()}
    facts: dict[str, object] = {
        "Rent" if property.transaction == "rent" else "Asking price": _price(listing, moment),
        "Deposit": _euros(2 * listing.prices[0][1]) if property.transaction == "rent" else None,
        "Status": status[listing.availability_at(moment)],
        "Address": f"{property.address}, {property.postcode} Amsterdam",
        "Neighbourhood": property.neighbourhood,
        "Type": property.property_type.capitalize(),
        "Floor area": f"{property.area_m2} m2",
        "Number of rooms": property.rooms,
        "Number of bedrooms": property.bedrooms,
        "Number of bathrooms": property.bathrooms,
        "Floor": frame.floor_name(property.floor),
        "Furnishing": frame.interior(listing),
        "Year of construction": property.year_built,
        "Energy rating": property.energy_class,
        "Listed on": f"{listing.starts:%Y-%m-%d}",
        "Agent": property.agent,
    }
    main = f"""{banner}<h1>{escape(listing.title)}</h1><div class="pics">{frame.gallery(listing)}</div>
<table class="specs">{frame.labelled("<tr><th>{}</th><td>{}</td></tr>", facts)}</table>
<h2>Description</h2><div class="txt"><p>{escape(listing.description)}</p></div>
<div id="map" data-lat="{property.latitude}" data-lng="{property.longitude}"></div>"""
    return frame.document(BRAND, listing.title, main)


def ended(listing: SimulatedListing, moment: datetime, site: str) -> web.Response:
    words = ENDINGS.get(listing.outcome, "This property has been withdrawn and is no longer available.")
    return frame.html(detail_page(listing, moment, site, f'<p class="notice">{words}</p>'))


def _card(listing: SimulatedListing, moment: datetime) -> str:
    property, link = listing.property, escape(listing.path)
    ribbon = '<em class="ribbon">Under offer</em>' if listing.availability_at(moment) == "under_offer" else ""
    where = f"{property.address}, {property.postcode} Amsterdam ({property.neighbourhood})"
    return f"""<div class="obj"><a href="{link}"><img src="{listing.photo_paths[0]}" alt=""></a>{ribbon}
<h3><a href="{link}">{escape(listing.title)}</a></h3>
<div class="loc">{escape(where)}</div>
<div class="amt"><b>{_price(listing, moment)}</b></div>
<div class="meta">Bedrooms: {property.bedrooms} | Floor area: {property.area_m2} m2</div></div>"""


def _pager(results: Results) -> str:
    nearby = range(max(1, results.page - 2), min(results.pages, results.page + 2) + 1)
    links = [
        f"<b>{page}</b>" if page == results.page else f'<a href="{escape(results.path_of(page))}">{page}</a>'
        for page in nearby
    ]
    if results.next_path:
        links.append(f'<a href="{escape(results.next_path)}">Next »</a>')
    return f'<div class="pager">{" ".join(links)}</div>'


def _euros(amount: int) -> str:
    return f"€ {amount:,}".replace(",", ".") + ",-"


def _price(listing: SimulatedListing, moment: datetime) -> str:
    return _euros(listing.price_at(moment)) + (" per month" if listing.property.transaction == "rent" else "")


PORTAL = frame.Portal("gablestone", 600, search_page, detail_page, ended)
