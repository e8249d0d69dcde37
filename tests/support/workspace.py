"""A real target over a test's workspace, and shortcuts for using it."""

from mevedel_tui.mentions.expansion import expand
from mevedel_tui.settings.schema import PermissionSettings, Settings
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.target.expansion import Expand
from mevedel_tui.target.local import LocalTarget
from mevedel_tui.target.workspace import Workspace
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.model import MediaLimits
from tests.support.remote import REMOTE, worker

MODEL = MediaLimits("test-model")


def make_target(places, *, deny=(), ask=(), allow=(), servers=None):
    """MCP `servers` are not started: call `mcp.start()`, and `close()` it afterwards."""
    rules = PermissionSettings(deny=deny, ask=ask, allow=allow)
    settings = Settings(permissions=rules, mcp=servers or {})
    return LocalTarget(Workspace(places, settings, Sessions(places).create()))


def make_workspace(places, **options):
    return make_target(places, **options).workspace


async def expanded(workspace, draft, *, model=MODEL, seen=None, room=1_000_000, **options):
    """`draft` may be plain text."""
    draft = Draft(draft) if isinstance(draft, str) else draft
    if REMOTE:
        grants = frozenset(map(str, options.get("grants", ())))
        async with worker(workspace.places, workspace.settings) as target:
            return await target.call(
                Expand(draft, model, seen or {}, room, options.get("peek", False), grants)
            )
    return await expand(draft, workspace, media=model, seen=seen or {}, room=room, **options)


def shown_by(expansion):
    """What a context has seen once this expansion is delivered and answered."""
    return {each.key: each.digest for reminder in expansion.reminders for each in reminder.shown}


def sent_text(expansion):
    return "\n".join([expansion.text, *(reminder.text for reminder in expansion.reminders)])
