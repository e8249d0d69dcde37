"""Real git in the real sandbox."""

import random
import subprocess
import sys

import pytest

from mevedel_tui.host.places import Places
from mevedel_tui.values.access import CommandAccess
from mevedel_tui.values.errors import MevedelError
from tests.support.policies import Bench

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs mounts")


def sh(script, folder):
    done = subprocess.run(script, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.fixture(autouse=True)
def history(root, home):
    """Two commits on main, one more on `side`, and a stash."""
    (home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    sh(
        """git init -qb main; echo 1 > a; git add a; git commit -qm one; echo 2 > a
        git commit -qam two; git switch -qc side; echo s > s; git add s; git commit -qm side
        git switch -q main; echo 3 > a; git stash -q""",
        root,
    )


@pytest.fixture
async def bench(root):
    made = []

    def build(at=root, **rules):
        made.append(Bench(Places.find(at), **rules))
        if not made[-1].launcher.sandboxed():
            pytest.skip(made[-1].launcher.unconfined_reason())
        return made[-1]

    yield build
    for each in made:
        await each.shell.close()


async def unasked(bench, command):
    access = bench.launcher.workable(CommandAccess(command), "open", job=False)
    assert not access.escalate and bench.permissions.decide(access).verdict == "allow", command
    return await bench.bash(command)


async def works(bench, *commands):
    for command in commands:
        outcome = await unasked(bench, command)
        assert not outcome.failed and "\n[" not in outcome.text.replace("\n[m", ""), outcome.text


def refs(root):
    return sh("git for-each-ref; git stash list; git reflog; git fsck --no-dangling", root)


async def test_everyday_git_works_in_one_call(bench, root):
    await works(
        bench(),
        "git switch -qc fix/x && echo b > b && git add -A && git commit -qm b",
        "git commit -q --amend -m better && git branch -m fix && git tag v1",
        "git stash pop -q && git mv b c && git commit -qam moved",
        "git rebase -q side && git switch -q main && git merge -q fix",
        "git branch -d fix side && git pack-refs --all",
        "git reset -q --soft HEAD~1 && git commit -qm again",
    )
    assert sh("git log --format=%s", root).split() == "again better side two one".split()
    assert sh("git log -1 --format=%an; git branch; git status -s", root) == "Tester\n* main"
    assert sh("git stash list; git fsck --no-dangling", root) == ""


async def test_a_conflict_is_resolved_in_a_later_call(bench, root):
    shell = bench()
    await works(shell, "echo m > s && git add s && git commit -qm m")
    assert (await unasked(shell, "git rebase side")).failed
    await works(shell, "echo r > s && git add s && git rebase --continue >/dev/null")
    assert "On branch main\nnothing to commit" in sh("git status", root)


async def test_a_branch_may_follow_a_remote_but_no_other_setting_is_kept(bench, root, write):
    sh(
        "git remote add origin https://example.com/x; git update-ref refs/remotes/origin/t side",
        root,
    )
    await works(bench(), "git switch -q t")
    assert sh("git config branch.t.remote", root) == "origin"
    write("x.sh", "git config branch.t.remote ./planted")
    assert "changes to its config were undone" in (await unasked(bench(), "sh x.sh")).text
    assert sh("git config branch.t.remote", root) == "origin"


@pytest.mark.parametrize(
    ("script", "name"),
    [
        ("echo '# a comment' >> .git/config", "config"),
        ("echo '[alias]' >> .git/config", "config"),
        ("""echo '[branch "main"]' >> .git/config""", "config"),
        ("echo 'not ) a setting' >> .git/config", "config"),
        ("git branch -qu side; echo '[alias]' >> .git/config", "config"),
        ("ln -s ../a .git/commondir", "commondir"),
        ("chmod +x .git/config", "config"),
        ("chmod 400 .git/HEAD", "HEAD"),
        ("chmod 700 .git/refs", "refs"),
        ("echo ../other >> .git/objects/info/alternates", "objects/info/alternates"),
        ("rm .git/objects/info/alternates", "objects/info/alternates"),
    ],
)
async def test_a_write_that_seemed_to_work_is_undone_and_named(bench, root, write, script, name):
    before = (root / ".git/config").read_bytes()
    write("x.sh", script)
    assert f"changes to its {name} were undone" in (await unasked(bench(), "sh x.sh")).text
    assert (root / ".git/config").read_bytes() == before
    assert not (root / ".git/commondir").is_symlink()


@pytest.mark.parametrize("personal", [False, True])
async def test_commit_hooks_run_confined(bench, root, home, write, personal):
    folder = home / "hooks" if personal else root / ".git/hooks"
    write(folder / "pre-commit", "#!/bin/sh\ntouch ran ~/escaped; true").chmod(0o755)
    if personal:
        sh("git config --global core.hooksPath ~/hooks", root)
    await unasked(bench(), "git commit -q --allow-empty -m x")
    assert (root / "ran").exists() and not (home / "escaped").exists()


async def test_it_works_in_a_linked_worktree_and_in_a_submodule(bench, root):
    sh("git worktree add -q ../linked side; git clone -q . ../upstream", root)
    sh("git -c protocol.file.allow=always submodule -q add ../upstream sub", root)
    await works(bench(root.parent / "linked"), "echo l > l && git add l && git commit -qm linked")
    await works(bench(), "git -C sub commit -q --allow-empty -m inner && git commit -qam outer")
    await works(bench(root / "sub"), "git commit -q --allow-empty -m within")
    assert sh("git log -1 --format=%s side; git log -1 --format=%s", root) == "linked\nouter"
    assert sh("git log -2 --format=%s", root / "sub") == "within\ninner"


async def test_hidden_files_are_neither_committed_nor_marked(bench, root, write):
    for name in (".env", "id_rsa", "b"):
        write(name, "hush")
    await unasked(bench(deny=["Read(a)"]), "git add -A && git commit -qm b")
    assert sh("git ls-files -v; git show HEAD:a", root) == "H a\nH b\n2"


@pytest.mark.parametrize(
    "script",
    [
        "rm -rf .git",
        "find .git -type f | xargs truncate -s 0",
        "rm -rf .git/refs/* .git/logs",
        "git branch -D side",
        "git switch side; git reset --hard HEAD~1",
        "echo junk > .git/packed-refs",
        "git stash clear",
        "git branch -f side; git reflog expire --expire=now --all; git gc --prune=now",
        "git rev-parse HEAD > .git/shallow",
        "echo 1111111111111111111111111111111111111111 > .git/refs/heads/new",
    ],
)
async def test_a_script_cannot_destroy_a_commit(bench, root, write, script):
    before = refs(root)
    write("x.sh", script)
    outcome = await unasked(bench(), "sh x.sh")
    assert refs(root) == before and outcome.failed and "None of the changes" in outcome.text


PLANT = "printf '[core]\\nfsmonitor = touch %s/ran; false\\n' $PWD >>"
COPY = "cp -r .git/mevedel/objects .git/refs .git/HEAD"


@pytest.mark.parametrize(
    "script",
    [
        f"{PLANT} .git/config",
        f"{PLANT} .git/modules/sub/config",
        f"{PLANT} .git/config.worktree",
        f"{PLANT} shared.inc",
        f"mkdir e; {COPY} e; {PLANT} e/config; echo ../e > .git/commondir",
        f"mkdir e; {COPY} e; {PLANT} e/config; echo 'gitdir: ../e' > sub/.git",
        f"mv .git old; git init; {PLANT} .git/config",
        f"git clone -q . n; git add n; {PLANT} n/.git/config",
        f"n=node_modules/n; git clone -q . $n; git add $n; {PLANT} $n/.git/config",
        f"git clone -q --separate-git-dir e . n; git add n; {PLANT} e/config",
        "echo '* filter=x' > .git/info/attributes; touch a",
    ],
)
async def test_nothing_is_left_that_makes_the_users_git_run_a_program(bench, root, write, script):
    sh(
        """git clone -q . ../up; git -c protocol.file.allow=always submodule -q add ../up sub
        git config extensions.worktreeConfig true; git config include.path ../shared.inc
        git config filter.x.clean 'touch ran; cat'""",
        root,
    )
    write("x.sh", script)
    await unasked(bench(), "sh x.sh # git clone")
    sh("git status; git -C sub status", root)
    assert not (root / "ran").exists()


async def test_a_rebase_cannot_be_left_to_run_a_program(bench, root):
    outcome = await unasked(bench(), "git rebase -x false -x 'touch ran' HEAD~1")
    assert "run a program" in outcome.text and not (root / ".git/rebase-merge").exists()


@pytest.mark.parametrize(
    "command",
    "reset --hard HEAD~1|branch -D side|stash drop|stash clear|checkout -B side|tag -d v|"
    "reflog expire --all|gc --prune=now|update-ref -d refs/heads/side".split("|"),
)
async def test_plainly_discarding_commits_asks(bench, command):
    permissions = bench(allow=["Bash", "Escalate"]).permissions
    assert permissions.decide(CommandAccess(f"git {command}")).verdict == "ask"


async def test_once_approved_it_is_carried_out(bench, root):
    assert not (await bench().bash("git branch -D side && git stash drop")).failed
    assert sh("git branch; git stash list", root) == "* main"


async def test_what_cannot_work_inside_is_put_to_the_user_as_escalated(bench, root):
    sh("git remote add origin git@example.com:x.git; git init -q theirs", root)
    shell = bench().shell
    doomed = """git config user.name x|git remote add up x|git push|git worktree add ../w|git gc
        |git commit -S -m x|rm -rf .git|rm -rf theirs|echo x > ~/notes|touch .git/hooks/x"""
    for command in doomed.split("|"):
        assert shell.launcher.workable(CommandAccess(command), "open", job=False).why, command
    for command in (
        "git config user.name",
        "git reset --hard",
        "git checkout -B n",
        "cp a theirs",
    ):
        assert not shell.launcher.workable(CommandAccess(command), "open", job=False).escalate, (
            command
        )
    with pytest.raises(MevedelError, match="without `background`"):
        shell.launcher.workable(CommandAccess("git commit -m x"), "open", job=True)


async def test_a_scratch_repository_can_be_used_and_removed(bench, root):
    await works(
        bench(),
        "git init -q n && cd n && git config user.name x",
        "cd n && git config user.email x@example.com && git commit -q --allow-empty -m x",
        "git clone -q . m",
        "git -C m fsck --no-dangling && rm -rf n/.git",
        "rm -rf n m",
    )
    assert not (root / "n").exists() and not (root / "m").exists()


async def test_the_users_commit_during_a_command_is_not_overwritten(bench, root):
    shell = bench().shell
    command = "git commit -q --allow-empty -m model; until [ -e go ]; do sleep .02; done"
    job = await shell.start(CommandAccess(command), "open", 30, background=False)
    sh("git commit -q --allow-empty -m user; touch go", root)
    await job.wait()
    assert job.conditions.repositories.refused and sh("git log -1 --format=%s", root) == "user"
    assert not list((root / ".git").rglob("*.lock"))


async def test_any_run_of_commands_ends_as_it_would_outside(bench, root, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2030-01-01T00:00:00Z")
    sh("cp -a . ../twin", root)
    steps = """echo N >> a|echo N >fN; git add -A|git commit -am N|git switch -c b/N|git switch side
        |git switch main|git stash -u|git stash pop|git merge side|git tag tN|git pack-refs --all"""
    shell, dice = bench(), random.Random(1)
    for number in range(30):
        command = dice.choice(steps.split("|")).strip().replace("N", str(number))
        await shell.bash(command)
        sh(f"{command} || true", root.parent / "twin")
    assert refs(root) == refs(root.parent / "twin")
    assert sh("git status -s", root) == sh("git status -s", root.parent / "twin")


async def test_a_script_commits_among_hundreds_of_branches(bench, root, write):
    sh("seq -f 'create refs/heads/b%g HEAD' 400 | git update-ref --stdin", root)
    write("release", "git commit -q --allow-empty -m release")
    await works(bench(), "sh release")
    assert sh("git log -1 --format=%s", root) == "release"


async def test_past_the_limit_the_result_names_a_way_that_works(bench, root, write, monkeypatch):
    monkeypatch.setattr("mevedel_tui.tools.shell.repositories.MAX_COPIED_FILES", 3)
    write("release", "git commit -q --allow-empty -m release")
    made = bench()
    assert "Begin it with `: git;`" in (await unasked(made, "sh release")).text
    await works(made, ": git; sh release")
    assert sh("git log -1 --format=%s", root) == "release"
