"""What a front can ask of a session: here, all that concerns messages, turns and modes.

A request is defined once. Its fields and its answer are plain values that a pipe could carry, and
its method is the work. The other modules of this package hold the requests on their own topics.
"""

from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ..conversation import wording
from ..conversation.context import Context
from ..conversation.conversation import Brief
from ..target.lifecycle import UserIsFree
from ..target.shell import RunShellLine, UnconfinedReason
from ..target.watching import WatchBranch
from ..values.access import Mode
from ..values.approvals import Answer
from ..values.draft import Draft
from ..values.entries import ROOT, Reminder, Reply, Segment
from ..values.errors import MevedelError
from ..values.events import ToolOutput, ToolStarted
from ..values.submission import Submission
from ..values.text import well_formed
from .conversations import Conversations

T = TypeVar("T")


class SessionRequest(Struct, Generic[T], frozen=True):
    """A request whose answer is a `T`. A refusal is raised as a `MevedelError`."""

    async def carry_out(self, live: Conversations) -> T:
        raise NotImplementedError


class Send(SessionRequest[None], frozen=True):
    """Start a turn with a bound message, or have it wait for the one that runs."""

    message: Submission

    async def carry_out(self, live: Conversations) -> None:
        live.send(self.message)


class SendWaiting(SessionRequest[None], frozen=True):
    """Go on with the messages that a failure or an interrupt has held."""

    async def carry_out(self, live: Conversations) -> None:
        if live.open.inbox.waiting:
            live.runner.resume()


class Withdraw(SessionRequest[None], frozen=True):
    """Take a waiting message out of the queue."""

    message: Submission

    async def carry_out(self, live: Conversations) -> None:
        if not live.open.inbox.remove(self.message):
            raise MevedelError("That message has gone to the model already.")
        live.state.changed()


class Interrupt(SessionRequest[None], frozen=True):
    """Stop the open conversation's turn, and the agents that it started."""

    async def carry_out(self, live: Conversations) -> None:
        live.interrupt()


class Retry(SessionRequest[None], frozen=True):
    async def carry_out(self, live: Conversations) -> None:
        live.state.save()  # which may be all that had failed
        context = live.open.context
        if not context.entries or _is_answered(context):
            raise MevedelError(
                "There is nothing to retry. /rewind goes back to an earlier message."
            )
        live.runner.retry()


class AnswerApproval(SessionRequest[None], frozen=True):
    call_id: str
    answer: Answer

    async def carry_out(self, live: Conversations) -> None:
        live.state.questions.answer(self.call_id, self.answer)


class AnswerQuestion(SessionRequest[None], frozen=True):
    id: str
    answer: str  # an option, the user's own words, or empty for no answer

    async def carry_out(self, live: Conversations) -> None:
        live.state.target.post(UserIsFree())  # what changed meanwhile may be their own work
        live.state.questions.answer(self.id, self.answer)


class RunShell(SessionRequest[None], frozen=True):
    """Run the user's own command unconfined. The model gets it with the next message."""

    command: str

    async def carry_out(self, live: Conversations) -> None:
        live.runner.occupy(lambda: self._run(live))

    async def _run(self, live: Conversations) -> None:
        from ..conversation.delivery import deliver

        state, conversation, command = live.state, live.open, self.command
        state.emit(ToolStarted("!", "Shell", command, conversation=conversation.name))
        await state.gate.refresh(search=True)
        outcome = await state.target.call(
            RunShellLine(command),
            lambda more: state.emit(ToolOutput("!", more.text, conversation=conversation.name)),
        )
        heading, masker = well_formed(f"The user ran a command:\n$ {command}\n"), state.gate.masker
        text = masker.mask(heading + well_formed(outcome.text))
        for_user = replace(outcome, preface=heading + outcome.preface).for_user(text, masker)
        note = Reminder("shell", command, text, artifacts=outcome.artifacts, for_user=for_user)
        conversation.inbox.notes.append(replace(note, failure=outcome.summary * outcome.failed))
        await deliver(conversation, None)


class Hold(SessionRequest[None], frozen=True):
    """Begin a standstill, for slow work that changes the session. Messages wait for its end."""

    during_work: bool = False  # a turn may be running, and goes on

    async def carry_out(self, live: Conversations) -> None:
        live.hold(self.during_work)


class TakeHeld(SessionRequest[list[Submission]], frozen=True):
    """End a standstill whose messages were meant for another session."""

    async def carry_out(self, live: Conversations) -> list[Submission]:
        return live.release()


class Release(SessionRequest[None], frozen=True):
    """End a standstill. The messages that it held are sent, or else go back to the user."""

    send: bool

    async def carry_out(self, live: Conversations) -> None:
        held = live.release()
        if not self.send:
            return live.give_back(held)
        for message in held:
            live.send(message)


class SetPermissionMode(SessionRequest[None], frozen=True):
    mode: Mode

    async def carry_out(self, live: Conversations) -> None:
        live.state.set_mode(self.mode)


class SetPlanMode(SessionRequest[None], frozen=True):
    on: bool

    async def carry_out(self, live: Conversations) -> None:
        live.state.set_plan(self.on)
        if live.state.log.entries:
            live.keep_choices()


class AcceptPlan(SessionRequest[None], frozen=True):
    """Leave Plan mode, and have the model start the work."""

    mode: Mode

    async def carry_out(self, live: Conversations) -> None:
        live.state.set_plan(False)
        await SetPermissionMode(self.mode).carry_out(live)
        live.send(Submission(Draft(wording.PLAN_ACCEPTED)))


class OpenRoot(SessionRequest[None], frozen=True):
    async def carry_out(self, live: Conversations) -> None:
        live.focus(ROOT)


class OpenDirective(SessionRequest[None], frozen=True):
    conversation: str
    read_only: bool

    async def carry_out(self, live: Conversations) -> None:
        brief = Brief(wording.directive_brief(self.read_only), self.read_only)
        live.focus(self.conversation, brief)
        if live.runner.running:
            raise MevedelError("This directive is at work. Wait for it, or interrupt it first.")


class SendDirective(SessionRequest[None], frozen=True):
    """Ask the model to discuss, plan or implement `subject`: a mention and an instruction."""

    stance: str
    subject: Draft

    async def carry_out(self, live: Conversations) -> None:
        opening = Draft(f"{wording.STANCES[self.stance]} on ")
        live.send(Submission(Draft.joined([opening, self.subject])))


class ListConversations(SessionRequest[list[str]], frozen=True):
    async def carry_out(self, live: Conversations) -> list[str]:
        return list(live.state.log.conversations())


class WarmUp(SessionRequest[None], frozen=True):
    """Do now what the first message would otherwise wait for."""

    async def carry_out(self, live: Conversations) -> None:
        state = live.state
        state.target.post(WatchBranch())
        await state.gate.refresh()
        live.warmed(unconfined=bool(await state.target.call(UnconfinedReason())))
        await state.gate.refresh(search=True)
        if not live.busy:
            state.look_ahead(may_write=not state.plan)


def _is_answered(context: Context) -> bool:
    last = context.entries[-1]
    if isinstance(last, Segment):
        return not last.summary  # a compaction in the middle of a turn leaves only the summary
    if not isinstance(last, Reply):
        return False
    return last.stop == "done" and bool(last.message.text.strip()) and not last.message.calls
