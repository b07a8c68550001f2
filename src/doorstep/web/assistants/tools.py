"""The API's reading functions as tools. Their arguments and answers are the API's own."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args, get_origin

from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter

from doorstep.accounts.callers import Caller
from doorstep.installation import Installation
from doorstep.web.api import market, properties, valuation
from doorstep.web.api.shapes import Input, RowId
from doorstep.web.security import Reader

Endpoint = Callable[..., Awaitable[Any]]

# What an assistant needs to choose a tool. The function's own docstring follows it.
_PURPOSES: dict[Endpoint, str] = {
    properties.search_properties: "Find homes for rent or for sale, each once however many adverts it has.",
    properties.count_properties: "Count the homes that a search would find.",
    properties.get_property: "One home, with all its adverts and its days on the market.",
    properties.get_property_history: "A home's history: when it was listed, changed price, and was removed.",
    valuation.value_stored_property: "Estimate a stored home's asking price, from comparable homes.",
    valuation.value_described_property: "Estimate the asking price of a home that you describe.",
}
_PURPOSES |= {
    route.endpoint: "Market figures."
    for route in market.router.routes
    if isinstance(route, APIRoute) and route.methods == {"GET"}
}


class OneProperty(Input):
    property_id: RowId
    """A home's `id`, from a search."""


@dataclass(frozen=True)
class Tool:
    endpoint: Endpoint
    description: str
    arguments: type[BaseModel]
    answer: TypeAdapter[Any]
    is_list: bool  # a tool's answer is an object, so a list goes under `items`

    async def call(
        self, installation: Installation, caller: Caller, given: Mapping[str, Any]
    ) -> dict[str, Any]:
        caller.require("read")
        arguments = self.arguments.model_validate(given)
        asked = arguments.property_id if isinstance(arguments, OneProperty) else arguments
        answer = self.answer.dump_python(await self.endpoint(asked, installation, caller), mode="json")
        return {"items": answer} if self.is_list else dict(answer)


@cache
def tools() -> dict[str, Tool]:
    """The tools, by name. A function that asks for more than the right to read is never one."""
    found = {}
    for endpoint, purpose in _PURPOSES.items():
        signature = inspect.signature(endpoint)
        asked, *_, caller = signature.parameters.values()
        if caller.annotation is Reader:
            model = next(iter(get_args(asked.annotation)), asked.annotation)
            found[endpoint.__name__] = Tool(
                endpoint,
                f"{purpose} {inspect.getdoc(endpoint) or ''}".strip(),
                OneProperty if asked.name == "property_id" else model,
                TypeAdapter(signature.return_annotation),
                is_list=get_origin(signature.return_annotation) is list,
            )
    return found
