"""The status line, as cells that each front draws in its own way."""

from typing import Literal

from msgspec import Struct

from ..values.actions import Keymap
from ..values.entries import ROOT
from ..values.status import ModelStatus, Status
from ..values.text import compact_number, counted, one_line

Tone = Literal["text", "muted", "accent", "warning", "error"]


class Cell(Struct, frozen=True):
    text: str
    tone: Tone = "muted"


def status_cells(status: Status) -> list[Cell]:
    """The cells of the status line.

    The most important first, since a narrow screen cuts the end.
    """
    cells = [
        *_whereabouts(status),
        *([Cell(f"worktree {status.worktree}", "accent")] if status.worktree else []),
        _model(status.model),
        *_modes(status),
        *_context(status),
        *_work(status),
        *_cost(status),
    ]
    return [Cell(one_line(cell.text), cell.tone) for cell in cells]


def busy_hints(keymap: Keymap) -> list[tuple[str, str]]:
    """The keys that matter while a turn runs."""
    words = {"composer.send": "steer", "composer.queue": "queue", "app.interrupt": "interrupt"}
    return [(keymap.label(name), word) for name, word in words.items()]


def fullness(share: float) -> Tone:
    """Of the model's window."""
    return "error" if share > 1 else "warning" if share > 0.7 else "muted"


def progress_bar(done: int, total: int, width: int = 20) -> str:
    filled = width * done // total
    return f"{'█' * filled}{'░' * (width - filled)} {done / 1e9:.2f}/{total / 1e9:.2f} GB"


def _whereabouts(status: Status) -> list[Cell]:
    taken = [Cell("taken over", "error")] if status.taken_over else []
    if not status.host:
        return taken
    if status.link == "up" or taken:
        return [Cell(status.host, "accent"), *taken]
    trouble = "not answering" if status.link == "stalled" else status.link
    return [Cell(f"{status.host}: {trouble}", "error")]


def _model(model: ModelStatus) -> Cell:
    if model.download:
        return Cell(progress_bar(*model.download), "accent")
    if not model.name:
        return Cell(model.loading or "no model: /model", "warning")
    return Cell(f"{model.name} ({model.effort})" if model.effort else model.name, "text")


def _modes(status: Status) -> list[Cell]:
    cells = [Cell(status.mode, "muted" if status.mode == "ask" else "warning")]
    if status.plan:
        cells.append(Cell("plan", "accent"))
    if status.conversation != ROOT:
        reach = ", read-only" if status.read_only else ""
        cells.append(Cell(f"{status.conversation.replace('/', ' ')}{reach}", "accent"))
    if status.unconfined:
        cells.append(Cell("commands not confined", "warning"))
    return cells


def _context(status: Status) -> list[Cell]:
    if not (window := status.model.window) or status.tokens is None:
        return []
    share = status.tokens / window
    tokens = f"{compact_number(status.tokens)}/{compact_number(window)} ({share:.0%})"
    cached = [Cell(f"{status.cached:.0%} cached")] if status.cached else []
    return [Cell(tokens, fullness(share)), *cached]


def _cost(status: Status) -> list[Cell]:
    session, turn = status.bill, status.turn_bill
    if session.unpriced == session.requests:
        return [Cell("cost unknown")] if session.requests else []
    return [Cell(f"{session} (turn {turn})" if turn.requests and turn != session else str(session))]


def _work(status: Status) -> list[Cell]:
    counts = {"agent": len(status.agents), "job": status.jobs}
    cells = [Cell(counted(count, noun), "accent") for noun, count in counts.items() if count]
    return cells + [Cell(f"MCP {name} is down", "error") for name in status.servers_down]
