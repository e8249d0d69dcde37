"""The command line: it picks a front or a subcommand, and imports nothing else before that."""

import argparse
import gc
import io
import math
import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from . import __version__
from .host.utf8_mode import restart_in_utf8
from .values.errors import MevedelError, described
from .values.text import abridged, nearest, printable, well_formed

if TYPE_CHECKING:
    from .launch import Options
    from .ui.composer.early import EarlyComposer
    from .ui.interface import Interface
    from .values.submission import Submission

SUBCOMMANDS = {
    "resource": "read, glob or grep a path or an address",
    "ref": "add, list or remove references",
    "mcp": "check the MCP servers, or sign in to one",
    "login": "keep a provider and its key, or forget them",
    "acp": "serve an editor on stdio, over the Agent Client Protocol",
    "doctor": "check the settings, model, ripgrep, sandbox and clipboard",
}
INTERRUPTED = 130
_TITLE_LENGTH = 24
_PICK = "/resume"  # what `--resume` with no ID sends first, in a new session
_NO_PICKER = (
    "--resume needs an ID when it comes with -p, --takeover or a message. `mevedel -r` alone opens "
    "a list, `mevedel resource read history://saved` prints one, and --continue takes the latest."
)
_FOR_EDITORS = "model local mode allow add_dir plan max_steps max_cost trust".split()
_OTHER_CLIENTS_FLAGS = {  # ours, with those that people bring for it
    "--mode full-auto": "--dangerously-skip-permissions --yolo --full-auto",
    "--mode or --plan": "--permission-mode --ask-for-approval --sandbox",
    "--allow RULE": "--allowedTools --allowed-tools",
    "--json": "--output-format --format",
    "--max-steps N": "--max-turns",
    "--max-cost DOLLARS": "--max-budget-usd",
}
_WORDS_FOR_FLAGS = ("resume", "continue", "help", "version")
_OTHER_CLIENTS_SUBCOMMANDS = {  # what to do here, with the words that people bring for it
    "For one turn with no screen, run `mevedel -p PROMPT`": "exec run",
    "`mevedel login` keeps a key, and `mevedel login --help` says how to forget one": "auth logout",
    "`mevedel doctor` checks the set-up": "config settings status debug",
    "`mevedel -r` lists the sessions, and /fork or /export acts on one": "sessions fork export",
    "Start mevedel, and /model lists the models": "models",
    "To have an AGENTS.md written, run `mevedel '$init'`": "init",
    "Upgrade or remove it with what installed it, such as pipx or uv": "update upgrade uninstall",
}
_SLIP = 0.8  # how alike a word and a subcommand are, when one is a slip for the other


