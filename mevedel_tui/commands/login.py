"""Setting up a provider: its address, its key and a model. All three are kept for later runs."""

import asyncio
from typing import Protocol
from urllib.parse import urlsplit

from msgspec.structs import replace

from ..host.network import is_loopback
from ..providers.catalog import HOSTED, LOCAL_SERVERS, Preset
from ..providers.errors import KeyRefusedError, ProviderError, UnreachableError
from ..providers.servers import at_address, endpoint_with
from ..session.models import FindProvider, ListLogins, ListModels, LogIn, LogOut, Offers, UseModel
from ..session.session import Session
from ..settings.preferences import preferences
from ..values.model import Dialect, Endpoint
from ..values.questions import Option, Question
from ..values.submission import Submission
from ..values.text import is_web_address
from .base import Command, Front, Suggestions, fixed, one_of, text_of

WHERE = "Where does your model run?"
ANOTHER = Option("another", "Another server", "at an address that you give")
_BY_NAME = Option("/", "Another model…", "by its name")
_NOTES = {each.name: f"hosted, with {each.key_variable}" for each in HOSTED} | {
    each.name: f"local, at {each.base_url}" for each in LOCAL_SERVERS
}
_OPTIONS = {p: Option(p.name, p.title, _NOTES[p.name]) for p in (*HOSTED, *LOCAL_SERVERS)}
# The first of these fit on a small screen, with the embedded model after them.
USUAL_PROVIDERS = (
    *(o for p, o in _OPTIONS.items() if p.default_model or not p.key_variable),
    ANOTHER,
)
MORE_PROVIDERS = tuple(each for each in _OPTIONS.values() if each not in USUAL_PROVIDERS)
PROVIDERS = (*USUAL_PROVIDERS, *MORE_PROVIDERS)


class Prompts(Protocol):
    """The part of a front that setting up needs, which `mevedel login` has too."""

    async def choose(self, question: Question) -> str | None: ...

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None: ...


async def set_up(
    session: Session,
    prompts: Prompts,
    name: str,
    *,
    new_key: bool = False,
    api: Dialect | None = None,
    model: str = "",
) -> bool:
    """Set up a provider, given by name or address, and use one of its models.

    False if the user backs out before anything is kept.
    """
    if name == ANOTHER.key:
        name = with_scheme((await prompts.enter("Address, ending in /v1") or "").strip())
    if not name:
        return False
    provider, server, variable = await session.request(FindProvider(name))
    provider = replace(provider, dialect=api or provider.dialect)
    if typed := (new_key or not server):
        server = await _typed_server(prompts, provider)
    if not server:
        return False
    model = model or provider.default_model
    offers = await _offers(session, server, needed=not model) if typed or not model else ()
    if typed and (where := await session.request(LogIn(server))):
        beaten = f" While {variable} is set, that is used instead." if variable else ""
        session.say(f"The key for {provider.title} is kept in {where}.{beaten}")
    if model := model or await _pick(prompts, provider, offers):
        await use_model(session, f"{server.name}/{model}")
    return typed or bool(model)


async def use_model(session: Session, spelling: str) -> None:
    await session.request(UseModel(spelling))
    session.say(f"The model is now {spelling}.")
    store = preferences(session.places)
    await asyncio.to_thread(store.update, lambda kept: replace(kept, model=spelling))


async def forget(session: Session, name: str) -> None:
    name = await session.request(LogOut(name))
    store = preferences(session.places)
    if (await asyncio.to_thread(store.load)).model.partition("/")[0] == name:
        await asyncio.to_thread(store.update, lambda kept: replace(kept, model=""))
    session.say(f"The login to {name} is forgotten.")


def with_scheme(address: str) -> str:
    """People leave the scheme out. Only this machine is taken to be reached in the clear."""
    if not is_web_address(f"http://{address}") or "://" in address:
        return address
    is_local = is_loopback(urlsplit(f"//{address}").hostname or "")
    return f"http://{address}" if is_local else f"https://{address}"


async def _typed_server(prompts: Prompts, provider: Preset) -> Endpoint | None:
    """Ask for a key. The prompt names the address, which a setting may have changed."""
    if not provider.base_url:
        if not (url := await prompts.enter(f"Address of {provider.title}")):
            return None
        provider = at_address(provider, url)
    address = endpoint_with(provider, "", "").base_url.rpartition("@")[2]
    needed = provider.key_variable not in ("", "MEVEDEL_API_KEY")
    title = f"API key for {address}{'' if needed else ', if it needs one'}"
    if (key := await prompts.enter(title, secret=True)) is None or (needed and not key.strip()):
        return None
    return endpoint_with(provider, key, "The key")


async def _offers(session: Session, server: Endpoint, needed: bool) -> Offers:
    """List a server's models, which also tries the key. One that lists none is still usable."""
    try:
        return await session.request(ListModels(server))
    except ProviderError as error:
        if isinstance(error, KeyRefusedError):
            raise ProviderError(f"{str(error).partition(';')[0]}, so nothing is kept.") from None
        if needed and isinstance(error, UnreachableError):
            raise
        session.say(f"The server's models could not be listed. {error}", "warning")
        return ()


async def _pick(prompts: Prompts, provider: Preset, offers: Offers) -> str:
    only = offers[0].key if len(offers) == 1 else ""
    question = Question(f"Models of {provider.title}", (*offers, _BY_NAME), default=only)
    if (picked := await prompts.choose(question) if offers else _BY_NAME.key) == _BY_NAME.key:
        return (await prompts.enter(f"The model's name at {provider.title}") or "").strip()
    return (picked or "").partition("/")[2]


async def _login(session: Session, front: Front, argument: Submission) -> None:
    if name := text_of(argument) or await front.choose(Question(WHERE, PROVIDERS, exact=True)):
        await set_up(session, front, name, new_key=True)


async def _logout(session: Session, front: Front, argument: Submission) -> None:
    if not (kept := dict(await _kept(session))):
        session.say("No login is kept.")
    elif name := await one_of(front, argument, "Forget the login to", kept):
        await forget(session, name)


async def _kept(session: Session) -> Suggestions:
    return await session.request(ListLogins())


LOGIN_COMMANDS = (
    Command(
        "login",
        "[PROVIDER]",
        "Keep a provider and its key",
        _login,
        fixed(_NOTES),
        needs_terminal=True,
    ),
    Command("logout", "[PROVIDER]", "Forget a provider and its key", _logout, _kept),
)
