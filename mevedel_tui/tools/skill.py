"""Turns a skill into instructions for the model, whether the user or the model asked for it.

`!$name` is looked for in the author's text alone, before any argument is put into it.
"""

import asyncio
import os
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ..definitions.discovery import MAX_DEFINITION_BYTES, NAME
from ..definitions.front_matter import FrontMatterError, parse_document
from ..definitions.skills import Skill, SkillCatalog
from ..host.places import Places
from ..resolver.core import Resolver
from ..resolver.errors import ResolverError
from ..resolver.operations import Load, Loaded
from ..setups.placeholders import filled, has_inline_commands
from ..values.errors import MevedelError
from ..values.text import one_line
from .arguments import Arguments, describe, parse
from .base import Caller, Effect, Outcome, Prepared, Run

MAX_CONTRIBUTIONS = 32  # a skill and all that it requires

_REQUIREMENT = re.compile(rf"(?<![A-Za-z0-9])!\$((?:[a-z-]+:)?{NAME})")


class SkillError(MevedelError):
    pass


class Contribution(Struct, frozen=True):
    skill: Skill
    text: str


async def prepare_skill(
    resolver: Resolver, catalog: SkillCatalog, skill: Skill, arguments: str | None
) -> tuple[Contribution, ...]:
    """The skill, then each that it requires: all of them or none. No `arguments` attaches it."""
    return await _Preparation(resolver, catalog).of(skill, arguments)


class _Preparation:
    def __init__(self, resolver: Resolver, catalog: SkillCatalog) -> None:
        self._resolver, self._catalog = resolver, catalog
        self._done: dict[str, Contribution] = {}

    async def of(
        self, skill: Skill, arguments: str | None, loaded: Loaded | None = None
    ) -> tuple[Contribution, ...]:
        await self._add((skill,), arguments, loaded or await self._load(skill))
        return tuple(self._done.values())

    async def _add(self, chain: tuple[Skill, ...], arguments: str | None, loaded: Loaded) -> None:
        skill = chain[-1]
        body = _body(skill, loaded)
        heading = await asyncio.to_thread(_heading, chain, self._resolver.places)
        self._done[skill.key] = Contribution(
            skill, heading + _filled(skill, body, arguments, self._resolver.places)
        )
        for name in await asyncio.to_thread(_requirements, body) if "!$" in body else ():
            required = self._required(chain, name)
            if required.key not in self._done:
                self._check_room(chain[0])
                await self._add((*chain, required), None, await self._load(required))

    def _required(self, chain: tuple[Skill, ...], name: str) -> Skill:
        """The skill that a `!$name` means. One beside the author's own beats a nearer one."""
        author = chain[-1]
        required = self._catalog.named(f"{author.origin}:{name}") or self._catalog.named(name)
        if not required:
            raise SkillError(
                f"The skill {author.name} requires {name}, and there is no such skill. "
                f"Install it, or remove `!${name}` from {author.name}."
            )
        if any(each.key == required.key for each in chain):
            cycle = " → ".join(each.name for each in (*chain, required))
            raise SkillError(f"Skills require each other in a cycle: {cycle}. Remove one `!$`.")
        return required

    def _check_room(self, skill: Skill) -> None:
        if len(self._done) >= MAX_CONTRIBUTIONS:
            raise SkillError(
                f"The skill {skill.name} brings in over {MAX_CONTRIBUTIONS} skills. Require fewer."
            )

    async def _load(self, skill: Skill) -> Loaded:
        try:
            return await self._resolver.fetch(_loading(skill))
        except ResolverError as error:
            raise SkillError(f"The skill {skill.name} cannot be read: {error}") from error


def _loading(skill: Skill) -> Load:
    return Load(skill.address, max_bytes=2 * MAX_DEFINITION_BYTES)  # decoding can make it grow


def _body(skill: Skill, loaded: Loaded) -> str:
    if loaded.kind != "text" or loaded.cut:
        raise SkillError(f"The skill {skill.name} is too large or not text. Repair its SKILL.md.")
    try:
        return parse_document(loaded.text).body
    except FrontMatterError as error:
        raise SkillError(f"The skill {skill.name} is malformed at {error}") from error


