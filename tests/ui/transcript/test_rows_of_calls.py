"""What the user sees of real calls, beside what the model gets."""

import json

import pytest
from PIL import Image

from mevedel_tui.commands.directives import write_directive
from mevedel_tui.session.working_set import ListWorkingSet
from mevedel_tui.ui.dialogs.approval import CallApproval
from mevedel_tui.ui.text.lines import plain
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.ui.transcript.parts import part_lines
from mevedel_tui.ui.transcript.rows import QuietRow
from mevedel_tui.ui.transcript.timeline import Timeline
from mevedel_tui.values.actions import Keymap
from mevedel_tui.values.approvals import Answer
from testkit.scripted_server import Reply
from testkit.scripting import call
from tests.support.client import running


@pytest.fixture
async def client(root, model):
    async with running(root, model) as client:
        client.front.answers = [Answer(True)] * 3
        yield client


def shown(client, expanded=False):
    rows = Timeline(client.session.transcript.entries).rows
    for row in rows:
        if isinstance(row, QuietRow):
            row.expand(expanded)
    parts = (part for row in rows for part in row.parts())
    lines = (line for part in parts for line in part_lines(part, 100, palette_for("dark")))
    return "\n".join(plain(line).rstrip() for line in lines)


async def test_a_failed_command_shows_its_end_and_its_exit_code_once(client):
    await client.send("go", call("Bash", command="seq 50; exit 3"), "done")
    assert "exit code 3\n  │ … 42 earlier lines\n  │ 43\n" in shown(client)
    assert "  │ 50\n" in shown(client) and shown(client).count("exit code") == 1
    assert "Error: exit code 3" in json.dumps(client.body)


def test_a_summary_that_would_be_cut_goes_under_its_title_once_the_call_has_ended():
    def drawn(live):
        summary = "2 files, +6 -0, 1 hunk edited, 1 hunk rejected"
        row = QuietRow("ApplyPatch", "src/parser.py, tests/test_parser.py", summary, live=live)
        return [plain(line) for line in part_lines(row.parts()[0], 76, palette_for("dark"))]

    assert drawn(live=False) == [
        "· ApplyPatch src/parser.py, tests/test_parser.py",
        "  2 files, +6 -0, 1 hunk edited, 1 hunk rejected",
    ]
    assert len(drawn(live=True)) == 1


async def test_the_users_own_failed_command_does_too(client):
    await client.send("!seq 50; exit 3")
    assert "✗ Shell seq 50; exit 3 · exit code 3" in shown(client)
    assert shown(client).endswith("│ 50") and shown(client).count("exit code") == 1


async def test_advice_reaches_the_model_and_shows_only_as_addressed_to_it(client):
    command = "echo '[Set `background` to win.]'; sleep 9"
    await client.send("go", call("Bash", command=command, timeout=0.3), "done")
    assert "longer `timeout`" in json.dumps(client.body)
    assert "longer" not in shown(client) and "│ [Set `background` to win.]" in shown(client)
    assert "┆ To the model: Error: the command timed out" in shown(client, expanded=True)


async def test_a_denial_is_one_word_and_a_mistake_shows_its_cause(client):
    client.front.answers = [Answer(False)]
    await client.send("go", call("Bash", command="touch a"), call("Nothing"), "done")
    assert "touch a · denied\n✗ Nothing\n  │ There is no" in shown(client)


async def test_a_command_that_leaves_the_sandbox_is_marked(client):
    await client.send("go", call("Bash", command="true", escalate=True), "done")
    assert "! Bash (unconfined) true" in shown(client)


async def test_the_user_is_told_in_short_what_the_sandbox_stopped(client):
    await client.send(
        "go", call("Bash", command="touch a; echo Read-only file system; exit 1"), "done"
    )
    if "(unconfined)" in shown(client):
        pytest.skip("there is no sandbox here")
    assert "escalate: true" in json.dumps(client.body) and "escalate" not in shown(client)
    assert "exit code 1, limited by sandbox" in shown(client)


