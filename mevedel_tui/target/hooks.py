"""The user's commands around a turn. A hook can block or add context, and never authorizes.

A hook that should guard something and fails, blocks it: a broken guard must not let it through.
"""

import asyncio
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

import msgspec
from msgspec.structs import replace

from ..host.places import Places
from ..host.process import capture
from ..settings.schema import HookEvent, HookSettings
from ..setups.hook_protocol import (
    HookAnswer,
    ToolView,
    expected_fields,
    is_their_answer,
    our_arguments,
    understood,
    view_of,
)
from ..storage.log import SessionLog
from ..tools.habits import PATCH_SPELLINGS
from ..values.entries import Reminder
from ..values.errors import MevedelError
from ..values.text import one_line, well_formed
from .change_recorder import ChangeRecorder

BLOCKING_STATUS = 2
_GUARDS = ("prompt_submit", "before_tool")


class Verdict(msgspec.Struct, frozen=True):
    block: str = ""
    context: tuple[Reminder, ...] = ()
    arguments: dict[str, Any] | None = None
    ask: str = ""  # why the user must approve the call


class Hooks:
    def __init__(
        self,
        places: Places,
        hooks: Sequence[HookSettings],
        warn: Callable[[str], None],
        recorder: ChangeRecorder,
        session: Callable[[], SessionLog],
    ) -> None:
        self.hooks = hooks
        self._places = places
        self._warn = warn
        self._recorder = recorder
        self._session = session

    async def run(self, event: HookEvent, **facts: Any) -> Verdict:
        """Run the hooks in order. Each sees the arguments as the one before left them."""
        notes: dict[Reminder, None] = {}
        ask = ""
        for hook in (each for each in self.hooks if each.event == event):
            shown = {"event": event, **facts}
            for view in await asyncio.to_thread(self._occasions, hook, shown):
                said = await self._answer(hook, shown, view)
                if said.warning:
                    self._warn(f"A hook says: {one_line(said.warning)}")
                if said.context:
                    text = f"Context from the user's {event} hook:\n{said.context}"
                    notes[Reminder("hook", f"{event} hook", text)] = None
                if said.block:
                    return Verdict(said.block, tuple(notes))
                if said.arguments is not None:
                    facts["arguments"] = said.arguments
                ask = ask or said.ask
        return Verdict("", tuple(notes), facts.get("arguments"), ask)

    def _occasions(self, hook: HookSettings, facts: dict[str, Any]) -> Sequence[ToolView | None]:
        """What to run a hook on. A guard sees each file of a patch, or one could slip past it."""
        if not (tool := facts.get("tool")):
            return [None]
        its, arguments = hook.imported, facts["arguments"]
        whole = view_of(tool, arguments, self._places)
        views = [*_file_views(tool, arguments, self._places)] or [whole]
        if not its:
            patterns = hook.tool.split("|")
            if not (_awaits_a_patch(hook, tool) or any(fnmatchcase(tool, p) for p in patterns)):
                views = [view for view in views if set(view.names) & set(patterns)]
            return views if hook.event == "before_tool" else views[:1]
        if its.client == "codex" and tool in (*PATCH_SPELLINGS, "ApplyPatch"):
            from ..tools.patch.spellings import as_patch

            views = [ToolView("apply_patch", {"command": as_patch(tool, arguments)})]
        return [
            view
            for view in views
            if any(re.search(its.matcher, name) for name in view.names)
            and re.search(its.when, view.subject)
            and not facts.get("failed")
        ]

    async def _answer(
        self, hook: HookSettings, facts: dict[str, Any], view: ToolView | None
    ) -> HookAnswer:
        if (its := hook.imported) and its.answer:
            return (
                HookAnswer(f"because {its.why}")
                if its.answer == "deny"
                else HookAnswer(ask=its.why)
            )
        facts = facts | expected_fields(hook.event, facts, view)
        async with self._recorder.watching(required=False):
            on_patch = not its and _awaits_a_patch(hook, facts.get("tool", ""))
            return await (self._run_on_patch if on_patch else self._run)(hook, facts)

    async def _run_on_patch(self, hook: HookSettings, facts: dict[str, Any]) -> HookAnswer:
        """Show an `Edit` or a `Write` as a patch too, so that a guard of patches holds for it."""
        from ..tools.patch.spellings import as_patch

        given = facts["arguments"]
        patch = await asyncio.to_thread(as_patch, facts["tool"], given)
        shown = {**facts, "tool": "ApplyPatch", "arguments": {**given, "patch": patch}}
        said = await self._run(hook, shown)
        if not (answer := said.arguments):
            return said
        if (rewritten := answer.pop("patch", patch)) != patch:
            return replace(said, arguments={"patch": rewritten})
        return replace(said, arguments=answer or given)

    async def _run(self, hook: HookSettings, facts: dict[str, Any]) -> HookAnswer:
        places = self._places
        host = {"host": places.host} if places.host else {}
        where = {"cwd": well_formed(str(places.cwd)), "session_id": self._session().id}
        stdin = msgspec.json.encode({**facts, **host, **where})
        env = {**os.environ, "CLAUDE_PROJECT_DIR": str(places.root)}
        done = await capture(
            hook.command, cwd=places.root, stdin=stdin, timeout=hook.timeout, env=env
        )
        if done.status == BLOCKING_STATUS:
            return HookAnswer(block=done.stderr.strip() or done.stdout.strip() or "no reason given")
        if done.status is None:
            return self._failed(hook, f"took over {hook.timeout:g} s")
        if done.status:
            return self._failed(hook, f"exited with {done.status}: {one_line(done.stderr)[-300:]}")
        try:
            return _parse(done.stdout.strip(), hook, facts)
        except msgspec.ValidationError as error:
            return self._failed(hook, f"gave a bad answer: {error}")

    def _failed(self, hook: HookSettings, how: str) -> HookAnswer:
        """The answer of a hook that failed. An imported one never blocks, as in its client."""
        sentence = f"the {hook.event} hook `{hook.command}` {how}"
        if hook.imported and hook.event == "before_tool":
            return HookAnswer(ask=sentence)
        if hook.event in _GUARDS and not hook.imported:
            return HookAnswer(block=sentence)
        self._warn(f"Ignored: {sentence}")
        return HookAnswer()


