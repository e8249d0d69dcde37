"""The headless front: the reply on stdout, all else on stderr, and no question is ever asked."""

import asyncio
import os
import re
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from .commands.base import OptionPreview
from .commands.dispatch import as_message, command_in, run_command
from .commands.text_views import show_as_text
from .providers.selection import NO_MODEL_HELP
from .session.preview import PreviewMessage, pretty, terminal_safe
from .session.requests import AnswerApproval, Send
from .session.session import Session
from .settings.schema import Theme
from .target.drafts import BindDraft
from .target.shell import CommandsBlocked
from .ui.signals import set_up_process
from .ui.status import progress_bar
from .values import events
from .values.approvals import Answer, Approval
from .values.draft import Draft
from .values.entries import ROOT, Folded, Notice, Reply, ToolResult
from .values.errors import MevedelError
from .values.questions import Question
from .values.submission import Submission
from .values.text import one_line, printable

_STOPS = {"length": "The reply reached the model's output limit.", "interrupted": "Interrupted."}
_COMMANDING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\u202d\u202e\ud800-\udfff]")
_NEEDS_A_SCREEN = "That needs a screen. Give the command its argument, or run without -p."
_NOT_IN_JSON = (
    events.StatusChanged,
    events.Settled,
    events.OutOfSteps,
    events.Returned,
    events.ApprovalAsked,
    events.ApprovalWithdrawn,
)


def run(session: Session, first: Submission, as_json: bool, dry_run: bool) -> int:
    return asyncio.run(_Headless(session, as_json).run(first, dry_run))


