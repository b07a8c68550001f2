"""Two listings' facts next to each other, with the model's view of them, for a person to judge."""

from dataclasses import dataclass

from sqlalchemy import Connection

from doorstep.history.listings import listing_rows
from doorstep.match.explanation import Evidence
from doorstep.match.regroup import assess_pairs
from doorstep.model import UsageError
from doorstep.model.plain import plain
from doorstep.store.batches import Row

LONGEST = 200


@dataclass(frozen=True)
class Comparison:
    a: Row
    b: Row
    score: float
    evidence: Evidence


def explain(connection: Connection, a: int, b: int) -> Comparison:
    """Worked out now, so it serves any two listings, whether or not a judgement of them is stored."""
    if a == b:
        raise UsageError("Name two different listings or properties.")
    [(score, evidence)] = assess_pairs(connection, [(a, b)])
    rows = {row["id"]: row for row in listing_rows(connection, [a, b])}
    return Comparison(rows[a], rows[b], score, evidence)


def listing_name(row: Row) -> str:
    return f"{row['source']}:{row['external_id']}"


def facts(row: Row) -> dict[str, str]:
    """A listing's values, under the names of the fields of evidence."""

    def joined(*values: object) -> str:
        return " ".join(" ".join(str(plain(value)) for value in values if value is not None).split())[
            :LONGEST
        ]

    def counted(name: str, unit: str) -> str | None:
        return None if row[name] is None else f"{plain(row[name])} {unit}"

    period = row["price_period"] and f"a {row['price_period']}"
    return {
        "portal": row["source"],
        "title": joined(row["title"]),
        "transaction": joined(row["transaction"]),
        "type": joined(row["property_type"]),
        "address": joined(row["address"]),
        "place": joined(row["postcode"], ", ".join(row["places"]) or row["city"]),
        "distance": joined(row["latitude"], row["longitude"], row["geo_precision"]),
        "price": joined(row["price"], row["currency"], period) if row["price"] else "",
        "size": joined(counted("area_m2", "m²")),
        "rooms": joined(counted("rooms", "rooms"), counted("bedrooms", "bedrooms")),
        "bathrooms": joined(row["bathrooms"]),
        "floor": joined(row["floor"]),
        "agent": joined(row["agent"]),
        "reference": joined(row["reference"]),
        "listed": joined(row["listed_at"] and row["listed_at"].date()),
        "description": joined(row["description"]),
        "photos": joined(len(row["photos"]) or None),
        "url": row["url"] or "",
    }
