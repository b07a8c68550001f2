"""A portal with plain cards and a table of facts, and no structured data. An ended advert stays, marked."""

from datetime import datetime
from html import escape

from aiohttp import web

from doorstep.demo.adverts import Advert
from doorstep.demo.portals import frame
from doorstep.demo.search import Results

BRAND = "Gablestone"
ENDINGS = {"let": "This property has been let.", "sold": "This property has been sold."}


def search_page(results: Results, moment: datetime, site: str) -> str:
    title = f"Amsterdam houses and flats for {results.transaction}"
    cards = "".join(_card(advert, moment) for advert in results.adverts)
    found = f'<p>{results.total} homes found</p><div id="objects">{cards}</div>{_pager(results)}'
    return frame.document(BRAND, title, f"<h1>{title}</h1>{found if cards else '<p>No homes found.</p>'}")


def detail_page(advert: Advert, moment: datetime, site: str, banner: str = "") -> str:
    home = advert.home
    status = {"available": "Available", "under_offer": "Under offer", "gone": advert.outcome.capitalize()}
    facts: dict[str, object] = {
        "Rent" if home.transaction == "rent" else "Asking price": _price(advert, moment),
        "Deposit": _euros(2 * advert.prices[0][1]) if home.transaction == "rent" else None,
        "Status": status[advert.availability_at(moment)],
        "Address": f"{home.address}, {home.postcode} Amsterdam",
        "Neighbourhood": home.neighbourhood,
        "Type": home.property_type.capitalize(),
        "Floor area": f"{home.area_m2} m2",
        "Number of rooms": home.rooms,
        "Number of bedrooms": home.bedrooms,
        "Number of bathrooms": home.bathrooms,
        "Floor": frame.floor_name(home.floor),
        "Furnishing": frame.interior(advert),
        "Year of construction": home.year_built,
        "Energy rating": home.energy_class,
        "Listed on": f"{advert.starts:%Y-%m-%d}",
        "Agent": home.agent,
    }
    main = f"""{banner}<h1>{escape(advert.title)}</h1><div class="pics">{frame.gallery(advert)}</div>
<table class="specs">{frame.labelled("<tr><th>{}</th><td>{}</td></tr>", facts)}</table>
<h2>Description</h2><div class="txt"><p>{escape(advert.description)}</p></div>
<div id="map" data-lat="{home.latitude}" data-lng="{home.longitude}"></div>"""
    return frame.document(BRAND, advert.title, main)


def ended(advert: Advert, moment: datetime, site: str) -> web.Response:
    words = ENDINGS.get(advert.outcome, "This property has been withdrawn and is no longer available.")
    return frame.html(detail_page(advert, moment, site, f'<p class="notice">{words}</p>'))


def _card(advert: Advert, moment: datetime) -> str:
    home, link = advert.home, escape(advert.path)
    ribbon = '<em class="ribbon">Under offer</em>' if advert.availability_at(moment) == "under_offer" else ""
    return f"""<div class="obj"><a href="{link}"><img src="{advert.photo_paths[0]}" alt=""></a>{ribbon}
<h3><a href="{link}">{escape(advert.title)}</a></h3>
<div class="loc">{escape(home.address)}, {home.postcode} Amsterdam ({escape(home.neighbourhood)})</div>
<div class="amt"><b>{_price(advert, moment)}</b></div>
<div class="meta">Bedrooms: {home.bedrooms} | Floor area: {home.area_m2} m2</div></div>"""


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


def _price(advert: Advert, moment: datetime) -> str:
    return _euros(advert.price_at(moment)) + (" per month" if advert.home.transaction == "rent" else "")


PORTAL = frame.Portal("gablestone", 600, search_page, detail_page, ended)
