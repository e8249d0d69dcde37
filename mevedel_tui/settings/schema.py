"""What a `config.toml` can say. docs/settings.md describes each field."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ..values.access import Mode
from ..values.model import Dialect, Effort

HookEvent = Literal["prompt_submit", "before_tool", "after_tool", "stop"]
Theme = Literal["dark", "light", "terminal"]
Tokens = Annotated[int, Meta(gt=0)]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]
Seconds = Annotated[float, Meta(gt=0)]


class SettingsTable(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The base of each `[table]`."""


class ProviderSettings(SettingsTable, frozen=True):
    base_url: str
    api: Dialect = "chat"
    api_key_env: str = ""
    headers: dict[str, str] = {}
    body: dict[str, Any] = {}


class PriceSettings(SettingsTable, frozen=True):
    input: Dollars
    output: Dollars
    cached: Dollars | None = None
    cache_write: Dollars | None = None


class ModelSettings(SettingsTable, frozen=True):
    context: Tokens | None = None
    max_output: Tokens | None = None
    images: bool | None = None
    pdf: bool | None = None
    edit_tools: bool | None = None
    price: PriceSettings | None = None


class ContextSettings(SettingsTable, frozen=True):
    fold: bool = True
    beside: bool = True


class PermissionSettings(SettingsTable, frozen=True):
    mode: Mode = "ask"
    deny: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()


class ShellSettings(SettingsTable, frozen=True):
    sandbox: bool = True
    writable: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()


class OAuthSettings(SettingsTable, frozen=True):
    client_id: str = ""
    client_secret: str = ""
    scopes: tuple[str, ...] = ()
    callback_port: Annotated[int, Meta(gt=0, lt=65536)] | None = None


class RemoteSettings(SettingsTable, frozen=True):
    runtimes: dict[str, str] = {}  # for a platform, the archive of a Python
    pass_env: tuple[str, ...] = ()  # further variables for the command of `--via`


class McpServerSettings(SettingsTable, frozen=True):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    timeout: Seconds = 60
    cwd: str = ""
    enabled: bool = True
    sse: bool = False
    tools: tuple[str, ...] | None = None
    disabled_tools: tuple[str, ...] = ()
    oauth: OAuthSettings = OAuthSettings()


class ImportedHook(SettingsTable, frozen=True):
    """What a hook that was translated from another client's settings needs beside our fields."""

    client: str = ""
    matcher: str = ""  # an expression for that client's names of tools
    when: str = ""  # an expression for the call's command, path or address
    answer: Literal["", "ask", "deny"] = ""  # given in place of running anything
    why: str = ""


class HookSettings(SettingsTable, frozen=True):
    event: HookEvent
    command: str
    tool: str = "*"
    timeout: Seconds = 30
    imported: ImportedHook | None = None


class Settings(SettingsTable, frozen=True):
    model: str = ""  # `PROVIDER/NAME`
    effort: Effort | None = None
    theme: Theme | None = None
    notify: Literal["bell", "desktop", "off"] = "bell"
    vi: bool = False
    import_settings: bool = True
    providers: dict[str, ProviderSettings] = {}
    models: dict[str, ModelSettings] = {}
    context: ContextSettings = ContextSettings()
    permissions: PermissionSettings = PermissionSettings()
    shell: ShellSettings = ShellSettings()
    remote: RemoteSettings = RemoteSettings()
    mcp: dict[str, McpServerSettings] = {}
    hooks: tuple[HookSettings, ...] = ()
    keys: dict[str, tuple[str, ...]] = {}
