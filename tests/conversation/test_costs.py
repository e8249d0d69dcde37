"""Dollars beside tokens: every request is counted once, at the price that it had."""

import json
import random
import shutil
from pathlib import Path

import pytest

from mevedel_tui.conversation.ledger import Ledger
from mevedel_tui.session.preview import WeighMentions
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.ui.status import status_cells
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.events import TextDelta, TurnEnded
from mevedel_tui.values.submission import Submission
from testkit.scripted_server import Reply
from testkit.scripting import call, until
from tests.support.client import running
from tests.support.command_line import mevedel

PRICES = "[models.scripted]\nprice = { input = 100, output = 0 }\n"


@pytest.fixture
def priced(configure):
    configure(PRICES + "[models.dear]\nprice = { input = 1000, output = 0 }")


@pytest.fixture
async def paying(priced, root, model):
    async with running(root, model) as started:
        yield started


def billed(requests, rate=100):
    """What the scripted server's own counts come to."""
    return pytest.approx(sum(len(each.body) // 4 for each in requests) * rate / 1e6)


def last_turn_cost(client):
    return [e for e in client.events if isinstance(e, TurnEnded)][-1].cost


def status_line(client):
    return " ".join(cell.text for cell in status_cells(client.status))


async def test_the_turn_and_the_session_are_billed_apart(paying, model):
    await paying.send("one")
    await paying.send("two", call("Glob", pattern="*"), "done")
    assert paying.status.bill.cost == billed(model.requests)
    assert paying.status.turn_bill.cost == last_turn_cost(paying) == billed(model.requests[1:])
    assert f"{paying.status.bill} (turn ${last_turn_cost(paying):.2f})" in status_line(paying)


async def test_agents_and_summaries_are_counted(paying, model):
    model.enqueue(Reply("found", when=lambda request: b"WaitAgent" not in request.body))
    start = call("Agent", task_name="scout", message="look")
    await paying.send("go", start, call("WaitAgent"), "done")
    assert len(model.requests) == 4 and last_turn_cost(paying) == billed(model.requests)
    await paying.send("/compact", "a summary")
    assert last_turn_cost(paying) == billed(model.requests[4:])
    await paying.send("/cost")
    assert paying.status.bill.cost == billed(model.requests)
    assert "scripted, agents" in paying.told and "scripted, summaries" in paying.told


async def test_a_rewind_refunds_nothing_and_a_fork_or_a_resume_keeps_the_bill(paying, model):
    await paying.send("one")
    await paying.send("two")
    before = paying.status.bill, paying.status.turn_bill
    await paying.send("/undo")
    await paying.send("/fork")
    assert (paying.status.bill, paying.status.turn_bill) == before
    assert Ledger(paying.state.log).session.cost == billed(model.requests)
    await paying.send("/new")
    assert paying.status.bill.requests == 0


async def test_each_request_keeps_the_price_of_its_own_model(paying, model):
    await paying.send("one")
    first = paying.status.bill.dollars
    await paying.send("/model dear")
    await paying.send("two")
    assert paying.status.bill.dollars - first == billed(model.requests[1:], 1000)
    await paying.send("/model priceless")
    await paying.send("three")
    assert last_turn_cost(paying) is None and "+ unknown (turn unknown)" in status_line(paying)


async def test_an_interrupted_reply_is_billed_by_estimate(paying, model):
    model.enqueue(Reply("word " * 500, rate=50))
    await paying.submit("go")
    await until(lambda: any(isinstance(event, TextDelta) for event in paying.events))
    paying.live.interrupt()
    await paying.turn_over()
    assert paying.status.bill.dollars > 0.1 and "~$" in status_line(paying)


async def test_an_unknown_price_is_shown_as_unknown(client):
    await client.send("one")
    await client.send("/cost")
    assert last_turn_cost(client) is None and "cost unknown" in status_line(client)
    assert "The price of scripted is unknown" in client.told and "$" not in client.told


async def test_the_tray_prices_the_request(paying, write):
    write("a.txt", "some words\n" * 100)
    costs = await paying.session.request(WeighMentions(Submission(Draft("@file:a.txt"))))
    assert costs.dollars == pytest.approx(costs.tokens * 100 / 1e6)


async def test_the_tray_knows_that_a_drop_breaks_the_cache(root, model, configure, write):
    configure("[models.scripted]\nprice = { input = 100, output = 0, cached = 0 }\n")
    write("a.txt", "a\n"), write("b.txt", "some words\n" * 2000)
    async with running(root, model) as client:
        await client.send("@file:a.txt @file:b.txt", Reply("Seen.", cached=0.5))
        weigh = WeighMentions(Submission(Draft("more")))
        before = await client.session.request(weigh)
        await client.send("/drop a.txt")
        assert (await client.session.request(weigh)).dollars > 10 * before.dollars


def test_headless_runs_report_their_cost(priced, root, model):
    mevedel("-p", "one", cwd=root)
    events = map(json.loads, mevedel("--json", "-c", "two", cwd=root)[1].splitlines())
    [ended] = (event for event in events if event["type"] == "turn_ended")
    assert ended["cost"] == billed(model.requests[1:])
    status, out, _ = mevedel("-p", "-c", "/cost", cwd=root)
    turn, session = out.splitlines()[1:3]
    assert status == 0 and turn.endswith(f"${ended['cost']:.2f}") and session.split()[1] == "2"


def test_status_describes_the_session_and_asks_the_model_nothing(priced, root, model, configure):
    assert "no message yet" in mevedel("-p", "/status", cwd=root)[1]
    mevedel("-p", "Tidy up", cwd=root)
    configure("[shell]\nsandbox = false")
    out = mevedel("-p", "-c", "--mode", "edits", "/status", cwd=root)[1]
    rows = dict(line.split(maxsplit=1) for line in out.splitlines())
    assert " ".join(rows) == "Model Mode Folder Session Title Sandbox Context Cost"
    assert rows["Mode"] == "edits" and rows["Folder"].endswith(root.name)
    assert rows["Title"] == "Tidy up" and rows["Sandbox"].startswith("off, since")
    assert "tokens" in rows["Context"] and "1 request" in rows["Cost"] and len(model.requests) == 1


def test_max_cost_stops_the_turn_and_a_retry_goes_on(priced, root, model):
    model.enqueue(*[call("Glob", pattern=f"*{n}") for n in range(3)])
    status, _, err = mevedel("-p", "--max-cost", "0.01", "go", cwd=root)
    assert (status, len(model.requests)) == (1, 1) and "--max-cost" in err
    assert mevedel("-p", "-c", "--max-cost", "100", "/retry", cwd=root)[0] == 0


def test_max_cost_says_at_once_that_it_has_no_price(root, model):
    status, _, err = mevedel("-p", "--max-cost", "1", "go", cwd=root)
    assert status == 0 and err.count("price of scripted is unknown") == 1


@pytest.mark.parametrize("dollars", ["0", "-1", "nan", "inf", "much"])
def test_max_cost_must_be_a_sum_of_money(root, model, dollars):
    assert mevedel("-p", f"--max-cost={dollars}", "go", cwd=root)[0] == 2 and not model.requests


async def test_numbers_are_cut_to_the_window_by_what_they_cost(root, model, write, monkeypatch):
    monkeypatch.setenv("MEVEDEL_CONTEXT", "32768")
    numbers = random.Random(1)
    write("n.csv", "\n".join(f"{numbers.random():.4f},{numbers.random():.4f}" for _ in range(4000)))
    async with running(root, model) as client:
        await client.send("@file:n.csv")
        assert "Only part of n.csv" in client.told
        assert 15_000 < sum(map(str.isdigit, client.last_message)) < 26_000


async def test_the_servers_count_corrects_the_tray(client, write):
    write("a.txt", "The ferry was late again, and nobody knew why.\n" * 300)
    weigh = WeighMentions(Submission(Draft("@file:a.txt")))
    [before] = (await client.session.request(weigh)).reports
    await client.send("." + " " * 12_000 + "hi")  # the scripted server counts bytes, so far more
    [after] = (await client.session.request(weigh)).reports
    assert after.tokens > 1.5 * before.tokens


def test_the_sample_of_a_billed_session_opens(root, places, model):
    sample = Path(__file__).parents[1] / "formats/2/workspace/sessions/20270102-120000-c057"
    shutil.copytree(sample, Sessions(places).path(sample.name).parent)
    session = mevedel("-p", "-r", sample.name, "/cost", cwd=root)[1].splitlines()[2]
    assert session.split() == ["Session", "2", "150", "100", "700", "12", "$0.75"]
