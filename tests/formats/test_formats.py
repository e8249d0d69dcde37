"""`1/` is a state folder as format 1 writes it, and `2/` holds what format 2 adds.

Never change a released folder: a new format gets a new one.
"""

import json
import shutil
import time
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from mevedel_tui.host.places import user_state_folder
from mevedel_tui.mcp.sign_in import SignIn
from mevedel_tui.mentions.grammar import check
from mevedel_tui.permissions.policy import Permissions
from mevedel_tui.providers.logins import Logins
from mevedel_tui.settings.loading import load_settings
from mevedel_tui.settings.preferences import Preferences, preferences
from mevedel_tui.settings.schema import McpServerSettings, PermissionSettings
from mevedel_tui.storage.checkpoints.store import ContentStore
from mevedel_tui.storage.directives import Directives
from mevedel_tui.storage.drafts import UnsentDrafts
from mevedel_tui.storage.input_history import InputHistory
from mevedel_tui.storage.journal import Journal
from mevedel_tui.storage.log import parse_log
from mevedel_tui.storage.references import References
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.target.setup_notes import SetupNotes
from mevedel_tui.tools.patch.recovery import recover
from mevedel_tui.values.draft import BindingTarget
from mevedel_tui.values.entries import Entry, Notice, Prompt, Recovered
from mevedel_tui.values.errors import MevedelError
from testkit.scripting import call
from tests.support.client import running
from tests.support.sdk_types import assert_valid

SAMPLE = Path(__file__).with_name("1")
LOGS = sorted(SAMPLE.parent.glob("*/workspace/sessions/*/log.jsonl"))
SESSION = "20261223-042640-5a17"
WRITTEN = 1_798_000_000


@pytest.fixture(autouse=True)
def state(places, write, monkeypatch):
    shutil.copytree(SAMPLE / "workspace", places.state)
    shutil.copy(SAMPLE / "preferences.json", places.user_state)
    write(".mevedel/config.toml", 'model = "custom/m"\n')
    monkeypatch.setattr(time, "time", lambda: WRITTEN + 60)
    return places.state


def holds(value, stored):
    """Whether all that was stored is in the value. A later release may add fields."""
    if isinstance(stored, dict):
        return all(key in value and holds(value[key], stored[key]) for key in stored)
    if isinstance(stored, list):
        return len(value) == len(stored) and all(map(holds, value, stored))
    return value == stored


def plain(value):
    return json.loads(msgspec.json.encode(value))


def stored(state, pattern):
    (path,) = state.glob(pattern)
    return json.loads(path.read_bytes())


def test_the_logs_open_whole_and_have_every_kind_of_entry_and_binding():
    entries = []
    for path in LOGS:
        log, lines = parse_log(path.read_bytes(), path), path.read_bytes().splitlines()
        assert holds(plain([log.header, *log.entries]), [json.loads(line) for line in lines])
        entries += log.entries
    assert set(map(type, entries)) == set(get_args(Entry))
    drafts = [entry.draft for entry in entries if isinstance(entry, Prompt)]
    for draft in drafts:
        check(draft)
    targets = {type(binding.target) for draft in drafts for binding in draft.bindings}
    assert targets == set(get_args(BindingTarget))


def filled(value):
    """The fields in a value that do not have their default, each with the class that defines it."""
    if isinstance(value, msgspec.Struct):
        for field in msgspec.structs.fields(value):
            held = getattr(value, field.name)
            owner = next(c for c in type(value).__mro__ if field.name in vars(c))
            yield (owner.__name__, field.name), held != field.default
            yield from filled(held)
    elif isinstance(value, tuple):
        for each in value:
            yield from filled(each)


def test_every_field_of_an_entry_has_a_sample_and_is_in_the_manual():
    entries = (entry for path in LOGS for entry in parse_log(path.read_bytes(), path).entries)
    found = set(filled(tuple(entries)))
    assert {field for field, _ in found} == {field for field, is_set in found if is_set}
    manual = (SAMPLE.parents[2] / "docs/formats.md").read_text()
    assert {name for (_, name), _ in found if f"`{name}`" not in manual} == set()


def test_an_old_log_takes_the_new_number_with_its_first_new_entry(places):
    sessions = Sessions(places)
    old = sessions.path(SESSION).read_bytes()
    with closing(sessions.open(SESSION)) as log:
        log.save()
        assert sessions.path(SESSION).read_bytes() == old
        log.add("root", Notice("new"))
        log.save()
    assert sessions.path(SESSION).read_bytes().startswith(old.replace(b":1", b":2", 1))
    assert sessions.read(SESSION).entries[-1].text == "new"


def test_an_old_session_keeps_its_conversations_title_and_files(places):
    sessions = Sessions(places)
    log = sessions.read(SESSION)
    assert log.conversations() == ["root", "root/scout", "directive/1"]
    assert sessions.title(SESSION) == "A sample – café"
    assert log.blob(sha256(b"one\n").hexdigest()) == b"one\n"


