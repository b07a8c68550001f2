"""A home or an advert, as a client describes it."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Self

from pydantic import AwareDatetime, Field, model_validator

from doorstep.model import Availability, Feature, GeoPrecision, Listing, Period, PropertyType, Transaction
from doorstep.normalise.areas import M2_PER
from doorstep.web.api.shapes import Country, Input, Latitude, Line, Longitude

Amount = Annotated[float, Field(ge=0, le=10**13)]
WebUrl = Annotated[str, Field(max_length=2000, pattern=r"^https?://\S+$")]
_AMOUNTS = ("price", "service_charge", "total_cost", "deposit")
_SIZES = {"area_m2": "area_ft2", "plot_m2": "plot_ft2"}


class PropertyInput(Input):
    transaction: Transaction
    price: Amount | None = None
    currency: str | None = Field(None, pattern="^[A-Z]{3}$")
    """Without it, the country's."""
    price_period: Period | None = None
    """Without it, a rent is over the country's usual period."""
    property_type: PropertyType | None = None
    bedrooms: int | None = Field(None, ge=0, le=500)
    rooms: float | None = Field(None, ge=0, le=1000)
    bathrooms: float | None = Field(None, ge=0, le=500)
    floor: int | None = Field(None, ge=-10, le=200)
    area_m2: float | None = Field(None, ge=1, le=10**7)
    plot_m2: float | None = Field(None, ge=1, le=10**11)
    area_ft2: float | None = Field(None, ge=11, le=10**8)
    """In square feet, in place of `area_m2`."""
    plot_ft2: float | None = Field(None, ge=11, le=10**12)
    address: Line | None = None
    postcode: Line | None = None
    neighbourhood: Line | None = None
    city: Line | None = None
    country: Country | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None
    geo_precision: GeoPrecision | None = None
    furnished: bool | None = None
    year_built: int | None = Field(None, ge=800, le=2100)

    @model_validator(mode="after")
    def _whole_point(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("give both latitude and longitude, or neither")
        return self

    @model_validator(mode="after")
    def _one_unit(self) -> Self:
        for metres, feet in _SIZES.items():
            if getattr(self, metres) and getattr(self, feet):
                raise ValueError(f"give {metres} or {feet}, not both")
        return self

    def read(self) -> Listing:
        values = self.model_dump(exclude_none=True)
        values.update({name: round(Decimal(str(values[name])), 2) for name in _AMOUNTS if name in values})
        for metres, feet in _SIZES.items():
            if feet in values:
                values[metres] = round(values.pop(feet) * M2_PER["ft2"], 1)
        return Listing(**values)


class ListingInput(PropertyInput):
    external_id: str = Field(min_length=1, max_length=200, pattern=r"^\S(.*\S)?$", coerce_numbers_to_str=True)
    """Your own id for it. Submitting it again is an edit."""
    url: WebUrl | None = None
    title: Line | None = None
    description: str | None = Field(None, max_length=20_000)
    agent: Line | None = None
    reference: Line | None = None
    availability: Availability | None = None
    bills_included: bool | None = None
    service_charge: Amount | None = None
    total_cost: Amount | None = None
    """The total a month: the rent with its charges."""
    deposit: Amount | None = None
    available_from: date | None = None
    available_until: date | None = None
    energy_class: str | None = Field(None, max_length=10)
    features: dict[Feature, bool] = Field({})
    """Those that you leave out are read from the title, description and attributes."""
    photos: list[WebUrl] = Field([], max_length=100)
    listed_at: AwareDatetime | None = None
    attributes: dict[Line, bool | Annotated[int, Field(ge=-(2**53), le=2**53)] | float | Line] = Field(
        {}, max_length=100
    )

    @model_validator(mode="after")
    def _plausible_date(self) -> Self:
        if self.listed_at and not 1970 < self.listed_at.year < 2200:
            raise ValueError("listed_at is not a date on which it could have been listed")
        return self
