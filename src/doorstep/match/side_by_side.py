"""Two listings' facts next to each other, with the model's view of them, for a person to judge."""

from dataclasses import dataclass

from sqlalchemy import Connection

from doorstep.history.listings import listing_rows
from doorstep.match.explanation import Evidence
from doorstep.match.regroup import assess_pairs
from doorstep.model import Listing, UsageError
from doorstep.model.plain import plain
from doorstep.store.rows import ListingRow

LONGEST = 200


@dataclass(frozen=True)
class Comparison:
    a: ListingRow
    b: ListingRow
    score: float
    evidence: Evidence


def explain(connection: Connection, a: int, b: int) -> Comparison:
    """Compare two listings field by field.

    Worked out now, so it serves any two listings, whether or not a judgement of them is stored.
    """
    if a == b:
        raise UsageError("Name two different adverts or homes.")
    [(score, evidence)] = assess_pairs(connection, [(a, b)])
    rows = {row["id"]: row for row in listing_rows(connection, [a, b])}
    return Comparison(rows[a], rows[b], score, evidence)


def listing_name(row: ListingRow) -> str:
    return f"{row['source']}:{row['external_id']}"


def facts(listing: Listing) -> dict[str, str]:
    """A listing's values, under the names of the fields of evidence."""

    def joined(*values: object) -> str:
        text = " ".join(" ".join(str(plain(value)) for value in values if value is not None).split())
        return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"

    def counted(number: float | None, unit: str) -> str | None:
        return None if number is None else f"{plain(number)} {unit}"

    period = listing.price_period and f"a {listing.price_period}"
    return {
        "portal": listing.source or "",
        "title": joined(listing.title),
        "transaction": joined(listing.transaction),
        "type": joined(listing.property_type),
        "address": joined(listing.address),
        "place": joined(listing.postcode, ", ".join(listing.places) or listing.city),
        "distance": joined(listing.latitude, listing.longitude, listing.geo_precision),
        "price": joined(listing.price, listing.currency, period) if listing.price else "",
        "size": joined(counted(listing.area_m2, "m²")),
        "rooms": joined(counted(listing.rooms, "rooms"), counted(listing.bedrooms, "bedrooms")),
        "bathrooms": joined(listing.bathrooms),
        "floor": joined(listing.floor),
        "agent": joined(listing.agent),
        "reference": joined(listing.reference),
        "listed": joined(listing.listed_at and listing.listed_at.date()),
        "description": joined(listing.description),
        "photos": joined(len(listing.photos) or None),
        "url": listing.url or "",
    }
