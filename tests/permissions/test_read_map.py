"""Tools and confined commands may read the same things. The sandbox here is the real one."""

import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from mevedel_tui.host.places import Places
from mevedel_tui.resolver.errors import NotAllowedError
from mevedel_tui.resolver.operations import Grep, Load, Read, Write
from mevedel_tui.settings.schema import HookSettings, PermissionSettings
from mevedel_tui.values.access import CommandAccess
from tests.support.policies import file_access
from tests.support.resolver import make_resolver
from tests.tools.shell.test_sandbox import can, linux_only, sandbox  # noqa: F401

# ruff: noqa: F811


def git(folder, line):
    identity = "git -c user.name=a -c user.email=a@example.invalid"
    subprocess.run(line.replace("git ", f"{identity} "), shell=True, cwd=folder, check=True)


def verdict(bench, places, path, write=False):
    return bench.permissions.decide(file_access(places, path, write)).verdict


def program(write, path, text):
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return path


@pytest.fixture
def temporary():
    """A name in /tmp that nothing else has."""
    path = Path(f"/tmp/{uuid.uuid4().hex}")
    yield path
    path.unlink(missing_ok=True)


async def test_a_script_reads_what_a_tool_reads(sandbox, places, root, home, write):
    opened = "a ~/.cargo/registry/src/a.rs ~/go/pkg/mod/a.go ~/.pyenv/a ~/.m2/repository/a.pom"
    opened += " ~/.claude/skills/s/SKILL.md ~/.config/git/ignore ~/notes/a.md ~/ref/a ~/dropped"
    closed = "../sibling/a ~/other/a ~/other/.env ~/Documents/a ~/.cargo/credentials.toml ~/.bashrc"
    closed += " ~/.claude/projects/a ~/.local/share/app/a ~/notes/a.txt ~/ref/.env ~/.pyenv/denied"
    for name in f"{opened} {closed}".split():
        write(places.absolute(name), "hush")
    bench = sandbox(allow=["Read(~/notes/*.md)", "Read(~/ref/**)"], deny=["Read(~/.pyenv/denied)"])
    bench.permissions.grants.add(home / "dropped")
    write("all.sh", f"grep -ls hush {opened} {closed} || true")
    found = await bench.bash("sh all.sh")
    assert [line for line in found.text.split("\n") if line[0] != "["] == [
        name.replace("~", str(home)) for name in opened.split()
    ]
    assert [n for n in f"{opened} {closed}".split() if verdict(bench, places, n) == "allow"] == (
        opened.split()
    )
    for path in ("/etc/hosts", os.__file__):
        assert verdict(bench, places, path) == "allow" and await can(bench, f"cat {path}")
    assert verdict(bench, places, "/proc/self/environ") == "ask"


async def test_a_refusal_says_how_to_open_the_folder(sandbox, places, home, write):
    write(home / "other/a.txt")
    bench = sandbox()
    assert (
        "Read(~/other/**)" in bench.permissions.decide(file_access(places, "~/other/a.txt")).reason
    )
    assert "Read(~/other/**)" in (await bench.bash('f=~/other; cat "$f/a.txt"')).text
    assert "sandbox" not in (await bench.bash('f=~/missing; cat "$f/a.txt"')).text


@linux_only
async def test_no_closed_or_hidden_folder_looks_empty(sandbox, places, write):
    write("secrets/a")
    write("certs/server.key")
    bench = sandbox(deny=["Read(secrets/**)"])
    for folder in ("..", "secrets", "~"):
        assert "not shown as it is" in (await bench.bash(f'f={folder}; ls "$f"')).text
    assert not await can(bench, "cp -r secrets copy")
    page = await make_resolver(places, permissions=bench.permissions).fetch(Read("certs"))
    assert "empty" not in page.text and "1 entry" in page.text and "server" not in page.text


@linux_only
async def test_a_copy_of_a_hidden_file_fails_or_is_owned_up_to(sandbox, root, write):
    write("conf/app.env", "A=hush")
    write("web/.env", "A=hush")
    bench = sandbox()
    assert not await can(bench, "cp -r conf backup || tar cf b.tar conf")
    for command in ("cp -r web backup", "tar cf b.tar web"):
        assert "web/.env: what was read, or copied" in (await bench.bash(command)).text
    assert "hides" not in (await bench.bash("ls -la web")).text


async def test_tracked_files_are_not_hidden(sandbox, root, write):
    write("tests/server.key", "fixture")
    write(".env.test", "DB=sqlite")
    git(root, "git init -q && git add -A && git commit -qm a")
    write(".env.test", "DB=sqlite3")
    write(".env", "A=hush")
    bench = sandbox()
    assert await can(bench, "grep fixture tests/server.key && grep sqlite3 .env.test")
    assert " M .env.test" in (await bench.bash("git status --short")).text
    git(root, "git add -N .env")
    assert not await can(bench, "grep hush .env")