async def test_only_updates_of_the_users_own_words_get_a_row(client, write):
    await client.send("one", "ok")
    write("AGENTS.md", "Be terse.")
    await client.send("/mode edits")
    await client.send("two", "ok")
    assert "Mode edits" in json.dumps(client.body)
    assert shown(client).count("Told the model") == 1 and "about AGENTS.md" in shown(client)


async def test_a_new_plan_shows_whole_and_as_markdown(client):
    plan = "# Plan\n\n" + "- **step**\n" * 30 + "- last\n"
    await client.send("/plan go", call("Write", file_path="work://plans/a.md", content=plan), "ok")
    assert "\nPlan\n" + "• step\n" * 30 + "• last\n" in shown(client)


async def test_an_undone_rewind_leaves_no_marker_that_says_rewound(client):
    await client.send("go", call("Write", file_path="a.txt", content="a"), "done")
    await client.send("/undo")
    await client.send("/rewind undo both")
    assert "Rewound" not in shown(client) and "Rewind undone · 1 file restored" in shown(client)


async def test_a_directives_edit_leaves_a_trace_in_the_main_conversation(client, write):
    path = write("a.txt", "one\n")
    client.front.entries, client.front.choices = ["shout", ""], ["implement"]
    client.server.enqueue(call("Edit", file_path="a.txt", old_string="one", new_string="ONE"))
    client.server.enqueue(Reply("done"))
    await write_directive(client.session, client.front, path, (1, 1))
    await client.turn_over()
    await client.send("/back")
    assert "Directive 1 changed a.txt." in shown(client)
    await client.send("next", "ok")
    assert "Directive 1" not in json.dumps(client.body)


async def test_a_failed_read_shows_its_cause_and_keeps_its_advice_for_the_model(client):
    await client.send("go", call("Read", file_path="gone.py"), "done")
    assert "gone.py was not found." in shown(client) and "Glob" not in shown(client)
    assert "To the model: Error:" in shown(client, expanded=True)
    assert client.last_message.startswith("Error: gone.py was not found. Check the name")


async def test_a_note_on_masks_does_not_hide_why_a_call_failed(client):
    token = "ghp_" + "x7Kq2mZp9RvT4bNw8LcY1dHs6FgJ3aUe5oXi"
    await client.send("go", call("Read", file_path=token), "done")
    assert "1 secret masked" in shown(client) and "was not found." in shown(client)


async def test_an_approval_names_a_job_and_its_programs_in_one_reason(client):
    client.front.answers = []
    await client.send("go", call("Bash", command="make && ls; npm start", background=True), "done")
    (asked,) = client.front.approvals
    assert asked.reason == "it runs `make` and `npm`, which may change something"
    dialog = CallApproval(asked, Keymap(), palette_for("dark"))
    assert "background job" in dialog.sheet(76, 20).title


async def test_a_failed_edit_says_why(client, write):
    write("a.py", "x = 1\n")
    await client.send("go", call("Edit", file_path="a.py", old_string="no", new_string="y"), "done")
    assert "does not match" in shown(client) and "Read the file" not in shown(client)


async def test_a_closing_bracket_is_no_summary_of_a_command(client):
    await client.send("go", call("Bash", command="touch a; echo {; echo 1; echo }"), "done")
    assert client.results[0].summary.endswith("3 lines")


async def test_the_pages_left_out_of_a_pdf_are_told_without_the_models_advice(client, root):
    page = Image.new("RGB", (20, 20))
    page.save(root / "a.pdf", save_all=True, append_images=[page] * 22)
    await client.send("see @a.pdf", "done")
    assert "Cut with 3 pages to go." in client.told
    assert 'Read with pages="21-23"' in client.sent


async def test_the_context_names_our_copy_of_a_file_by_its_name_alone(client):
    copy = ".mevedel/state/media/0123abcd/shot.png"
    await client.send("go", call("Read", file_path=copy), "done")
    items = (await client.session.request(ListWorkingSet())).items
    assert "Read …/shot.png" in [each.label for each in items]
