"""What the model is told of where it runs is true."""

import json

import pytest

from mevedel_tui.values.approvals import Answer
from testkit.scripting import call
from tests.support.command_line import mevedel


def told(request):
    tools = {each["function"]["name"]: each["function"] for each in request.json["tools"]}
    return request.json["messages"][0]["content"], json.dumps(tools["Bash"])


@pytest.mark.parametrize(
    ("words", "said", "escalates"),
    [
        (["--mode", "edits"], "Mode edits", False),
        (["--mode", "full-auto"], "Commands are sandboxed", False),
        (["--allow", "Escalate(git push *)"], "Approved already: Escalate(git push *)", True),
        (["--plan"], "read-only sandbox", False),
    ],
)
def test_the_prompt_follows_the_mode_and_the_rules(root, model, words, said, escalates):
    mevedel("-p", "hi", *words, cwd=root)
    system, bash = told(model.requests[0])
    assert said in system and "Nobody is here" in system and ("escalate" in bash) == escalates


def test_with_no_sandbox_none_is_claimed_and_escalate_costs_nothing(root, model, configure):
    configure("[shell]\nsandbox = false\n")
    model.enqueue(call("Bash", command="touch a", escalate=True))
    mevedel("-p", "hi", "--allow", "Bash", cwd=root)
    system, bash = told(model.requests[0])
    assert "no sandbox" in system and "andboxed" not in system + bash and (root / "a").exists()


def test_a_change_of_mode_is_a_reminder_after_an_unchanged_prefix(root, model):
    mevedel("-p", "hi", cwd=root)
    mevedel("-p", "more", "--continue", "--mode", "full-auto", cwd=root)
    first, second = (request.json for request in model.requests)
    assert second["messages"][:2] == first["messages"] and second["tools"] == first["tools"]
    assert "Mode full-auto" in json.dumps(second["messages"][-1])


@pytest.mark.parametrize(("rule", "advised"), [("Escalate(make)", False), ("Escalate", True)])
def test_escalate_is_advised_only_where_it_would_work(root, model, write, rule, advised):
    write("x.sh", "touch ~/x")
    model.enqueue(call("Bash", command="sh x.sh"))
    mevedel("-p", "go", "--mode", "full-auto", "--allow", rule, cwd=root)
    result = model.requests[1].json["messages"][-1]["content"]
    assert "ran in the sandbox" in result and ("escalate" in result) == advised


async def test_someone_who_is_there_is_asked_once_about_what_needs_to_leave(client, home):
    client.front.answers.append(Answer(True))
    await client.send("go", call("Bash", command="echo x > ~/note"))
    system, bash = told(client.server.requests[0])
    assert "Nobody" not in system and "escalate" in bash
    assert (home / "note").exists() and len(client.front.approvals) == 1


async def test_a_dropped_file_needs_no_question_from_a_command(client, home, write):
    dropped = write(home / "report.docx", "12345")
    await client.send(
        f"see @file:{dropped}", call("Bash", command=f"wc -c {dropped}"), grants=[str(dropped)]
    )
    assert client.results[-1].text.startswith("5 ") and not client.front.approvals