@linux_only
async def test_a_change_that_git_cannot_see_is_told(sandbox, root, write):
    write("secrets/a", "1")
    git(root, "git init -q && git add -A && git commit -qm a")
    bench = sandbox(deny=["Read(secrets/**)"])
    assert (await bench.bash("git status --short")).text == "(no output)"
    write("secrets/a", "22")
    assert "hidden from git by the sandbox: secrets/a" in (await bench.bash("git status")).text


@linux_only
async def test_a_job_prints_nothing_once_a_hidden_file_is_replaced(sandbox, root, write):
    write("diary", "old")
    bench = sandbox(deny=["Read(diary)"])
    job = await bench.shell.start(
        CommandAccess("echo up; f=dia; until cat ${f}ry 2>&-; do sleep .02; done"), "open", 30, True
    )
    while "up" not in job.tail():
        await job.wait(0.02)
    write("new", "hush\n").replace(root / "diary")
    outcome = await bench.job(id=job.id, wait=30)
    assert "hush" not in outcome.text and "diary was replaced" in outcome.text


async def test_tools_commands_and_the_user_share_temporary_files(sandbox, places, temporary):
    bench = sandbox()
    resolver = make_resolver(places, permissions=bench.permissions)
    destination = await resolver.fetch(Write(str(temporary)))
    destination.make_parents()
    destination.path.write_text("one\n")
    assert await can(bench, f"grep one {temporary} && rm {temporary} && echo two > {temporary}")
    assert (await resolver.fetch(Load(str(temporary)))).text == "two\n" == temporary.read_text()
    assert await can(bench, f"grep two {temporary}", escalate=True)
    assert await can(bench, f"rm {temporary}") and not os.path.lexists(temporary)


@linux_only
async def test_a_later_session_may_use_the_same_temporary_name(sandbox, temporary):
    first, second = sandbox(), sandbox()
    second.permissions.scratch._session = lambda: "another"
    assert await can(first, f"mkdir {temporary} && echo one > {temporary}/a")
    earlier = (temporary / "a").resolve()
    command = f"mkdir {temporary} && cd {temporary} && echo two > a && cat {temporary}/a"
    assert second.permissions.decide(CommandAccess(command)).verdict == "allow"
    assert (await second.bash(command)).text == "two" and earlier.read_text() == "one\n"


@linux_only
async def test_other_programs_temporary_files_are_closed(sandbox, places, root, temporary):
    bench = sandbox()
    resolver = make_resolver(places, permissions=bench.permissions)
    assert await can(bench, "true")
    temporary.write_text("hush")
    assert not await can(bench, f"cat {temporary}")
    with pytest.raises(NotAllowedError):
        await resolver.fetch(Load(str(temporary)))
    assert await can(bench, f"echo mine > {temporary} && ln -s {temporary} link")
    for name in (str(temporary), "link"):
        assert (await resolver.fetch(Load(name))).text == "mine\n"
    assert temporary.read_text() == "hush"


async def test_a_folders_grant_gives_only_its_listing(sandbox, places, home, write):
    write(home / "dropped/deep/a.txt", "hush")
    bench = sandbox()
    bench.permissions.grants.add(home / "dropped")
    resolver = make_resolver(places, permissions=bench.permissions)
    assert "deep/a.txt" in (await resolver.fetch(Load("~/dropped"))).text
    with pytest.raises(NotAllowedError):
        await resolver.fetch(Grep(".", "~/dropped"))
    assert bench.permissions.decide(CommandAccess("grep -r . ~/dropped")).verdict == "ask"
    assert not await can(bench, "cat ~/dropped/deep/a.txt")


async def test_what_hooks_run_cannot_be_changed_unasked(sandbox, places, root, write):
    names = ["check.sh", "bin/a b.py", "tools/lint.py", ".husky/pre-commit"]
    for name in (*names, "src/a.py", "hook.log"):
        write(name)
    git(root, "git init -q && git config core.hooksPath .husky/_")
    lines = ["sh check.sh src >> hook.log", '"$PWD/bin/a b.py"', "python -m tools.lint; ./later.sh"]
    bench = sandbox()
    settings = PermissionSettings(mode="edits", allow=("ApplyPatch(**)",))
    bench.permissions.configure(settings, [HookSettings("stop", line) for line in lines])
    for name in names:
        assert verdict(bench, places, name, write=True) == "ask"
        assert not await can(bench, f"echo x > '{name}'")
    assert verdict(bench, places, "later.sh", write=True) == "ask"
    assert {verdict(bench, places, n, write=True) for n in ("src/a.py", "hook.log")} == {"allow"}
    assert not await can(bench, "mv tools elsewhere")


async def test_a_command_cannot_supply_a_hooks_missing_or_linked_script(sandbox, root, write):
    write("real.sh", "true")
    write("plant", "echo x > new.sh; rm link.sh; echo x > link.sh; echo x > test")
    (root / "link.sh").symlink_to("real.sh")
    bench, hook = sandbox(), HookSettings("stop", "sh new.sh; sh link.sh; make test")
    bench.permissions.configure(PermissionSettings(), [hook])
    assert "A hook would run what this made" in (await bench.bash("sh plant")).text
    assert not (root / "new.sh").exists() and (root / "link.sh").read_text() == "true"
    assert len(list(root.glob("*.unapproved-*"))) == 2 and (root / "test").exists()
    await bench.bash("echo approved > new.sh")
    assert (root / "new.sh").exists()


