"""The status line, as cells that each front draws in its own way."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..values.actions import Keymap
from ..values.entries import ROOT
from ..values.status import ModelStatus, Status
from ..values.text import compact_number, counted, one_line

Tone = Literal["text", "muted", "accent", "warning", "error"]


class Cell(Struct, frozen=True):
    text: str
    tone: Tone = "muted"
    # What a narrow line shows instead, each with its turn. Cells give way from turn 1 on.
    briefer: tuple[tuple[int, str], ...] = ()


def status_cells(status: Status) -> list[Cell]:
    """The cells of the status line. Those that warn never give way on a narrow screen."""
    cells = [
        *_whereabouts(status),
        *_folder(status),
        *_name(status),
        _model(status.model),
        *_modes(status),
        *_context(status),
        *_work(status),
        *_cost(status),
    ]
    return [replace(cell, text=one_line(cell.text)) for cell in cells]


def busy_hints(keymap: Keymap, vi_mode: str = "") -> list[tuple[str, str]]:
    """The keys that matter while a turn runs. With vi keys, the first Esc may only leave a mode."""
    words = {"composer.send": "steer", "composer.queue": "queue", "app.interrupt": "interrupt"}
    escape = "Esc" if vi_mode in ("", "normal") else "Esc Esc"
    hints = ((keymap.label(name), word) for name, word in words.items())
    return [(escape if key == "Esc" else key, word) for key, word in hints]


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


def _folder(status: Status) -> list[Cell]:
    """With the branch, unless that is a worktree's own name."""
    if not (folder := status.folder):
        return []
    kind = "worktree " if status.worktree else ""
    branch = "" if status.branch == status.worktree else status.branch

    def spelt(folder: str, branch: str) -> str:
        return one_line(f"{kind}{folder} ({branch})" if branch else kind + folder)

    name = status.worktree or folder.rpartition("/")[2]
    briefer = (
        (3, spelt(_within(name, 20), _within(branch, 24))),
        (5, spelt(_within(name, 12), _within(branch, 12))),
        (7, spelt(_within(name, 12), "") if kind else ""),
    )
    return [Cell(spelt(folder, branch), "accent" if kind else "muted", briefer)]


def _name(status: Status) -> list[Cell]:
    return [Cell(f"“{_within(status.title, 32)}”", briefer=((2, ""),))] if status.named else []


def _within(name: str, size: int) -> str:
    return name if len(name) <= size else f"{name[: size - 1]}…"


def _model(model: ModelStatus) -> Cell:
    if model.download:
        return Cell(progress_bar(*model.download), "accent")
    if not model.name:
        return Cell(model.loading or "no model: /model", "warning")
    effort, bare = f" ({model.effort})" if model.effort else "", model.name.rpartition("/")[2]
    return Cell(model.name + effort, "text", ((4, one_line(_within(bare, 24)) + effort),))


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
    cached = [Cell(f"{status.cached:.0%} cached", briefer=((1, ""),))] if status.cached else []
    return [Cell(tokens, fullness(share), ((6, f"{share:.0%} full"),)), *cached]


def _cost(status: Status) -> list[Cell]:
    session, turn = status.bill, status.turn_bill
    if session.unpriced == session.requests:
        return [Cell("cost unknown", briefer=((1, ""),))] if session.requests else []
    both = f"{session} (turn {turn})" if turn.requests and turn != session else str(session)
    return [Cell(both, briefer=((2, str(session)),))]


def _work(status: Status) -> list[Cell]:
    counts = {"agent": len(status.agents), "job": status.jobs}
    cells = [Cell(counted(count, noun), "accent") for noun, count in counts.items() if count]
    return cells + [Cell(f"MCP {name} is down", "error") for name in status.servers_down]
