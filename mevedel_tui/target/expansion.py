"""The operation that loads a draft's mentions, for sending it or for a preview."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from ..mentions.binding import bind
from ..mentions.expansion import expand
from ..values.draft import Draft, FileTarget, SymbolTarget
from ..values.estimator import ANY_MODEL, Estimator
from ..values.expansion import Expansion
from ..values.model import MediaLimits
from .base import Operation
from .held_files import FileViews
from .workspace import Workspace


class Expand(Operation[Expansion], frozen=True):
    """Media come back, and are stored with the session unless it is a peek."""

    draft: Draft
    media: MediaLimits
    seen: Mapping[str, str]
    room: int
    peek: bool
    grants: frozenset[str]
    estimator: Estimator = ANY_MODEL
    search: bool = False  # for secrets, if anything is mentioned
    bound: bool = True
    only: frozenset[int] | None = None  # where the mentions start that are to be expanded

    repeatable = True

    async def run(self, workspace: Workspace) -> Expansion:
        draft = self.draft if self.bound else await asyncio.to_thread(bind, self.draft, workspace)
        if targets := [binding.target for binding in draft.bindings]:
            paths = [
                target.path for target in targets if isinstance(target, FileTarget | SymbolTarget)
            ]
            await workspace.secrets.collect(paths, self.search)
        expansion = await expand(
            draft,
            workspace,
            masker=workspace.secrets.masker,
            media=self.media,
            seen=self.seen,
            room=self.room,
            estimator=self.estimator,
            peek=self.peek,
            grants=frozenset(map(Path, self.grants)),
            only=self.only,
        )
        if any(reminder.views for reminder in expansion.reminders):
            expansion = await asyncio.to_thread(_viewed, expansion, FileViews(workspace, self.peek))
        for upload in () if self.peek else expansion.uploads:
            await asyncio.to_thread(workspace.log.put_blob, upload.data)
        return expansion


def _viewed(expansion: Expansion, views: FileViews) -> Expansion:
    """Fill in the views, of which an expansion names only the file."""
    reminders = (
        replace(each, views=views.read(os.path.realpath(each.views[0].path), each.text))
        if each.views
        else each
        for each in expansion.reminders
    )
    return replace(expansion, reminders=tuple(reminders))
