"""Following a branch entry by entry gives what deriving it afresh gives."""

import asyncio
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from mevedel_tui.conversation.context import Follower, context_of
from mevedel_tui.storage.log import FORMAT, Header, SessionLog
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import (
    ROOT,
    Dropped,
    Notice,
    Pinned,
    Prompt,
    Reminder,
    Reply,
    Restored,
    Segment,
    Shown,
)
from mevedel_tui.values.estimator import Estimator
from mevedel_tui.values.messages import AssistantMessage, Usage
from testkit.scripting import until

SHOWN = st.tuples(st.builds(Shown, st.sampled_from("ab"), st.sampled_from("12")))
ENTRIES = st.one_of(
    st.builds(Segment, st.just("system"), announced=SHOWN),
    st.just(Prompt(Draft("hi"), "hi")),
    st.builds(Reminder, st.just("attachment"), st.just("a"), st.just("text " * 9), shown=SHOWN),
    st.integers(0, 300).map(
        lambda n: Reply(
            AssistantMessage("ok"), usage=Usage(n), estimator=Estimator() if n else None
        )
    ),
    *(st.builds(mark, st.tuples(st.integers(1, 9))) for mark in (Dropped, Pinned, Restored)),
    st.just(Notice("note")),
)
STEPS = st.tuples(ENTRIES, st.sampled_from(["look", "look", "go on", "rewind", "more tools"]))


@settings(derandomize=True, deadline=None)
@given(st.lists(STEPS, max_size=25))
def test_a_follower_agrees_with_a_fresh_derivation(steps):
    log, follower, tools = SessionLog(Path("unsaved"), Header(FORMAT, "/", ".")), Follower(), [7]
    for entry, then in steps:
        if then == "rewind" and log.entries:
            log.add_after(len(log.entries) // 2 or None, ROOT, entry)
        else:
            log.add(ROOT, entry)
        tools[0] += then == "more tools"
        if then != "go on":
            followed = follower.context(log.branch(), lambda: tools[0], log.marks)
            assert followed == context_of(log.branch(), tools[0], log.marks)


async def test_a_long_context_that_is_derived_in_a_thread_misses_nothing_logged_meanwhile(client):
    await client.send("hi")
    await until(lambda: client.status.tokens)  # it counts only once the late imports are done
    conversation = client.session._conversations.open
    first, *_ = conversation.record(*(Reminder("note", "a", f"note {n}") for n in range(600)))
    conversation.record(Dropped((first.id,)))
    assert conversation.deriving()
    await asyncio.sleep(0)
    conversation.record(Reminder("note", "late", "late_words"), Pinned((first.id + 1,)))
    context = await conversation.derived()
    assert context.entries == context_of(conversation.branch).entries
    assert context.pinned and client.session.status.tokens == context.tokens
