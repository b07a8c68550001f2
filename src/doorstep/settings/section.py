"""What every section of doorstep.toml is built from."""

from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

from doorstep.model.duration import read_duration


def _duration(value: object) -> timedelta:
    return value if isinstance(value, timedelta) else read_duration(str(value))


Duration = Annotated[timedelta, BeforeValidator(_duration)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)
