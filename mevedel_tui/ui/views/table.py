"""Which view an action opens. Each is imported when it is first opened, to spare the start."""

from collections.abc import Callable

from ..dialogs.base import Dialog
from ..interface import Interface
from ..text.palette import Palette


def view_for(
    action: str,
    interface: Interface,
    palette: Palette,
    full_screen: bool,
    dock_context: Callable[[], str] | None,
) -> Dialog[None] | None:
    """None if the action opens no view. `agents`, `worktree` and `context` may name an item."""
    kind, _, name = action.partition(" ")
    match kind:
        case "help":
            from .help import Help

            return Help(interface, palette, full_screen)
        case "preview":
            from .preview import RequestPreview

            return RequestPreview(interface, palette)
        case "transcript":
            from .conversation import WholeConversation

            return WholeConversation(interface, palette)
        case "context":
            from ..working_set.dialog import ContextDialog

            return ContextDialog(interface, palette, dock_context, name)
        case "diff":
            from .changes import SessionChanges

            return SessionChanges(interface, palette)
        case "worktree":
            from .changes import WorktreeChanges

            return WorktreeChanges(interface, palette, name)
        case "agents":
            from .agents import AgentsView

            return AgentsView(interface, palette, name)
        case "jobs":
            from .jobs import JobsView

            return JobsView(interface, palette)
    return None
