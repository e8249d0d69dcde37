"""Sessions that are open at once, in one interface or in one folder."""

import asyncio
from itertools import dropwhile

from mevedel_tui.commands.dispatch import dispatch
from mevedel_tui.ui.terminal_title import title_sequence
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.events import Replaced, TextDelta
from mevedel_tui.values.submission import Submission
from testkit.scripted_server import Reply
from testkit.scripting import call
from tests.support.client import running
from tests.support.command_line import mevedel

SLOW = Reply("Begun. " + "and on " * 2000, rate=5)


async def until(reached):
    async with asyncio.timeout(60):
        while not reached():
            await asyncio.sleep(0.01)


async def busy(client):
    client.server.enqueue(SLOW)
    await client.submit("long task")
    await until(lambda: any(isinstance(event, TextDelta) for event in client.events))
    return client.session


async def test_a_message_typed_right_after_new_goes_to_the_new_session(client):
    await client.send("/mode edits")
    first = await busy(client)
    client.server.enqueue(Reply("Hello."))
    await asyncio.gather(client.submit("/new"), client.submit("second task"))
    await client.turn_over()
    assert "second task" in client.sent and "long task" not in client.sent
    assert first.status.running and not first.status.waiting and client.status.mode == "edits"


async def test_going_back_shows_the_reply_so_far_and_the_draft(client):
    first = await busy(client)
    await client.submit("/fork")
    fork = client.session
    await client.send("another way", "Done.")
    assert "long task" in client.sent
    client.composer.set(Draft("for the fork"))
    client.events.clear()
    await client.submit(f"/resume {first.id}")
    rest = [*dropwhile(lambda event: not isinstance(event, Replaced), client.events)]
    assert client.session is first
    assert "".join(e.text for e in rest if isinstance(e, TextDelta)).startswith("Begun.")
    assert not client.composer.draft.text
    await client.interface.switch(fork)
    assert client.composer.draft.text == "for the fork"
    client.composer.take()
    await client.interface.switch(await fork.beside())
    await client.interface.switch(fork)
    assert not client.composer.draft.text


async def test_a_closed_session_can_be_resumed(client):
    await busy(client)
    await client.submit("/new")
    await client.send("short task", "Done.")
    closed = client.session
    await client.interface.close_current()
    assert not client.interface.others
    await client.submit(f"/resume {closed.id}")
    assert client.session is not closed and client.status.title == "short task"


async def test_no_control_character_of_a_name_reaches_the_title(client):
    await client.send("hi", "Hello.")
    await client.session.name("a\x1b]0;b\x07\x9c\nc")
    await until(lambda: client.interface.status.title != "hi")
    assert title_sequence(client.interface.current, [])[4:-2].isprintable()


async def test_two_sessions_in_one_folder_are_told_of_each_other(client, root, server):
    async with running(root, server) as other:
        await until(lambda: all("Another session is open" in c.told for c in (client, other)))
        await other.send("hi", "Hello.")
        assert "Another session is open" in other.sent


async def test_undo_spares_what_another_session_changed_during_the_command(root, model, server):
    (root / "both").write_text("")
    waits = (
        "echo a > early; echo a >> both; sleep .1; touch ready; until [ -e go ]; do sleep .05; done"
    )
    options = {"mode": "full-auto", "allow": ("Bash",)}
    async with running(root, server, **options) as one, running(root, server, **options) as two:
        server.enqueue(call("Bash", command=waits))
        await one.submit("slow")
        await until((root / "ready").exists)
        patch = call("Write", file_path="new/patched", content="b")
        await two.send("quick", patch, call("Bash", command="echo b >> both; touch ran"), "Done.")
        server.enqueue(Reply("Done."))
        (root / "go").touch()
        await one.turn_over()
        one.front.choices.append("keep")
        await one.send("/undo")
        assert one.front.questions[0].body.split() == ["both", "ran"]
        assert not (root / "early").exists() and (root / "both").read_text() == "a\nb\n"
        assert (root / "new/patched").exists() and (root / "ran").exists()


async def test_undo_names_a_file_that_another_process_patched_over_the_command(root, model):
    for name in ("both", "theirs", "removed"):
        (root / name).write_text("old\n")
    waits = "echo a >> both; rm removed; touch ready; until [ -e go ]; do sleep .05; done"
    async with running(root, model, mode="full-auto", allow=("Bash",)) as one:
        await asyncio.sleep(0.05)  # longer than a file's time can be unsure
        model.enqueue(call("Bash", command=waits))
        await one.submit("slow")
        await until((root / "ready").exists)
        for name, old in (("both", "old"), ("theirs", "old"), ("theirs", "new")):
            edit = call("Edit", file_path=name, old_string=old, new_string="new er")
            model.enqueue(call("Read", file_path=name), edit)
        model.enqueue(call("Write", file_path="removed", content="back"), Reply("Done."))
        await asyncio.to_thread(mevedel, "-p", "--mode", "edits", "quick", cwd=root)
        assert b"Another session is open" in model.requests[1].body
        model.enqueue(Reply("Done."))
        (root / "go").touch()
        await one.turn_over()
        one.front.choices.append("keep")
        await one.send("/undo")
        assert one.front.questions[0].body.split() == ["both", "removed"]
        assert (root / "theirs").read_text() == "new er er\n" and not (root / "ready").exists()


async def test_the_offer_of_a_plan_never_stays_over_another_session(client):
    offers = []

    async def leave_open(question, preview=None):
        offers.append(asyncio.get_running_loop().create_future())
        await offers[-1]

    client.front.choose, first, interface = leave_open, client.session, client.interface
    plan = call("Write", file_path="work://plans/a.md", content="The plan")
    await interface.switch(second := await first.beside())
    await interface.switch(first)
    client.server.enqueue(plan, Reply("Shall I?"))
    await dispatch(second, client.front, Submission(Draft("/plan in the background")))
    await until(lambda: interface.others[0].activity == "done")
    await client.send("/plan on show", plan, "Shall I?")
    await until(lambda: offers)
    await interface.switch(second)
    await until(lambda: len(offers) == 2)
    await interface.switch(first)
    assert all(offer.cancelled() for offer in offers)
