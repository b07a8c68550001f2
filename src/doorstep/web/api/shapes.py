"""What every request and response is built from."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Generic, Self, TypeVar

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, model_validator

from doorstep.store.cursors import ResultPage, page_by_id
from doorstep.web.site import LARGEST_ID

T = TypeVar("T")

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
RowId = Annotated[int, Field(ge=1, le=LARGEST_ID)]
Line = Annotated[str, Field(max_length=500)]
Url = Annotated[str, Field(max_length=2000)]
Country = Annotated[str, Field(pattern="^[A-Z]{2}$")]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Input(BaseModel):
    """The base of every request. A misspelt field is refused, as ignoring it would do something else."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="after")
    def _storable(self) -> Self:
        if _is_unstorable(self.__dict__):
            raise ValueError("text can't hold a NUL character or half a surrogate pair")
        return self


class Output(BaseModel):
    """The base of every response. Only declared fields leave the server, whatever else a row holds."""

    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Paging(Input):
    cursor: Line | None = None
    """The `next_cursor` of the page before."""
    limit: int = Field(50, ge=1, le=200)

    def of(self, items: Sequence[Any]) -> ResultPage[Any]:
        """This page of a short list that is in the order of its ids."""
        return page_by_id(items, lambda one: one.id, self.cursor, self.limit)


Paged = Annotated[Paging, Query()]


class PageOf(BaseModel, Generic[T]):
    model_config = ConfigDict(from_attributes=True)

    items: list[T]
    next_cursor: str | None = Field(description="Null on the last page.")


class Finding(Output):
    field: str
    level: str
    weight: float | None
    """Log-odds for one home; null for a contradiction, which rules that out."""


def _is_unstorable(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(_is_unstorable, value.items()))
    if isinstance(value, list | tuple):
        return any(map(_is_unstorable, value))
    return isinstance(value, str) and bool(_UNSTORABLE.search(value))
