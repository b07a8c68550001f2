"""A portal with JSON-LD beside its cards. An ended advert answers 410, or 404 if it was withdrawn."""

from datetime import datetime
from html import escape

from aiohttp import web

from doorstep.demo.listings import SimulatedListing
from doorstep.demo.portals import frame
from doorstep.demo.search import Results

BRAND = "Canalside"
JSON_LD = 'type="application/ld+json"'


def search_page(results: Results, moment: datetime, site: str) -> str:
    heading = f"Homes for {results.transaction} in Amsterdam"
    cards = "".join(_card(listing, moment) for listing in results.listings)
    found = f'<p class="result-count">{results.total} results</p><ul class="search-list">{cards}</ul>'
    if not cards:
        found = "<p>No results found. Try a wider search.</p>"
    if results.next_path:
        found += f'<nav class="pagination"><a rel="next" href="{escape(results.next_path)}">Next</a></nav>'
    items = [
        {"@type": "ListItem", "position": position, "url": site + listing.path, "name": listing.title}
        for position, listing in enumerate(results.listings, 1)
    ]
    data = {"@context": "https://schema.org", "@type": "ItemList", "itemListElement": items}
    return frame.document(BRAND, heading, f"<h1>{heading}</h1>{found}", head=frame.script(JSON_LD, data))


def detail_page(listing: SimulatedListing, moment: datetime, site: str) -> str:
    property = listing.property
    facts: dict[str, object] = {
        "Status": "Under offer"
        if listing.availability_at(moment) == "under_offer"
        else f"For {property.transaction}",
        "Property type": property.property_type.capitalize(),
        "Living area": f"{property.area_m2} m²",
        "Bedrooms": property.bedrooms,
        "Bathrooms": property.bathrooms,
        "Floor": frame.floor_name(property.floor),
        "Interior": frame.interior(listing),
        "Year built": property.year_built,
        "Energy label": property.energy_class,
        "Estate agent": property.agent,
    }
    main = f"""<article class="listing-detail"><h1>{escape(listing.title)}</h1>
<p class="listing-detail__address">{escape(_address(listing))}</p>
<p class="listing-detail__price">{_price(listing, moment)}</p>
<div class="gallery">{frame.gallery(listing)}</div>
<h2>Description</h2><p class="listing-detail__description">{escape(listing.description)}</p>
<h2>Features</h2><dl>{frame.labelled("<dt>{}</dt><dd>{}</dd>", facts)}</dl></article>"""
    head = f'<link rel="canonical" href="{escape(site + listing.path)}">'
    return frame.document(
        BRAND, listing.title, main, head=head + frame.script(JSON_LD, _data(listing, moment, site))
    )


def ended(listing: SimulatedListing, moment: datetime, site: str) -> web.Response:
    return frame.not_found(BRAND, 404 if listing.outcome == "withdrawn" else 410)


def _card(listing: SimulatedListing, moment: datetime) -> str:
    property = listing.property
    badge = (
        '<span class="badge">Under offer</span>' if listing.availability_at(moment) == "under_offer" else ""
    )
    return f"""<li class="search-list__item"><article class="listing-card">
<img src="{listing.photo_paths[0]}" alt="">{badge}
<h2 class="listing-card__title"><a href="{escape(listing.path)}">{escape(listing.title)}</a></h2>
<p class="listing-card__address">{escape(_address(listing))}</p>
<p class="listing-card__price">{_price(listing, moment)}</p>
<ul class="listing-card__features"><li>{property.area_m2} m²</li><li>{property.bedrooms} bedrooms</li></ul>
</article></li>"""


def _address(listing: SimulatedListing) -> str:
    return f"{listing.property.address}, {listing.property.neighbourhood}, Amsterdam"


def _price(listing: SimulatedListing, moment: datetime) -> str:
    return f"€{listing.price_at(moment):,}" + (" per month" if listing.property.transaction == "rent" else "")


def _data(listing: SimulatedListing, moment: datetime, site: str) -> dict[str, object]:
    property = listing.property
    function = "LeaseOut" if property.transaction == "rent" else "Sell"
    return {
        "@context": "https://schema.org",
        "@type": "RealEstateListing",
        "url": site + listing.path,
        "name": listing.title,
        "description": listing.description,
        "datePosted": listing.starts.isoformat(),
        "image": [site + path for path in listing.photo_paths],
        "offers": {
            "@type": "Offer",
            "price": listing.price_at(moment),
            "priceCurrency": "EUR",
            "businessFunction": f"http://purl.org/goodrelations/v1#{function}",
            "seller": {"@type": "RealEstateAgent", "name": property.agent},
        },
        "mainEntity": {
            "@type": "House" if property.property_type == "house" else "Apartment",
            "numberOfBedrooms": property.bedrooms,
            "numberOfRooms": property.rooms,
            "floorSize": {"@type": "QuantitativeValue", "value": property.area_m2, "unitCode": "MTK"},
            "address": {
                "@type": "PostalAddress",
                "streetAddress": property.address,
                "postalCode": property.postcode,
                "addressLocality": "Amsterdam",
                "addressCountry": "NL",
            },
            "geo": {
                "@type": "GeoCoordinates",
                "latitude": property.latitude,
                "longitude": property.longitude,
            },
        },
    }


PORTAL = frame.Portal("canalside", 640, search_page, detail_page, ended)
