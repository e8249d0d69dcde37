"""Keeps a conversation going in the background while there is something for it to do."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from ..target.log import SyncLog
from ..values.errors import MevedelError, described
from ..values.events import Ending, TurnEnded, TurnStarted
from ..values.submission import Submission
from .conversation import Conversation


class Runner:
    def __init__(
        self, conversation: Conversation, ended: Callable[[Ending], None] = lambda ending: None
    ) -> None:
        self.conversation = conversation
        self._ended = ended
        self._task: asyncio.Task[Ending] | None = None
        self._sent_since_interrupt = False

    @property
    def running(self) -> bool:
        return self._task is not None

    def send(self, submission: Submission) -> None:
        self.conversation.inbox.put(submission)
        self.resume()

    def resume(self) -> None:
        """Take a turn on what waits in the inbox."""
        if self._task:
            self._sent_since_interrupt = bool(self._task.cancelling())
        else:
            self._start(self._turn)
        self.conversation.state.changed()

    def retry(self) -> None:
        """Take a turn on the conversation as it stands."""
        self._require_rest()
        self._start(partial(self._turn, again=True))

    def occupy(self, work: Callable[[], Awaitable[object]]) -> None:
        """Do something else that needs the conversation to stand still. Messages wait for it."""
        self._require_rest()
        self._start(partial(_chore, work), is_turn=False)

    def interrupt(self) -> None:
        """Cancel the work, but only once, since a second time would break off its clean-up."""
        self._sent_since_interrupt = False
        if self._task and not self._task.cancelling():
            self._task.cancel()

    async def wait(self) -> None:
        while self._task:
            await asyncio.wait([self._task])

    async def stop(self) -> None:
        while task := self._task:  # one that had just ended may start another
            self.interrupt()
            await asyncio.wait([task])

    def _require_rest(self) -> None:
        self.conversation.state.require_hold()
        if self.running:
            raise MevedelError("Wait for the turn to end, or interrupt it first.")

    def _start(self, work: Callable[[], Awaitable[Ending]], is_turn: bool = True) -> None:
        self._task = asyncio.create_task(self._announced(work, is_turn))
        self._task.add_done_callback(partial(self._finished, is_turn))

    async def _turn(self, again: bool = False) -> Ending:
        from .turn import run_turn

        self.conversation.state.ledger.begin_turn(self.conversation.name)
        return await run_turn(self.conversation, again)

    async def _announced(self, work: Callable[[], Awaitable[Ending]], is_turn: bool) -> Ending:
        """Do the work between one `TurnStarted` and one `TurnEnded`, however it ends."""
        state, name = self.conversation.state, self.conversation.name
        state.emit(TurnStarted(conversation=name))
        start = len(state.log.entries)
        ending: Ending = "failed"
        try:
            ending = await work()
        except asyncio.CancelledError:
            ending = "interrupted"
            if not is_turn:  # a turn says so itself, in the log
                state.say("Interrupted.")
        except (MevedelError, OSError) as error:
            state.say(described(error), "error")
        finally:
            bill, model = state.ledger.since(start, name), state.model
            known = bill.requests or (model and model.price)
            state.emit(TurnEnded(ending, bill.cost if known else None, conversation=name))
        return ending

    def _finished(self, is_turn: bool, task: asyncio.Task[Ending]) -> None:
        """Go on with what waits. After a failure or an interrupt, it waits for the next send."""
        self._task = None
        self.conversation.state.target.post(SyncLog())
        ending: Ending
        if task.cancelled():
            ending = "interrupted"
        elif fault := task.exception():
            ending = "failed"
            self.conversation.state.report(fault)
        else:
            ending = task.result()
        sent_again, self._sent_since_interrupt = self._sent_since_interrupt, False
        if (ending == "done" or sent_again) and self.conversation.inbox.waiting:
            self.resume()
            return
        if is_turn:
            self._ended(ending)
        self.conversation.state.changed()


async def _chore(work: Callable[[], Awaitable[object]]) -> Ending:
    await work()
    return "done"
