"""Completes `@git:`: the uncommitted changes, branches, tags, and commits by their subject."""

import re

from ..mentions.changes import UNCOMMITTED
from ..mentions.grammar import visible_name
from ..mentions.tokens import spell
from ..target.base import Call
from ..target.revisions import ListRevisions, Revision
from ..values.draft import Draft, GitTarget
from .matching import MenuOption, menu, offer
from .source import Completion, TypedToken

_RELATIVE = re.compile(r"HEAD|.*[~^@]")  # git's own spellings, which no row completes


async def complete_revision(call: Call, typed: TypedToken) -> Completion | None:
    """After `A..`, the other end of the range."""
    if (revisions := await call(ListRevisions())) is None:
        return menu(typed, [], "", note="The workspace is not a git repository.")
    start, dots, query = typed.query.rpartition("..")
    if query.startswith("."):
        dots, query = "...", query[1:]
    options = [] if dots else [_uncommitted(name, about) for name, about in UNCOMMITTED.items()]
    options += (_option(revision, start + dots) for revision in revisions)
    return offer(typed, options, query, exact=bool(_RELATIVE.match(query)))


def _uncommitted(name: str, about: str) -> MenuOption:
    return MenuOption(name, about, Draft.bound(f"@git:{name}", GitTarget(name)))


def _option(revision: Revision, before: str) -> MenuOption:
    """A range is bound at send, when its start is looked up."""
    name = f"heads/{revision.name}" if revision.name in UNCOMMITTED else revision.name
    token = spell("@git:", visible_name(before + name))
    insert = Draft(token) if before else Draft.bound(token, GitTarget(revision.commit))
    return MenuOption(name, revision.subject, insert, keywords=revision.subject)
