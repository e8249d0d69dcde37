"""The settings in force: the user's, and over them the workspace's once they are trusted.

Of an untrusted workspace's settings only the deny and ask rules hold, since those cannot loosen
anything. Trust is for exact content, so an edit asks again.
"""

from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from ..host.places import Places
from ..host.store import Store, StoreError
from .files import SettingsError, SettingsFile, read_config, read_mcp_json
from .schema import Settings

_WHOLE_TABLES = ("providers", "mcp")  # mixing two entries could send one's key to the other's host

WorkspaceFiles = tuple[tuple[SettingsFile, ...], tuple[str, ...]]  # and the problems with them


class LoadedSettings(msgspec.Struct, frozen=True):
    settings: Settings
    untrusted: tuple[SettingsFile, ...] = ()  # the workspace files that wait for trust
    problems: tuple[str, ...] = ()
    files: tuple[SettingsFile, ...] = ()  # all that were read


def load_settings(
    places: Places, trust: bool = False, found: WorkspaceFiles | None = None
) -> LoadedSettings:
    """Read and merge them. A bad `config.toml` raises, or its deny rules would be lost."""
    user = read_config(places.config / "config.toml")
    files, problems = found or workspace_files(places)
    try:
        trusted = trust or not files or _trust_store(places).load() == _digest(files)
    except StoreError as error:
        trusted, problems = False, (*problems, str(error))
    layers = [file.table if trusted else _restrictions(file.table) for file in files]
    table = user.table if user else {}
    for layer in layers:
        table = _merged(table, layer)
    waiting = not trusted and layers != [file.table for file in files]
    every = (user, *files) if user else files
    return LoadedSettings(
        msgspec.convert(table, Settings), files if waiting else (), problems, every
    )


def user_settings(config: Path) -> Settings:
    """The user's alone, from that folder, for what comes before there is a workspace."""
    user = read_config(config / "config.toml")
    return msgspec.convert(user.table if user else {}, Settings)


def save_trust(places: Places, files: tuple[SettingsFile, ...]) -> None:
    _trust_store(places).update(lambda _: _digest(files))


def workspace_files(places: Places) -> WorkspaceFiles:
    problems: tuple[str, ...] = ()
    try:
        servers = read_mcp_json(places.root / ".mcp.json")
    except SettingsError as error:
        servers, problems = None, (str(error),)
    config = read_config(places.local / "config.toml")
    return tuple(file for file in (servers, config) if file), problems


def _trust_store(places: Places) -> Store[str]:
    return Store(places.state / "trust.json", str, "")


def _digest(files: tuple[SettingsFile, ...]) -> str:
    return sha256(msgspec.json.encode([(file.path.name, file.text) for file in files])).hexdigest()


def _restrictions(table: dict[str, Any]) -> dict[str, Any]:
    rules = table.get("permissions", {})
    kept = {kind: rules[kind] for kind in ("deny", "ask") if kind in rules}
    return {"permissions": kept} if kept else {}


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Lay one table over another.

    Lists add up, so a workspace never removes one of the user's rules or hooks.
    """
    merged = dict(under)
    for key, value in over.items():
        if key not in under or not isinstance(value, dict | list):
            merged[key] = value
        elif isinstance(value, list):
            merged[key] = under[key] + value
        elif key in (*_WHOLE_TABLES, "keys"):
            merged[key] = under[key] | value
        else:
            merged[key] = _merged(under[key], value)
    return merged
