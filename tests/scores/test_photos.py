"""Altered copies of real photos are found through the index, and no other home's photo is."""

from PIL import Image

from doorstep.collect.photo_hash import photo_hash
from doorstep.match import assign_properties
from doorstep.match.boilerplate import copies
from doorstep.match.index import Index
from doorstep.match.sketch import sketch_of
from doorstep.model import Listing
from doorstep.store.schema.match import listing_photos
from tests.support.listings import make_listing, store
from tests.support.marks import sqlite_only
from tests.support.needs import shared_data
from tests.support.photos import COPIES


@sqlite_only
def test_copies_are_found_and_no_other_home_is(installation):
    paths = sorted(shared_data("photos").glob("*.jpg"))
    ids = store(installation, *(make_listing(path.stem, price=None) for path in paths))
    hashes = {n: photo_hash(path.read_bytes()) for n, path in zip(ids, paths, strict=True)}
    houses = {n: path.stem.partition("_")[0] for n, path in zip(ids, paths, strict=True)}
    with installation.db.write() as connection:
        stored = [{"listing_id": n, "urls_digest": 0, "hashes": hashed} for n, hashed in hashes.items()]
        connection.execute(listing_photos.insert(), stored)
        assign_properties(connection, installation, ids)

    found = dict.fromkeys(COPIES, 0)
    with installation.db.read() as connection:
        for n, path in zip(ids, paths, strict=True):
            with Image.open(path) as file:
                image = file.convert("RGB")
            for kind, alter in COPIES.items():
                probe = sketch_of(Listing())
                probe.photos = (int.from_bytes(photo_hash(alter(image))),)
                candidates, _ = Index(connection).candidates([probe])[probe.id]
                # Every stored photo is compared, so the index can't hide a false match.
                like = {other for other in ids if copies(probe.photos, [int.from_bytes(hashes[other])])}
                assert {houses[other] for other in like} <= {houses[n]}
                found[kind] += n in like & candidates
    shares = {kind: round(count / len(paths), 3) for kind, count in found.items()}
    print(shares)
    assert min(shares.values()) >= 0.95, shares
