"""The user's commands around a turn. A hook can block or add context, and never authorizes.

A hook that should guard something and fails, blocks it: a broken guard must not let it through.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

import msgspec
from msgspec.structs import replace

from ..host.places import Places
from ..host.process import capture
from ..settings.schema import HookEvent, HookSettings
from ..tools.habits import PATCH_SPELLINGS
from ..values.entries import Reminder
from ..values.text import one_line, well_formed
from .change_recorder import ChangeRecorder

BLOCKING_STATUS = 2
_GUARDS = ("prompt_submit", "before_tool")


class _Said(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    block: str = ""
    context: str = ""
    arguments: dict[str, Any] | None = None


class Verdict(msgspec.Struct, frozen=True):
    block: str = ""
    context: tuple[Reminder, ...] = ()
    arguments: dict[str, Any] | None = None


class Hooks:
    def __init__(
        self,
        places: Places,
        hooks: Sequence[HookSettings],
        warn: Callable[[str], None],
        recorder: ChangeRecorder,
    ) -> None:
        self.hooks = hooks
        self._places = places
        self._warn = warn
        self._recorder = recorder

    def matching(self, event: HookEvent, tool: str = "") -> list[HookSettings]:
        return [
            hook
            for hook in self.hooks
            if hook.event == event
            and (not tool or fnmatchcase(tool, hook.tool) or _awaits_a_patch(hook, tool))
        ]

    async def run(self, event: HookEvent, **facts: Any) -> Verdict:
        """Run the hooks in order. Each sees the arguments as the one before left them."""
        context: tuple[Reminder, ...] = ()
        for hook in self.matching(event, tool := facts.get("tool", "")):
            async with self._recorder.watching(required=False):
                run = self._run_on_patch if _awaits_a_patch(hook, tool) else self._run
                said = await run(hook, {"event": event, **facts})
            if said.context:
                text = f"Context from the user's {event} hook:\n{said.context}"
                context += (Reminder("hook", f"{event} hook", text),)
            if said.block:
                return Verdict(said.block, context)
            if said.arguments is not None:
                facts["arguments"] = said.arguments
        return Verdict("", context, facts.get("arguments"))

    async def _run_on_patch(self, hook: HookSettings, facts: dict[str, Any]) -> _Said:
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

    async def _run(self, hook: HookSettings, facts: dict[str, Any]) -> _Said:
        host = {"host": self._places.host} if self._places.host else {}
        stdin = msgspec.json.encode({**facts, **host, "cwd": well_formed(str(self._places.cwd))})
        done = await capture(hook.command, cwd=self._places.root, stdin=stdin, timeout=hook.timeout)
        if done.status == BLOCKING_STATUS:
            return _Said(block=done.stderr.strip() or done.stdout.strip() or "no reason given")
        if done.status is None:
            return self._failed(hook, f"took over {hook.timeout:g} s")
        if done.status:
            return self._failed(hook, f"exited with {done.status}: {one_line(done.stderr)[-300:]}")
        try:
            return _parse(done.stdout.strip())
        except msgspec.ValidationError as error:
            return self._failed(hook, f"gave a bad answer: {error}")

    def _failed(self, hook: HookSettings, how: str) -> _Said:
        sentence = f"the {hook.event} hook `{hook.command}` {how}"
        if hook.event in _GUARDS:
            return _Said(block=sentence)
        self._warn(f"Ignored: {sentence}")
        return _Said()


def _awaits_a_patch(hook: HookSettings, tool: str) -> bool:
    return tool in PATCH_SPELLINGS and fnmatchcase("ApplyPatch", hook.tool)


def _parse(output: str) -> _Said:
    """A JSON object is an answer, and any other output is context."""
    document = None
    with suppress(msgspec.DecodeError):
        document = msgspec.json.decode(output)
    if isinstance(document, dict):
        return msgspec.convert(document, _Said)
    return _Said(context=output)
