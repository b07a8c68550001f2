"""The country that a form gives as a hint."""

from functools import cache
from typing import Annotated

from babel import Locale
from fastapi import Form

from doorstep.normalise import currency_of

Country = Annotated[str | None, Form(pattern="^[A-Z]{2}$")]


@cache
def country_names() -> dict[str, str]:
    """By code, in the order of their names."""
    known = Locale("en").territories.items()
    return dict(sorted(((code, name) for code, name in known if currency_of(code)), key=lambda pair: pair[1]))
