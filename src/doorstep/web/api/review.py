"""Pairs of listings that may be one home, and a reviewer's word on them."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from sqlalchemy import Connection

from doorstep.match import rulings
from doorstep.match.decisions import Kind
from doorstep.match.review import review_page
from doorstep.match.side_by_side import Comparison, explain
from doorstep.review import decisions
from doorstep.search.history import get_listing
from doorstep.web.api.property_shapes import Listing
from doorstep.web.api.shapes import Finding, Input, Output, Paged, PageOf, RowId
from doorstep.web.security import Reviewer
from doorstep.web.site import Id, TheInstallation

router = APIRouter(prefix="/review", tags=["review"])


class Pair(Output):
    listing_a: int
    listing_b: int
    score: float
    """The model's probability that they are one home."""
    evidence: list[Finding]


class SideBySide(Output):
    a: Listing
    b: Listing
    score: float
    evidence: list[Finding]


class DecisionInput(Input):
    listing_a: RowId
    listing_b: RowId
    verdict: Literal["same", "different"]


class Decision(Output):
    id: int


class PastDecision(Decision):
    kind: Kind
    about: list[str]
    listing_a: int | None
    listing_b: int | None
    signal_id: int | None
    submission_id: int | None
    decided_by: str
    decided_at: datetime
    undone_by: str | None
    undone_at: datetime | None


@router.get("/pairs")
async def list_pairs(paging: Paged, installation: TheInstallation, _: Reviewer) -> PageOf[Pair]:
    """Those that await a person, the likeliest first."""
    return PageOf[Pair].model_validate(await installation.reading(review_page, paging.cursor, paging.limit))


@router.get("/pairs/{listing_a}/{listing_b}")
async def compare_listings(
    listing_a: Id, listing_b: Id, installation: TheInstallation, _: Reviewer
) -> SideBySide:
    """Any two listings."""

    def read(db: Connection) -> Comparison:
        return explain(db, get_listing(db, listing_a)["id"], get_listing(db, listing_b)["id"])

    return SideBySide.model_validate(await installation.reading(read))


@router.post("/decisions", status_code=201)
async def decide_pair(given: DecisionInput, installation: TheInstallation, caller: Reviewer) -> Decision:
    """It outranks the model, and holds for both listings' whole properties.

    A pair that a person has already decided is refused with 409, until that decision is undone.
    """
    a, b, same = given.listing_a, given.listing_b, given.verdict == "same"
    return Decision(
        id=await installation.writing(rulings.decide_pair, installation, a, b, same=same, by=caller.user.name)
    )


@router.get("/decisions")
async def list_decisions(paging: Paged, installation: TheInstallation, _: Reviewer) -> PageOf[PastDecision]:
    """On duplicates, public records and submissions. The newest first."""
    found = await installation.reading(decisions.list_decisions, paging.cursor, paging.limit)
    return PageOf[PastDecision].model_validate(found)


@router.delete("/decisions/{decision_id}", status_code=204)
async def undo_decision(decision_id: Id, installation: TheInstallation, caller: Reviewer) -> None:
    await installation.writing(decisions.undo_decision, installation, decision_id, by=caller.user.name)