class _Headless:
    def __init__(self, session: Session, as_json: bool) -> None:
        self.session = session
        self._as_json = as_json
        self._failed = False
        self._denied: set[str] = set()  # the calls whose denial has been told, with its reason
        self._cut_short = False  # the newest reply, which a script would take for a whole one
        self._only_agents_work = False  # so no model is left to deal with their failure
        self._heard = asyncio.Event()
        self._last = ""  # the newest character on stdout
        self._between_replies = False
        self._newest = _newest_entry(session.transcript)  # that is not news

    async def run(self, first: Submission, dry_run: bool) -> int:
        work = asyncio.ensure_future(self._peek(first) if dry_run else self._send(first))
        self._leave = work.cancel
        set_up_process(self._leave, lambda fault: self.session.report(fault))
        self.session.watch(self._hear)
        try:
            self.session.start()
            await asyncio.wait([work])
        finally:
            await self.session.close()
        if work.cancelled():
            return 1
        work.result()
        return int(self._failed or self._cut_short)

    async def switch(self, session: Session) -> None:
        before, self.session = self.session, session
        self._newest = _newest_entry(transcript := session.transcript)
        self._hear(events.Replaced(transcript))
        session.watch(self._hear)
        session.start()
        await before.close()

    async def choose(self, question: Question, preview: OptionPreview | None = None) -> str | None:
        if not question.default:
            raise MevedelError(_NEEDS_A_SCREEN)
        return question.default

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        raise MevedelError(_NEEDS_A_SCREEN)

    async def perform(self, action: str) -> None:
        if not await show_as_text(self.session, self, action):
            raise MevedelError(_NEEDS_A_SCREEN)

    async def copy(self, text: str) -> None:
        self._write(_for_stdout(text))

    def give_back(self, message: Submission) -> None:
        """There is no composer, and the log keeps a message that is taken back."""

    def insert(self, fragment: Draft) -> None:
        raise MevedelError(_NEEDS_A_SCREEN)

    def use_theme(self, theme: Theme) -> None:
        """Nothing is drawn."""

    async def _send(self, first: Submission) -> None:
        self._require_model()
        message = replace(first, draft=await self.session.target.call(BindDraft(first.draft)))
        message = await as_message(self.session, message)
        if not await run_command(self.session, self, message):
            await self._require_commands()
            await self.session.request(Send(message))
        await self._until(lambda: not self.session.status.running)
        if agents := ", ".join(self.session.status.agents):
            await self._outlast(agents)

    async def _outlast(self, agents: str) -> None:
        """Leaving would cut off the agents that the model has not waited for."""
        if self._failed:
            _tell(f"Interrupting the agents that are still at work: {agents}.")
            return
        _tell(f"Waiting for the agents that are still at work: {agents}.")
        self._only_agents_work = True
        await self._until(lambda: not self.session.status.busy)

    async def _until(self, reached: Callable[[], bool]) -> None:
        while not reached():
            self._heard.clear()
            await self._heard.wait()

    async def _peek(self, first: Submission) -> None:
        self._require_model()
        first = await as_message(self.session, first)
        if await command_in(self.session, first.draft):
            raise MevedelError("--dry-run shows the request for a message, not for a command.")
        seen = await self.session.request(PreviewMessage(first))
        for caveat in seen.caveats:
            _tell(caveat)
        self._write(
            (terminal_safe(seen.body.decode()) if self._as_json else pretty(seen.body)) + "\n"
        )

    def _require_model(self) -> None:
        if not self.session.status.model.available:
            raise MevedelError(NO_MODEL_HELP)
        if self.session.untrusted:
            _tell("This workspace has settings that are not in use. --trust uses them.")

    async def _require_commands(self) -> None:
        """`full-auto` promises commands, so a run in which each would be denied does not begin."""
        status = self.session.status
        if status.mode != "full-auto" or status.plan:
            return
        if why := await self.session.target.call(CommandsBlocked()):
            raise MevedelError(
                f"There is no sandbox here, since {why}, and nobody can approve a command without "
                "one. Give `--allow Bash` to run commands unconfined, or `--mode edits`."
            )

    async def _deny(self, approval: Approval) -> None:
        flags = " ".join(f"--allow {shlex.quote(rule)}" for rule in approval.rules)
        allow = f". The user can allow it with {flags}" if flags else ""
        call = f"{approval.tool} {one_line(approval.title)}"
        call = f"the connection to {approval.host}" if approval.host else call
        self.session.say(f"Denied {call}, because {approval.reason}{allow}.", "warning")
        self._denied.add(approval.call_id)
        answer = Answer(False, why=f"{approval.reason}, and nobody is here to approve it{allow}")
        await self.session.request(AnswerApproval(approval.call_id, answer))

    def _hear(self, event: events.Event) -> None:
        match event:
            case events.TurnEnded() if event.conversation == ROOT or self._only_agents_work:
                self._failed |= event.outcome != "done"
            case events.StatusChanged(status):
                self._heard.set()
                if download := status.model.download:
                    print(f"\r{progress_bar(*download)}", end="", file=sys.stderr, flush=True)
            case events.ApprovalAsked(approval):
                self._denying = asyncio.create_task(self._deny(approval))
            case events.Logged(entry):
                self._newest = max(self._newest, entry.id)
            case events.Replaced(transcript):
                return self._replace(transcript)
        if not isinstance(event, _NOT_IN_JSON):
            self._write_json(event)
        if event.conversation == ROOT:
            self._narrate(event)

    def _replace(self, transcript: events.Transcript) -> None:
        """A screen shows a replaced conversation afresh, but a stream needs only what is new."""
        self._write_json({"type": "replaced", "conversation": transcript.conversation})
        for entry in [each for each in transcript.entries if each.id > self._newest]:
            self._hear(events.Logged(entry, conversation=entry.conversation))

    def _write_json(self, value: object) -> None:
        if self._as_json:
            self._write(terminal_safe(msgspec.json.encode(value).decode()) + "\n")

    def _narrate(self, event: events.Event) -> None:
        match event:
            case events.TextDelta(text=text) if not self._as_json:
                gap, self._between_replies = "\n" if self._between_replies else "", False
                self._write(gap + _for_stdout(text.replace("\r", "")))
            case events.Logged(entry=Reply() as reply):
                self._end_reply(reply)
            case events.Said(plain=plain) if plain and not self._as_json:
                self._write(_for_stdout(plain))
            case events.Logged(entry=Notice(text=text)) | events.Said(text=text):
                _tell(text)
            case events.Logged(entry=ToolResult(call_id)) if call_id in self._denied:
                self._denied.remove(call_id)
            case events.Logged(entry=ToolResult() as result):
                end = result.for_user[1] if result.for_user else 0  # advice for the model follows
                outcome = (
                    result.text[: end or None].partition("\n")[0]
                    if result.failed
                    else result.summary
                )
                _tell(one_line(f"{result.tool} {result.title}: {outcome}"))
            case events.Logged(entry=Folded() as fold):
                _tell(fold.notice)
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


def _newest_entry(transcript: events.Transcript) -> int:
    return max((entry.id for entry in (*transcript.entries[-1:], *transcript.agents)), default=-1)


def _for_stdout(text: str) -> str:
    """A file or a pipe gets the text itself, but for what could command a terminal further on."""
    if os.isatty(1):
        return printable(text)
    return _COMMANDING.sub(lambda found: printable(found[0]), text)


def _tell(text: str) -> None:
    with suppress(OSError):  # a closed terminal must not stop the turn from being logged
        print(printable(text), file=sys.stderr, flush=True)
