"""Match every stored listing again, as after a change of thresholds or of the model."""

from collections.abc import Callable

from sqlalchemy import func, select

from doorstep.match.assign import assign_properties
from doorstep.store.home import Home
from doorstep.store.schema.catalog import listings

BATCH = 500


def rematch(home: Home, report: Callable[[int, int | None], None] = lambda done, total: None) -> int:
    """A transaction for each batch, so that other work goes on. Returns how many listings there were."""
    with home.db.read() as connection:
        total = connection.scalar(select(func.count()).select_from(listings))
    done = last = 0
    while True:
        with home.db.write() as connection:
            batch = select(listings.c.id).where(listings.c.id > last).order_by(listings.c.id).limit(BATCH)
            ids = connection.scalars(batch).all()
            assign_properties(home, connection, ids)
        if not ids:
            return done
        done, last = done + len(ids), ids[-1]
        report(done, total)
