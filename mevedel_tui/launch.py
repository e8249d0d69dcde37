"""The one place where the parts are put together. What can fail here does so before any screen.

Each function imports the upper layers that it needs, so that a subcommand loads no conversation.
"""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from .host.allocator import share_one_heap
from .host.places import Places
from .host.store import StoreError
from .permissions.settings_check import checked_settings
from .settings.loading import LoadedSettings
from .settings.preferences import chosen_theme, preferences
from .settings.schema import Settings, Theme
from .storage.sessions import Sessions
from .target.base import Target
from .target.entering import enter
from .target.local import LocalTarget
from .target.workspace import Workspace
from .values.access import Mode
from .values.errors import MevedelError
from .values.log import Log

if TYPE_CHECKING:
    from .providers.models import Models
    from .session.session import Session
    from .target.remote.destination import RemoteDestination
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
    remote: "RemoteDestination | None" = None
    takeover: bool = False  # of the session to resume, from the client that holds it
    worktree: str | None = None  # the name of the one to work in
    may_prompt: bool = True  # no screen has the terminal yet, so ssh can use it


class _Reached(Struct, frozen=True):
    """A workspace, here or elsewhere, with its session open."""

    target: Target
    places: Places
    loaded: LoadedSettings
    log: Log
    problems: list[str]
    disclosure: str = ""


def launch(options: Options, cwd: Path, like: "Models | None" = None) -> "Session":
    """A session with a workspace of its own, and the model of `like` if given. Blocking."""
    from .conversation.state import SessionState
    from .providers.models import Models
    from .session.conversations import choices_in
    from .session.session import Session

    share_one_heap()
    with ExitStack() as undo:
        reached = (_reach_remote if options.remote else _reach_local)(options, cwd, undo)
        places, settings, log = reached.places, reached.loaded.settings, reached.log
        problems = [*reached.loaded.problems, *reached.problems]
        choices = choices_in(log.entries)
        models = like.twin(settings) if like else Models(settings, options.local)
        if not like:
            preferred = _preferred_model(places, settings, models, problems)
            _choose_model(models, options, choices.model or preferred, problems)
        undo.pop_all()
    state = SessionState(
        reached.target, places, settings, log, models, options.attended, options.max_steps
    )
    state.max_cost = options.max_cost
    state.set_mode(options.mode or state.mode)
    state.set_plan(options.plan or choices.plan)

    def launch_another(name: str | None, folder: Path, like: Models) -> Session:
        again = replace(options, resume=name, plan=False, takeover=False, may_prompt=False)
        again = replace(again, worktree=None, add_dirs=tuple(map(str, places.added)))
        if options.remote:
            return launch(
                replace(again, remote=replace(options.remote, path=str(folder))), cwd, like
            )
        return launch(again, folder, like)

    untrusted = bool(reached.loaded.untrusted)
    return Session(state, launch_another, problems, untrusted, reached.disclosure)


def _reach_local(options: Options, cwd: Path, undo: ExitStack) -> _Reached:
    from .tools.patch.recovery import recover

    places = Places.find(cwd).adding(options.add_dirs)
    places, made = enter(places, options.worktree, options.resume)
    loaded = checked_settings(places, options.trust)
    problems = [] if options.peek else recover(places)
    sessions = Sessions(places)
    log = sessions.chosen(options.resume, options.peek, options.takeover)
    undo.callback(log.close)
    here, mirror = sessions.places_of(log), Log(log.id, log.entries, log.damaged)
    target = LocalTarget(Workspace(here, loaded.settings, log, options.allow, options.attended))
    return _Reached(target, here, loaded, mirror, problems, made)


def _reach_remote(options: Options, cwd: Path, undo: ExitStack) -> _Reached:
    from .permissions.rules import parse_rule
    from .storage.holder import new_holder
    from .target.remote.client import RemoteTarget
    from .target.remote.opening import Open
    from .target.remote.personal import Personal
    from .target.remote.prefetch import PrefetchingTarget
    from .target.remote.router import Router

    destination = options.remote
    assert destination
    for rule in options.allow:
        parse_rule(rule)  # the worker's refusal would come only once the screen is up
    taking = options.resume, options.peek, options.takeover, options.worktree
    opening = Open(destination.path, new_holder(), options.add_dirs, *taking)
    target = RemoteTarget(destination, opening, options.may_prompt)
    undo.callback(target.abandon)
    opened, places = target.opened, target.places(Places.find(cwd))
    loaded = checked_settings(places, options.trust, opened.files)
    target.begin(loaded.settings, options.allow, options.attended)
    log = Log(opened.session, opened.entries, opened.damaged)
    personal = Personal(places, loaded.settings, options.allow, options.attended)
    router = Router(PrefetchingTarget(target, resumed=bool(log.entries)), personal)
    disclosure = (
        f"This session is stored on {places.host}, unencrypted, in {opened.places.state}: your "
        "messages, the replies, and all that is attached or read."
    )
    said = f"{opened.made} {'' if options.peek else disclosure}".strip()
    return _Reached(router, places, loaded, log, opened.problems, said)


def interface_for(session: "Session", default: Theme = "dark") -> "Interface":
    """What a screen shows a session through. `default` is for a user who has chosen no theme."""
    from .ui.interface import Interface

    return Interface(session, chosen_theme(session.settings, session.places) or default)


def open_workspace(options: Options, cwd: Path) -> Target:
    """A target alone, for a subcommand. It has a view of the session to resume, if there is one."""
    places, _ = enter(Places.find(cwd), resume=options.resume)
    settings, sessions = checked_settings(places, options.trust).settings, Sessions(places)
    has_session = options.resume or (options.resume is not None and sessions.ids())
    log = sessions.chosen(options.resume if has_session else None, peek=True)
    return LocalTarget(Workspace(places, settings, log))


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
