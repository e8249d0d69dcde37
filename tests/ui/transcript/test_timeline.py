from itertools import permutations

import pytest

from mevedel_tui.ui.text.lines import cells, plain
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.ui.transcript.parts import part_lines
from mevedel_tui.ui.transcript.rows import MAX_LIVE_OUTPUT, QuietRow
from mevedel_tui.ui.transcript.timeline import Timeline
from mevedel_tui.values import events
from mevedel_tui.values.draft import Draft, FileTarget
from mevedel_tui.values.entries import (
    AgentState,
    Dropped,
    Notice,
    Prompt,
    Reminder,
    Reply,
    Rewound,
    Segment,
)
from mevedel_tui.values.events import Logged, Said, TextDelta, ToolOutput, ToolStarted
from mevedel_tui.values.messages import AssistantMessage, ToolCall
from tests.support.transcripts import prompt, reply, result

DARK = palette_for("dark")


def lines_of(timeline, width=60):
    parts = [part for row in timeline.rows for part in row.parts()]
    return [line for part in parts for line in part_lines(part, width, DARK)]


def drawn(timeline, *happenings):
    for event in happenings:
        timeline.apply(event)
    return [plain(line).rstrip(" ─") for line in lines_of(timeline)]


def test_a_turn_looks_the_same_live_and_resumed():
    entries = [prompt("go"), reply("Hello", "Plan\nmore"), result("Read", "a", "x", summary="1")]
    live = Timeline()
    assert drawn(live, events.TurnStarted(), Logged(entries[0])) == ["❯ go", "● Working…"]
    assert drawn(live, events.ReasoningDelta("Plan"))[1:] == ["● Thinking…", "  │ Plan"]
    assert drawn(live, TextDelta("Hel"))[1:] == ["▸ Thought Plan", "Hel"]
    assert drawn(live, events.CallDelta("Read", 1200))[-1] == "● Writing Read · 1.2k characters"
    assert drawn(live, Logged(entries[1]), ToolStarted("call", "Read", "a"))[-1] == "● Read a"
    assert drawn(live, Logged(entries[2]), events.TurnEnded("done")) == drawn(Timeline(entries))
    assert [row.gap for row in live.rows] == [row.gap for row in Timeline(entries).rows]


def test_the_logged_reply_supersedes_its_deltas():
    timeline = Timeline()
    drawn(timeline, TextDelta("tail only"))
    assert drawn(timeline, Logged(reply("Whole", stop="broken"))) == [
        "Whole",
        "! The reply broke off.",
    ]


def test_a_retry_starts_the_reply_afresh():
    timeline = Timeline()
    drawn(timeline, events.ReasoningDelta("hm"), TextDelta("half"))
    assert drawn(timeline, events.Retrying("Busy", 2)) == ["● Retrying in 2 s · Busy"]
    assert drawn(timeline, TextDelta("again")) == ["again"]


def test_live_output_shows_a_clean_tail_and_stays_bounded():
    timeline = Timeline()
    timeline.apply(ToolStarted("call", "Bash", "make"))
    for _ in range(500):
        timeline.apply(ToolOutput("call", "noise\n" * 100))
    lines = drawn(timeline, ToolOutput("call", "\x1b[32mok\x1b[0m\r\n10%\r99%"))
    assert lines == ["● Bash make", *["  │ noise"] * 3, "  │ ok", "  │ 99%"]
    assert len(timeline.rows[0].source) == MAX_LIVE_OUTPUT
    assert drawn(timeline, events.TurnEnded("interrupted")) == ["$ Bash make · interrupted"]


def test_reads_edits_commands_and_unconfined_commands_differ_without_colour():
    calls = [result(tool, "x", "text") for tool in ("Read", "Edit", "Bash")]
    calls += [result("Bash", "x", unconfined=True, failed=each) for each in (False, True)]
    assert drawn(Timeline(calls), ToolStarted("c", "Bash", "x", unconfined=True)) == [
        "▸ Read x",
        "± Edit x",
        "$ Bash x",
        "! Bash (unconfined) x",
        "✗ Bash (unconfined) x",
        "● Bash (unconfined) x",
    ]


@pytest.mark.parametrize("order", list(permutations("abc")))
def test_calls_keep_the_order_that_the_model_gave_them(order):
    asked = Reply(AssistantMessage(calls=tuple(ToolCall(each, "Read", "{}") for each in "abc")))
    started = [ToolStarted(each, "Read", each) for each in reversed(order)]
    ended = [result("Read", each, "x", call_id=each) for each in order]
    live = drawn(Timeline([asked]), *started, *map(Logged, ended))
    assert live == drawn(Timeline([asked, *ended])) == ["▸ Read a", "▸ Read b", "▸ Read c"]


def test_a_small_edit_shows_each_change_after_one_line():
    hunk = "@@ -1,9 +1,9 @@\n a\n b\n c\n-d\n+D\n e\n f\n \n-g\n+G\n h\n"
    lines = drawn(Timeline([result("Edit", "a.py", diff=f"+++ b/a.py\n{hunk}")]))
    assert [" ".join(line.split()) for line in lines[1:]] == ["3 c", "- d", "4 + D", "- g", "8 + G"]


def test_a_large_edit_shows_no_context_and_some_of_both_sides():
    diff = "+++ b/a.py\n@@ -1,31 +1,31 @@\n same\n" + "-old\n" * 30 + "+new\n" * 30
    lines = drawn(Timeline([result("Edit", "a.py", diff=diff)]))
    assert [line.split()[-1] for line in lines[1:]] == ["old"] * 7 + ["new"] * 7 + ["diff"]


