"""Every filter as a command-line option, for any command that takes a `Filters`."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import typer

from doorstep.cli.shared.console import progress
from doorstep.cli.shared.installation import open_installation
from doorstep.model import UsageError
from doorstep.search.filters import FILTERS, Filters
from doorstep.search.values import SWITCH


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `filters: Filters` parameter with the options. Put it under `@app.command()`."""
    own = [one for one in inspect.signature(command).parameters.values() if one.name != "filters"]
    options = {one.name: one for one in _options()}

    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        filters = _read_filters({name: given.pop(name) for name in options})
        if filters.asks_for_estimates:
            value_what_is_due()
        command(filters=filters, **given)

    parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in (*own, *options.values())]
    vars(with_options)["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_options


def value_what_is_due() -> None:
    """Refresh the estimates that are due, as nothing else does while no server is running."""
    from doorstep.market.valuation import refresh_estimates

    with open_installation() as installation, progress("Valuing") as report:
        refresh_estimates(installation, report=report)


def _options() -> Iterator[inspect.Parameter]:
    def option(name: str, kind: Any, flag: str, metavar: str, help: str) -> inspect.Parameter:
        declared = Annotated[kind | None, typer.Option(flag, metavar=metavar or None, help=help)]
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=declared)

    for name, one in FILTERS.items():
        flag, value = one.option or f"--{name.replace('_', '-')}", one.value
        if name == "near":
            yield option(name, str, flag, value.metavar, "The centre for --radius.")
            yield option("radius", float, "--radius", "KM", "How far from --near.")
        elif value.many:
            yield option(name, list[str], flag, value.metavar, f"{one.help} Repeatable.")
        else:
            yield option(name, bool if value.item is SWITCH.item else str, flag, value.metavar, one.help)


def _read_filters(given: dict[str, Any]) -> Filters:
    if (given["near"] is None) != (given["radius"] is None):
        raise UsageError("--near and --radius go together, as in --near 52.37,4.89 --radius 3.")
    given["near"] = given["near"] and f"{given['near']},{given['radius']}"

    def typed(name: str) -> list[str]:
        texts = given[name] if isinstance(given[name], list) else [given[name]]
        texts = [SWITCH.write(one) if isinstance(one, bool) else one for one in texts if one is not None]
        if not all(map(str.strip, texts)):  # such as an unset shell variable, which must not widen a search
            raise UsageError(f"The filter '{name}' is empty.")
        return texts

    filters = Filters.from_texts(typed)
    if not (filters.named_places or filters.max_commute):
        return filters
    from doorstep.search.commutes import with_own_commutes
    from doorstep.search.scope import with_place_keys
    from doorstep.store.users import first_admin

    with open_installation() as installation, installation.db.read() as connection:
        return with_own_commutes(connection, with_place_keys(connection, filters), first_admin(connection))
