"""[matching]: when two adverts count as one home."""

from typing import Self

from pydantic import Field, model_validator

from doorstep.settings.section import Section


class MatchingSettings(Section):
    duplicate: float = Field(default=0.75, ge=0.05, le=1)
    """Two listings are merged at this probability of being one home, or above."""
    review: float = Field(default=0.3, ge=0.05, le=1)
    """From this probability up to `duplicate`, a pair waits for a person's review."""
    photos: int = Field(default=3, ge=0, le=10)
    """How many of a crawled listing's photos are fetched and hashed. With 0, none are."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.review > self.duplicate:
            raise ValueError("review must not be above duplicate")
        return self
