"""/undo after a turn that worked in git."""

import shutil
import subprocess
from pathlib import Path

import pytest

from mevedel_tui.storage.sessions import Sessions
from testkit.scripting import call
from tests.support.command_line import mevedel

WORK = "git switch -c fix && echo new > a && git commit -am fixed"


@pytest.fixture
def sh(root, home):
    def run(script):
        return subprocess.check_output(script, shell=True, cwd=root, text=True).strip()

    (home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    run("git init -qb main; echo old > a; git add a; git commit -qm one; echo b > b; git add b")
    return run


@pytest.mark.parametrize("sandbox", ["true", "false"])
def test_the_branch_and_the_index_go_back_with_the_files(root, model, sh, configure, sandbox):
    configure(f"[shell]\nsandbox = {sandbox}\n")
    model.enqueue(call("Bash", command=WORK))
    mevedel("-p", "go", "--allow", "Bash", cwd=root)
    assert "git" not in mevedel("-p", "-c", "/diff", cwd=root)[1].replace("diff --git", "")
    sh("touch a; git status")
    assert "git reflog" in mevedel("-p", "-c", "/undo", cwd=root)[2]
    assert sh("git branch; git status -s; cat a") == "* main\nA  b\nold"
    assert "fixed" in sh("git reflog")
    mevedel("-p", "-c", "/rewind undo", cwd=root)
    assert sh("git branch --show-current; git status -s; git log -1 --format=%s") == "fix\nfixed"


def test_git_stays_once_the_user_has_gone_on_from_there(root, model, sh):
    model.enqueue(call("Bash", command=WORK))
    mevedel("-p", "go", "--allow", "Bash", cwd=root)
    sh("git commit -q --allow-empty -m mine")
    assert "the commits stay" in mevedel("-p", "-c", "/undo", cwd=root)[2]
    assert sh("git log --format=%s; cat a") == "mine\nfixed\none\nold"


def test_the_sample_of_a_session_that_changed_git_opens(root, places, model):
    sample = Path(__file__).parents[1] / "formats/2/workspace/sessions/20270102-160000-617a"
    shutil.copytree(sample, Sessions(places).path(sample.name).parent)
    assert b'"git://HEAD"' in (sample / "log.jsonl").read_bytes()
    status, shown, _ = mevedel("-p", "-r", sample.name, "/context", cwd=root)
    assert status == 0 and "git switch" in shown
