"""The tables, a module for each area. Import a table from its own module."""

from importlib import import_module
from pkgutil import iter_modules

from sqlalchemy import MetaData

from doorstep.store.schema.columns import metadata


def all_tables() -> MetaData:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return metadata
