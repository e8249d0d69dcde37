"""The skills on offer, in the Agent Skills format. A skill's identity is its source, not its name.

The catalog holds what the front matter says. Bodies are read afresh, through the resolver.
"""

from collections import Counter
from collections.abc import Callable, Collection
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from ..host.places import Places
from ..values.text import one_line
from .discovery import BUNDLED, DefinitionFile, Definitions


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
        self._places = places
        self._definitions = Definitions(places, readable, _folders(places), "/SKILL.md", _skill)

    def all(self) -> tuple[Skill, ...]:
        found, problems = self._definitions.scan()
        distinct: dict[str, Skill] = {}
        for skill in found:
            if (first := distinct.setdefault(skill.qualified_name, skill)) is not skill:
                problems.append(self._taken(skill, first))
        self.held, self.problems = named_apart(distinct.values()), tuple(problems)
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


def _folders(places: Places) -> dict[str, Path]:
    origins = {
        **places.origins,
        "local-claude": places.root / ".claude",
        "global-claude": places.home / ".claude",
    }
    nearest_first = sorted(origins, key=lambda origin: origin.startswith("global"))
    return {**{o: origins[o] / "skills" for o in nearest_first}, "bundled": BUNDLED / "skills"}


def _skill(found: DefinitionFile) -> Skill:
    document, name = found.document, found.name
    return Skill(
        name,
        name,
        found.origin,
        one_line(document.required("description")),
        found.source,
        key=sha256(bytes(found.source)).hexdigest(),
        model_invocable=not document.flag("disable-model-invocation", default=False),
        user_invocable=document.flag("user-invocable", default=True),
        argument_hint=one_line(document.text("argument-hint")),
    )
