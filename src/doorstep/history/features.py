"""The features of stored listings: reading them again, and forgetting those that an edit took back."""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import Connection

from doorstep.history.listings import listing_rows, stored_listing
from doorstep.history.properties import property_ids_of, refresh_properties
from doorstep.model import Listing
from doorstep.normalise import locale_for
from doorstep.normalise.features import FEATURE_FIELDS, read_features
from doorstep.stage import Commit, Stage
from doorstep.store.batches import update_rows
from doorstep.store.database import lock_catalog
from doorstep.store.schema.history import listings
from doorstep.store.work import Claim

READ_FEATURES = "features"

_READ = ("features", "feature_words", "total_cost", "available_until", *FEATURE_FIELDS)


def features_stage() -> Stage:
    """The stage that reads the features of stored listings, which an upgrade asks for."""

    async def prepare(held: Claim) -> Commit:
        return lambda connection: read_stored_features(connection, held.subjects)

    return Stage(READ_FEATURES, prepare, batch=200)


def read_stored_features(connection: Connection, ids: Collection[int]) -> None:
    """Read these listings' features from their stored text, with no event."""
    lock_catalog(connection)
    rows, changes = listing_rows(connection, ids), {}
    for row in rows:
        listing = stored_listing(row)
        read_features(listing, locale_for(country=listing.country))
        values = {name: getattr(listing, name) for name in _READ}
        if any(value != row.get(name) for name, value in values.items()):
            changes[row["id"]] = values
    update_rows(connection, listings, changes)
    refresh_properties(connection, property_ids_of(row for row in rows if row["id"] in changes))


def without_withdrawn(known: Listing, description: str | None) -> Listing:
    """The listing without the features that were read from words which its new description lacks."""
    if not (known.feature_words and known.description and description) or description == known.description:
        return known
    old, new = (" ".join(text.split()) for text in (known.description, description))
    kept = {
        name: words
        for name, words in known.feature_words.items()
        if words not in old or words in new or words in (known.title or "") or words in known.attributes
    }
    gone = known.feature_words.keys() - kept.keys()
    features = {name: value for name, value in known.features.items() if name not in gone}
    result = replace(known, features=features, feature_words=kept)
    for name in gone.intersection(FEATURE_FIELDS):
        setattr(result, name, None)
    return result
