"""Whatever happens to a session, "unchanged" is said only of content that the request holds."""

import random
import re

import pytest

from mevedel_tui.conversation import fold_policy, folding, metering
from mevedel_tui.session.working_set import ListWorkingSet, MarkItems, RefreshItem
from mevedel_tui.values.entries import Folded, Pinned, Restored
from testkit.scripted_server import Reply
from testkit.scripting import call
from tests.support.client import running, text_of
from tests.support.sdk_types import assert_well_ordered

OVERFLOW = Reply("This model's maximum context length is 8192 tokens.", status=400)
ACTIONS = """send send send fail steer edit rewind fork compact drop overflow read
work work pin restore preview drop mark refresh"""
NAMES = ["a.txt", "b.txt"]


async def mark(client, verb, rng):
    """Act on any item but a tool, which the walk needs."""
    items = (await client.session.request(ListWorkingSet())).items
    if fitting := [item for item in items if item.allows(verb) and item.kind != "tools"]:
        await client.session.request(MarkItems(verb, (rng.choice(fitting),)))


class Walk:
    def __init__(self, rng, root):
        self.rng, self.root, self.versions, self.claims = rng, root, {}, 0
        self.folds = 0
        for name in NAMES:
            self.save(name)

    def save(self, name):
        self.versions[name] = f"{name[0]}_version_{self.rng.randrange(3)}"
        (self.root / name).write_text(self.versions[name] + "\n" + "padding\n" * 100)

    def mention(self):
        """The prompt names the version, so that its placeholder can be checked later."""
        name = self.rng.choice(NAMES)
        return f"expect-{self.versions[name].replace('_', '-')} @file:{name}"

    async def step(self, client):
        rng, front = self.rng, client.front
        match rng.choice(ACTIONS.split()):
            case "send":
                await client.send(self.mention())
            case "fail":
                await client.send(self.mention(), Reply("no", status=400))
                await client.send(rng.choice(["/retry", self.mention()]))
            case "steer":
                await client.submit(self.mention())
                await client.send(self.mention(), queued=rng.random() < 0.5)
            case "edit":
                self.save(rng.choice(NAMES))
            case "rewind":
                front.choices = [lambda question: rng.choice(question.options).key, "conversation"]
                await client.send(rng.choice(["/rewind", "/rewind", "/fork"]))
            case "fork":
                await client.send("/fork")
            case "compact":
                await client.send("/compact")
            case "drop":
                await mark(client, "drop", rng)
            case "mark":
                await mark(client, rng.choice(["pin", "restore", "restore"]), rng)
            case "refresh":
                items = (await client.session.request(ListWorkingSet())).items
                for item in [item for item in items if item.outdated][:1]:
                    await client.session.request(RefreshItem(item))
            case "overflow":
                await client.send(self.mention(), OVERFLOW)
            case "read":
                name = rng.choice(NAMES)
                await client.send("read", call("Read", file_path=name))
                assert self.versions[name] in client.sent
            case "work":
                reads = [call("Read", file_path=name, offset=1) for name in rng.choices(NAMES, k=4)]
                await client.send("work", *reads)
            case "pin" | "restore" as action if client.results:
                kind = Pinned if action == "pin" else Restored
                client.live.open.record(kind((rng.choice(client.results).id,)))
            case "preview":
                preview = await client.preview(message := self.mention())
                first = len(client.server.requests)
                await client.send(message)
                assert preview.body == client.server.requests[first].body
        front.choices = []
        self.folds += any(isinstance(entry, Folded) for entry in client.live.open.branch)

    def check(self, request):
        assert_well_ordered("chat", request.json)
        if b"Write the hand-over note." in request.body:  # it lacks the latest steps
            return
        texts = [text_of(message) for message in request.json["messages"]]
        for version in re.findall(r"expect-(\S+) \[file:\S+ -- unchanged\]", texts[-1]):
            self.claims += 1
            held = re.findall(rf"{version[0]}_version_\d", "\n".join(texts))
            assert version.replace("-", "_") in held


@pytest.mark.parametrize("seed", range(6))
async def test_unchanged_is_said_only_of_what_the_request_holds(root, model, seed, monkeypatch):
    monkeypatch.setattr(fold_policy, "RECENT_STEPS", 1)
    monkeypatch.setattr(fold_policy, "SMALLEST_BATCH", 1)
    monkeypatch.setattr(folding, "SHORT_SESSION_TOKENS", 0)
    monkeypatch.setattr(metering, "_CACHE_SECONDS", 0)
    walk = Walk(random.Random(seed), root)
    for resume in (None, "", ""):
        async with running(root, model, resume=resume) as client:
            await client.send(walk.mention())
            for _ in range(20):
                await walk.step(client)
            assert "hit a bug" not in client.told and "fills again" not in client.told
    for request in model.requests:
        walk.check(request)
    assert walk.claims and walk.folds
