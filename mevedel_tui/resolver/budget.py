"""Blocking work that ends when its time is up or its caller is cancelled."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MAX_SECONDS = 20

_NAMED_GAPS = 3


class Budget:
    """The time that a piece of work may take.

    Long work polls `spent`, and owns up to what it left out with `miss`.
    """

    def __init__(self) -> None:
        self.cancelled = False
        self._deadline = time.monotonic() + MAX_SECONDS
        self._gaps: dict[str, None] = {}

    def spent(self, share: float = 1) -> bool:
        """Whether this share of the time has gone. The caller must then stop."""
        if over := time.monotonic() >= self._deadline - (1 - share) * MAX_SECONDS:
            self.miss(f"the search stopped at its limit of {MAX_SECONDS} seconds, so narrow it")
        return over or self.cancelled

    def miss(self, gap: str) -> None:
        self._gaps[gap.rstrip(".")] = None

    @property
    def gaps(self) -> str:
        """A sentence on why the result is partial, or nothing."""
        gaps = list(self._gaps)
        if len(gaps) > _NAMED_GAPS + 1:
            gaps[_NAMED_GAPS:-1] = [f"{len(gaps) - _NAMED_GAPS - 1:,} more are left out"]
        return f"Partial result: {'; '.join(gaps)}." if gaps else ""


async def within_budget(work: Callable[[Budget], T]) -> T:
    budget = Budget()
    try:
        return await asyncio.to_thread(work, budget)
    finally:
        budget.cancelled = True
