import os
import random
import subprocess

import pytest

from mevedel_tui.host.git import GitError, ask_git, run_git, tracked_files
from mevedel_tui.host.priority import NICENESS


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    root = tmp_path / "repository"
    root.mkdir()
    (root / "a.txt").write_text("one\n")
    git(root, "init"), git(root, "add", "-A"), git(root, "commit", "-m", "All")
    return root


@pytest.fixture
def marker(tmp_path):
    return tmp_path / "ran"


@pytest.fixture
def program(repository, marker):
    """A program of the repository's, called `git`, which leaves a mark if it is run."""
    path = repository / "git"
    path.write_text(f"#!/bin/sh\n: > '{marker}'\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("entry", [".", "", "{root}", "{links}"])
def test_a_git_in_the_workspace_is_never_run(repository, program, marker, monkeypatch, entry):
    links = repository.parent / "links"
    links.mkdir(), (links / "git").symlink_to(program)
    monkeypatch.chdir(repository)
    monkeypatch.setenv("PATH", entry.format(root=repository, links=links), prepend=os.pathsep)
    assert run_git(repository, ["ls-files"]) == b"a.txt\n"
    assert not marker.exists()


@pytest.mark.parametrize(
    "setting",
    """core.fsmonitor core.pager diff.external diff.own.command diff.own.textconv filter.own.clean
    filter.own.process""".split(),
)
def test_no_program_that_the_settings_name_is_run(repository, program, marker, setting):
    (repository / ".gitattributes").write_text("* filter=own diff=own\n")
    (repository / "a.txt").write_text("two\n")
    git(repository, "config", setting, str(program))
    assert b"+two" in run_git(repository, ["diff"])
    assert b"+one" in run_git(repository, ["log", "-p"])
    assert b"two" in run_git(repository, ["blame", "a.txt"])
    assert b"a.txt" in run_git(repository, ["status", "--short"])
    assert not marker.exists()


def test_a_question_leaves_the_index_as_it_is(repository):
    before = (repository / ".git/index").read_bytes()
    os.utime(repository / "a.txt", (1, 1))
    assert run_git(repository, ["diff"]) == run_git(repository, ["status", "--short"]) == b""
    assert (repository / ".git/index").read_bytes() == before


def test_tracked_files_follow_the_index_in_a_linked_worktree_too(repository, tmp_path):
    linked = tmp_path / "linked"
    git(repository, "worktree", "add", str(linked))
    assert tracked_files(linked) is tracked_files(linked)
    assert list(tracked_files(linked)) == ["a.txt"]
    (linked / "é b.txt").touch(), git(linked, "add", "-A")
    assert list(tracked_files(linked)) == ["a.txt", "é b.txt"]
    assert list(tracked_files(repository)) == ["a.txt"]


@pytest.mark.parametrize("piece_bytes", [3, 100, 100_000])
def test_tracked_files_are_found_wherever_the_listing_is_cut(repository, monkeypatch, piece_bytes):
    monkeypatch.setattr("mevedel_tui.host.git._PIECE_BYTES", piece_bytes)
    rng = random.Random(piece_bytes)

    def word():
        return "".join(rng.choices("a-0é\n\udcff", k=rng.randint(1, 2)))

    names = {f"{word()}/{word()}" for _ in range(200)}
    blob = run_git(repository, ["rev-parse", "HEAD:a.txt"]).decode().strip()
    entries = os.fsencode("".join(f"100644 {blob}\t{name}\0" for name in names))
    run_git(repository, ["update-index", "-z", "--index-info"], stdin=entries)
    tracked, names = tracked_files(repository), sorted({*names, "a.txt"}, key=os.fsencode)
    assert list(tracked) == names
    assert all(name in tracked for name in names)
    for other in (each for _ in range(100) for each in (word(), f"{word()}/", f"a/{word()}")):
        assert (other in tracked) == (other in names)
        assert list(tracked.starting_with(other)) == [n for n in names if n.startswith(other)]
    assert "\ud800" not in tracked


def test_git_runs_behind_the_client(repository):
    asking = "alias.niceness=!cat; ps -o nice= -p $PPID"  # `cat` waits until it is put behind
    said = run_git(repository, ["niceness"], settings=[asking])
    assert int(said) == min(os.nice(0) + NICENESS, 19)


def test_git_is_ended_when_its_time_is_up(repository):
    os.mkfifo(repository / "pipe")
    with pytest.raises(GitError, match="took more than"):
        run_git(repository, ["config", "--file", "pipe", "--list"], timeout=0.05, pieces=len)


def test_a_refusal_is_an_error_or_an_empty_answer(repository, tmp_path):
    with pytest.raises(GitError, match="nowhere"):
        run_git(repository, ["show", "nowhere"])
    assert ask_git(repository, ["show", "nowhere"]) == b""
    assert not list(tracked_files(tmp_path))
