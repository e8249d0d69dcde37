"""The one place where the parts are put together. What can fail here does so before any screen.

Each function imports the upper layers that it needs, so that a subcommand loads no conversation.
"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from .host.places import Places
from .host.store import StoreError
from .permissions.settings_check import checked_settings
from .settings.preferences import preferences
from .settings.schema import Settings, Theme
from .storage.log import SessionError, SessionLog
from .storage.sessions import Sessions
from .target.base import Target
from .target.local import LocalTarget
from .target.workspace import Workspace
from .values.access import Mode
from .values.errors import MevedelError
from .values.log import Log

if TYPE_CHECKING:
    from .providers.models import Models
    from .session.session import Session
    from .ui.interface import Interface


class Options(Struct, frozen=True):
    resume: str | None = None  # a session's id, or empty for the latest
    model: str = ""
    local: str | None = None
    mode: Mode | None = None
    allow: tuple[str, ...] = ()  # rules
    add_dirs: tuple[str, ...] = ()
    plan: bool = False
    trust: bool = False
    peek: bool = False  # nothing will be written, so the session need not be free
    attended: bool = True  # someone is there to approve a call
    max_steps: int | None = None  # of each turn
    max_cost: float | None = None  # of each turn, in dollars


def launch(options: Options, cwd: Path) -> "Session":
    """A session with a workspace and a model of its own. Blocking."""
    from .conversation.state import SessionState
    from .providers.models import Models
    from .session.conversations import choices_in
    from .session.session import Session
    from .tools.patch.recovery import recover

    places = Places.find(cwd).adding(options.add_dirs)
    loaded = checked_settings(places, options.trust)
    problems = [*loaded.problems, *([] if options.peek else recover(places))]
    sessions = Sessions(places)
    log = _session(sessions, options)
    choices, models = choices_in(log.entries), Models(loaded.settings, options.local)
    preferred = _preferred_model(places, loaded.settings, models, problems)
    _choose_model(models, options, choices.model or preferred, problems)
    here, mirror = sessions.places_of(log), Log(log.id, log.entries, log.damaged)
    target = LocalTarget(Workspace(here, loaded.settings, log, options.allow, options.attended))
    state = SessionState(
        target, here, loaded.settings, mirror, models, options.attended, options.max_steps
    )
    state.max_cost = options.max_cost
    state.set_mode(options.mode or state.mode)
    state.set_plan(options.plan or choices.plan)

    def launch_another(name: str) -> Session:
        return launch(replace(options, resume=name, plan=False), cwd)

    return Session(state, launch_another, problems, bool(loaded.untrusted))


def interface_for(session: "Session", default: Theme = "dark") -> "Interface":
    """What a screen shows a session through. `default` is for a user who has chosen no theme."""
    from .ui.interface import Interface

    theme = session.settings.theme
    with suppress(StoreError):  # the session reports it
        theme = theme or preferences(session.places).load().theme
    return Interface(session, theme or default)


def open_workspace(options: Options, cwd: Path) -> Target:
    """A target alone, for a subcommand. It has a view of the session to resume, if there is one."""
    places = Places.find(cwd)
    settings, sessions = checked_settings(places, options.trust).settings, Sessions(places)
    has_session = options.resume or (options.resume is not None and sessions.ids())
    log = _session(sessions, replace(options, peek=True)) if has_session else sessions.create()
    return LocalTarget(Workspace(places, settings, log))


def _session(sessions: Sessions, options: Options) -> SessionLog:
    if options.resume is None:
        return sessions.create()
    name = sessions.find(options.resume) if options.resume else next(iter(sessions.ids()), "")
    if not name:
        raise SessionError("This workspace has no saved session to continue.")
    return sessions.read(name) if options.peek else sessions.open(name)


def _preferred_model(
    places: Places, settings: Settings, models: "Models", problems: list[str]
) -> str:
    """The user's last pick, unless the settings or the environment name a model."""
    try:
        picked = preferences(places).load().model
    except StoreError as error:
        problems.append(str(error))
        return ""
    named = (models.environ.get(name) for name in ("MEVEDEL_MODEL", "MEVEDEL_BASE_URL"))
    return "" if settings.model or any(named) else picked


def _choose_model(models: "Models", options: Options, remembered: str, problems: list[str]) -> None:
    """The command line's, then the remembered one, then that of the settings."""
    if options.local is not None:
        return
    if options.model or not remembered:
        return models.name(options.model)
    try:
        models.name(remembered)
    except MevedelError as error:
        # Not the default instead: the conversation would go to a server nobody chose for it.
        problems.append(f"{error} /model picks another model.")