def _awaits_a_patch(hook: HookSettings, tool: str) -> bool:
    return tool in PATCH_SPELLINGS and fnmatchcase("ApplyPatch", hook.tool)


def _file_views(tool: str, arguments: dict[str, Any], places: Places) -> Iterator[ToolView]:
    """A change as an `Edit` or a `Write` of each file that it touches."""
    if tool not in (*PATCH_SPELLINGS, "ApplyPatch"):
        return
    from ..tools.patch.spellings import edits_of

    with suppress(MevedelError):  # the tool refuses the call, and says why
        for edit in edits_of(tool, arguments):
            old = "\n".join(line for chunk in edit.chunks for line in chunk.old)
            new = "\n".join(line for chunk in edit.chunks for line in chunk.new)
            if edit.action in ("replace", "write") and arguments.keys().isdisjoint({"edits"}):
                yield view_of(tool, arguments, places)
            elif edit.action in ("add", "rewrite"):
                yield view_of("Write", {"file_path": edit.target, "content": new}, places)
            else:
                change = {"file_path": edit.target, "old_string": old, "new_string": new}
                yield view_of("Edit", change, places)
            if edit.destination:
                yield view_of("Write", {"file_path": edit.destination, "content": new}, places)


def _parse(output: str, hook: HookSettings, facts: dict[str, Any]) -> HookAnswer:
    """A JSON object is an answer. Any other output is context, where its author expects that."""
    document = None
    with suppress(msgspec.DecodeError):
        document = msgspec.json.decode(output)
    if not isinstance(document, dict):
        return HookAnswer(context=output if not hook.imported or "prompt" in facts else "")
    if not (hook.imported or is_their_answer(document)):
        return msgspec.convert(document, HookAnswer)
    said = understood(document, hook.event)
    if said.arguments in (None, facts.get("tool_input")):
        return replace(said, arguments=None)
    if "patch" in facts.get("arguments", ()):
        return replace(said, block=said.block or "it rewrites an edit, which a patch cannot take")
    return replace(said, arguments=our_arguments(facts.get("tool", ""), said.arguments or {}))
