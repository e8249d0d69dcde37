"""What the command line opens for one run."""

import json

import pytest

from mevedel_tui.host.places import Places
from mevedel_tui.storage.sessions import Sessions
from testkit.scripting import call, patch
from tests.support.command_line import mevedel

NO_SANDBOX = "[shell]\nsandbox = false\n"


def test_allow_gives_rules_for_one_run(root, model):
    model.enqueue(*(call("Bash", command=each) for each in ("touch a", "mkdir b", "cp a c")))
    mevedel("-p", "go", "--allow", "Bash(touch *)", "--allow", "Bash(mkdir *)", cwd=root)
    assert [(root / name).exists() for name in "abc"] == [True, True, False]


@pytest.mark.parametrize("words", [("--allow", "Bsh(x)"), ("--add-dir", "missing")])
def test_a_bad_rule_or_folder_is_refused_at_the_start(root, model, words):
    status, _, err = mevedel("-p", "go", *words, cwd=root)
    assert status == 1 and words[1] in err and not model.requests


@pytest.mark.parametrize("folder", ["../lib", ".."])
def test_an_added_folder_is_read_changed_and_undone(root, model, write, folder):
    kept, made = write("../lib/a.txt", "old_marker\n"), root.parent / "lib/b.txt"
    write("../lib/.env", "hush_marker")
    model.enqueue(
        call("Grep", pattern="marker", path="../lib"),
        patch("*** Update File: ../lib/a.txt", "@@", "-old_marker", "+new"),
        call("Bash", command="touch own; cd ../lib && echo more >> a.txt; cat $(ls -A) > b.txt"),
    )
    err = mevedel("-p", "go", "--mode", "full-auto", "--add-dir", folder, cwd=root)[2]
    assert kept.read_text() == "new\nmore\n" and "Denied" not in err
    assert "hush_marker" not in made.read_text() and b"old_marker" in model.requests[1].body
    mevedel("-p", "--continue", "/undo", cwd=root)
    assert kept.read_text() == "old_marker\n" and not made.exists() and not (root / "own").exists()


def test_full_auto_that_could_run_no_command_does_not_begin(root, model, configure):
    configure(NO_SANDBOX)
    status, _, err = mevedel("-p", "go", "--mode", "full-auto", cwd=root)
    assert status == 1 and "--allow Bash" in err and not model.requests
    model.enqueue(call("Bash", command="touch a"))
    assert mevedel("-p", "go", "--mode", "full-auto", "--allow", "Bash", cwd=root)[0] == 0
    assert (root / "a").exists()


@pytest.mark.parametrize(
    ("words", "ours"),
    [
        ("-p hi --output-format json", "here: --json"),
        ("--dangerously-skip-permissions", "here: --mode full-auto"),
        ("--max-turns=3 -p hi", "here: --max-steps N"),
        ("mcp add notes -- notes-server", "[mcp.NAME]"),
        ("-p hi --nonsense", "arguments: --nonsense\n"),
    ],
)
def test_another_clients_flag_is_refused_with_the_name_of_ours(root, model, words, ours):
    status, _, err = mevedel(*words.split(), cwd=root)
    assert status == 2 and ours in err and not model.requests


@pytest.mark.parametrize(
    ("words", "ours"),
    [
        (["exec", "--json", "fix", "it"], "mevedel -p PROMPT"),
        (["run", "fix it"], "mevedel -p PROMPT"),
        (["auth", "login"], "mevedel login"),
        (["upgrade"], "pipx"),
        (["--inline", "exec", "fix it"], "mevedel -p PROMPT"),
        (["doctr"], "mevedel doctor"),
        (["--trust", "doctor"], "Put it first"),
    ],
)
def test_another_clients_subcommand_is_refused_with_what_to_type(root, model, words, ours):
    status, _, err = mevedel(*words, cwd=root)
    assert status == 2 and ours in err and not model.requests


def test_a_word_for_one_of_our_flags_does_what_the_flag_does(root, model):
    for word in ("help", "version"):
        assert mevedel(word, cwd=root) == mevedel(f"--{word}", cwd=root)
    mevedel("-p", "first_words", cwd=root)
    [session] = Sessions(Places.find(root)).ids()
    for words in (
        ["continue"],
        ["resume", "--last"],
        ["resume", session],
        ["resume", session, "resume"],
        ["resume", session, "-p", "a"],
        ["resume", session, "--", "a"],
    ):
        previewed = mevedel(*words[:2], "--dry-run", *words[2:], cwd=root, stdin=b"next")[1]
        assert "first_words" in previewed
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("help me --dry-run", "help me"),
        ("run the tests --dry-run", "run the tests"),
        ("resume work --dry-run", "resume work"),
        ("resume 2 jobs --dry-run", "resume 2 jobs"),
        ("hello --dry-run", "hello"),
        ("resume -p --dry-run", "resume"),
        ("--dry-run -- version", "version"),
        ("--dry-run status", "status"),
    ],
)
def test_a_message_may_begin_with_such_a_word(root, model, words, message):
    body = json.loads(mevedel(*words.split(), cwd=root)[1])
    assert body["messages"][-1]["content"].endswith(message)


def test_the_sandboxs_own_folders_are_no_part_of_a_turn_at_home(home, model, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".settings"))
    model.enqueue(call("Bash", command="touch note"))
    mevedel("-p", "go", "--allow", "Bash", cwd=home)
    said = mevedel("-p", "-c", "/undo", cwd=home)[2]
    assert "Removed note." in said and "Cannot" not in said
