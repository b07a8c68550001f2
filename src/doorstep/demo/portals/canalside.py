"""A portal with JSON-LD beside its cards. An ended advert answers 410, or 404 if it was withdrawn."""

from datetime import datetime
from html import escape

from aiohttp import web

from doorstep.demo.adverts import Advert
from doorstep.demo.portals import frame
from doorstep.demo.search import Results

BRAND = "Canalside"
JSON_LD = 'type="application/ld+json"'


def search_page(results: Results, moment: datetime, site: str) -> str:
    heading = f"Homes for {results.transaction} in Amsterdam"
    cards = "".join(_card(advert, moment) for advert in results.adverts)
    found = f'<p class="result-count">{results.total} results</p><ul class="search-list">{cards}</ul>'
    if not cards:
        found = "<p>No results found. Try a wider search.</p>"
    if results.next_path:
        found += f'<nav class="pagination"><a rel="next" href="{escape(results.next_path)}">Next</a></nav>'
    items = [
        {"@type": "ListItem", "position": position, "url": site + advert.path, "name": advert.title}
        for position, advert in enumerate(results.adverts, 1)
    ]
    data = {"@context": "https://schema.org", "@type": "ItemList", "itemListElement": items}
    return frame.document(BRAND, heading, f"<h1>{heading}</h1>{found}", head=frame.script(JSON_LD, data))


def detail_page(advert: Advert, moment: datetime, site: str) -> str:
    home = advert.home
    facts: dict[str, object] = {
        "Status": "Under offer"
        if advert.availability_at(moment) == "under_offer"
        else f"For {home.transaction}",
        "Property type": home.property_type.capitalize(),
        "Living area": f"{home.area_m2} m²",
        "Bedrooms": home.bedrooms,
        "Bathrooms": home.bathrooms,
        "Floor": frame.floor_name(home.floor),
        "Interior": frame.interior(advert),
        "Year built": home.year_built,
        "Energy label": home.energy_class,
        "Estate agent": home.agent,
    }
    main = f"""<article class="listing-detail"><h1>{escape(advert.title)}</h1>
<p class="listing-detail__address">{escape(_address(advert))}</p>
<p class="listing-detail__price">{_price(advert, moment)}</p>
<div class="gallery">{frame.gallery(advert)}</div>
<h2>Description</h2><p class="listing-detail__description">{escape(advert.description)}</p>
<h2>Features</h2><dl>{frame.labelled("<dt>{}</dt><dd>{}</dd>", facts)}</dl></article>"""
    head = f'<link rel="canonical" href="{escape(site + advert.path)}">'
    return frame.document(
        BRAND, advert.title, main, head=head + frame.script(JSON_LD, _data(advert, moment, site))
    )


def ended(advert: Advert, moment: datetime, site: str) -> web.Response:
    return frame.not_found(BRAND, 404 if advert.outcome == "withdrawn" else 410)


def _card(advert: Advert, moment: datetime) -> str:
    home = advert.home
    badge = (
        '<span class="badge">Under offer</span>' if advert.availability_at(moment) == "under_offer" else ""
    )
    return f"""<li class="search-list__item"><article class="listing-card">
<img src="{advert.photo_paths[0]}" alt="">{badge}
<h2 class="listing-card__title"><a href="{escape(advert.path)}">{escape(advert.title)}</a></h2>
<p class="listing-card__address">{escape(_address(advert))}</p>
<p class="listing-card__price">{_price(advert, moment)}</p>
<ul class="listing-card__features"><li>{home.area_m2} m²</li><li>{home.bedrooms} bedrooms</li></ul>
</article></li>"""


def _address(advert: Advert) -> str:
    return f"{advert.home.address}, {advert.home.neighbourhood}, Amsterdam"


def _price(advert: Advert, moment: datetime) -> str:
    return f"€{advert.price_at(moment):,}" + (" per month" if advert.home.transaction == "rent" else "")


def _data(advert: Advert, moment: datetime, site: str) -> dict[str, object]:
    home = advert.home
    function = "LeaseOut" if home.transaction == "rent" else "Sell"
    return {
        "@context": "https://schema.org",
        "@type": "RealEstateListing",
        "url": site + advert.path,
        "name": advert.title,
        "description": advert.description,
        "datePosted": advert.starts.isoformat(),
        "image": [site + path for path in advert.photo_paths],
        "offers": {
            "@type": "Offer",
            "price": advert.price_at(moment),
            "priceCurrency": "EUR",
            "businessFunction": f"http://purl.org/goodrelations/v1#{function}",
            "seller": {"@type": "RealEstateAgent", "name": home.agent},
        },
        "mainEntity": {
            "@type": "House" if home.property_type == "house" else "Apartment",
            "numberOfBedrooms": home.bedrooms,
            "numberOfRooms": home.rooms,
            "floorSize": {"@type": "QuantitativeValue", "value": home.area_m2, "unitCode": "MTK"},
            "address": {
                "@type": "PostalAddress",
                "streetAddress": home.address,
                "postalCode": home.postcode,
                "addressLocality": "Amsterdam",
                "addressCountry": "NL",
            },
            "geo": {"@type": "GeoCoordinates", "latitude": home.latitude, "longitude": home.longitude},
        },
    }


PORTAL = frame.Portal("canalside", 640, search_page, detail_page, ended)
