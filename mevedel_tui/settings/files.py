"""Reading one settings file. Every complaint names the file, the line and the cause."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

import msgspec

from ..host.decoding import read_settings_text
from ..host.places import Places
from ..setups.locations import server_paths, settings_paths
from ..values.actions import ACTIONS
from ..values.errors import MevedelError
from ..values.text import nearest, one_line
from .schema import Settings

MAX_SETTINGS_BYTES = 1024 * 1024


class SettingsError(MevedelError):
    pass


class SettingsFile(msgspec.Struct, frozen=True):
    path: Path
    text: str
    table: dict[str, Any]  # valid as Settings
    imported: bool = False  # it is another client's, and `text` is its translation
    personal: bool = False  # it is the user's, so trust in it is for every workspace

    def error(self, keys: list[str], cause: str) -> SettingsError:
        """Point at the line where the last of some nested keys, or a string in it, is written."""
        at = 0
        for key in keys:
            written = re.compile(rf"(?m)^[^#\n]*?(?<![\w-]){re.escape(key)}\s*[]\"'=.]")
            at = found.start() if (found := written.search(self.text, at)) else at
        line = self.text.count("\n", 0, at) + 1
        return SettingsError(f"{self.path}, line {line}: {cause}")


def read_config(path: Path) -> SettingsFile | None:
    if not (text := _read(path)):
        return None
    import tomllib

    try:
        return _validated(SettingsFile(path, text, tomllib.loads(text)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.") from error


def server_files(places: Places, personal: bool) -> tuple[list[SettingsFile], list[str]]:
    """The MCP servers in `.mcp.json` and in other clients' settings, and those that are lost."""
    files, lost = [], list[str]()
    for client, path in server_paths(places, personal):
        from ..setups.servers import read_servers

        found = read_servers(places, client, path, personal)
        table = {"mcp": found.servers} if found.servers else {}
        lost += map(one_line, found.lost)
        if client == "shared" and (table or not found.lost) and (text := _read(path)):
            files.append(SettingsFile(path, text, table))
        elif table:
            files.append(_imported(path, table, personal))
    return files, lost


def imported_files(places: Places, personal: bool) -> Iterator[SettingsFile]:
    """The rules and hooks in other clients' settings."""
    for folder, path in settings_paths(places, personal):
        from ..setups.settings import translate

        if table := translate(places, folder, path).table:
            yield _imported(path, table, personal)


def _imported(path: Path, table: dict[str, Any], personal: bool) -> SettingsFile:
    text = msgspec.json.format(msgspec.json.encode(table)).decode()
    return SettingsFile(path, text, table, imported=True, personal=personal)


def _read(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise SettingsError(f"{path} is over 1 MiB, which no settings file needs.")
        text = read_settings_text(path)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SettingsError(f"{path}, line {line}: this is not UTF-8. Save it as UTF-8.") from error
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error
    return text if text.strip() else ""


def _validated(file: SettingsFile) -> SettingsFile:
    for keys, cause in _faults(file.table, Settings, []):
        raise file.error(keys, cause)
    settings = msgspec.convert(file.table, Settings)
    if any(hook.imported for hook in settings.hooks):
        raise file.error(["imported"], "`imported` is not for you to set. Remove it.")
    for name in settings.keys:
        if name not in (known := [action.name for action in ACTIONS]):
            raise file.error(["keys", name], _unknown("action", name, known))
    for name, server in settings.mcp.items():
        if server.enabled and bool(server.command) == bool(server.url):
            raise file.error([name], f"the MCP server {name} needs either `command` or `url`.")
    return file


def _faults(value: Any, kind: Any, keys: list[str]) -> Iterator[tuple[list[str], str]]:
    """The keys and the cause of each mistake. msgspec's own errors leave out the keys' names."""
    name = ".".join(keys)
    if isinstance(value, dict) and hasattr(kind, "__struct_fields__"):
        fields = {field.name: field for field in msgspec.structs.fields(kind)}
        for key, each in value.items():
            if key in fields:
                yield from _faults(each, fields[key].type, [*keys, key])
            else:
                yield [*keys, key], _unknown("setting", key, fields)
        for field in fields.values():
            if field.required and field.name not in value:
                yield keys, f"`{name}` needs `{field.name}`."
    elif isinstance(value, dict) and get_origin(kind) is dict:
        for key, each in value.items():
            yield from _faults(each, get_args(kind)[1], [*keys, key])
    elif isinstance(value, list) and get_origin(kind) is tuple:
        for each in value:
            yield from _faults(each, get_args(kind)[0], keys)
    else:
        try:
            msgspec.convert(value, kind)
        except msgspec.ValidationError:
            yield keys, f"`{name}` must be {_in_words(msgspec.inspect.type_info(kind))}."


def _in_words(kind: Any) -> str:
    types = msgspec.inspect
    match kind:
        case types.UnionType():
            return _in_words(kind.types[0])
        case types.LiteralType():
            return f"one of {', '.join(map(str, kind.values))}"
        case types.BoolType():
            return "true or false"
        case types.IntType() | types.FloatType():
            number = "a whole number" if isinstance(kind, types.IntType) else "a number"
            return number if kind.gt is None else f"{number} above {kind.gt:g}"
        case types.StrType():
            return "text in quotes"
        case types.VarTupleType():
            return "a list, in [brackets]"
    return "a table"


def _unknown(noun: str, name: str, known: Collection[str]) -> str:
    return f"there is no {noun} `{name}`. The nearest is `{nearest(name, known)}`."
