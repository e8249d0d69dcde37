"""Keeps the history and the unsent drafts on disk, in the background and in order.

A store that fails is reported once, and the composer goes on from memory.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeVar

from ...host.places import Places
from ...host.store import QuarantinedError, StoreError
from ...mentions.grammar import check
from ...storage.drafts import UnsentDrafts
from ...storage.input_history import Drafts, InputHistory, with_newest

SAVE_SECONDS = 0.3  # the most typing that a crash can lose
_HEAD_START_SECONDS = 0.03  # for a request, which writing the history would compete with

T = TypeVar("T")
Say = Callable[[str, Literal["info", "warning", "error"]], None]


class Autosave:
    def __init__(self, places: Places, unsent: Callable[[], Drafts], say: Say) -> None:
        self._history = InputHistory(places, check)
        self._drafts = UnsentDrafts(places, check)
        self._unsent = unsent
        self._say = say
        self._said: set[str] = set()
        self._stored: Drafts | None = None
        self._own: Drafts = ()
        self._turn = asyncio.Lock()
        self._writes: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None

    async def recover(self) -> Drafts:
        """What ended clients left unsent. It is in the history from now on."""
        return await self._run(partial(self._drafts.recover, self._history.add)) or ()

    async def entries(self, reload: bool = False) -> Drafts:
        """The earlier prompts.

        Oldest first. This client's come last, so that Up gives what was typed here.
        """
        if reload or self._stored is None:
            self._stored = await self._run(self._history.load) or ()
        return with_newest(self._stored, self._own)

    def remember(self, drafts: Drafts) -> None:
        if drafts := tuple(draft for draft in drafts if draft.text.strip()):
            self._own = with_newest(self._own, drafts)
            self._write(partial(self._history.add, drafts), _HEAD_START_SECONDS)

    def save_soon(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(SAVE_SECONDS, self.save)

    def save(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        unsent = tuple(draft for draft in self._unsent() if draft.text.strip())
        self._write(partial(self._drafts.save, unsent))

    async def close(self) -> None:
        self.save()
        self._write(self._drafts.close)
        await asyncio.gather(*self._writes)

    def _write(self, job: Callable[[], None], delay: float = 0) -> None:
        task = asyncio.create_task(self._run(job, delay))
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)

    async def _run(self, job: Callable[[], T], delay: float = 0) -> T | None:
        async with self._turn:
            await asyncio.sleep(delay)
            while True:
                try:
                    return await asyncio.to_thread(job)
                except QuarantinedError as error:  # the bad file is out of the way: try again
                    self._warn(str(error))
                except StoreError as error:
                    self._warn(str(error))
                    return None

    def _warn(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._say(text, "warning")