def test_a_rewind_that_was_undone_twice_is_not_called_undone():
    entries = [Rewound(1), Rewound(3, undoes=True)]
    assert drawn(Timeline(entries)) == ["─ Rewound", "─ Back at the rewind above"]


def test_a_long_diff_shows_its_start_until_it_is_expanded():
    diff = "--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,100 @@\n" + "+x = 1\n" * 100
    timeline = Timeline([result("ApplyPatch", "a.py", diff=diff)])
    assert drawn(timeline)[-2:] == ["    14 + x = 1", "  │ … expand for the whole diff"]
    timeline.rows[0].expand(True)
    assert drawn(timeline)[-1] == "   100 + x = 1"


def test_the_users_command_keeps_its_one_row():
    logged = Reminder("shell", "ls", "The user ran a command:\n$ ls\na.py", for_user=(29, 33))
    happenings = ToolStarted("!", "Shell", "ls"), ToolOutput("!", "a."), Logged(logged)
    assert drawn(Timeline(), *happenings) == drawn(Timeline([logged])) == ["$ Shell ls", "  │ a.py"]


def test_an_agents_events_go_to_the_row_of_its_call():
    timeline = Timeline([result("Agent", "audit", "Started.", agent="root/audit")])
    child = {"conversation": "root/audit"}
    assert drawn(timeline, ToolStarted("c", "Grep", "x", **child)) == ["● Agent audit · Grep x"]
    found = Logged(result("Grep", "x", call_id="c"), **child)
    assert drawn(timeline, found, TextDelta("Two", **child)) == ["● Agent audit · writing: Two"]
    done = Logged(AgentState("worker", "done"), **child)
    assert drawn(timeline, done) == ["▸ Agent audit · done"]
    edited = Logged(AgentState("worker", "done", summary="changed a.py"), **child)
    assert drawn(timeline, edited) == ["▸ Agent audit · done · changed a.py"]


def test_a_drop_is_told_once_by_its_name():
    timeline = Timeline([Reminder("attachment", "a.py", "x", id=7)])
    assert drawn(timeline, Logged(Dropped((7,))), Said("No longer sent: a.py.")) == [
        "▸ Attached a.py · dropped from context",
        "· No longer sent: a.py.",
    ]


def test_what_left_the_context_is_marked():
    attached = Reminder("attachment", "a.py", "x", id=7)
    entries = [Segment("system"), attached, Dropped((7,)), Segment("system", "sum"), Rewound(3)]
    assert drawn(Timeline(entries)) == [
        "▸ Attached a.py · dropped from context",
        "· Dropped 1 item from the context.",
        "▸ Compacted: the model now sees a summary of the above",
        "─ Rewound",
    ]


@pytest.mark.parametrize(("attached", "expected"), [(None, ["@file:a.py"]), ((), [])])
def test_mentions_in_a_prompt_are_coloured_unless_they_were_rejected(attached, expected):
    draft = Draft.joined([Draft.bound("@file:a.py", FileTarget("/a.py")), Draft(" or @b.py")])
    (line,) = lines_of(Timeline([Prompt(draft, "", attached)]))
    coloured = [each.text for each in line if each.style.color == DARK.mention.color]
    assert coloured == expected


@pytest.mark.parametrize("width", [12, 33, 200])
@pytest.mark.parametrize("expanded", [False, True])
def test_outside_text_stays_text_and_fits(width, expanded):
    odd = "[red]\x1b]0;title\x07\x9b\u202e\ud800\r日本\t\n" * 30
    diff = f"+++ b/\x1b\n@@ -1 +1 @@\n-{odd}"
    call = result(odd, odd, odd, summary=odd, failed=True, diff=diff)
    timeline = Timeline(
        [prompt(odd), reply(odd, odd), call, Notice(odd), Reminder("note", odd, odd)]
    )
    timeline.apply(events.Retrying(odd, 1))
    for row in timeline.rows:
        if isinstance(row, QuietRow):
            row.expand(expanded)
    for line in lines_of(timeline, width):
        assert plain(line).isprintable()
        assert cells(line) <= width


def test_a_notice_shows_in_any_conversation():
    assert drawn(Timeline((), "directive/1"), events.Said("Hi")) == ["· Hi"]


def test_a_reference_link_shows_where_it_leads():
    text = "[Guide][g], [G], a[0].\n\nMore.\n\n[g]: https://a.test/g"
    assert drawn(Timeline([reply(text)])) == [
        "Guide (https://a.test/g), G (https://a.test/g), a[0].",
        "More.",
        "[g]: https://a.test/g",
    ]


def test_a_minified_line_fills_neither_a_collapsed_row_nor_one_part():
    diff = f"--- /dev/null\n+++ b/a.js\n@@ -0,0 +1 @@\n+{'a=1;' * 3000}\n"
    timeline = Timeline([result("Write", "a.js", diff=diff)])
    assert len(lines := drawn(timeline)) < 10 and "expand for the whole diff" in lines[-1]
    timeline.rows[0].expand(True)
    texts = [part.text for part in timeline.rows[0].parts()]
    assert max(map(len, texts)) < 5000 and "".join(texts).count("a=1;") == 3000


def test_a_folded_line_of_a_diff_keeps_its_indent_and_a_distant_removal_is_set_apart():
    long = "    x = " + "word + " * 14 + "end"
    diff = f"--- a/a.py\n+++ b/a.py\n@@ -1,0 +1,1 @@\n+{long}\n@@ -50,1 +51,0 @@\n-y\n"
    _, first, folded, *_, gap, removed = drawn(Timeline([result("Edit", "a.py", diff=diff)]))
    assert len(folded) - len(folded.lstrip()) == first.index("x =")
    assert gap.endswith("⋮") and removed.endswith("- y")
