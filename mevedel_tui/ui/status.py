"""The status line, as cells that each front draws in its own way."""

from typing import Literal

from msgspec import Struct

from ..session.controller import Controller
from ..values.actions import Keymap
from ..values.entries import ROOT
from ..values.text import compact_number, counted, one_line

Tone = Literal["text", "muted", "accent", "warning", "error"]


class Cell(Struct, frozen=True):
    text: str
    tone: Tone = "muted"


def status_cells(controller: Controller) -> list[Cell]:
    """The most important first, since a narrow screen cuts the end."""
    cells = [_model(controller), *_modes(controller), *_context(controller), *_work(controller)]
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


def _model(controller: Controller) -> Cell:
    models, model = controller.models, controller.services.model
    if models.download:
        return Cell(progress_bar(*models.download), "accent")
    if model is None:
        return Cell(models.loading or "no model: /model", "warning")
    return Cell(f"{model.name} ({model.effort})" if model.effort else model.name, "text")


def _modes(controller: Controller) -> list[Cell]:
    services, conversation = controller.services, controller.conversation
    mode = services.permissions.mode
    cells = [Cell(mode, "muted" if mode == "ask" else "warning")]
    if services.plan:
        cells.append(Cell("plan", "accent"))
    if conversation.name != ROOT:
        reach = ", read-only" if conversation.brief.read_only else ""
        cells.append(Cell(f"{conversation.name.replace('/', ' ')}{reach}", "accent"))
    if controller.unconfined:
        cells.append(Cell("commands not confined", "warning"))
    return cells


def _context(controller: Controller) -> list[Cell]:
    """Counting a resumed session needs the tools, which load behind the first paint."""
    model = controller.services.model
    if model is None or (controller.conversation.branch and not controller.warm):
        return []
    context = controller.conversation.context
    share = context.tokens / model.window
    tokens = f"{compact_number(context.tokens)}/{compact_number(model.window)} ({share:.0%})"
    cells = [Cell(tokens, fullness(share))]
    if (usage := context.usage) and usage.cached:
        cells.append(Cell(f"{usage.cached / max(usage.input, usage.cached):.0%} cached"))
    return cells


def _work(controller: Controller) -> list[Cell]:
    services = controller.services
    counts = {
        "agent": len(controller.agents.active),
        "job": sum(job.running for job in services.shell.jobs),
    }
    cells = [Cell(counted(count, noun), "accent") for noun, count in counts.items() if count]
    down = [server.name for server in services.mcp.statuses() if server.state == "failed"]
    return cells + [Cell(f"MCP {name} is down", "error") for name in down]
