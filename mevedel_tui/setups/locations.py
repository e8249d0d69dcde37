"""Where each client keeps its files. The project's and the user's own are listed apart."""

import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ..host.file_status import is_there
from ..host.places import Places

DefinitionKind = Literal["skill", "command", "role", "rule"]

_PROJECT_FOLDERS = {
    "claude": ".claude",
    "codex": ".codex",
    "opencode": ".opencode",
    "cursor": ".cursor",
    "copilot": ".github",
}
CLIENTS = tuple(_PROJECT_FOLDERS)
SKILL_FILE = "/SKILL.md"
IGNORE_FILES = {".cursorignore": "cursor", ".claudeignore": "claude"}

# What an administrator installs for every user. It is read as the user's own is.
MANAGED_FOLDERS = {"claude": "/etc/claude-code", "codex": "/etc/codex", "opencode": "/etc/opencode"}
if sys.platform == "darwin":
    MANAGED_FOLDERS["claude"] = "/Library/Application Support/ClaudeCode"
    MANAGED_FOLDERS["opencode"] = "/Library/Application Support/opencode"

# For each client, its folders and how the names of the files in them end.
_DEFINITIONS: dict[DefinitionKind, dict[str, str]] = {
    "skill": dict.fromkeys(CLIENTS, f"skills:{SKILL_FILE}")
    | {"opencode": f"skills:{SKILL_FILE} skill:{SKILL_FILE}"},
    "command": {
        "claude": "commands:.md",
        "codex": "prompts:.md",
        "opencode": "commands:.md command:.md",
        "cursor": "commands:.md",
        "copilot": "prompts:.prompt.md",
    },
    "role": {
        "claude": "agents:.md",
        "codex": "agents:.toml",
        "opencode": "agents:.md agent:.md",
    },
    "rule": {
        "claude": "rules:.md",
        "cursor": "rules:.mdc rules:.md",
        "copilot": "instructions:.instructions.md",
    },
}
_SETTINGS = {
    "claude": "managed-settings.json managed-settings.d settings.json settings.local.json",
    "codex": "config.toml hooks.json rules",
    "opencode": "opencode.json opencode.jsonc",
}
SETTINGS_ENDINGS = tuple(  # of paths, so that a file is known before it exists
    f"/{name}" if client == "opencode" else f"/{_PROJECT_FOLDERS[client]}/{name}"
    for client, names in _SETTINGS.items()
    for name in names.split()
)
_SETTINGS_IN_FOLDERS = {"rules": "*.rules", "managed-settings.d": "[!.]*.json"}
_UNUSED = {
    "claude": "output-styles workflows managed-mcp.json",
    "codex": "requirements.toml managed_config.toml",
    "opencode": "plugin plugins tool tools mode modes",
    "cursor": "agents cli.json hooks.json mcp.json",
    "copilot": "agents chatmodes hooks",
}
_UNUSED_AT_ROOT = ".clinerules .windsurf .windsurfrules GEMINI.md"


class ClientFolder(Struct, frozen=True):
    client: str
    path: Path
    personal: bool = False


class DefinitionFolder(Struct, frozen=True):
    origin: str  # `local-` for the project's, and `global-` for the user's own
    path: Path
    suffix: str