@pytest.mark.parametrize("dialect", ["chat", "responses", "anthropic"])
async def test_the_session_goes_on_with_its_files(root, model, write, monkeypatch, dialect):
    monkeypatch.setenv("MEVEDEL_API", dialect)
    patched = write("b.txt", "two\n")
    async with running(root, model, resume=SESSION) as client:
        found = [call("Grep", pattern="output", path="artifact://", output_mode="count")]
        await client.send("go", *found, call("Read", file_path="work://note.md"))
        counts, note = (result.text for result in client.results[-2:])
        assert ".log:6000" in counts and ".log:1" in counts and "one" in note
        assert b"The user asked for a patch." in model.requests[-1].body
        client.front.choices = [lambda question: question.options[-1].key, "files"]
        await client.send("/rewind")
        assert patched.read_text() == "one\n"
        assert_valid(dialect, client.body)


def test_the_small_stores_open_whole(places, state):
    references, directives = References(places).all(), Directives(places).all()
    assert holds(plain(references), stored(state, "references.json")["data"]["references"])
    assert holds(plain(directives[0]), stored(state, "directives.json")["data"]["directives"]["1"])
    for anchored in (references[0], directives[0].anchor):
        assert anchored.locate("alpha\nbeta\ngamma\n") == (2, 2)
        assert anchored.locate("new\nalpha\nbeta\ngamma\n") == (3, 3)
    history = InputHistory(places, check).load()
    assert holds(plain(history), stored(state, "input-history.json")["data"])
    assert UnsentDrafts(places, check).recover(lambda drafts: None) == history[:1]
    assert preferences(places).load() == Preferences("custom/m", "light")
    assert Permissions(places, PermissionSettings()).remembered() == ("Bash(pytest *)",)
    assert load_settings(places).settings.model == "custom/m"


def test_a_history_with_the_newer_kinds_of_binding_opens_whole(places, state):
    shutil.copy(SAMPLE.with_name("2") / "workspace/input-history.json", state)
    history = InputHistory(places, check).load()
    assert holds(plain(history), stored(state, "input-history.json")["data"])


def test_the_journal_opens_whole(places, state):
    journal = Journal(places)
    assert holds(plain(journal.entry(*journal.names())), stored(state, "journal/*"))


def test_an_intent_is_recovered(places, root, write):
    write("c.txt", "three\n")
    spare = write(".mevedel-0a1b2c3d4e5f.new")
    assert "c.txt" in recover(places)[0] and not spare.exists()
    last = Sessions(places).read(SESSION).entries[-1]
    assert isinstance(last, Recovered) and last.changes[0].path == "c.txt"


def problem_with_rules(places):
    permissions = Permissions(places, PermissionSettings())
    return permissions.remembered() or permissions.problem


OPENERS = {
    "preferences.json": lambda places: preferences(places).update(lambda _: Preferences()),
    "log.jsonl": lambda places: Sessions(places).open(SESSION),
    "references.json": lambda places: References(places).remove(1),
    "directives.json": lambda places: Directives(places).remove(1),
    "input-history.json": lambda places: InputHistory(places, check).add(()),
    "drafts.json": lambda places: UnsentDrafts(places, check).recover(lambda drafts: None),
    "rules.json": problem_with_rules,
    "trust.json": lambda places: load_settings(places).problems,
    "journal/*": lambda places: Journal(places).entry(*Journal(places).names()),
    "intents/*": recover,
}


def test_every_versioned_sample_is_tried_as_a_newer_one():
    tried = {path for pattern in OPENERS for path in SAMPLE.rglob(pattern)}
    assert tried == set(SAMPLE.rglob("*.json*"))


@pytest.mark.parametrize("pattern", OPENERS)
def test_a_newer_format_is_refused_untouched(places, pattern):
    (path,) = places.user_state.rglob(pattern)
    path.write_bytes(newer := path.read_bytes().replace(b'"format":1', b'"format":9', 1))
    try:
        said = OPENERS[pattern](places)
    except MevedelError as error:
        said = error
    assert "newer mevedel" in str(said) or "another version" in str(said)
    assert path.read_bytes() == newer


def test_a_login_and_its_key_open():
    logins = Logins(SAMPLE.with_name("2"))
    login = logins.load()["llm.example.com"]
    assert (login.api, logins.key_of(login.base_url)) == ("responses", "dummy-key-0001")


async def test_a_sign_in_to_a_server_opens_with_its_key():
    shutil.copytree(SAMPLE.with_name("2") / "mcp-sign-ins", user_state_folder() / "mcp-sign-ins")
    shutil.copy(SAMPLE.with_name("2") / "keys.json", user_state_folder())
    auth = await SignIn(McpServerSettings(url="http://127.0.0.1:34071/mcp"), pytest.fail).kept()
    assert (await auth.get_tokens()).access_token.startswith("199c1433")


async def test_a_command_is_undone_from_stored_checkpoints(root, model, write, state):
    shutil.copytree(SAMPLE.with_name("2") / "workspace", state, dirs_exist_ok=True)
    lines = "".join(f"line {number}\n" for number in range(400))
    changed = write("lines.txt", after := f"{lines}more\n")
    with ContentStore(state).batch() as batch:
        assert batch.get(sha256(after.encode()).hexdigest()) == after.encode()
    async with running(root, model, resume="20270102-190000-d1ff") as client:
        await client.send("/undo")
    assert changed.read_text() == lines


def test_the_notes_that_were_shown_open(places):
    shutil.copy(SAMPLE.with_name("2") / "workspace/named.json", places.state)
    assert SetupNotes(places).unsaid(["Not used: GEMINI.md.", "new"], peek=True) == ["new"]
