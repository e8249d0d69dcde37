"""From the command line's choices to a controller. What can fail here does so before any screen."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from .completion.commands import CommandHint
from .host.places import Places
from .host.store import StoreError
from .permissions.settings_check import checked_settings
from .session.controller import Controller, choices_in
from .settings.preferences import Preferences, preferences
from .storage.log import SessionError, SessionLog
from .storage.sessions import Sessions
from .target.base import Target
from .target.local import LocalTarget
from .target.workspace import Workspace
from .tools.patch.recovery import recover
from .values.access import Mode
from .values.errors import MevedelError


class Options(Struct, frozen=True):
    resume: str | None = None  # a session's id, or empty for the latest
    model: str = ""
    local: str | None = None
    mode: Mode | None = None
    plan: bool = False
    trust: bool = False
    peek: bool = False  # nothing will be written, so the session need not be free
    attended: bool = True  # someone is there to approve a call


def launch(options: Options, cwd: Path) -> Controller:
    places = Places.find(cwd)
    loaded = checked_settings(places, options.trust)
    recovered = [] if options.peek else recover(places)
    sessions = Sessions(places)
    log = _session(sessions, options)
    controller = Controller(
        sessions.places_of(log), loaded, log, _command_hints, options.local, options.attended
    )
    controller.problems += recovered
    services = controller.services
    services.permissions.mode = options.mode or services.permissions.mode
    services.plan |= options.plan
    preferred = _preferred(controller)
    controller.theme = loaded.settings.theme or preferred.theme or "dark"
    _choose_model(controller, options, preferred)
    return controller


def open_workspace(options: Options, cwd: Path) -> Target:
    """A target alone, for a subcommand. It has a view of the session to resume, if there is one."""
    places = Places.find(cwd)
    settings, sessions = checked_settings(places, options.trust).settings, Sessions(places)
    has_session = options.resume or (options.resume is not None and sessions.ids())
    log = _session(sessions, replace(options, peek=True)) if has_session else sessions.create()
    return LocalTarget(Workspace(places, settings, log))


def has_chosen_theme(controller: Controller) -> bool:
    return bool(controller.services.settings.theme or _preferred(controller).theme)


def _command_hints(controller: Controller) -> Sequence[CommandHint]:
    from .commands.table import command_hints

    return command_hints(controller)


def _preferred(controller: Controller) -> Preferences:
    try:
        return preferences(controller.services.places).load()
    except StoreError as error:
        if str(error) not in controller.problems:
            controller.problems.append(str(error))
        return Preferences()


def _session(sessions: Sessions, options: Options) -> SessionLog:
    if options.resume is None:
        return sessions.create()
    name = sessions.find(options.resume) if options.resume else next(iter(sessions.ids()), "")
    if not name:
        raise SessionError("This workspace has no saved session to continue.")
    return sessions.read(name) if options.peek else sessions.open(name)


def _choose_model(controller: Controller, options: Options, preferred: Preferences) -> None:
    """The command line, then the session's own model, then the settings, then the last pick."""
    models, services = controller.models, controller.services
    if options.local is not None:
        return
    configured = services.settings.model or any(
        models.environ.get(name) for name in ("MEVEDEL_MODEL", "MEVEDEL_BASE_URL")
    )
    remembered = choices_in(services.log).model or ("" if configured else preferred.model)
    if remembered and not options.model:
        try:
            models.name(remembered)
        except MevedelError as error:
            # Not the default instead: the conversation would go to a server nobody chose for it.
            controller.problems.append(f"{error} /model picks another model.")
    else:
        models.name(options.model)
