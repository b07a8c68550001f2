"""The review queue by cursor, which stays right while pairs are decided and leave it."""

from sqlalchemy import Connection, select

from doorstep.catalog.browsing_cursors import Page, Position, page_of, read_cursor
from doorstep.match.explanation import stored_evidence
from doorstep.match.queries import Judgement
from doorstep.store.schema.matching import judgements


def review_page(connection: Connection, cursor: str | None, limit: int) -> Page[Judgement]:
    """The likeliest pairs first."""
    score, ids = judgements.c.score, judgements.c.id
    query = select(judgements).where(judgements.c.verdict == "unsure").order_by(score.desc(), ids)
    if after := read_cursor("likeliest", cursor):
        query = query.where((score < (after.value or 0)) | ((score == after.value) & (ids > after.id)))
    rows = connection.execute(query.limit(limit + 1)).all()
    page = page_of(rows, limit, "likeliest", lambda row: Position(row.score, row.id))
    pairs = [
        Judgement(
            row.listing_a,
            row.listing_b,
            "unsure",
            row.score,
            stored_evidence(row.evidence),
            "model",
            row.decided_at,
            None,
        )
        for row in page.items
    ]
    return Page(pairs, page.next_cursor)