def personal_folders(places: Places) -> list[ClientFolder]:
    if not places.serves("global"):
        return []
    moved = map(os.environ.get, ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"))
    managed = ((client, at) for client, at in MANAGED_FOLDERS.items() if _is_folder(at))
    return [
        *_in_home(places.home, *moved),
        *(ClientFolder(client, Path(at), personal=True) for client, at in managed),
    ]


@lru_cache(4)
def _in_home(
    home: Path, claude: str | None, codex: str | None, config: str | None
) -> tuple[ClientFolder, ...]:
    return (
        ClientFolder("claude", home / (claude or ".claude"), personal=True),
        ClientFolder("codex", home / (codex or ".codex"), personal=True),
        ClientFolder("opencode", home / (config or ".config") / "opencode", personal=True),
    )


@lru_cache(4)
def project_levels(places: Places) -> tuple[Path, ...]:
    """The working folder, and each above it as far as the root."""
    folders = (places.cwd, *places.cwd.parents)
    return tuple(each for each in folders if each.is_relative_to(places.root)) or (places.root,)


def project_folders(places: Places, levels: list[Path] | None = None) -> list[ClientFolder]:
    """Those that exist, nearest first. In the home folder they are the user's own instead."""
    found = [
        ClientFolder(client, level / name)
        for level in levels or project_levels(places)
        for client, name in _PROJECT_FOLDERS.items()
        if _is_folder(f"{level}/{name}")
    ]
    own = {folder.path for folder in personal_folders(places)} if found else ()
    return [folder for folder in found if folder.path not in own]


def client_folders(places: Places) -> list[ClientFolder]:
    own = (folder for folder in personal_folders(places) if _is_folder(folder.path))
    return [*project_folders(places), *own]


def _is_folder(path: str | Path) -> bool:
    return is_there(path) and os.path.isdir(path)


def definition_folders(
    folders: list[ClientFolder], *kinds: DefinitionKind
) -> Iterator[DefinitionFolder]:
    for folder in folders:
        origin = f"{'global' if folder.personal else 'local'}-{folder.client}"
        for kind in kinds:
            for place in _DEFINITIONS[kind].get(folder.client, "").split():
                name, _, suffix = place.partition(":")
                yield DefinitionFolder(origin, folder.path / name, suffix)


def settings_paths(places: Places, personal: bool) -> list[tuple[ClientFolder, Path]]:
    """The files that hold rules and hooks, each with the folder that it belongs to."""
    if personal:
        folders, ignores = personal_folders(places), []
    else:  # opencode's also lie in the project itself
        bare = (ClientFolder("opencode", level) for level in project_levels(places))
        folders = [*project_folders(places), *bare]
        ignores = [
            (ClientFolder(client, places.root), places.root / name)
            for name, client in IGNORE_FILES.items()
            if os.path.exists(places.root / name)
        ]
    return ignores + [
        (folder, path)
        for folder in folders
        for name in _SETTINGS.get(folder.client, "").split()
        if os.path.exists(named := folder.path / name)
        for path in _settings_at(named)
    ]


def _settings_at(path: Path) -> list[Path]:
    pattern = _SETTINGS_IN_FOLDERS.get(path.name)
    return sorted(path.glob(pattern)) if pattern else [path]


def server_paths(places: Places, personal: bool) -> list[tuple[str, Path]]:
    """The files that list MCP servers, each after its format. The weakest comes first."""
    paths = [
        (folder.client, path)
        for folder, path in reversed(settings_paths(places, personal))
        if folder.client in ("codex", "opencode") and path.suffix != ".rules"
    ]
    shared = [] if personal else [("shared", places.root / ".mcp.json")]
    rest = (*shared, ("claude", claude_state_path(places)))
    return paths + [each for each in rest if os.path.isfile(each[1])]


def claude_state_path(places: Places) -> Path:
    return places.home / os.environ.get("CLAUDE_CONFIG_DIR", "") / ".claude.json"


def unused_paths(places: Places) -> list[Path]:
    """What was meant for another client, and has no counterpart here."""
    folders = client_folders(places)
    paths = [each.path / name for each in folders for name in _UNUSED.get(each.client, "").split()]
    loose = (path for each in folders for path in sorted(each.path.glob("skills/*.md")))
    paths += (path for path in loose if path.name != "README.md")  # a skill is a folder
    paths += (places.root / name for name in _UNUSED_AT_ROOT.split())
    return list(filter(os.path.exists, paths))


def package_folders(folder: Path) -> list[Path]:
    """The folders of set-ups in a folder of the project."""
    names = (".agents", *_PROJECT_FOLDERS.values())
    return [folder / name for name in names if _is_folder(f"{folder}/{name}")]


def unused_in_package(folders: list[ClientFolder]) -> list[Path]:
    """What counts only for a session that starts in the package, as in the other clients."""
    paths = [each.path for each in definition_folders(folders, "command", "role")]
    paths += (
        each.path / name for each in folders for name in _SETTINGS.get(each.client, "").split()
    )
    return list(filter(os.path.exists, paths))
