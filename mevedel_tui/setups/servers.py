"""The MCP servers that other clients were given, as tables of our settings.

Each entry is read alone, so a bad one costs only itself. Whatever is not used is named.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ..host.places import Places
from .locations import claude_state_path, settings_paths
from .settings import UNREADABLE, read_document

MAX_CLAUDE_STATE_BYTES = 256 * 2**20  # it can hold a history too, with pasted images
OFF = {"enabled": False}

_UNREADABLE = (*UNREADABLE, msgspec.DecodeError)
_Scalar = str | int | float | bool
_Duration = Annotated[float, Meta(gt=0, lt=1e12)]
_REMARKS = ("description", "comment", "_comment", "name")
_TRANSPORTS = ("", "stdio", "local", "http", "streamablehttp", "remote", "sse")
_USUAL_SECONDS = 60


class ServerList(Struct):
    servers: dict[str, dict[str, Any]] = {}
    lost: list[str] = []  # a sentence for each entry that cannot be used
    notes: list[str] = []


class _OAuth(Struct):
    client_id: str = ""
    client_secret: str = ""
    scopes: str | list[str] = ""
    callback_port: Annotated[int, Meta(gt=0, lt=65536)] | None = None


class _Entry(Struct):
    """The fields of all the clients. No two use one name for different things."""

    type: str = ""
    command: str | list[str] = ""
    args: list[_Scalar] = []
    cwd: str = ""
    env: dict[str, _Scalar] = {}
    env_vars: list[str] = []
    url: str = ""
    headers: dict[str, _Scalar] = {}
    env_http_headers: dict[str, str] = {}
    bearer_token_env_var: str = ""
    oauth: _OAuth | bool = False
    scopes: list[str] = []
    enabled: bool = True
    disabled: bool = False
    enabled_tools: list[str] | None = None
    disabled_tools: list[str] = []
    timeout: _Duration | None = None  # milliseconds
    tool_timeout_sec: _Duration | None = None
    startup_timeout_sec: _Duration | None = None
    startup_timeout_ms: _Duration | None = None


_SYNONYMS = {
    "transport": "type",
    "environment": "env",
    "http_url": "url",
    "server_url": "url",
    "http_headers": "headers",
    "timeout_ms": "timeout",
    "scope": "scopes",
}


class _ClaudeServers(Struct, rename="camel"):
    mcp_servers: dict[str, Any] = {}
    disabled_mcp_servers: list[str] = []
    disabled_mcpjson_servers: list[str] = []


class _ClaudeState(_ClaudeServers):
    """`~/.claude.json`. It may hold megabytes about other projects, which stay undecoded."""

    projects: dict[str, msgspec.Raw] = {}


def read_servers(places: Places, client: str, path: Path, personal: bool) -> ServerList:
    """One of `server_paths`."""
    into = ServerList()
    try:
        entries = _entries(places, client, path, personal)
    except _UNREADABLE as error:
        into.lost.append(f"{places.shown(path)} is not a valid list of MCP servers: {error}.")
        return into
    for name, written in entries.items():
        about, unused = f"{places.shown(path)}: the MCP server {name}", list[str]()
        try:
            table = _table(_entry(client, written, unused), unused)
            if table != OFF or client != "shared":  # elsewhere it overrides a weaker file
                into.servers[name] = _with_our_variables(table, places)
        except (ValueError, msgspec.ValidationError) as error:
            into.lost.append(f"{about} is left out: {error}.")
        else:
            if unused:
                into.notes.append(f"{about} has fields that are not used: {', '.join(unused)}.")
    return into


def _entries(places: Places, client: str, path: Path, personal: bool) -> dict[str, Any]:
    if client == "claude":
        everywhere, here = _claude_state(places)
        off = dict.fromkeys(here.disabled_mcp_servers, OFF)
        return everywhere.mcp_servers if personal else here.mcp_servers | off
    document = read_document(path)
    match client, document:
        case "shared", {"mcpServers": found} | {"servers": found} | found:
            return msgspec.convert(found, dict[str, Any]) | dict.fromkeys(_declined(places), OFF)
        case "opencode", {"mcp": {"servers": {**servers}}} if "type" not in servers:
            return msgspec.convert(servers, dict[str, Any])
    key = "mcp" if client == "opencode" else "mcp_servers"
    return msgspec.convert(document.get(key, {}), dict[str, Any])


def _claude_state(places: Places) -> tuple[_ClaudeServers, _ClaudeServers]:
    """What it has for every project, and for this one."""
    path = claude_state_path(places)
    if path.is_file() and path.stat().st_size > MAX_CLAUDE_STATE_BYTES:
        raise ValueError(f"it is over {MAX_CLAUDE_STATE_BYTES >> 20} MiB")
    state = msgspec.json.decode(path.read_bytes() if path.is_file() else b"{}", type=_ClaudeState)
    here = state.projects.get(str(places.root), b"{}")
    return state, msgspec.json.decode(here, type=_ClaudeServers)


def _declined(places: Places) -> set[str]:
    """The servers of `.mcp.json` that the user has said no to in Claude Code."""
    declined: set[str] = set()
    with suppress(*_UNREADABLE):  # each file's own reader tells of that
        declined.update(_claude_state(places)[1].disabled_mcpjson_servers)
    for folder, path in (*settings_paths(places, True), *settings_paths(places, False)):
        if folder.client == "claude":
            with suppress(*_UNREADABLE):
                declined.update(read_document(path).get("disabledMcpjsonServers", ()))
    return declined


def _entry(client: str, written: Any, unused: list[str]) -> _Entry:
    fields = _respelt(written, _Entry, unused)
    if isinstance(fields.get("oauth"), dict):
        fields["oauth"] = _respelt(fields["oauth"], _OAuth, unused)
    if client == "opencode" and (timeout := fields.pop("timeout", None)):  # it is for the listing
        if isinstance(timeout, dict):
            unused.append("timeout")
        else:
            fields["startup_timeout_ms"] = timeout
    return msgspec.convert(fields, _Entry)


def _respelt(written: Any, kind: type[Struct], unused: list[str]) -> dict[str, Any]:
    """The fields that `kind` has, under its names for them. The others go into `unused`."""
    fields = {}
    for key, value in msgspec.convert(written, dict[str, Any]).items():
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()
        if (name := _SYNONYMS.get(name, name)) not in kind.__struct_fields__:
            unused += [key] * (key not in _REMARKS)
        elif value is not None:
            fields[name] = value
    return fields


def _table(entry: _Entry, unused: list[str]) -> dict[str, Any]:
    if entry.disabled or not entry.enabled:
        return OFF
    command, *args = [entry.command] if isinstance(entry.command, str) else entry.command or [""]
    if bool(command) == bool(entry.url):
        instead = f", and has {', '.join(unused)}" if unused else ""
        raise ValueError(f"it needs either `command` or `url`{instead}")
    if re.sub("[-_]", "", entry.type.lower()) not in _TRANSPORTS:
        raise ValueError(f"mevedel has no {entry.type} transport")
    table = {
        "command": command,
        "args": [*args, *map(_text, entry.args)],
        "cwd": entry.cwd,
        "env": {name: f"${{{name}:-}}" for name in entry.env_vars} | _texts(entry.env),
        "url": entry.url,
        "sse": entry.type == "sse",
        "headers": _headers(entry),
        "oauth": _oauth(entry),
        "timeout": _seconds(entry),
        "disabled_tools": entry.disabled_tools,
    }
    only = {} if entry.enabled_tools is None else {"tools": entry.enabled_tools}
    return {key: value for key, value in table.items() if value} | only


def _headers(entry: _Entry) -> dict[str, str]:
    named = {header: f"${{{variable}:-}}" for header, variable in entry.env_http_headers.items()}
    if entry.bearer_token_env_var:
        named["Authorization"] = f"Bearer ${{{entry.bearer_token_env_var}}}"
    return _texts(entry.headers) | named


def _oauth(entry: _Entry) -> dict[str, Any]:
    oauth = entry.oauth if isinstance(entry.oauth, _OAuth) else _OAuth()
    scopes = oauth.scopes.split() if isinstance(oauth.scopes, str) else oauth.scopes
    table = msgspec.structs.asdict(oauth) | {"scopes": scopes or entry.scopes}
    return {key: value for key, value in table.items() if value}


def _seconds(entry: _Entry) -> float | None:
    """Ours is for starting and for calls alike, so it is the longer of the two."""
    given = entry.timeout or 0  # some clients write seconds, and nobody means under a second
    call = entry.tool_timeout_sec or (given / 1000 if given >= 1000 else given)
    start = entry.startup_timeout_sec or (entry.startup_timeout_ms or 0) / 1000
    return max(call or _USUAL_SECONDS, start) if call or start else None


def _with_our_variables(value: Any, places: Places) -> Any:
    if isinstance(value, dict):
        return {key: _with_our_variables(each, places) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_our_variables(each, places) for each in value]
    if not isinstance(value, str):
        return value
    if foreign := re.search(r"\{(file|input):[^}]*\}", value):
        raise ValueError(f"mevedel cannot fill in {foreign[0]}, so use a variable")
    value = re.sub(r"\$?\{env:(\w+)\}", r"${\1:-}", value)
    return re.sub(r"\$\{(workspaceFolder|CLAUDE_PROJECT_DIR)\}", lambda _: str(places.root), value)


def _texts(values: dict[str, _Scalar]) -> dict[str, str]:
    return {name: _text(value) for name, value in values.items()}


def _text(value: _Scalar) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
