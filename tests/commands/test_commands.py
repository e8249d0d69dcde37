import re

import pytest
from bs4 import BeautifulSoup

from mevedel_tui.commands.directives import write_directive
from mevedel_tui.providers.client import Client
from mevedel_tui.providers.listing import ListedModel
from mevedel_tui.session.models import ListModels
from mevedel_tui.storage.directives import Directives
from mevedel_tui.ui.status import status_cells
from mevedel_tui.ui.tray import Tray
from mevedel_tui.values.approvals import Answer, Rejection
from mevedel_tui.values.draft import Binding, Draft, FileTarget
from mevedel_tui.values.model import Endpoint
from testkit.scripted_server import Reply
from testkit.scripting import call, patch, until
from tests.support.client import running
from tests.support.sdk_types import assert_valid


def newest(question):
    return question.options[0].key


def change(name, old, new):
    return patch(f"*** Update File: {name}", "@@", f"-{old}", f"+{new}")


@pytest.fixture
async def editing(root, model):
    async with running(root, model, mode="edits") as client:
        yield client


async def test_a_misspelt_command_is_named_and_the_draft_comes_back(client):
    await client.send("/compcat now")
    assert "/compact" in client.told and client.composer.draft.text == "/compcat now"


@pytest.mark.parametrize(
    "draft",
    [
        Draft("/usr/bin/env is odd"),
        Draft("/tmp is full"),
        Draft.pasted("/new"),
        Draft.pasted("!ls"),
    ],
)
async def test_a_path_or_a_paste_is_a_message(client, draft):
    await client.send(draft)
    assert client.last_message == draft.text


async def test_a_malformed_binding_blocks_sending(client, root):
    await client.send(Draft("@file:b.py", (Binding(0, "@file:a.py", FileTarget(f"{root}/a.py")),)))
    assert not client.server.requests and client.told


async def test_the_model_is_told_which_hunks_were_rejected(client, write):
    path = write("a.txt", "one\n" + "same\n" * 20 + "two\n")
    client.front.answers = [Answer(True, rejections=(Rejection(0, 1, "keep two"),))]
    lines = ["*** Update File: a.txt", "@@", "-one", "+ONE", "@@", "-two", "+TWO"]
    await client.send("go", patch(*lines))
    assert "ONE" in path.read_text() and "two" in path.read_text()
    assert "keep two" in client.last_message


async def test_accepting_edits_in_a_review_lasts_for_the_session(client, root):
    client.front.answers = [Answer(True, "session")]
    await client.send("go", patch("*** Add File: a.txt", "+a"), patch("*** Add File: b.txt", "+b"))
    assert len(client.front.approvals) == 1 and (root / "b.txt").exists()
    assert client.status.mode == "edits"
    await client.send("/mode ask")
    client.front.answers = [Answer(True)]
    await client.send("again", patch("*** Add File: c.txt", "+c"))
    assert len(client.front.approvals) == 2


async def test_rewind_restores_files_returns_the_bound_prompt_and_can_be_undone(editing, write):
    client, path = editing, write("a.txt", "one\n")
    await client.send("first")
    await client.send("second @file:a.txt", change("a.txt", "one", "two"))
    await client.send("/diff")
    assert "+two" in client.told
    client.front.choices = [newest, "both"]
    await client.send("/rewind")
    assert path.read_text() == "one\n" and "not undone" in client.front.questions[-1].body
    assert client.composer.draft.bindings[0].target == FileTarget(str(path))
    await client.send("third")
    assert "first" in client.sent and "second" not in client.last_message
    client.front.choices = ["both"]
    await client.send("/rewind undo")
    await client.send("fourth")
    assert path.read_text() == "two\n" and "second [file" in client.sent
    assert "third" not in client.sent


@pytest.mark.parametrize(("choice", "left"), [("keep", "mine\n"), ("overwrite", "one\n")])
async def test_rewind_asks_before_it_overwrites_an_outside_edit(editing, write, choice, left):
    path = write("a.txt", "one\n")
    await editing.send("go", change("a.txt", "one", "two"))
    path.write_text("mine\n")
    editing.front.choices = [newest, "files", choice]
    await editing.send("/rewind")
    assert path.read_text() == left


async def test_plan_mode_is_sticky_and_ends_when_the_plan_is_accepted(root, model):
    async with running(root, model, mode="full-auto", plan=True) as client:
        await client.send("go", patch("*** Add File: a.txt", "+a"))
        assert client.results[0].failed and not client.front.questions
    async with running(root, model, resume="") as client:
        assert "plan" in [cell.text for cell in status_cells(client.status)]
        client.front.choices = ["edits"]
        plan, work = (
            patch("*** Add File: work://plans/a.md", "+a"),
            patch("*** Add File: a.txt", "+a"),
        )
        await client.send("plan it", plan, "planned", work)
        await until((root / "a.txt").exists)
        assert b"no longer applies" in model.requests[-1].body


