"""The installation, for a command. The database's libraries load only when a command opens it."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doorstep.installation import Installation


def open_installation() -> AbstractContextManager["Installation"]:
    from doorstep import installation

    return installation.open_installation()
