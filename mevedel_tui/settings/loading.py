"""The settings in force: the user's, and over them the workspace's once they are trusted.

Of an untrusted workspace's settings only the deny and ask rules hold, since those cannot loosen
anything. Trust is for exact content, so an edit asks again. Other clients' settings wait for
trust in the same way, and so do the user's own, which were not written for this client.
"""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from ..host.places import Places
from ..host.store import Store, StoreError
from ..setups.translation import untrusted_hooks
from .files import SettingsFile, imported_files, read_config, server_files
from .schema import Settings

_WHOLE_TABLES = ("providers", "mcp")  # mixing two entries could send one's key to the other's host

WorkspaceFiles = tuple[tuple[SettingsFile, ...], tuple[str, ...]]  # and the problems with them


class LoadedSettings(msgspec.Struct, frozen=True):
    settings: Settings
    untrusted: tuple[SettingsFile, ...] = ()  # the workspace files that wait for trust
    problems: tuple[str, ...] = ()
    files: tuple[SettingsFile, ...] = ()  # all that were read


def load_settings(
    places: Places, trust: bool = False, found: WorkspaceFiles | None = None, peek: bool = False
) -> LoadedSettings:
    """Read and merge them. A bad `config.toml` raises, or its deny rules would be lost."""
    user = read_config(places.config / "config.toml")
    files, problems = found or workspace_files(places)
    table, waiting = user.table if user else {}, list[SettingsFile]()
    if table.get("import_settings", True):
        servers, lost = server_files(places, personal=True)
        files = (*imported_files(places, personal=True), *servers, *files)
        problems = tuple(dict.fromkeys((*lost, *problems)))
    else:
        files = tuple(file for file in files if not file.imported)
    for stores, group in _by_trust(places, files):
        try:
            trusted = trust or any(store.load(peek) == _digest(places, group) for store in stores)
        except StoreError as error:
            trusted, problems = False, (*problems, str(error))
        if not trusted and any(map(_needs_trust, group)):
            waiting += group
    own_servers = dict(table.get("mcp", {}))  # they beat another client's of the same name
    for file in files:
        layer = _restrictions(file.table) if file in waiting else file.table
        own_servers |= {} if file.imported else layer.get("mcp", {})
        table = _merged(table, layer)
    table = _merged(table, {"mcp": own_servers})
    every = (user, *files) if user else files
    return LoadedSettings(msgspec.convert(table, Settings), tuple(waiting), problems, every)


def user_settings(config: Path) -> Settings:
    """The user's alone, from that folder, for what comes before there is a workspace."""
    user = read_config(config / "config.toml")
    return msgspec.convert(user.table if user else {}, Settings)


def screen_settings(places: Places, trust: bool) -> Settings:
    """Enough for the theme and the keys, which no other client's files can set."""
    if any((root / ".mevedel/config.toml").exists() for root in (places.root, places.main) if root):
        return load_settings(places, trust, peek=True).settings
    return user_settings(places.config)


def save_trust(places: Places, files: tuple[SettingsFile, ...]) -> None:
    for (own, *shared), group in _by_trust(places, files):
        for store in (own, *(each for each in shared if not each.load())):
            _remember(store, _digest(places, group))


def workspace_files(places: Places) -> WorkspaceFiles:
    """A worktree also has those that only the main checkout holds, as git does not track them."""
    own, lost = _files_in(places)
    if not (main := places.main):
        return own, lost
    cwd = main / places.cwd.relative_to(places.root)
    theirs, _ = _files_in(msgspec.structs.replace(places, root=main, cwd=cwd))
    inherited = {
        places.root / f.path.relative_to(main): f for f in theirs if main in f.path.parents
    }
    files = (inherited | {file.path: file for file in own}).values()
    return tuple(sorted(files, key=lambda file: file.path.parent.name == ".mevedel")), lost


def _files_in(places: Places) -> WorkspaceFiles:
    servers, lost = server_files(places, personal=False)
    config = read_config(places.local / "config.toml")
    files = (*imported_files(places, personal=False), *servers, config)
    return tuple(filter(None, files)), tuple(lost)


def _by_trust(
    places: Places, files: tuple[SettingsFile, ...]
) -> Iterator[tuple[list[Store[str]], tuple[SettingsFile, ...]]]:
    """The user's files, and then the workspace's, each with the records of their trust.

    A worktree keeps its own beside the repository's, since its branch may have other settings.
    """
    weighed = [file for file in files if not file.imported or _needs_trust(file)]
    workspace = list(dict.fromkeys((places.state, places.shared)))
    for personal, folders in ((True, [places.user_state]), (False, workspace)):
        if group := tuple(file for file in weighed if file.personal == personal):
            yield [Store(folder / "trust.json", str, "") for folder in folders], group


def _remember(store: Store[str], digest: str) -> None:
    store.update(lambda _: digest)


def _needs_trust(file: SettingsFile) -> bool:
    return _restrictions(file.table) != file.table


def _digest(places: Places, files: tuple[SettingsFile, ...]) -> str:
    """A translated rule may spell out the root, which differs from one worktree to the next."""
    roots = f"({places.root}/", f"({places.main or places.root}/"
    texts = [(f.path.name, f.text.replace(*roots) if f.imported else f.text) for f in files]
    return sha256(msgspec.json.encode(texts)).hexdigest()


def _restrictions(table: dict[str, Any]) -> dict[str, Any]:
    rules = table.get("permissions", {})
    kept = {kind: rules[kind] for kind in ("deny", "ask") if kind in rules}
    off = {name: each for name, each in table.get("mcp", {}).items() if each == {"enabled": False}}
    parts = {"permissions": kept, "mcp": off, "hooks": untrusted_hooks(table)}
    return {key: part for key, part in parts.items() if part}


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