async def test_new_resume_rename_export_and_delete(editing, root):
    client, sessions = editing, editing.workspace.sessions
    await client.send("first_words", patch("*** Add File: work://shared/note.md", "+kept"))
    first = client.state.log.id
    await client.send("/rename The parser")
    await client.send("/new")
    await client.send("second_words")
    assert "first_words" not in client.sent
    client.front.choices = [newest]
    await client.send("/resume")
    question = client.front.questions[-1]
    assert question.options[
        0
    ].label == "The parser" and "first_words" in await client.front.preview(first)
    await client.send("/export out.md")
    exported = (root / "out.md").read_text()
    assert "first_words" in exported and exported.startswith(f"# The parser\n\nSession `{first}`")
    assert re.search(r"begun \d{4}-\d\d-\d\d \d\d:\d\d", exported)
    await client.send("/export out.md")
    assert "Cannot export" in client.told
    client.front.choices = ["delete"]
    await client.send(f"/delete {first}")
    assert first not in sessions.ids() and (root / ".mevedel/shared/note.md").exists()


async def test_a_resumed_session_keeps_its_working_folder(root, model, write):
    write("sub/a.txt", "sub_marker")
    async with running(root / "sub", model) as client:
        await client.send("hi")
    async with running(root, model) as client:
        client.front.choices = [newest]
        await client.send("/resume")
        await client.send("@file:a.txt")
        assert "sub_marker" in client.last_message


@pytest.mark.parametrize(
    ("provider", "name", "note"),
    [
        ("gateway", "gpt-4o", "gateway, 128k, $2.5 in, $10 out"),
        ("gateway", "unheard-of", "gateway"),
        ("ollama", "gpt-4o", "ollama"),
    ],
)
async def test_the_list_of_models_has_the_catalogues_facts(
    root, model, monkeypatch, provider, name, note
):
    async def listing(client, endpoint):
        return [ListedModel(name)]

    async with running(root, model) as client:
        monkeypatch.setattr(Client, "models", listing)
        (offer,) = await client.session.request(ListModels(Endpoint(provider, model.base_url)))
    assert offer.note == note


async def test_the_provider_can_change_mid_session(root, model, configure, write):
    configure(f"[providers.other]\nbase_url = '{model.base_url}'\napi = 'anthropic'")
    write("a.txt", "x")
    async with running(root, model) as client:
        await client.send("go", call("Read", file_path="a.txt"))
        client.front.choices = ["other/scripted"]
        await client.send("/model")
        await client.send("again")
    async with running(root, model, resume="") as client:
        await client.send("and again")
    for request in model.requests[-2:]:
        assert_valid("anthropic", request.json)
        assert "dummy-key" not in str(request.headers)


async def test_the_model_in_use_is_offered_even_if_its_server_does_not_list_it(root, model):
    async with running(root, model) as client:
        await client.send("/model unlisted")
        await client.send("/model")
        question = client.front.questions[-1]
        assert [option.label for option in question.options[:2]] == ["unlisted", "scripted"]
        client.front.choices = [question.current]
        await client.send("/model")
        await client.send("hi")
    assert model.requests[-1].json["model"] == "unlisted"


async def test_with_no_model_the_list_is_offered_and_the_draft_is_kept(root, server):
    async with running(root, server) as client:
        await client.send("hello")
        assert "embedded" in [option.key for option in client.front.questions[0].options]
        assert client.composer.draft.text == "hello"


async def test_trust_shows_the_settings_and_puts_them_to_use(root, model, write):
    write(".mevedel/config.toml", "[[hooks]]\nevent = 'prompt_submit'\ncommand = 'echo hook_ran'")
    async with running(root, model) as client:
        await client.send("hi")
        assert "/trust" in client.told and "hook_ran" not in client.sent
        client.front.choices = ["trust"]
        await client.send("/trust")
        await client.send("hi")
        assert "echo hook_ran" in client.front.questions[0].body and "hook_ran" in client.sent


async def test_the_tray_follows_the_draft_and_grants(client, write, home):
    write("a.py", "x = 1\n")
    (home / "out.txt").write_text("outside")
    await client.send("@file:a.py")
    tray = Tray(client.interface, lambda: None)
    client.composer.set(Draft("@file:a.py @file:gone.py @file:~/out.txt "))
    await until(lambda: tray.reports)
    assert [report.state for report in tray.reports] == ["unchanged", "missing", "needs permission"]
    tray.grant()
    await until(lambda: tray.reports[2].state == "new")
    client.composer.set_aside()
    await until(lambda: not tray.reports)
    assert not client.workspace.permissions.grants


