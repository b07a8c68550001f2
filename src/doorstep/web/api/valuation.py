"""What a home would be advertised at, going by comparable ones."""

from datetime import date

from fastapi import APIRouter
from pydantic import AliasPath, Field

from doorstep.market.valuation import value_described, value_property
from doorstep.model import Period, Transaction
from doorstep.model.errors import NotFound
from doorstep.web.api.listing_inputs import PropertyInput
from doorstep.web.api.shapes import Output
from doorstep.web.security import Reader
from doorstep.web.site import Id, TheInstallation

router = APIRouter(tags=["valuation"])


class Terms(Output):
    transaction: Transaction | None
    currency: str | None
    price_period: Period | None


class Comparable(Output):
    property_id: int
    price: float
    status: str
    address: str | None = Field(validation_alias=AliasPath("facts", "address"))
    area_m2: float | None = Field(validation_alias=AliasPath("facts", "area_m2"))
    bedrooms: int | None = Field(validation_alias=AliasPath("facts", "bedrooms"))


class Valuation(Output):
    terms: Terms
    price: float | None
    estimate: float | None
    low: float | None
    """With `high`, an 80% range."""
    high: float | None
    over_estimate: float | None
    as_of: date | None
    based_on: int
    comparables: list[Comparable]
    shortage: str | None
    """Why there is no estimate."""


@router.get("/properties/{property_id}/valuation")
async def value_stored_property(property_id: Id, installation: TheInstallation, _: Reader) -> Valuation:
    if (found := await installation.reading(value_property, property_id)) is None:
        raise NotFound(f"There is no home {property_id}.")
    return Valuation.model_validate(found)


@router.post("/valuation")
async def value_described_property(
    described: PropertyInput, installation: TheInstallation, _: Reader
) -> Valuation:
    """Stores nothing."""
    return Valuation.model_validate(await installation.reading(value_described, described.read()))
