"""An item of the model's checklist. Its fields are a stored format: see docs/formats.md."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct


class Task(Struct, frozen=True):
    text: str
    status: Literal["pending", "active", "done"]


def progress(tasks: Sequence[Task]) -> str:
    return f"{sum(task.status == 'done' for task in tasks)} of {len(tasks)} done"


def all_done(tasks: Sequence[Task]) -> bool:
    return all(task.status == "done" for task in tasks)
