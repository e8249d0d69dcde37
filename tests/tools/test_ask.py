"""The model asks, and gets a choice, the user's own words, or an interrupted turn."""

import asyncio

import pytest

from mevedel_tui.values.events import QuestionWithdrawn, TurnEnded
from testkit.scripting import call, until

QUESTION = call("Ask", question="Which?", options=["red", "blue"])


@pytest.mark.parametrize(
    ("answer", "result"),
    [("blue", "The user chose: blue"), ("green", "The user answered in their own words: green")],
)
async def test_the_answer_is_the_result(client, answer, result):
    client.front.entries.append(answer)
    await client.send("go", QUESTION, "ok")
    assert client.front.questions[0].options == ("red", "blue") and client.last_message == result


async def test_closing_the_question_interrupts_the_turn(client):
    await client.send("go", QUESTION)
    assert TurnEnded("interrupted") in client.events and len(client.server.requests) == 1


async def test_an_interrupt_withdraws_the_question_and_the_next_can_be_asked(client):
    answering, waiting = client.front.answer, asyncio.Future()
    client.front.answer = lambda asked: client.front.questions.append(asked) or waiting
    client.server.enqueue(QUESTION)
    await client.submit("go")
    await until(lambda: client.front.questions)
    await client.interface.interrupt()
    await client.turn_over()
    assert QuestionWithdrawn(client.front.questions[0].id) in client.events
    client.front.answer, client.front.entries = answering, ["red"]
    await client.send("again", QUESTION, "ok")
    assert waiting.cancelled() and client.last_message == "The user chose: red"


@pytest.mark.parametrize("bad", [{"question": " "}, {"question": "?", "options": ["x"] * 10}])
async def test_a_bad_question_is_not_put(client, bad):
    await client.send("go", call("Ask", **bad), "ok")
    assert client.results[-1].failed and not client.front.questions


async def test_several_questions_in_one_call_are_put_in_turn(client):
    options = [{"label": "red", "description": ""}]
    questions = [{"question": q, "header": "h", "options": options} for q in ("Lid?", "Box?")]
    client.front.entries += ["red", "green"]
    await client.send("go", call("AskUserQuestion", questions=questions), "ok")
    assert client.last_message == (
        "Lid?\nThe user chose: red\nBox?\nThe user answered in their own words: green"
    )
