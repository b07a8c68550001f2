"""Finds the shipped profiles and the user's own."""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from doorstep.files import read_toml
from doorstep.profiles.format import TomlTable, build_profile, read_hosts, suggestion
from doorstep.profiles.profile import Profile

_SHIPPED_FOLDERS = (Path(__file__).with_name("portals"), Path(__file__).with_name("platforms"))
_NOT_INHERITED = ("title", "hosts", "markup", "terms", "search_urls")


class _Entry(NamedTuple):
    name: str
    hosts: tuple[str, ...]
    markup: tuple[str, ...]
    profile: Callable[[], Profile]  # a shipped profile is compiled when it is first needed


class Profiles:
    """A set of profiles, looked up by name or URL. Of two with one name or one host, the later wins."""

    def __init__(self, entries: Iterable[_Entry] = ()) -> None:
        self._by_name = {entry.name: entry for entry in entries}
        self._by_host = {host: entry for entry in self._by_name.values() for host in entry.hosts}
        self._platforms = [entry for entry in reversed(self._by_name.values()) if entry.markup]

    def __iter__(self) -> Iterator[Profile]:
        """Every profile that still has a host of its own, by name."""
        names = {entry.name for entry in self._by_host.values()}
        return (self._by_name[name].profile() for name in sorted(names))

    def plus(self, *profiles: Profile) -> "Profiles":
        replaced = {profile.name for profile in profiles}
        kept = [entry for entry in self._by_name.values() if entry.name not in replaced]
        return Profiles([*kept, *map(_compiled_entry, profiles)])

    def named(self, name: str) -> Profile | None:
        entry = self._by_name.get(name)
        return entry.profile() if entry else None

    def platforms(self) -> list[Profile]:
        """The profiles that are known by their markup, whatever the host. The user's own come first."""
        return [entry.profile() for entry in self._platforms]

    def for_url(self, url: str) -> Profile | None:
        """The profile for a URL's host or a domain above it, if there is one."""
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port
        except ValueError:
            return None
        entry, domain = self._by_host.get(f"{host}:{port}"), host.rstrip(".")
        while entry is None and domain:
            entry, domain = self._by_host.get(domain), domain.partition(".")[2]
        return entry.profile() if entry else None


def load_profiles(user_folder: Path | None = None) -> Profiles:
    """The shipped profiles, overridden by the TOML files in `user_folder` (`DOORSTEP_HOME/profiles`)."""
    files = sorted(user_folder.glob("[!.]*.toml")) if user_folder else []
    return _shipped().plus(*(_compile(_table(file), file.stem) for file in files)) if files else _shipped()


def read_profile(text: str, file: Path) -> Profile:
    """Compile a profile from TOML that Doorstep wrote. A UsageError names `file` and the wrong key."""
    return _compile(TomlTable(tomllib.loads(text), str(file)), file.stem)


@cache
def _shipped() -> Profiles:
    return Profiles(
        _Entry(name, read_hosts(table), table.texts("markup"), cache(partial(_compile, table, name)))
        for name, table in _shipped_tables().items()
    )


@cache
def _shipped_tables() -> dict[str, TomlTable]:
    return {file.stem: _table(file) for folder in _SHIPPED_FOLDERS for file in sorted(folder.glob("*.toml"))}


def _compile(table: TomlTable, name: str) -> Profile:
    return build_profile(TomlTable(_with_inherited(table), table.file), name)


def _with_inherited(table: TomlTable) -> dict[str, Any]:
    """A profile's values with those that it inherits.

    `like = "pararius"` takes that shipped profile's way of reading, but not what names its portal.
    """
    like = table.get("like", str)
    if like is None:
        return table.values
    if like not in _shipped_tables():
        raise table.error("like", f"no such shipped profile. {suggestion(like, _shipped_tables())}")
    inherited = _with_inherited(_shipped_tables()[like])
    return {key: value for key, value in inherited.items() if key not in _NOT_INHERITED} | table.values


def _compiled_entry(profile: Profile) -> _Entry:
    return _Entry(profile.name, profile.hosts, profile.markup, lambda: profile)


def _table(file: Path) -> TomlTable:
    return TomlTable(read_toml(file), str(file))
