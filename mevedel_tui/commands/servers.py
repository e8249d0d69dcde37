"""`/mcp`, and a command for each prompt that an MCP server offers."""

import shlex
from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from ..mcp.records import NO_SERVERS, RemotePrompt, ServerStatus
from ..session.requests import Send
from ..session.session import Session
from ..target.servers import (
    FetchPrompt,
    ListServers,
    ReconnectServer,
    SignInAddress,
    SignInToServer,
    SignOutOfServer,
)
from ..values.draft import Draft
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission
from ..values.text import counted, one_line
from .base import Command, Front, Suggestions, text_of

_WAYS = (Option("open", "Open my browser"), Option("show", "Only show the address"))


async def _mcp(session: Session, front: Front, argument: Submission) -> None:
    verb, _, name = text_of(argument).partition(" ")
    if verb == "reconnect" and name:
        await session.target.call(ReconnectServer(name))
    elif verb == "login" and name:
        await _sign_in(session, front, name)
    elif verb == "logout" and name:
        await session.target.call(SignOutOfServer(name))
    elif verb:
        raise MevedelError("Use /mcp alone, or with reconnect, login or logout and a server.")
    servers = await session.target.call(ListServers(settled=not session.attended))
    session.say("\n".join(each.summary for each in servers) or NO_SERVERS)
    if not session.attended and verb != "logout":  # a script goes by the exit status
        require_ready(each for each in servers if name in ("", each.name))


def require_ready(servers: Iterable[ServerStatus]) -> None:
    if unready := [each.name for each in servers if each.state != "ready"]:
        raise MevedelError(f"Not ready: {', '.join(unready)}.")


async def _sign_in(session: Session, front: Front, name: str) -> None:
    """Sign in to a server. It asks first, so a front with no screen never opens a browser."""

    def show(address: SignInAddress) -> None:
        session.say(f"Waiting for you to sign in at {address.url}")

    try:
        way = await front.choose(Question(f"Sign in to {one_line(name)}", _WAYS))
    except MevedelError as error:
        raise MevedelError(f"With no screen, run `mevedel mcp login {one_line(name)}`.") from error
    if way:
        await session.target.call(SignInToServer(name, opens_browser=way == "open"), show)


async def _verbs(session: Session) -> Suggestions:
    servers = await session.target.call(ListServers())
    verbs = ("reconnect", "login", "logout")
    return [(f"{verb} {each.name}", each.state) for verb in verbs for each in servers]


def prompt_commands(servers: Iterable[ServerStatus]) -> list[Command]:
    return [_command(server.name, prompt) for server in servers for prompt in server.prompts]


async def prompt_command(session: Session, name: str) -> Command | None:
    """The command for `SERVER:PROMPT`. If that server is still starting, it is waited for."""
    servers = await session.target.call(ListServers())
    if not (server := next((s for s in servers if name.startswith(_name(s.name, ""))), None)):
        return None
    if server.state == "starting":
        servers = await session.target.call(ListServers(settled=True))
    return next((each for each in prompt_commands(servers) if each.name == name), None)


def _name(server: str, prompt: str) -> str:
    return one_line(f"{server}:{prompt}").replace(" ", "-")


def _command(server: str, prompt: RemotePrompt) -> Command:
    name = _name(server, prompt.name)
    usage = " ".join(each.name if each.required else f"[{each.name}]" for each in prompt.arguments)
    summary = one_line(f"{usage} {prompt.description}")
    return Command(name, one_line(usage), summary, partial(_run_prompt, server, prompt))


async def _run_prompt(
    server: str, prompt: RemotePrompt, session: Session, front: Front, argument: Submission
) -> None:
    """Send a server's prompt as a folded paste, so that none of it is a mention or a command."""
    values = prompt_arguments(prompt, text_of(argument))
    if missing := [a.name for a in prompt.arguments if a.required and a.name not in values]:
        command = _command(server, prompt)
        raise MevedelError(f"Give {', '.join(missing)}: /{command.name} {command.usage}")
    contents = await session.target.call(FetchPrompt(server, prompt.name, values))
    if not contents.text.strip():
        raise MevedelError("The server's prompt holds no text, so nothing was sent.")
    if contents.blobs:
        session.say(f"Left out of the prompt: {counted(len(contents.blobs), 'file')}.", "warning")
    draft = Draft.pasted(contents.text, f"[/{_name(server, prompt.name)}]")
    await session.request(Send(replace(argument, draft=draft)))


def prompt_arguments(prompt: RemotePrompt, typed: str) -> dict[str, str]:
    """Read `NAME=VALUE` pairs, or values in order, of which the last takes all that is left."""
    names = [each.name for each in prompt.arguments]
    if typed and not names:
        raise MevedelError("This prompt takes no arguments.")
    if len(names) == 1 and not typed.startswith(f"{names[0]}="):
        return {names[0]: typed} if typed else {}
    try:
        words = shlex.split(typed)
    except ValueError:  # an apostrophe in prose
        words = typed.split()
    values, free = _named_and_free(prompt, words)
    unnamed = [name for name in names if name not in values]
    if free and not unnamed:
        raise MevedelError(f"No argument is left for {free[0]!r}. Quote a value that has spaces.")
    last = len(unnamed) - 1
    in_order = [*free[:last], " ".join(free[last:])] if free[last:] else free
    return values | dict(zip(unnamed, in_order, strict=False))


def _named_and_free(prompt: RemotePrompt, words: list[str]) -> tuple[dict[str, str], list[str]]:
    """Words after `NAME=VALUE` go on with that value, unless another argument waits for them."""
    names = {each.name for each in prompt.arguments}
    leading: list[str] = []
    named: dict[str, list[str]] = {}
    run = leading
    for word in words:
        name, equals, value = word.partition("=")
        if equals and name in names:
            run = named[name] = [value]
        else:
            run.append(word)
    unfilled = [each for each in prompt.arguments if each.name not in named][len(leading) :]
    if any(each.required or not leading for each in unfilled):
        trailing = [word for run in named.values() for word in run[1:]]
        return {name: run[0] for name, run in named.items()}, leading + trailing
    return {name: " ".join(run) for name, run in named.items()}, leading


COMMANDS = (
    Command(
        "mcp",
        "[reconnect|login|logout SERVER]",
        "Show the MCP servers, reconnect one, or sign in or out",
        _mcp,
        _verbs,
    ),
)
