"""A session with no interface: requests go in, and events come out."""

import asyncio
import os
from contextlib import asynccontextmanager
from typing import get_args

import pytest

from mevedel_tui.launch import Options, launch
from mevedel_tui.session.requests import AnswerApproval, Interrupt, Send, SessionRequest
from mevedel_tui.session.session import Session
from mevedel_tui.target import codec
from mevedel_tui.target.drafts import BindDraft
from mevedel_tui.values import events
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import Prompt
from mevedel_tui.values.errors import MevedelError
from mevedel_tui.values.submission import Submission
from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import call, patch, until
from tests.support.client import running


class Peer:
    """The least that a front can be."""

    def __init__(self, session):
        self.session, self.events = session, []
        session.watch(self.events.append)
        session.start()

    def heard(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def hears(self, kind):
        await until(lambda: self.heard(kind))
        return self.heard(kind)[-1]

    async def send(self, text, **more):
        message = Submission(await self.session.target.call(BindDraft(Draft(text))), **more)
        await self.session.request(Send(message))
        return message


@asynccontextmanager
async def opened(folder, **options):
    peer = Peer(launch(Options(**options), folder))
    try:
        yield peer
    finally:
        await peer.session.close()


def holding(text):
    return lambda request: text.encode() in request.body


async def test_two_sessions_in_different_folders_run_turns_at_once(tmp_path, model, monkeypatch):
    north, south, gone = (tmp_path.resolve() / name for name in ("north", "south", "gone"))
    for folder in (north, south):
        (folder / ".git").mkdir(parents=True)
        (folder / "a.txt").write_text(f"{folder.name}_marker\n")
        meet = "touch here; until [ -e go ]; do sleep .01; done; pwd > where"
        calls = [*patch("*** Add File: new.txt", f"+{folder.name}").tool_calls]
        calls.append(ToolCall("Bash", {"command": meet}))
        mine = holding(f"{folder.name}_marker")
        model.enqueue(Reply(tool_calls=calls, when=mine), Reply("done", when=mine))
    gone.mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()  # so any use of the process's working directory fails

    async with opened(north, mode="full-auto") as one, opened(south, mode="full-auto") as two:
        await asyncio.gather(one.send("see @a.txt"), two.send("see @a.txt"))
        while not ((north / "here").exists() and (south / "here").exists()):
            for peer in (one, two):  # where there is no sandbox, a command asks
                for asked in peer.heard(events.ApprovalAsked):
                    await peer.session.request(AnswerApproval(asked.approval.call_id, Answer(True)))
                assert not peer.heard(events.Settled)
            await asyncio.sleep(0.005)
        for folder in (north, south):
            (folder / "go").touch()
        for peer, folder, other in ((one, north, south), (two, south, north)):
            assert (await peer.hears(events.Settled)).outcome == "done"
            assert (folder / "new.txt").read_text() == f"{folder.name}\n"
            assert (folder / "where").read_text() == f"{folder}\n"
            assert f"{other.name}_marker" not in str(peer.events)
    with pytest.raises(FileNotFoundError):
        os.getcwd()


async def test_an_approval_is_an_event_with_its_call_id_and_a_request_answers_it(root, model):
    model.enqueue(patch("*** Add File: a.txt", "+a"))
    async with opened(root) as peer:
        await peer.send("go")
        approval = (await peer.hears(events.ApprovalAsked)).approval
        await peer.session.request(AnswerApproval("another call", Answer(False)))
        await peer.session.request(AnswerApproval(approval.call_id, Answer(True)))
        assert (await peer.hears(events.Settled)).changed == ("a.txt",)
        assert approval.call_id == peer.heard(events.ToolStarted)[0].call_id


async def test_an_interrupt_withdraws_the_approval_and_holds_the_queue(root, model):
    model.enqueue(patch("*** Add File: a.txt", "+a"))
    async with opened(root) as peer:
        await peer.send("go")
        call_id = (await peer.hears(events.ApprovalAsked)).approval.call_id
        later = await peer.send("later", queued=True)

        def waiting():
            status = peer.heard(events.StatusChanged)[-1].status
            return [(each.message, each.state) for each in status.waiting]

        await until(lambda: waiting() == [(later, "queued")])
        await peer.session.request(Interrupt())
        await peer.session.request(AnswerApproval(call_id, Answer(True)))
        await until(lambda: waiting() == [(later, "held")])
        assert peer.heard(events.ApprovalWithdrawn)[0].call_id == call_id
    assert peer.heard(events.Returned)[0].messages == (later,) and not (root / "a.txt").exists()


async def test_a_refused_message_comes_back_in_an_event(root, model, configure):
    configure("[[hooks]]\nevent = 'prompt_submit'\ncommand = 'exit 2'")
    async with opened(root) as peer:
        message = await peer.send("hello")
        assert (await peer.hears(events.Returned)).messages == (message,)


async def test_a_new_session_is_another_object_with_the_same_mode_model_and_jobs(client, model):
    client.front.answers = [Answer(True)]
    await client.send("go", call("Bash", command="sleep 60", background=True), "started")
    await client.send("/mode edits")
    await client.send("/effort low")
    before, status = client.session, client.status
    await client.send("/new")
    assert client.session.id != before.id and not client.session.transcript.entries
    assert (client.status.mode, client.status.jobs) == ("edits", 1)
    assert client.status.model == status.model
    with pytest.raises(MevedelError, match="closed"):
        await before.request(Send(Submission(Draft("late"))))


async def test_resuming_in_another_folder_keeps_the_draft_and_completes_there(root, model, write):
    write("sub/only_here.txt")
    async with running(root / "sub", model) as client:
        await client.send("first_words")
        name = client.session.id
    async with running(root, model) as client:
        client.composer.set(Draft("unsent"))
        await client.send(f"/resume {name}")
        shown = [e.transcript for e in client.events if isinstance(e, events.Replaced)][-1]
        assert [e.draft.text for e in shown.entries if isinstance(e, Prompt)] == ["first_words"]
        assert client.session.places.cwd == root / "sub" and client.composer.draft.text == "unsent"
        found = await client.interface.completer.complete(Draft("@./only"), 7)
        assert "only_here.txt" in found.candidates[0].insert.text


async def test_requests_answers_and_events_survive_a_pipe(client, write, monkeypatch):
    direct, carried = Session.request, set()

    async def piped(session, request):
        carried.add(type(request).__name__)
        answer = await direct(
            session, codec.decode_tagged(codec.encode_tagged(request), SessionRequest)
        )
        return codec.decode(codec.encode(answer), get_args(request.__orig_bases__[0])[0])

    monkeypatch.setattr(Session, "request", piped)
    write("a.txt", "a_marker\n")
    client.front.answers = [Answer(True)]
    await client.send("see @a.txt", patch("*** Add File: b.txt", "+b"), "done")
    assert b"a_marker" in (await client.preview("more")).body
    for line in ("/context", "/drop a.txt", "/diff", "/model", "/agents", "/unmask all", "/undo"):
        await client.send(line)
    assert "Removed b.txt" in client.told and "bug" not in client.told
    assert {"GoBack", "MarkLabelled", "ListAllModels", "AnswerApproval"} <= carried
    for event in client.events:
        assert codec.decode(codec.encode(event), events.Event) == event