async def test_a_temporary_folder_that_holds_no_file_is_not_left_behind(sandbox):
    bench = sandbox()
    await bench.bash("true")
    scratch = bench.permissions.scratch
    await bench.shell.close()
    assert not any(os.path.exists(scratch.backing(folder)) for folder in scratch.folders)


async def test_memory_and_shared_notes_survive_any_command(sandbox, root, write):
    kept = [write(f".mevedel/{name}", "kept") for name in ("memory/MEMORY.md", "shared/a.md")]
    git(root, "git init -q")
    await can(sandbox(), "git clean -fdx; rm -rf .mevedel; mv .mevedel gone")
    assert [path.read_text() for path in kept] == ["kept", "kept"]


async def test_programs_on_path_work_with_their_libraries(sandbox, home, write, monkeypatch):
    write(home / "apps/tool/lib/words", "installed")
    tool = program(write, home / "apps/tool/bin/tool", f"cat {home}/apps/tool/lib/words")
    write(home / "bin/.keep")
    (home / "bin/tool").symlink_to(tool)
    write(home / "apps/private")
    monkeypatch.setenv("PATH", f"{home}:{home}/bin:{os.environ['PATH']}")
    bench = sandbox()
    assert (await bench.bash("tool")).text == "installed"
    assert not await can(bench, "cat ~/apps/private")


async def test_a_venv_reaches_its_interpreter_and_nothing_else(sandbox, root, home, write):
    write(home / "pythons/3.1.4/lib/python3.1/os.py")
    program(write, home / "pythons/3.1.4/bin/python", "echo ran")
    (home / "pythons/3.1").symlink_to("3.1.4")
    write(home / "other/lib/a")
    for name, target in ((".venv", "pythons/3.1"), ("forged", "other")):
        write(f"{name}/pyvenv.cfg")
        (root / name / "bin").mkdir()
        (root / name / "bin/python").symlink_to(home / target / "bin/python")
    bench = sandbox()
    assert await can(bench, ".venv/bin/python")
    assert not await can(bench, "cat ~/other/lib/a")


async def test_a_program_elsewhere_asks_unless_it_is_in_a_python_environment(sandbox, home, write):
    write(home / "env/pyvenv.cfg")
    write(home / "env/lib/a", "library")
    for name in ("env/bin/run", "other/run", ".agents/skills/s/scripts/run"):
        program(write, home / name, "cat ~/env/lib/a")
    bench = sandbox()
    decide = bench.permissions.decide
    assert decide(CommandAccess("~/other/run")).verdict == "ask"
    assert (
        decide(CommandAccess("~/env/bin/run; sh ~/.agents/skills/s/scripts/run")).verdict == "allow"
    )
    assert (await bench.bash("~/env/bin/run")).text == "library"


async def test_git_works_in_a_linked_worktree_with_the_users_settings(sandbox, root, home, write):
    write(home / "dotfiles/gitconfig", "[include]\npath = ~/dotfiles/more")
    write(home / "dotfiles/more", "[alias]\nlast = log -1")
    (home / ".gitconfig").symlink_to("dotfiles/gitconfig")
    write("a")
    git(root, "git init -q && git add a && git commit -qm a && git worktree add -q ../linked")
    bench = sandbox(at=Places.find(root.parent / "linked"))
    assert await can(bench, "git last && git status")
    assert not await can(bench, f"cat {root}/a")


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
async def test_real_toolchains_run(sandbox, write):
    write("package.json", '{"scripts": {"test": "node -p 6*7"}}')
    venv = f"{sys.executable} -m venv --without-pip v && v/bin/python -c 'import ssl'"
    assert await can(sandbox(), f"{venv} && npm test | grep 42")


async def test_opening_a_wide_folder_leaves_its_secrets_hidden(sandbox, home, write):
    for name in ("notes", ".ssh/id", "other/.env"):
        write(home / name, "hush")
    write("all.sh", "cd; grep -ls hush notes .ssh/id other/.env; touch new 2>&-; true")
    shown = (await sandbox().bash("sh all.sh ~")).text.split("\n")
    assert [line for line in shown if line[0] != "["] == ["notes"]
    assert not (home / "new").exists()


async def test_a_rule_opens_a_login_file_at_any_depth(sandbox, write):
    write("web/.npmrc", "_authToken=hush")
    assert not await can(sandbox(), "grep hush web/.npmrc")
    assert await can(sandbox(allow=["Read(.npmrc)"]), "grep hush web/.npmrc")


async def test_the_workspace_keeps_its_linked_spelling(sandbox, root, home, write, monkeypatch):
    write("a")
    (home / "link").symlink_to(root)
    monkeypatch.setenv("PWD", str(home / "link"))
    assert await can(sandbox(at=Places.find(root)), "cat ~/link/a")
