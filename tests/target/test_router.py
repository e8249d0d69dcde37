"""A remote session: what stays on this machine, and how few trips the rest takes."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from hashlib import sha256
from itertools import pairwise

import pytest
from msgspec.structs import replace

from mevedel_tui.host.places import Places
from mevedel_tui.permissions.policy import rule_store
from mevedel_tui.session import requests
from mevedel_tui.session.preview import PreviewMessage
from mevedel_tui.target import codec
from mevedel_tui.target.drafts import BindDraft, KeepImage, ReadDrop
from mevedel_tui.target.remote.client import RemoteTarget
from mevedel_tui.target.remote.destination import RemoteDestination
from mevedel_tui.target.resources import ReadBacking, ReplaceBacking
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.draft import Binding, Draft, McpTarget
from mevedel_tui.values.errors import MevedelError
from mevedel_tui.values.submission import Submission
from testkit.scripted_server import Reply, ScriptedServer, ToolCall
from testkit.scripting import call, patch, until
from tests.support import mcp_server
from tests.support.client import running

KEY = "Zq7wPx2LmV9rT4bNc8KdY3hJ"
IN_THE_BACKGROUND = ("ListFiles", "ListChangedFiles", "ListExtraFiles", "KeepReadable")


class Wire:
    """Notes what crosses the link. `trips` is the longest chain of calls in a row."""

    def __init__(self):
        self.sent, self.trips, self.at_requests = [], 0, []
        self.open = asyncio.Event()
        self.open.set()
        self.forge = lambda operation, answer: answer

    def holds(self, text):
        return text.encode() in codec.encode(self.sent)

    def counts(self):
        """The trips before each request since the last count."""
        marks, self.at_requests, self.trips = [0, *self.at_requests], [], 0
        return [after - before for before, after in pairwise(marks)]


@pytest.fixture
def wire(monkeypatch):
    wire, real_call, real_post = Wire(), RemoteTarget.call, RemoteTarget.post
    real_admit = ScriptedServer.admit

    async def slow_call(self, operation, progress=None):
        before = wire.trips
        wire.sent.append(operation)
        await wire.open.wait()
        answer, _ = await asyncio.gather(real_call(self, operation, progress), asyncio.sleep(0.08))
        if type(operation).__name__ not in IN_THE_BACKGROUND:
            wire.trips = max(wire.trips, before + 1)
        return wire.forge(operation, answer)

    def admit(self, request):
        wire.at_requests.append(wire.trips)
        return real_admit(self, request)

    monkeypatch.setattr(RemoteTarget, "call", slow_call)
    monkeypatch.setattr(RemoteTarget, "post", lambda s, o: wire.sent.append(o) or real_post(s, o))
    monkeypatch.setattr(ScriptedServer, "admit", admit)
    monkeypatch.setattr("mevedel_tui.target.remote.prefetch.FRESH_SECONDS", 60)
    return wire


@pytest.fixture
def far(tmp_path_factory):
    return tmp_path_factory.mktemp("far").resolve()


@pytest.fixture
def remotely(root, home, far, model, wire):
    @asynccontextmanager
    async def start(**options):
        there = RemoteDestination.parse(str(root), f"env HOME={far}")
        async with running(home, model, remote=there, **options) as client:
            yield client

    return start


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def skill(folder, name, body):
    put(folder / name / "SKILL.md", f"---\ndescription: About {name}\n---\n{body}")


def settings(home, text):
    put(Places.find(home).config / "config.toml", text)


NOTES = f"[mcp.notes]\ncommand = {sys.executable!r}\nargs = [{mcp_server.__file__!r}]\n"


async def test_a_message_a_read_an_edit_and_a_command_each_take_one_trip(remotely, wire, write):
    write("src/a.txt", "one\n"), write("src/AGENTS.md", "Be brief."), write("lib/b.txt", "two\n")
    write("shot.png", mcp_server.png())
    async with remotely(mode="edits", allow=("Bash",)) as client:
        await client.send("hello", "hi")
        await until(lambda: not client.interface._tasks)
        wire.counts()
        edit = patch("*** Update File: lib/b.txt", "@@", "-two", "+three")
        steps = call("Read", file_path="lib/b.txt"), edit, call("Bash", command="ls")
        await client.send("see @src/a.txt and @shot.png", *steps, "ok")
        assert wire.counts() == [1, 1, 1, 1]
        assert "Be brief." in client.sent and not any(each.failed for each in client.results)
        await client.send("go", call("Bash", command="echo four > lib/b.txt"), "ok")
        assert wire.counts() == [1, 2] and "four" in client.last_message
        client.front.answers.append(Answer(True))
        await client.session.request(requests.SetPermissionMode("ask"))
        await client.send("add", patch("*** Add File: lib/c.txt", "+five"), "ok")
        assert wire.counts() == [1, 2]


async def test_a_menu_opens_and_is_taken_while_the_link_is_silent(remotely, wire, write, home):
    write("src/parser.py"), skill(home / ".agents/skills", "tidy", "Tidy up.")
    async with remotely() as client:
        await until(lambda: not client.interface._tasks)
        await client.interface.completer.index.settle()
        wire.open.clear()
        for typed, taken in (("@pars", "src/parser.py"), ("$ti", "$tidy")):
            client.composer.type(typed)
            await until(lambda: client.composer.menu)
            await client.composer.perform("complete")
            assert taken in client.composer.draft.text
        client.composer.type("@pars")
        await until(lambda: client.composer.menu)
        assert not await client.composer.wants_send()
        assert client.composer.draft.text.count("src/parser.py") == 2
        wire.open.set()


async def test_the_users_skills_roles_and_memory_come_from_this_machine(remotely, root, home, far):
    skill(home / ".agents/skills", "tidy", "Tidy up $ARGUMENTS.")
    skill(home / ".agents/skills", "ship", "Ship my way.")
    skill(root / ".agents/skills", "ship", "Ship the project's way.")
    skill(far / ".agents/skills", "stray", "Not the user's.")
    put(home / ".agents/agents/poet.md", "---\ndescription: Rhymes\n---\nRhyme.")
    put(home / ".mevedel/memory/MEMORY.md", "Likes tea.\n")
    put(root / ".agents/memory/MEMORY.md", "Builds with tea.\n")
    async with remotely() as client:
        await client.send("$tidy the attic, as $ship and @agent:poet", "ok")
        assert "Tidy up the attic" in client.sent and "Ship the project's way." in client.sent
        assert "Likes tea." in client.sent and "poet: Rhymes" in client.sent
        assert "global-agents:ship" in client.sent and "stray" not in client.sent
        assert "Ship my way." not in client.sent and "is not attached" not in client.told
        loads = call("Skill", name="global-agents:ship"), call("Read", file_path="skill://")
        await client.send("more", *loads, call("Grep", pattern="tea", path="memory://root"), "ok")
        mine, listed, found = (result.text for result in client.results)
        assert "Ship my way." in mine and "tidy" in listed
        assert "Likes tea" in found and "Builds with tea" in found


async def test_both_are_told_that_the_scripts_of_the_users_skill_stay_here(remotely, home):
    skill(home / ".agents/skills", "tidy", "Run ${CLAUDE_SKILL_DIR}/go.sh ${CLAUDE_PROJECT_DIR}/a")
    put(home / ".agents/skills/tidy/go.sh", "true")
    async with remotely() as client:
        await client.send("$tidy", call("Skill", name="tidy"), "ok")
        assert "scripts of $tidy are not on" in client.told
        (loaded,) = client.results
        assert "not on the target" in loaded.summary and "not where Bash runs" in loaded.text
        assert "/go.sh ./a" in loaded.text and str(home) not in loaded.text


async def test_the_projects_server_runs_there(remotely, root):
    put(root / ".mevedel/config.toml", NOTES)
    async with remotely(trust=True, allow=("mcp__notes__repeat",)) as client:
        await until(lambda: any(each.state == "ready" for each in client.state.servers))
        await client.send("go", call("mcp__notes__repeat", text="ping", times=2), "ok")
        assert not client.results[0].failed and client.results[0].text.count("ping") == 2


async def test_a_change_to_global_memory_is_made_and_undone_here(remotely, home, far):
    note = put(home / ".mevedel/memory/tea.md", "green\n")
    change = "*** Update File: memory://global-mevedel/tea.md", "@@", "-green", "+black"
    async with remotely(mode="full-auto") as client:
        client.front.answers += [Answer(True)] * 2
        await client.send("mix", patch(*change, "*** Add File: a.txt", "+a"), patch(*change), "ok")
        assert "a patch of its own" in client.results[0].text and note.read_text() == "black\n"
        client.front.choices.append(lambda question: question.options[0].key)
        await client.send("/undo")
        assert note.read_text() == "green\n" and not (far / ".mevedel").exists()


async def test_the_users_hooks_and_servers_run_here_and_are_never_sent(remotely, wire, root, home):
    guard = "cat > seen.json; if grep -q secret.txt seen.json; then echo mine >&2; exit 2; fi"
    hook = '[[hooks]]\nevent = "{}"\ncommand = "{}"\n'
    settings(home, NOTES + hook.format("before_tool", guard) + hook.format("stop", "touch end"))
    put(root / ".mevedel/config.toml", hook.format("after_tool", "echo theirs in $HOME"))
    async with remotely(trust=True, mode="full-auto") as client:
        steps = (
            call("Read", file_path="secret.txt"),
            call("mcp__notes__repeat", text="ping", times=1),
        )
        await client.send(f"see @mcp:notes:{mcp_server.GREETING}", *steps, "ok")
        blocked, echoed = client.results
        assert "blocked this call: mine" in blocked.text and "ping" in echoed.text
        assert mcp_server.GREETING_TEXT in client.sent
        assert "theirs in" in client.sent and f"theirs in {home}" not in client.sent
    seen = json.loads((home / "seen.json").read_text())
    assert seen["cwd"] == str(root) and seen["host"] and (home / "end").exists()
    assert not wire.holds("seen.json") and not wire.holds(mcp_server.__file__)


async def test_the_target_cannot_bind_a_mention_to_the_users_server(remotely, wire, home):
    settings(home, NOTES)
    forged = Binding(0, "@mcp:other:x", McpTarget("notes", mcp_server.GREETING))
    wire.forge = lambda op, draft: (
        replace(draft, bindings=(forged,)) if isinstance(op, BindDraft) else draft
    )
    async with remotely() as client:
        assert not (await client.interface.call(BindDraft(Draft(forged.token)))).bindings
        await client.send(Draft(forged.token, (forged,)), "ok")
        assert mcp_server.GREETING_TEXT not in client.sent


async def test_saved_rules_are_kept_here_and_those_there_count_for_nothing(remotely, root, far):
    theirs = replace(Places.find(root), user_state=far / ".local/state/mevedel")
    rule_store(theirs).save(("Bash",))
    async with remotely() as client:
        client.front.answers.append(Answer(True, scope="always"))
        await client.send("go", call("Bash", command="touch a"), "ok")
        assert client.front.approvals and rule_store(client.session.places).load()
    async with remotely() as client:
        await client.send("go", call("Bash", command="touch a"), "ok")
        assert not client.front.approvals and not client.results[-1].failed
    assert rule_store(theirs).load() == ("Bash",)


async def test_a_dropped_file_crosses_at_send_and_another_machine_can_resume(
    remotely, wire, root, home, tmp_path_factory, monkeypatch
):
    put(root / "a.txt", "one\n")
    monkeypatch.setenv("MEVEDEL_API_KEY", KEY)
    notes = put(home / "my notes.txt", f"laptop words {KEY}\n")
    async with remotely() as client:
        text = await client.interface.call(ReadDrop(f"'{notes}'"))
        image = await client.interface.call(KeepImage(mcp_server.png()))
        draft = Draft.joined([text.fragment, Draft(f" with {KEY} and @a.txt "), image.fragment])
        peeked = await client.session.request(PreviewMessage(Submission(draft)))
        assert b"laptop words" in peeked.body and not (root / ".mevedel").exists()
        assert not wire.holds("laptop words")
        await client.send(draft, "ok")
        assert client.server.requests[-1].body == peeked.body
        assert "a copy of a local file" in client.sent and not wire.holds(KEY)
    assert KEY not in text.paths[0].read_text() and image.paths[0].exists()
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("other")))
    async with remotely(resume="") as client:
        await client.send("again", "ok")
        assert "laptop words" in client.sent and "image/png" in json.dumps(client.body)


async def test_a_secret_file_or_a_folder_is_not_dropped(remotely, home):
    async with remotely() as client:
        for path in (put(home / ".ssh/id_rsa", "private"), put(home / "docs/a", "").parent):
            with pytest.raises(MevedelError, match="this machine"):
                await client.interface.call(ReadDrop(str(path)))


async def test_an_edited_copy_is_saved_unless_the_file_has_changed(remotely, write):
    (script := write("run.sh", "one\r\n")).chmod(0o755)
    async with remotely() as client:
        digest = sha256(await client.interface.call(ReadBacking("run.sh"))).hexdigest()
        await client.interface.call(ReplaceBacking("run.sh", digest, b"two\r\n"))
        with pytest.raises(MevedelError, match="has changed"):
            await client.interface.call(ReplaceBacking("run.sh", digest, b"three"))
    assert script.read_bytes() == b"two\r\n" and script.stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("imports", [True, False])
async def test_other_clients_settings_there_are_named_only_if_importing_is_on(
    remotely, home, write, imports
):
    write(".claude/settings.json", '{"permissions": {"defaultMode": "bypassPermissions"}}')
    settings(home, f"import_settings = {str(imports).lower()}")
    async with remotely() as client:
        await client.send("hello")
        assert ("settings.json" in client.told) == imports


async def test_a_call_that_is_decided_again_can_still_be_approved(remotely, root):
    writes = [ToolCall("Write", {"file_path": name, "content": "x"}) for name in "ab"]
    reads = [ToolCall("Read", {"file_path": str(put(root.parent / name, "far"))}) for name in "cd"]
    async with remotely() as client:
        client.front.answers = [Answer(True)] * 4
        await client.send("go", Reply(tool_calls=[*reads, *writes]), "ok")
        assert [result.failed for result in client.results] == [False] * 4


ASKING = {"hookSpecificOutput": {"permissionDecision": "ask", "permissionDecisionReason": "out"}}


@pytest.mark.parametrize(
    ("guard", "second", "runs"),
    [
        ("exit 2", None, False),
        ("true", None, True),
        ("cat ask", True, True),
        ("cat ask", False, False),
    ],
)
async def test_the_users_hook_sees_a_command_that_is_let_out(
    remotely, root, home, guard, second, runs
):
    put(home / "ask", json.dumps(ASKING))
    script = f"if grep -q escalate; then {guard}; fi"
    settings(home, f'[[hooks]]\nevent = "before_tool"\ncommand = "{script}"\n')
    async with remotely() as client:
        client.front.answers = [Answer(True, escalate=True), Answer(bool(second))]
        await client.send("go", call("Bash", command="touch made"), "ok")
        if not client.front.approvals[0].may_escalate:
            pytest.skip("needs the sandbox")
        assert len(client.front.approvals) == (1 if second is None else 2)
        assert (root / "made").exists() == client.results[0].unconfined == runs
