"""The skills on offer, in the Agent Skills format. A skill's identity is its source, not its name.

The catalog holds what the front matter says. Bodies are read afresh, through the resolver.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from ..host.places import Places
from ..setups.headers import items
from ..setups.locations import (
    SKILL_FILE,
    ClientFolder,
    DefinitionFolder,
    client_folders,
    definition_folders,
    project_levels,
)
from ..setups.placeholders import Numbering, has_inline_commands, numbering_of
from ..values.text import one_line
from .discovery import BUNDLED, DefinitionFile, Definitions, summarized

_FIELDS = """name description when-to-use argument-hint arguments disable-model-invocation
    user-invocable license compatibility metadata version author tags category"""
_LIMITS = ("disallowed-tools", "disallowedtools", "hooks")
_FIRST_CLASS = ("", "mevedel", "agents", "claude")  # whose skills may share a name
_BUNDLED = DefinitionFolder("bundled", BUNDLED / "skills", SKILL_FILE)


class Skill(Struct, frozen=True):
    name: str  # unique: `ORIGIN:NAME` where several skills have one name
    plain_name: str
    origin: str
    description: str
    source: Path  # its SKILL.md, with symlinks followed
    key: str
    model_invocable: bool = True
    user_invocable: bool = True
    argument_hint: str = ""
    argument_names: tuple[str, ...] = ()
    numbering: Numbering = "none"
    is_command: bool = False  # a lone file, and not a folder
    notes: tuple[str, ...] = ()  # on what its file says and we do not follow

    @property
    def address(self) -> str:
        return f"skill://{quote(self.plain_name, safe='')}@{self.key}"

    @property
    def qualified_name(self) -> str:
        return f"{self.origin}:{self.plain_name}"


class SkillCatalog:
    """The skills on offer. Only `all` touches the disk; the rest answers from its last scan."""

    def __init__(self, places: Places, readable: Callable[[Path], bool]) -> None:
        self.held: tuple[Skill, ...] = ()
        self.problems: tuple[str, ...] = ()
        self.notes: tuple[str, ...] = ()
        self._places = places
        self._definitions = Definitions(places, readable, lambda: _folders(places), _skill)

    def all(self) -> tuple[Skill, ...]:
        found, problems = self._definitions.scan()
        distinct: dict[str, Skill] = {}
        notes: list[tuple[str, str]] = []
        names: set[tuple[str, str]] = set()
        for skill in found:
            scope, _, client = skill.origin.partition("-")
            if (scope, skill.plain_name) in names and (
                skill.is_command or client not in _FIRST_CLASS
            ):
                notes.append((skill.name, "a nearer file of the same name is used instead"))
                continue
            names.add((scope, skill.plain_name))
            notes += [(skill.name, note) for note in skill.notes]
            if (first := distinct.setdefault(skill.qualified_name, skill)) is not skill:
                problems.append(self._taken(skill, first))
        self.held, self.problems = named_apart(distinct.values()), tuple(problems)
        self.notes = summarized("skill", notes)
        return self.held

    def named(self, name: str) -> Skill | None:
        """The skill called `ORIGIN:NAME`, or the nearest of those with this plain name."""
        return next((s for s in self.held if name in (s.plain_name, s.qualified_name)), None)

    def by_source(self, path: Path | str) -> Skill | None:
        return next((skill for skill in self.held if str(skill.source) == str(path)), None)

    def _taken(self, skill: Skill, first: Skill) -> str:
        skipped, kept = self._places.shown(skill.source), self._places.shown(first.source)
        return one_line(f"Skipped {skipped}: {kept} has the same name. Rename one of them.")


def named_apart(skills: Collection[Skill]) -> tuple[Skill, ...]:
    """Those that share a name are called by their origins too."""
    counts = Counter(skill.plain_name for skill in skills)
    return tuple(
        replace(s, name=s.qualified_name) if counts[s.plain_name] > 1 else s for s in skills
    )


def skills_in(
    places: Places, readable: Callable[[Path], bool], level: Path, theirs: list[ClientFolder]
) -> tuple[list[Skill], list[str]]:
    """The skills of a package that the catalog does not cover, and any problems. Blocking."""
    folders = [_of_package(level), *definition_folders(theirs, "skill")]
    return Definitions(places, readable, lambda: folders, _skill).scan()


def _of_package(level: Path) -> DefinitionFolder:
    return DefinitionFolder("local-agents", level / ".agents/skills", SKILL_FILE)


def _folders(places: Places) -> list[DefinitionFolder]:
    theirs = definition_folders(client_folders(places), "skill", "command")
    folders = [*_own_folders(places), *theirs]
    return [*sorted(folders, key=lambda folder: folder.origin.startswith("global")), _BUNDLED]


@lru_cache(4)
def _own_folders(places: Places) -> tuple[DefinitionFolder, ...]:
    ours = (DefinitionFolder(o, path / "skills", SKILL_FILE) for o, path in places.origins.items())
    return *map(_of_package, project_levels(places)[:-1]), *ours


def _skill(found: DefinitionFile) -> Skill:
    document, is_command = found.document, found.folder.suffix != SKILL_FILE
    name = _command_name(found) if is_command else found.name
    hint, limits = one_line(document.text("argument-hint")), set(_LIMITS) & set(document.fields)
    offered = not is_command or (found.client == "claude" and "description" in document.fields)
    notes = found.notes(" ".join((_FIELDS, *_LIMITS)))
    notes += [f"`{key}` cannot hold, so the model may not start it" for key in sorted(limits)]
    notes += ["!`commands` are left to the model to run"] * has_inline_commands(document.body)
    offered &= not (document.flag("disable-model-invocation", default=False) or limits)
    return Skill(
        name,
        name,
        found.origin,
        one_line(_description(found, is_command)),
        found.source,
        key=sha256(bytes(found.source)).hexdigest(),
        model_invocable=offered,
        user_invocable=document.flag("user-invocable", default=True),
        argument_hint=hint,
        argument_names=tuple(items(document.data("arguments"))),
        numbering=numbering_of(found.client, document.body, is_command, bool(hint)),
        is_command=is_command,
        notes=tuple(notes),
    )


def _command_name(found: DefinitionFile) -> str:
    """`git/sync.md` is `git:sync`."""
    return ":".join("-".join(re.findall(r"\w+(?:\.\w+)*", part)) or "_" for part in found.parts)


def _description(found: DefinitionFile, is_command: bool) -> str:
    """A command, and a skill for Claude Code, may leave it to their first line."""
    document = found.document
    if (is_command or found.client == "claude") and not document.text("description"):
        return document.body.partition("\n")[0].strip("# ")[:200]
    return f"{document.required('description')} {document.text('when-to-use')}"
