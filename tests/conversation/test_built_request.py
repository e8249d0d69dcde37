"""A request that builds on the one before is the request that a cold start would make."""

import random

import pytest

from mevedel_tui.conversation.built_request import build_request
from mevedel_tui.conversation.context import Follower, context_of
from mevedel_tui.providers.catalog import origin_of
from mevedel_tui.providers.wire import encoded_json
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import (
    ROOT,
    Dropped,
    Folded,
    Pinned,
    Prompt,
    Reminder,
    Reply,
    Restored,
    Segment,
    Shown,
    ToolResult,
)
from mevedel_tui.values.file_views import FileView
from mevedel_tui.values.log import Log
from mevedel_tui.values.messages import AssistantMessage, Media, Native, ToolCall, ToolSpec
from mevedel_tui.values.model import Endpoint, Model

MODELS = [
    Model(name, Endpoint("custom", "http://127.0.0.1:1/v1", dialect), images=True)
    for name, dialect in [
        ("plain", "chat"),
        ("mistral", "chat"),
        ("gpt-5", "responses"),
        ("claude-opus-5", "anthropic"),
    ]
]
PICTURE = Media("picture", "image/png", "a.png", 100)


class Story:
    """A conversation in which anything may happen between two requests."""

    def __init__(self, seed):
        self.rng, self.log = random.Random(seed), Log("session")
        self.model = MODELS[seed % len(MODELS)]
        self.tools, self.blobs = (ToolSpec("Read", "Reads.", {}),), {}
        self.add(Segment("system"), Prompt(Draft("hi"), "hi"))

    def add(self, *entries):
        for entry in entries:
            self.log.add(ROOT, entry)

    def some(self, kind, count):
        ids = [entry.id for entry in self.log.branch() if isinstance(entry, kind)]
        return tuple(sorted(self.rng.sample(ids, min(count, len(ids)))))

    def go_on(self):
        events = [self.prompt, self.note, self.mark, self.fold, self.fold, self.rewind]
        events += [self.compact, self.switch_model, self.mask_a_tool, self.store_or_lose_media]
        self.rng.choice([*events, *[self.step] * 14])()

    def step(self):
        pick = self.rng.choice
        calls = tuple(
            ToolCall(pick("ab!"), "Read", pick(["{}", "{"])) for _ in range(pick(range(3)))
        )
        thought = [{"type": "thinking", "thinking": "hm", "signature": "s"}, {"type": "text"}]
        signs = self.model.endpoint.dialect == "anthropic" and pick([True, False])
        native = Native(origin_of(self.model), thought) if signs else None
        message = AssistantMessage(pick(["", " ", "ok", "\ud83d"]), calls=calls, native=native)
        self.add(Reply(message, self.model.name))
        for call in calls[: pick([1, 2, 2])]:
            name, version = pick("xyz"), pick("123")
            view = FileView(name, version, 9, ((1, pick([4, 9])),), base=pick(["", "1"]))
            carried = {"media": pick([(), (), (PICTURE,)]), "shown": (Shown(name, version),)}
            self.add(
                ToolResult(call.id, "Read", name, pick(["", "text"]), views=(view,), **carried)
            )

    def prompt(self):
        self.add(Prompt(Draft("more"), "more"))

    def note(self):
        self.add(Reminder("note", "a note", "Mind this."))

    def mark(self):
        kind = self.rng.choice([Dropped, Pinned, Restored])
        self.add(kind(self.some(Reply | ToolResult | Prompt, 1)))

    def fold(self):
        self.add(Folded(self.some(ToolResult, 4), 0))

    def rewind(self):
        self.log.add_after(*self.some(Prompt, 1), ROOT, Prompt(Draft("instead"), "instead"))

    def compact(self):
        self.add(Segment("system", "summary", kept=self.some(Prompt, 2)))

    def switch_model(self):
        self.model = self.rng.choice(MODELS)

    def mask_a_tool(self):
        self.tools = (ToolSpec("Read", f"Reads [masked:KEY:{self.log.newest}].", {}),)

    def store_or_lose_media(self):
        self.blobs = {} if self.blobs else {PICTURE.digest: b"png"}


@pytest.mark.parametrize("seed", range(40))
def test_whatever_happens_between_requests_the_next_is_the_one_built_cold(seed):
    story, follower = Story(seed), Follower()
    built, sent, reused = None, b"", 0
    for _ in range(60):
        story.go_on()
        branch, marks = story.log.branch(), story.log.marks
        context = follower.context(branch, lambda: 7, marks)
        assert context == context_of(branch, 7, marks)
        given = story.model, context.entries, story.tools, story.blobs, "key"
        earlier, built, cold = built, build_request(*given, built), build_request(*given)
        assert not earlier or encoded_json(earlier.body) == sent
        assert (sent := encoded_json(built.body)) == encoded_json(cold.body)
        assert (built.request, built.is_text) == (cold.request, cold.is_text)
        reused += built.translation.reused > 0
    assert reused > 10
