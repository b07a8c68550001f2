"""What has been erased, for every way in to ask before it stores anything."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, select

from doorstep.model import Listing, Reject
from doorstep.model.errors import NotFound
from doorstep.model.listing import split_content_id
from doorstep.model.names import Name, blotted, is_named
from doorstep.model.signal import OWNER_DETAILS, Parcel, Signal
from doorstep.store.batches import insert_rows
from doorstep.store.schema.erasures import erasures

_FREE_TEXT = ("title", "description", "reference", "attributes", "feature_words")
_ERASURES = select(*erasures.c["name", "listings"])


@dataclass(frozen=True)
class Erased:
    names: Sequence[Name] = ()
    listings: Collection[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.names or self.listings)

    def bars(self, listing: Listing) -> bool:
        """Whether a listing must not be stored, as it was erased or is an erased person's."""
        return bool(self) and (
            any(one in self.listings for one in listing_hashes(listing)) or self.owns(listing)
        )

    def owns(self, listing: Listing) -> bool:
        """Whether it names an erased person as its advertiser."""
        return bool(self.names) and is_named(self.names, [listing.agent, listing.url, listing.external_id])

    def cleaned(self, listing: Listing) -> Listing:
        """The listing with erased names starred out of its text, and without photos whose URLs hold one."""
        if not self.names:
            return listing
        photos = [url for url in listing.photos if not is_named(self.names, url)]
        texts = {name: blotted(self.names, getattr(listing, name)) for name in _FREE_TEXT}
        return replace(listing, photos=photos, **texts)

    def admitted(self, seen: Sequence[Listing]) -> Sequence[Listing]:
        return [self.cleaned(one) for one in seen if not self.bars(one)] if self else seen

    def bars_reject(self, reject: Reject) -> bool:
        values = list(reject.values.values())
        return bool(self) and (
            is_named(self.names, " ".join((reject.reason, *values)))
            or any(_hash("url", value) in self.listings for value in values)
            or _hash("id", reject.source, reject.external_id) in self.listings
        )

    def lost_fields(self, parcel: Parcel) -> tuple[str, ...]:
        """The parcel's fields to blank, as they tell of an erased person. The parcel stays on the roll."""
        if not self.names:
            return ()
        others = " ".join((parcel.other_columns or {}).values())
        owns = is_named(self.names, [parcel.owner, parcel.mail_name, parcel.mail_address])
        lost: tuple[str, ...] = OWNER_DETAILS if owns else ()
        if owns or is_named(self.names, others):
            lost += ("other_columns",)
        return (*lost, "previous_owner") if is_named(self.names, parcel.previous_owner) else lost

    def without_parties(self, signal: Signal) -> Signal:
        if not self.names:
            return signal
        return replace(signal, parties=[one for one in signal.parties if not is_named(self.names, one.name)])


def listing_hashes(listing: Listing) -> set[str]:
    """The hashes that an erased listing is known by: from its source, at its URL, or in a renamed file."""
    content = split_content_id(listing.external_id or "")
    key = content[0] if content else listing.external_id  # look-alikes can't be told apart
    hashes = {_hash("id", listing.source, key)}
    if listing.url and listing.has_page:
        hashes.add(_hash("url", listing.url))
    if content or listing.title or listing.address:
        hashes.add(_hash("row", key, listing.title, listing.address))
    return hashes


def _hash(*parts: str | None) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


def load_erased(connection: Connection) -> Erased:
    rows = connection.execute(_ERASURES).all()
    return Erased(
        [Name(*row.name) for row in rows if row.name], {one for row in rows for one in row.listings}
    )


def add_erasure(connection: Connection, name: Name | None, listings: Collection[str], now: datetime) -> int:
    row = {"name": name and list(name), "listings": sorted(listings), "erased_at": now}
    return insert_rows(connection, erasures, [row])[0]


def extend_erasure(connection: Connection, listing: Listing, hashes: set[str]) -> None:
    """Add hashes to each erasure that bars this listing, so that lifting it lifts them too."""
    for row in connection.execute(select(erasures)).all():
        its = set(row.listings)
        if not hashes <= its and Erased([Name(*row.name)] if row.name else [], its).bars(listing):
            connection.execute(erasures.update().filter_by(id=row.id).values(listings=sorted(its | hashes)))


def lift_erasure(connection: Connection, erasure_id: int) -> None:
    """Nothing comes back by itself, but the next crawl or load may store it again."""
    if not connection.execute(erasures.delete().filter_by(id=erasure_id)).rowcount:
        raise NotFound(f"There is no erasure {erasure_id}.")