def _heading(chain: tuple[Skill, ...], places: Places) -> str:
    """A skill's first lines. Bash takes no address, so they also give the path of its scripts."""
    skill, scripts = chain[-1], chain[-1].source.with_name("scripts")
    reason = f", required by {chain[-2].name}" if len(chain) > 1 else ""
    source = f"Source, and base of its relative paths: {skill.address}"
    where = f"\nIn Bash, its scripts/ is {places.shown(scripts)}/" if os.path.isdir(scripts) else ""
    if places.side == "user" and has_other_files(skill):
        where = "\nIts files are not where Bash runs. To run one, Read it and write a copy there."
    return f"Skill {skill.name}{reason}. {source}{where}\n\n"


def has_other_files(skill: Skill) -> bool:
    """Blocking. Whether it has a folder of its own with more than Markdown, such as scripts."""
    beside = skill.source.parent.iterdir() if skill.source.name == "SKILL.md" else ()
    return any(each.suffix != ".md" and not each.name.startswith(".") for each in beside)


def _filled(skill: Skill, body: str, arguments: str | None, places: Places) -> str:
    folders = {"CLAUDE_SKILL_DIR": str(skill.source.parent), "CLAUDE_PROJECT_DIR": str(places.root)}
    if places.side == "user":  # no path of this machine means anything in a remote workspace
        root = os.path.relpath(places.root, places.cwd)
        folders = {"CLAUDE_SKILL_DIR": skill.address, "CLAUDE_PROJECT_DIR": root}
    try:
        text = filled(
            body, (arguments or "").strip(), skill.numbering, skill.argument_names, folders
        )
    except MevedelError as error:
        raise SkillError(str(error)) from error
    unrun = "\n\nEach !`command` above stands for its output, and has not run. Run those you need."
    return text + unrun * has_inline_commands(body)


def _requirements(body: str) -> list[str]:
    """The skills that a body names with `!$`. Not `!$5`, `!$HOME` or `!$ARGUMENTS`."""
    names = (name for text in _prose(body) for name in _REQUIREMENT.findall(text))
    return [name for name in dict.fromkeys(names) if name != name.upper() or not name.isascii()]


def _prose(markdown: str) -> Iterator[str]:
    """The runs of text outside code. Without `text_join`, an escaped character ends its run."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).disable(["text_join", "reference"])
    for block in parser.parse(markdown):
        yield from (token.content for token in block.children or () if token.type == "text")


class _SkillArguments(Arguments, frozen=True):
    name: str
    arguments: str = ""


class SkillTool:
    spec = describe(
        "Skill",
        "Load a listed skill, then follow it. `arguments` is its input, if any.",
        _SkillArguments,
    )
    effect: Effect = "reads"

    def __init__(self, resolver: Resolver, catalog: SkillCatalog) -> None:
        self._resolver, self._catalog = resolver, catalog

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        given = parse(arguments, _SkillArguments)
        skill = await self._invocable(given.name.strip().lstrip("$/"))
        attempt = await self._resolver.prepare(_loading(skill))

        async def execute(run: Run) -> Outcome:
            loaded = await self._resolver.execute(attempt)
            preparation = _Preparation(self._resolver, self._catalog)
            parts = await preparation.of(skill, given.arguments, loaded)
            required = ", ".join(part.skill.name for part in parts[1:])
            summary = f"loaded with {required}" if required else "loaded"
            if self._resolver.places.side == "user" and has_other_files(skill):
                summary += "; its scripts are not on the target"
            return Outcome("\n\n".join(part.text for part in parts), summary)

        return Prepared(skill.name, attempt.accesses, execute)

    async def _invocable(self, name: str) -> Skill:
        await asyncio.to_thread(self._catalog.all)
        if not (skill := self._catalog.named(name)):
            raise SkillError(f"There is no skill {one_line(name)}. Read skill:// for the list.")
        if not skill.model_invocable:
            raise SkillError(f"Only the user can start this skill. Ask them to send ${skill.name}.")
        return skill
