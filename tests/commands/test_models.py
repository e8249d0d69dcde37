import pytest

from mevedel_tui.commands.login import with_scheme
from testkit.scripted_server import Reply
from testkit.scripting import until
from tests.support.client import running


@pytest.mark.parametrize("key", ["typed-key", ""])
async def test_the_first_run_takes_an_address_and_only_its_own_key(root, model, monkeypatch, key):
    monkeypatch.delenv("MEVEDEL_BASE_URL")
    monkeypatch.delenv("MEVEDEL_MODEL")
    async with running(root, model) as client:
        client.front.choices += ["another", f"{model.base_url.split('/')[2]}/scripted"]
        client.front.entries += [model.base_url, key]
        await until(lambda: client.status.model.available)
        await client.send("hello")
        sent = model.requests[-1].headers.get("authorization", "")
        assert sent.removeprefix("Bearer ") == key
    async with running(root, model) as client:
        await client.send("hello again")
        assert len(model.requests) == 2
        assert model.requests[-1].headers.get("authorization", "") == sent


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("localhost:8000/v1", "http://localhost:8000/v1"),
        ("[::1]:8000/v1", "http://[::1]:8000/v1"),
        ("llm.example/v1", "https://llm.example/v1"),
        ("http://llm.example/v1", "http://llm.example/v1"),
    ],
)
def test_an_address_without_a_scheme_is_in_the_clear_only_on_this_machine(typed, meant):
    assert with_scheme(typed) == meant


async def test_a_server_that_wants_the_responses_api_gets_it(root, model):
    model.enqueue(Reply("To use function tools, use /v1/responses.", status=400))
    async with running(root, model) as client:
        await client.send("hello")
        await client.send("again")
    assert ["input" in each.json for each in model.requests] == [False, True, True]
