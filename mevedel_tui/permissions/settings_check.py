"""The settings, with their permission rules checked. Rules are parsed a layer above the files."""

from ..host.places import Places
from ..settings.files import SettingsFile
from ..settings.loading import LoadedSettings, WorkspaceFiles, load_settings
from .rules import RuleError, parse_rule


def checked_settings(
    places: Places, trust: bool = False, found: WorkspaceFiles | None = None
) -> LoadedSettings:
    """Load the settings. A malformed rule is named with its file and line. Blocking."""
    loaded = load_settings(places, trust, found)
    for file in loaded.files:
        _check_rules(file)
    return loaded


def _check_rules(file: SettingsFile) -> None:
    for kind in ("deny", "ask", "allow"):
        for rule in file.table.get("permissions", {}).get(kind, ()):
            try:
                parse_rule(rule)
            except RuleError as error:
                raise file.error(["permissions", kind, rule], str(error)) from error
