"""The model's question and its checklist, in the real program on a real pty."""

import os
import re
import sys
import time

import pytest

from mevedel_tui.ui.dialogs.base import OPENING_SECONDS
from testkit.scripted_server import MODEL, Reply
from testkit.scripting import call
from tests.support.client import text_of
from tests.support.command_line import MEVEDEL, mevedel
from tests.support.terminals import Recording

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the pty driver reads /proc")

QUESTION = call("Ask", question="Which [b]database?", options=["SQLite", "Postgres"])


@pytest.mark.parametrize("front", [[], ["--inline"]], ids=["full screen", "inline"])
def test_a_question_is_answered_and_the_checklist_stays_in_view(root, model, front):
    checklist = call("Tasks", tasks=[{"text": "Write [b]docs", "status": "pending"}])
    model.enqueue(checklist, QUESTION, Reply("line\n\n" * 40 + "The end."))
    with Recording([*MEVEDEL, *front], root, {**os.environ, "TERM": "xterm"}, 80, 24) as terminal:
        terminal.wait_for(MODEL, 60)
        terminal.send("go\r")
        terminal.wait_for("2. Postgres")
        time.sleep(OPENING_SECONDS + 0.2)
        terminal.send("2\r")
        terminal.until_idle("The end.")
        terminal.wait_for("○ Write [b]docs")
    assert text_of(model.requests[-1].json["messages"][-1]) == "The user chose: Postgres"


def test_nobody_is_asked_under_print(root, model):
    model.enqueue(QUESTION)
    assert mevedel("-p", "go", cwd=root)[0] == 0
    assert "Ask" not in [tool["function"]["name"] for tool in model.requests[0].json["tools"]]
    assert "There is no tool 'Ask'" in text_of(model.requests[1].json["messages"][-1])


def test_a_refusal_under_print_names_the_flag_that_lifts_it(root, model):
    model.enqueue(call("Bash", command="touch a"))
    flag = re.search(r"--allow '(.*?)'", mevedel("-p", "go", cwd=root)[2])
    assert flag[0] in text_of(model.requests[1].json["messages"][-1])
    model.enqueue(call("Bash", command="touch a"))
    mevedel("-p", "go", "--allow", flag[1], cwd=root)
    assert (root / "a").exists()