async def test_a_directive_goes_from_a_read_only_plan_to_a_reviewed_patch(client, write, places):
    path = write("a.txt", "top_line\ntarget_line\nlast_line\n")
    write("style.md", "style_marker\n")
    await client.send("/ref add style.md --tag style")
    await client.send("root_words")
    client.front.entries, client.front.choices = ["Shout it", "style and", "style"], ["plan"]
    client.server.enqueue(patch("*** Add File: work://a.md", "+a"), Reply("the plan"))
    assert await write_directive(client.session, client.front, path, (2, 2))
    await until(lambda: Directives(places).numbered(1).state == "planned")
    assert "target_line" in client.sent and "style_marker" in client.sent
    assert "top_line" not in client.sent and "root_words" not in client.sent
    assert client.results[0].failed

    write("a.txt", "new_line\ntop_line\ntarget_line\nlast_line\n")
    client.front.answers = [Answer(True)]
    await client.send("/directive implement", change("a.txt", "target_line", "TARGET_LINE"))
    await until(lambda: Directives(places).numbered(1).state == "implemented")
    assert "a.txt#L3" in client.sent and "TARGET_LINE" in path.read_text()
    await client.send("/back")
    await client.send("hi")
    assert "root_words" in client.sent and "Shout it" not in client.sent


async def test_ref_takes_a_mention_and_says_what_is_wrong_with_bad_words(client, write):
    write("my notes.md", "one\ntwo\nthree\n")
    await client.send("/ref @file:{my notes.md}#L2-3 --tag a")
    await client.send("/ref tag 1 b c")
    await client.send("/ref")
    assert "1\tmy notes.md#L2-3\tb c" in client.told
    for bad in ("/ref rm x", "/ref add 'open", "/ref add -h"):
        client.events.clear()
        await client.send(bad)
        assert "add PATH" in client.told


async def test_an_adopted_session_rewinds_the_new_place_and_never_the_old(root, model, write):
    write("sub/a.txt", "one\n")
    async with running(root, model, mode="edits") as client:
        await client.send("go", change("sub/a.txt", "one", "two"))
    moved = root.rename(root.with_name("moved"))
    async with running(moved, model) as client:
        client.front.choices = [newest, newest]
        await client.send("/resume")
        old = write("sub/a.txt", "two\n")
        client.front.choices = [newest, "both"]
        await client.send("/rewind")
    assert ((moved / "sub/a.txt").read_text(), old.read_text()) == ("one\n", "two\n")


@pytest.mark.in_process
async def test_a_lost_checkpoint_does_not_stop_a_rewind_of_the_conversation(editing, write):
    write("a.txt", "one\n")
    await editing.send("go", change("a.txt", "one", "two"))
    (editing.state.places.state / "checkpoints.db").unlink()
    editing.front.choices = [newest, "conversation"]
    await editing.send("/rewind")
    assert "Cannot restore a.txt" in editing.front.questions[-1].body
    assert editing.composer.draft.text == "go"


async def test_a_session_whose_model_is_gone_is_not_sent_to_another(
    root, model, configure, monkeypatch
):
    configure(f"[providers.other]\nbase_url = '{model.base_url}'")
    async with running(root, model, model="custom/scripted") as client:
        await client.send("hi")
    monkeypatch.delenv("MEVEDEL_BASE_URL")
    async with running(root, model, model="other/scripted") as client:
        client.front.choices = [newest]
        await client.send("/resume")
        await client.send("private words")
    assert len(model.requests) == 1 and "MEVEDEL_BASE_URL" in client.told


async def test_a_page_is_exported_in_which_outside_text_stays_text(client, root, write):
    write(".env", "PASSWORD=hunter2-correct-horse\n")
    tags = "<script>go()</script> ![x](http://a.test/x.png) [y](javascript:go())"
    await client.send("Is </title> hunter2-correct-horse safe", f"**No.** {tags}")
    await client.send("/export talk.HTML")
    page = BeautifulSoup((root / "talk.HTML").read_text(), "html.parser")
    assert page.title.text.startswith("Is ") and "hunter2" not in str(page)
    assert page.strong.text == "No." and "<script>go()</script>" in page.text
    assert not page.select("script, img, a[href^=javascript]")


async def test_the_status_line_names_a_session_only_once_it_is_given_a_name(client):
    def line():
        return " ".join(cell.text for cell in status_cells(client.session.status))

    await client.send("first_words", "ok")
    await client.session.name()
    assert "first_words" not in line()
    await client.send("/rename The parser")
    assert "The parser" in line()


@pytest.mark.parametrize("filler", ["x " * 8, "x " * 38, "请" * 150 + " "], ids=len)
async def test_an_exports_title_is_the_start_of_the_masked_message(root, model, write, filler):
    phrase = "horse Battery st4ple correct! Zebra9"
    async with running(root, model) as client:
        await client.send(filler + phrase, "ok")
        write(".env", f'PASSWORD="{phrase}"\n')
        for line in ("/export first.md", "/fork", "/export fork.md"):
            await client.send(line)
    for exported in ((root / name).read_text() for name in ("first.md", "fork.md")):
        assert exported.startswith(f"# {filler[:70]}") and "horse" not in exported
