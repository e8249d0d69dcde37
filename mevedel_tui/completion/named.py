"""The sources for things that have names: references, agents, skills and MCP resources."""

import re
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from ..definitions.skills import Skill
from ..host.places import Places
from ..mcp.records import Resource, ServerStatus
from ..mentions.grammar import mcp_mention, mcp_mention_start, reference_mention, skill_mention
from ..mentions.tokens import spell
from ..storage.references import Reference
from ..target.base import Call
from ..target.definitions import ListRoles, ListSkills
from ..target.references import ListReferences
from ..target.resources import ListResources
from ..values.draft import Draft
from ..values.text import counted, one_line
from .matching import MenuOption, offer
from .source import Completion, TypedToken

_LAST_TERM = re.compile(r"(?<![^\s()])[^\s()]*\Z")


async def complete_reference(call: Call, places: Places, typed: TypedToken) -> Completion | None:
    references = await call(ListReferences(readable_only=True))
    options = [_reference_option(places, reference) for reference in references]
    note = "" if options else "There are no references yet. /ref saves one."
    return offer(typed, options, typed.query, note=note)


async def complete_query(call: Call, typed: TypedToken) -> Completion | None:
    """The tags, for the last term of a query that is not closed yet."""
    if typed.names and typed.names[0] == typed.query:
        return None
    references = await call(ListReferences(readable_only=True))
    tags = Counter(tag for reference in references for tag in reference.tags)
    last = _LAST_TERM.search(typed.query)
    term = last[0] if last else ""
    before = typed.query.removesuffix(term)
    options = [
        MenuOption(tag, counted(count, "reference"), Draft(f"@ref:{{{before}{tag}}}"))
        for tag, count in tags.most_common()
    ]
    completion = offer(typed, options, term)
    return completion and replace(completion, exact=False)


async def complete_agent(call: Call, typed: TypedToken) -> Completion | None:
    roles, _ = await call(ListRoles())
    options = [MenuOption(r.name, r.description, Draft(spell("@agent:", r.name))) for r in roles]
    return offer(typed, options, typed.query)


def skill_note(skill: Skill) -> str:
    return " · ".join(filter(None, (skill.description, skill.argument_hint)))


async def complete_skill(call: Call, typed: TypedToken) -> Completion | None:
    if typed.query.isupper() or typed.query[:1].isdigit():  # `$HOME`, `$5`
        return None
    every, _ = await call(ListSkills())
    skills = [skill for skill in every if skill.user_invocable]
    options = [MenuOption(skill.name, skill_note(skill), skill_mention(skill)) for skill in skills]
    is_known = any(skill.plain_name in typed.names for skill in skills)
    return offer(typed, options, typed.query, exact=is_known)


async def complete_mcp(call: Call, typed: TypedToken) -> Completion | None:
    """Servers, then one server's resources. Both come from what is held: no server is asked."""
    servers = await call(ListResources())
    resources = {status.name: listed for status, listed in servers}
    server = next((name for name in resources if typed.query.startswith(f"{name}:")), None)
    if server is None:
        return _servers([status for status, _ in servers], typed)
    uri = typed.query.removeprefix(f"{server}:")
    begun = [each for each in resources[server] if _is_being_filled(each, uri)]
    options = [_resource_option(server, each) for each in resources[server] if each not in begun]
    names = tuple(name.removeprefix(f"{server}:") for name in typed.names)
    note = " or ".join(each.uri for each in begun[:3])
    if not resources[server]:
        note = f"{server} has listed no resources. /mcp shows its state."
    is_filled = any(uri != each.fixed_start for each in begun)
    return offer(replace(typed, names=names), options, uri, is_filled, one_line(note))


def _is_being_filled(resource: Resource, uri: str) -> bool:
    """Whether it is a template that the user has got to the first variable of."""
    return resource.is_template and bool(uri) and uri.startswith(resource.fixed_start)


def _resource_option(server: str, resource: Resource) -> MenuOption:
    about = f"{resource.name} {resource.description}"
    if not resource.is_template:
        return MenuOption(resource.uri, about, mcp_mention(server, resource.uri), keywords=about)
    start = mcp_mention_start(server, resource.uri)
    return MenuOption(resource.uri, about, start, final=False, keywords=about)


def _servers(statuses: list[ServerStatus], typed: TypedToken) -> Completion | None:
    options = [
        MenuOption(status.name, status.state, mcp_mention_start(status.name), final=False)
        for status in statuses
    ]
    note = "" if options else "No MCP server is configured."
    return offer(typed, options, typed.query, note=note)


def _reference_option(places: Places, reference: Reference) -> MenuOption:
    tags = " ".join(f"#{tag}" for tag in reference.tags)
    about = f"{places.shown(Path(reference.path))} {tags} {reference.comment}"
    return MenuOption(str(reference.number), about, reference_mention(reference), keywords=about)
