import json
import subprocess

import pytest

from testkit.scripted_server import Reply
from testkit.scripting import call, patch
from tests.support.command_line import MEVEDEL, mevedel


def test_the_reply_goes_to_stdout_and_notices_to_stderr(root, model, write):
    write("a.py", "file_marker\n")
    model.enqueue(call("Glob", pattern="*.py"), Reply("It is \x1b[2J\x9b fine."))
    status, out, err = mevedel("-p", "see @file:a.py and @file:gone.py", cwd=root)
    assert (status, out) == (0, "It is ␛[2J\ufffd fine.\n") and "gone.py" in err
    assert b"file_marker" in model.requests[0].body


def test_piped_input_is_data(root, model, write):
    write("a.py", "file_marker\n")
    assert mevedel("-p", "explain", cwd=root, stdin=b"piped @file:a.py")[0] == 0
    assert mevedel("-p", cwd=root, stdin=b"/new @file:a.py")[0] == 0
    first, second = (request.body for request in model.requests)
    assert b"piped @file:a.py" in first and b"/new @file:a.py" in second
    assert b"file_marker" not in first + second


def test_a_dry_run_prints_the_request_and_leaves_no_trace(root, model, write, home):
    write("a.py", "file_marker\n")
    status, out, _ = mevedel("-p", "see @a.py", "--dry-run", cwd=root)
    assert status == 0 and not model.requests and not list(home.iterdir())
    mevedel("-p", "see @a.py", cwd=root)
    assert json.loads(out) == model.requests[0].json and "dummy-key" not in out


def test_json_is_one_event_a_line(root, model):
    model.enqueue(Reply("two\nlines\u2028"))
    events = [json.loads(line) for line in mevedel("-p", "hi", "--json", cwd=root)[1].splitlines()]
    assert (
        "".join(event["text"] for event in events if event["type"] == "text") == "two\nlines\u2028"
    )
    assert events[-1] == {
        "type": "turn_ended",
        "outcome": "done",
        "cost": None,
        "conversation": "root",
    }


def test_continue_goes_on_with_the_latest_session(root, model):
    assert mevedel("-p", "hi", "--continue", cwd=root)[0] == 1
    mevedel("-p", "first_words", cwd=root)
    mevedel("-p", "more", "--continue", cwd=root)
    assert b"first_words" in model.requests[-1].body


def test_status_names_the_branch(root, model):
    subprocess.run(["git", "init", "-q", "-b", "topic", root], check=True)
    assert f"{root.name} · on topic\n" in mevedel("-p", "/status", cwd=root)[1]


def test_what_would_ask_is_denied(root, model):
    model.enqueue(patch("*** Add File: a.txt", "+a"))
    status, _, err = mevedel("-p", "go", cwd=root)
    assert status == 0 and "Denied" in err and not (root / "a.txt").exists()
    assert err.count("--allow") == 1
    model.enqueue(patch("*** Add File: a.txt", "+a"))
    mevedel("-p", "go", "--mode", "edits", cwd=root)
    assert (root / "a.txt").exists()


def test_a_wrong_key_is_one_sentence_without_the_key(root, model, home):
    model.enqueue(Reply("Incorrect API key: dummy-key-9f3a", status=401))
    status, out, err = mevedel("-p", "hi", cwd=root)
    assert (status, out, err.count("\n")) == (1, "", 1) and "dummy-key" not in err
    assert not any(b"dummy-key" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_with_no_model_the_ways_to_get_one_are_listed(root):
    status, _, err = mevedel("-p", "hi", cwd=root)
    assert status == 1 and all(way in err for way in ("OPENAI_API_KEY", "ollama", "--local"))


@pytest.mark.parametrize("words", [["-p"], ["--mode", "wild"], ["--nope"], ["hello"]])
def test_bad_usage_exits_with_2(root, model, words):
    status, _, err = mevedel(*words, cwd=root)
    assert status == 2 and "usage:" in err


def test_a_dry_run_of_a_saved_session_leaves_its_log_alone(root, model, places):
    mevedel("-p", "hi", cwd=root)
    (log,) = places.state.glob("sessions/*/log.jsonl")
    before = log.read_bytes()
    assert mevedel("-p", "more", "--continue", "--dry-run", cwd=root)[0] == 0
    assert log.read_bytes() == before


@pytest.mark.parametrize("content", [b"{torn", b'{"format": 99}'])
def test_an_unusable_store_is_reported_and_stops_nothing(root, model, places, write, content):
    write(".mevedel/config.toml", "[[hooks]]\nevent = 'prompt_submit'\ncommand = 'exit 2'")
    places.state.mkdir(parents=True)
    (places.state / "trust.json").write_bytes(content)
    (places.user_state / "preferences.json").write_bytes(content)
    status, _, err = mevedel("-p", "hi", cwd=root)
    assert status == 0 and "trust.json" in err and "preferences.json" in err
    assert mevedel("-p", "hi", cwd=root)[0] == 0


def test_a_reader_that_leaves_early_ends_the_turn_quietly(root, model):
    model.enqueue(Reply("word " * 2000, rate=100))
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*MEVEDEL, "-p", "hi"], cwd=root, **pipes) as process:
        process.stdout.read(4)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"Interrupted.\n", 1)


def test_json_has_every_entry_even_of_a_compaction(root, model, places):
    out = mevedel("-p", "hi", "--json", cwd=root)[1]
    model.enqueue(Reply("The maximum context length is 8192 tokens.", status=400))
    out += mevedel("-p", "more", "--json", "--continue", cwd=root)[1]
    events = [json.loads(line) for line in out.splitlines()]
    (log,) = places.state.glob("sessions/*/log.jsonl")
    stored = [json.loads(line) for line in log.read_bytes().splitlines()[1:]]
    assert [event["entry"] for event in events if event["type"] == "logged"] == stored
    assert any(entry.get("summary") for entry in stored)


def test_the_reply_is_utf8_whatever_the_locale(root, model, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    model.enqueue(Reply("déjà 見た"))
    assert mevedel("-p", "hi", cwd=root)[:2] == (0, "déjà 見た\n")


def test_the_summary_is_printed(root, model):
    mevedel("-p", "hi", cwd=root)
    model.enqueue(Reply("They said hello."))
    mevedel("-p", "--continue", "/compact", cwd=root)
    assert mevedel("-p", "--continue", "/summary", cwd=root)[:2] == (0, "They said hello.\n")
