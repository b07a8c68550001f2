"""The stage that deletes stored adverts once they turn out to be an erased person's."""

import asyncio
from collections.abc import Sequence

from doorstep.erase.apply import delete_found
from doorstep.erase.find import find_barred
from doorstep.history.events import ERASE
from doorstep.history.listings import stated_listing
from doorstep.installation import Installation
from doorstep.stage import Commit, Stage
from doorstep.store import work
from doorstep.store.database import lock_catalog
from doorstep.store.erasures import extend_erasure
from doorstep.store.journal import drop_journals


def erase_stage(installation: Installation) -> Stage:
    async def prepare(held: work.Claim) -> Commit:
        await asyncio.to_thread(_erase_barred, installation, held.subjects)
        return lambda connection: None

    return Stage(ERASE, prepare, batch=200)


def _erase_barred(installation: Installation, listing_ids: Sequence[int]) -> None:
    found = find_barred(installation, listing_ids)
    if not found.listings:  # the erasure was lifted in the meantime
        return
    installation.raw.claim()
    with installation.db.write() as connection:
        lock_catalog(connection)
        for row in found.listings:
            extend_erasure(connection, stated_listing(row), found.hashes[row["id"]])
        drop_journals(connection, found.runs)
    delete_found(installation, found)
    installation.db.compact()
