"""The settings, with their permission rules checked. Rules are parsed a layer above the files."""

from msgspec.structs import replace

from ..host.places import Places
from ..settings.loading import LoadedSettings, WorkspaceFiles, load_settings
from .rules import RuleError, parse_rule


def checked_settings(
    places: Places, trust: bool = False, found: WorkspaceFiles | None = None
) -> LoadedSettings:
    """Load the settings. A malformed rule is named with its file and line. Blocking."""
    loaded = load_settings(places, trust, found)
    for file in loaded.files:
        for kind in ("deny", "ask", "allow"):
            for rule in file.table.get("permissions", {}).get(kind, ()):
                try:
                    parse_rule(rule)
                except RuleError as error:
                    if not file.imported:
                        raise file.error(["permissions", kind, rule], str(error)) from error
                    loaded = _without(loaded, kind, rule, f"{places.shown(file.path)}: {error}")
    return loaded


def _without(loaded: LoadedSettings, kind: str, rule: str, problem: str) -> LoadedSettings:
    """Another client's rule that can match nothing must not keep this one from starting."""
    permissions = loaded.settings.permissions
    kept = tuple(each for each in getattr(permissions, kind) if each != rule)
    settings = replace(loaded.settings, permissions=replace(permissions, **{kind: kept}))
    return replace(loaded, settings=settings, problems=(*loaded.problems, problem))
