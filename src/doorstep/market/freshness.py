"""Whether the stored figures are so far behind that a reader should wait for an update."""

from sqlalchemy import Connection, func, select

from doorstep.market.ledger import read_ledger
from doorstep.market.periods import SPANS
from doorstep.store import work
from doorstep.store.schema.dumps import dumps
from doorstep.store.schema.history import properties

SMALL = 20_000  # properties; so few are brought up to date in a moment, whatever has changed


def waiting_to_be_matched(connection: Connection) -> int:
    """Count the listings that wait to be matched, which the figures can't include yet."""
    return work.backlog(connection, ["match"])


def signature(connection: Connection) -> list[int]:
    """A cheap fingerprint of the catalog that changes with an import. It ends with the matching backlog."""
    finished = select(func.count(), func.count().filter(dumps.c.complete)).where(dumps.c.finished)
    numbers = list(connection.execute(finished).one())
    if (connection.scalar(select(func.max(properties.c.id))) or 0) <= SMALL:
        revisions = select(func.count(), func.coalesce(func.sum(properties.c.revision), 0))
        numbers += map(int, connection.execute(revisions).one())
    return [*numbers, waiting_to_be_matched(connection)]


def is_behind(connection: Connection) -> bool:
    """Whether a reader should bring the figures up to date first.

    The crawls of a large catalog are left to the schedule: else every reader would wait.
    """
    known, (*now, waiting) = read_ledger(connection).signatures, signature(connection)
    then = (known.get(span, [0]) for span in SPANS)
    return any(numbers != now or waited not in (0, waiting) for *numbers, waited in then)