def main() -> int:
    restart_in_utf8()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # even if PYTHONIOENCODING says otherwise
    try:
        return _run(sys.argv[1:])
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return 1
    except (MevedelError, OSError) as error:
        print(f"mevedel: {printable(described(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as fault:  # noqa: BLE001 - whatever else gets this far is a fault of ours
        from .host.debug_log import log_fault

        print(log_fault(fault), file=sys.stderr)
        return 1


def parser() -> argparse.ArgumentParser:
    commands = "".join(f"\n  mevedel {name:<10} {text}" for name, text in SUBCOMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="mevedel",
        description="Code with an LLM, and know exactly what it sees.",
        epilog=f"subcommands:{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add, session = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    model = parser.add_mutually_exclusive_group().add_argument
    add("prompt", nargs="*", metavar="PROMPT", help="a first message")
    add("--inline", action="store_true", help="run in the terminal's own scrollback")
    add("-p", "--print", action="store_true", help="headless: the reply goes to stdout")
    add("--json", action="store_true", help="headless: one JSON event a line")
    add("--dry-run", action="store_true", help="headless: print the request, and send nothing")
    session(
        "-c",
        "--continue",
        dest="resume",
        action="store_const",
        const="",
        help="resume the latest session",
    )
    session(
        "-r",
        "--resume",
        nargs="?",
        const=_PICK,
        metavar="ID",
        help="resume this session, or pick one from a list",
    )
    add("--takeover", action="store_true", help="take that session from the client that holds it")
    add("--remote", metavar="HOST:PATH", help="work there; also docker:NAME:PATH, podman:NAME:PATH")
    add("--worktree", metavar="NAME", help="work in that git worktree, made if need be")
    add("--via", default="", metavar="COMMAND", help="reach --remote PATH through this prefix")
    model("-m", "--model", default="", help="PROVIDER/NAME, or a bare name")
    model("--local", nargs="?", const="", metavar="GGUF", help="run an embedded model")
    add("--mode", choices=("ask", "edits", "full-auto"), help="permission mode (default: ask)")
    add("--allow", action="append", default=[], metavar="RULE", help="an allow rule for this run")
    add("--add-dir", action="append", default=[], metavar="PATH", help="another workspace folder")
    add("--plan", action="store_true", help="start in Plan mode")
    add("--max-steps", type=_positive, metavar="N", help="stop a turn after N replies of the model")
    add("--max-cost", type=_dollars, metavar="DOLLARS", help="stop a turn that has cost this much")
    add("--trust", action="store_true", help="trust this workspace's settings for this run")
    add("--version", action="version", version=f"mevedel {__version__}")
    return parser


def _positive(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError("it takes a whole number from 1")
    return int(word)


def _dollars(word: str) -> float:
    with suppress(ValueError):
        if 0 < (dollars := float(word.removeprefix("$"))) < math.inf:
            return dollars
    raise argparse.ArgumentTypeError("it takes a number of dollars above 0, such as 2.50")


def _run(words: list[str]) -> int:
    try:
        Path.cwd()
    except FileNotFoundError:
        raise MevedelError("This folder has been deleted. Change to one that exists.") from None
    gc.disable()  # start-up makes no garbage; the front or the subcommand turns this back on
    if words[:1] == ["acp"]:
        return _editor(words[1:])
    if words and words[0] in SUBCOMMANDS:
        return _subcommand(words[0], words[1:])
    command_line = parser()
    given, unknown = command_line.parse_known_intermixed_args(_as_meant(words, command_line))
    if unknown:
        command_line.error(_unrecognized(unknown))
    if given.takeover and given.resume is None:
        command_line.error("--takeover needs --continue or --resume")
    if given.via and given.remote is None:
        command_line.error("--via needs --remote PATH")
    is_headless = given.print or given.json or given.dry_run
    if given.resume == _PICK and (is_headless or given.takeover):
        raise MevedelError(_NO_PICKER)
    if not is_headless and not os.isatty(1):
        command_line.error("the output is not a terminal; use -p to run headless")
    if not is_headless and sys.stdin is None:
        command_line.error("the input is closed; use -p to run headless")
    with nullcontext() if given.remote is None else _dialling(given):
        return _headless(given, command_line) if is_headless else _interactive(given)


def _as_meant(words: list[str], command_line: argparse.ArgumentParser) -> list[str]:
    """Keep what was meant as a subcommand from being sent to the model, and paid for."""
    given, _ = command_line.parse_known_intermixed_args(words)
    if not (word := _verb(given.prompt)) or _is_surely_a_message(given, words):
        return words
    if word in _WORDS_FOR_FLAGS:
        is_latest = given.prompt == ["resume"] and "--last" in words
        meant = [each for each in words if each != "--last"]
        meant[meant.index(word)] = "--continue" if is_latest else f"--{word}"
        return meant
    if advice := _advice_on(word):
        escape = "To send it as a message, put -- before it."
        command_line.exit(2, f"mevedel: {word} is not a subcommand here.\n{advice}.\n{escape}\n")
    return words


def _is_surely_a_message(given: argparse.Namespace, words: list[str]) -> bool:
    if words[0] == "exec":  # the flags after it are another client's
        return False
    if words[0] == "resume" and len(given.prompt) > 1:  # only what follows the id is the message
        return False
    is_script = given.print or ((given.json or given.dry_run) and words[0].startswith("-"))
    return is_script or given.resume is not None or "--" in words


def _advice_on(word: str) -> str:
    for advice, theirs in _OTHER_CLIENTS_SUBCOMMANDS.items():
        if word in theirs.split():
            return advice
    if word in SUBCOMMANDS:
        return f"Put it first, as in `mevedel {word}`"
    meant = nearest(word, [*SUBCOMMANDS, *_WORDS_FOR_FLAGS], _SLIP)
    return meant and f"The nearest is `mevedel {meant}`"


def _verb(words: list[str]) -> str:
    """The first word of a prompt that has the shape of a subcommand, and not of a sentence."""
    match words:
        case [word] if word.isalpha():
            return word
        case ["resume", session, *said] if session[:1].isdigit() and ("-" in session or not said):
            return "resume"
        case ["help", subcommand] if subcommand in SUBCOMMANDS:
            return "help"
        case ["run", prompt] if " " in prompt:
            return "run"
        case ["exec", *_] | ["auth", "login" | "logout"] | ["config", "get" | "set", *_]:
            return words[0]
    return ""


def _unrecognized(words: list[str]) -> str:
    flags = {word.partition("=")[0] for word in words}
    ours = [own for own, theirs in _OTHER_CLIENTS_FLAGS.items() if flags & set(theirs.split())]
    advice = f". The nearest here: {', '.join(ours)}" if ours else ""
    return f"unrecognized arguments: {printable(' '.join(words))}{advice}"


def _dialling(given: argparse.Namespace) -> AbstractContextManager[None]:
    from .target.remote.destination import RemoteDestination
    from .target.remote.transport import dialling

    return dialling(RemoteDestination.parse(given.remote, given.via))


def _subcommand(name: str, arguments: list[str]) -> int:
    module = import_module(f".subcommands.{name}", __package__)
    gc.freeze()  # no collection need walk what was just imported
    gc.enable()
    status: int = module.run(arguments)
    return status


def _editor(words: list[str]) -> int:
    from .acp.stdio import run

    command_line = parser()
    given, unset = command_line.parse_args(words), vars(command_line.parse_args([]))
    if any(getattr(given, name) != unset[name] for name in unset.keys() - _FOR_EDITORS):
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in _FOR_EDITORS)
        command_line.error(f"acp takes only {flags}")
    return run(_options(given, attended=True))


def _headless(given: argparse.Namespace, command_line: argparse.ArgumentParser) -> int:
    from .headless import run
    from .launch import launch
    from .ui.first_message import first_message

    if given.inline:
        command_line.error("--inline and the headless options exclude each other")
    if not (first := first_message(well_formed(" ".join(given.prompt)))):
        command_line.error("-p needs a PROMPT, or piped input")
    session = launch(_options(given, attended=False), Path.cwd())
    return run(session, first, given.json, given.dry_run)


def _interactive(given: argparse.Namespace) -> int:
    from .ui.first_message import first_message

    first = first_message(well_formed(" ".join(given.prompt)))
    if given.resume == _PICK:
        if first:
            raise MevedelError(_NO_PICKER)
        first = first_message(_PICK)
    if not sys.stdin.isatty():
        # By its own name on macOS, where the event loop cannot watch /dev/tty.
        terminal = os.ttyname(sys.stdout.fileno()) if sys.platform == "darwin" else "/dev/tty"
        os.dup2(os.open(terminal, os.O_RDWR), sys.stdin.fileno())
    with _early_composer(given) as early:
        interface, status = _show(given, first, early)
    _say_how_to_continue(interface, _options(given, attended=True))
    return status


def _early_composer(given: argparse.Namespace) -> "AbstractContextManager[EarlyComposer | None]":
    """None inline, before the list of sessions, or where ssh may ask for a password."""
    if given.inline or given.remote is not None or given.resume == _PICK:
        return nullcontext()
    from .ui.composer.early import early_composer

    return early_composer(Path.cwd(), given.trust)


def _show(
    given: argparse.Namespace, first: "Submission | None", early: "EarlyComposer | None"
) -> "tuple[Interface, int]":
    import asyncio

    from .launch import interface_for, launch
    from .ui.terminal_title import title_kept

    if given.inline:
        from .inline.front import run
    else:
        from . import app

        run = partial(app.run, early=early)
    session = launch(_options(given, attended=True), Path.cwd())
    # Inline, the background is not ours, so only the terminal's own colours are sure to suit it.
    interface = interface_for(session, "terminal" if given.inline else "dark")
    with title_kept():
        return interface, asyncio.run(run(interface, first))


def _say_how_to_continue(interface: "Interface", options: "Options") -> None:
    import shlex

    there = options.remote.arguments if options.remote else []
    slots = (*interface.others, interface.current)
    saved = [slot.session for slot in slots if slot.session.status.saved]
    for session in saved:
        tree = [f"--worktree={session.places.root.name}"] if session.places.main else []
        words = shlex.join([*there, *tree, "--resume", session.id])
        title = abridged(session.status.title, _TITLE_LENGTH) if len(saved) > 1 else ""
        which = f" “{title}”" if title else ""
        print(printable(f"To continue{which}: mevedel {words}"), file=sys.stderr)


def _options(given: argparse.Namespace, attended: bool) -> "Options":
    from .launch import Options
    from .target.remote.destination import RemoteDestination

    return Options(
        remote=None if given.remote is None else RemoteDestination.parse(given.remote, given.via),
        takeover=given.takeover,
        worktree=given.worktree,
        resume=None if given.resume == _PICK else given.resume,
        model=given.model,
        local=given.local,
        mode=given.mode,
        allow=tuple(given.allow),
        add_dirs=tuple(given.add_dir),
        plan=given.plan,
        trust=given.trust,
        peek=given.dry_run,
        attended=attended,
        max_steps=given.max_steps,
        max_cost=given.max_cost,
    )
