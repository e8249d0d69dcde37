"""The headless front: the reply on stdout, all else on stderr, and no question is ever asked."""

import asyncio
import os
import re
import sys
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from .commands.dispatch import bound, carry_out, command_in
from .providers.selection import NO_MODEL_HELP
from .session.controller import Controller
from .session.front import Question
from .session.preview import pretty, preview, terminal_safe
from .ui.signals import settle_in
from .ui.status import progress_bar
from .values import events
from .values.approvals import Answer, Approval
from .values.entries import ROOT, Notice, Reply, ToolResult
from .values.errors import MevedelError
from .values.submission import Submission
from .values.text import one_line, printable

_STOPS = {"length": "The reply reached the model's output limit.", "interrupted": "Interrupted."}
_COMMANDING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\u202d\u202e\ud800-\udfff]")
_NEEDS_A_SCREEN = "That needs a screen. Give the command its argument, or run without -p."


def run(controller: Controller, first: Submission, as_json: bool, dry_run: bool) -> int:
    return asyncio.run(_Headless(controller, as_json).run(first, dry_run))


class _Headless:
    def __init__(self, controller: Controller, as_json: bool) -> None:
        self._controller = controller
        self._as_json = as_json
        self._failed = False
        self._cut_short = False  # the newest reply, which a script would take for a whole one
        self._only_agents_work = False  # so no model is left to deal with their failure
        self._changed = asyncio.Event()
        self._last = ""  # the newest character on stdout
        self._between_replies = False
        self._reported = len(controller.services.log.entries)

    async def run(self, first: Submission, dry_run: bool) -> int:
        controller = self._controller
        work = asyncio.ensure_future(self._peek(first) if dry_run else self._send(first))
        self._leave = work.cancel
        settle_in(self._leave)
        controller.watch(self._hear)
        try:
            controller.start(self)
            await asyncio.wait([work])
        finally:
            await controller.close()
        if work.cancelled():
            return 1
        work.result()
        return int(self._failed or self._cut_short)

    async def approve(self, approval: Approval) -> Answer:
        allow = f" (the rule {approval.rules[0]} allows it)" if approval.rules else ""
        self._controller.services.warn(
            f"Denied {approval.tool} {one_line(approval.title)}, because {approval.reason}{allow}."
        )
        return Answer(False, why=f"{approval.reason}, and nobody is here to approve it")

    async def choose(self, question: Question) -> str | None:
        if not question.default:
            raise MevedelError(_NEEDS_A_SCREEN)
        return question.default

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        raise MevedelError(_NEEDS_A_SCREEN)

    async def perform(self, action: str) -> None:
        raise MevedelError(_NEEDS_A_SCREEN)

    async def copy(self, text: str) -> None:
        self._write(_for_stdout(text))

    async def _send(self, first: Submission) -> None:
        self._require_model()
        draft = await bound(self._controller, first.draft)
        await carry_out(self._controller, replace(first, draft=draft))
        await self._controller.runner.wait()
        if agents := ", ".join(self._controller.agents.active):
            await self._outlast(agents)

    async def _outlast(self, agents: str) -> None:
        """Leaving would cut off the agents that the model has not waited for."""
        if self._failed:
            _tell(f"Interrupting the agents that are still at work: {agents}.")
            return
        _tell(f"Waiting for the agents that are still at work: {agents}.")
        self._only_agents_work = True
        while self._controller.busy:
            self._changed.clear()
            await self._changed.wait()

    async def _peek(self, first: Submission) -> None:
        self._require_model()
        if command_in(first.draft):
            raise MevedelError("--dry-run shows the request for a message, not for a command.")
        seen = await preview(self._controller.conversation, first)
        for caveat in seen.caveats:
            _tell(caveat)
        self._write(
            (terminal_safe(seen.body.decode()) if self._as_json else pretty(seen.body)) + "\n"
        )

    def _require_model(self) -> None:
        if not self._controller.models.available:
            raise MevedelError(NO_MODEL_HELP)
        if self._controller.untrusted:
            _tell("This workspace has settings that are not in use. --trust uses them.")

    def _hear(self, event: events.Event) -> None:
        self._changed.set()
        match event:
            case events.TurnEnded() if event.conversation == ROOT or self._only_agents_work:
                self._failed |= event.outcome != "done"
            case events.Changed() if download := self._controller.models.download:
                print(f"\r{progress_bar(*download)}", end="", file=sys.stderr, flush=True)
        if self._as_json and not isinstance(event, events.Changed | events.Returned):
            line = (
                {"type": "replaced", "conversation": event.conversation}
                if isinstance(event, events.Replaced)
                else event
            )
            self._write(terminal_safe(msgspec.json.encode(line).decode()) + "\n")
        if event.conversation == ROOT:
            self._narrate(event)
        self._catch_up(event)

    def _catch_up(self, event: events.Event) -> None:
        """A screen reads a replaced conversation afresh, but a stream needs the new entries."""
        self._reported += isinstance(event, events.Logged)
        if isinstance(event, events.Replaced):
            for entry in self._controller.services.log.entries[self._reported :]:
                self._hear(events.Logged(entry, conversation=entry.conversation))

    def _narrate(self, event: events.Event) -> None:
        match event:
            case events.TextDelta(text=text) if not self._as_json:
                gap, self._between_replies = "\n" * self._between_replies, False
                self._write(gap + _for_stdout(text.replace("\r", "")))
            case events.Logged(entry=Reply() as reply):
                self._end_reply(reply)
            case events.Said(plain=plain) if plain and not self._as_json:
                self._write(_for_stdout(plain))
            case events.Logged(entry=Notice(text=text)) | events.Said(text=text):
                _tell(text)
            case events.Logged(entry=ToolResult() as result):
                outcome = result.text.partition("\n")[0] if result.failed else result.summary
                _tell(one_line(f"{result.tool} {result.title}: {outcome}"))
            case events.Retrying(reason=reason, seconds=seconds):
                _tell(f"{reason}. Trying again{f' in {seconds:g} s' if seconds else ''}.")

    def _end_reply(self, reply: Reply) -> None:
        if self._last and not self._as_json:
            self._write("" if self._last == "\n" else "\n")
            self._between_replies = True
        self._cut_short = reply.stop == "length"
        if reply.stop in _STOPS:
            _tell(_STOPS[reply.stop])

    def _write(self, text: str) -> None:
        try:
            print(text, end="", flush=True)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if not isinstance(error, BrokenPipeError):  # a reader such as `head` has all it wants
                _tell(f"The output cannot be written: {error.strerror}.")
            self._failed = True
            self._leave()
        self._last = text[-1:] or self._last


def _for_stdout(text: str) -> str:
    """A file or a pipe gets the text itself, but for what could command a terminal further on."""
    if os.isatty(1):
        return printable(text)
    return _COMMANDING.sub(lambda found: printable(found[0]), text)


def _tell(text: str) -> None:
    with suppress(OSError):  # a closed terminal must not stop the turn from being logged
        print(printable(text), file=sys.stderr, flush=True)
