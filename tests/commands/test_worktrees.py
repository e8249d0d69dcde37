"""Worktrees, with a real git: getting into one, what it shares, and merging or discarding it."""

import asyncio
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from mevedel_tui.host.places import Places
from mevedel_tui.launch import Options, launch
from mevedel_tui.permissions.policy import rule_store
from mevedel_tui.settings.loading import load_settings, save_trust
from mevedel_tui.storage.references import References
from mevedel_tui.values.errors import MevedelError
from testkit.scripted_server import Reply
from testkit.scripting import call, until
from tests.support.client import running
from tests.support.command_line import MEVEDEL, mevedel


def git(folder, *words):
    done = subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder, **files):
    for name, text in files.items():
        (folder / name).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", f"Change {', '.join(files)}")


@pytest.fixture
def repo(root, home):
    (home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    git(root, "init", "-qb", "main")
    commit(root, a="one\n", b="two\n")
    return root


@pytest.fixture
async def inside(repo, model):
    async with running(repo, model, worktree="task", mode="edits") as client:
        yield client


@pytest.fixture
def tree(inside):
    return inside.session.places.root


@pytest.fixture
def by_hand(repo):
    git(repo, "worktree", "add", "-q", "../other")
    return repo.parent / "other"


def test_a_headless_task_is_done_reviewed_merged_and_removed(repo, model):
    model.enqueue(call("Write", file_path="new", content="made\n"), Reply("Done."))
    assert mevedel("-p", "--worktree", "x/y", "--mode", "edits", "go", cwd=repo)[0] == 0
    assert git(repo, "status", "--porcelain", "--ignored") == ""
    assert "+made" in mevedel("-p", "/worktree diff x/y", cwd=repo)[1]
    assert mevedel("-p", "/worktree merge x/y -m 'Add it'", cwd=repo)[0] == 0
    assert (repo / "new").exists() and git(repo, "log", "-1", "--format=%s") == "Add it"
    assert mevedel("-p", "-c", "--worktree", "x/y", "/worktree discard", cwd=repo)[0] == 0
    assert git(repo, "branch") == "* main"
    assert mevedel("-p", "-c", "/export", cwd=repo)[0] == 0


@pytest.mark.parametrize("name", ["", "a b", "../up", "-f", "HEAD", "@{-1}", "@", "x" * 300])
def test_a_bad_name_is_refused(repo, model, home, name):
    with pytest.raises(MevedelError, match="cannot name a worktree"):
        launch(Options(worktree=name), repo)
    assert git(repo, "branch") == "* main"


def test_what_stands_in_the_way_of_a_worktree_is_named(repo, tmp_path, model):
    (plain := tmp_path / "plain").mkdir()
    with pytest.raises(MevedelError, match="needs a git repository"):
        launch(Options(worktree="x"), plain)
    git(plain, "init", "-q")
    with pytest.raises(MevedelError, match="Commit first"):
        launch(Options(worktree="x"), plain)
    with pytest.raises(MevedelError, match="main is checked out"):
        launch(Options(worktree="main"), repo)
    with pytest.raises(MevedelError, match="no worktree 'x'"):
        launch(Options(worktree="x", resume=""), repo)


async def test_the_diff_holds_commits_and_loose_work_but_not_what_main_did(inside, tree, repo):
    commit(tree, a="committed\n")
    (tree / "c").write_text("loose\n")
    commit(repo, b="on main\n")
    await inside.submit("/worktree diff")
    assert "+committed" in inside.told and "+loose" in inside.told
    assert "on main" not in inside.told and git(tree, "status", "--porcelain") == "?? c"


async def test_a_merge_spares_loose_work_in_main_and_commits_no_secret(inside, tree, repo):
    commit(repo, c="on main\n")
    before = git(repo, "rev-parse", "HEAD")
    (repo / "b").write_text("mine\n")
    git(repo, "add", "b")
    (tree / "a").write_text("theirs\n")
    (tree / ".env").write_text("TOKEN=abcdef123456\n")
    await inside.submit("/worktree merge")
    assert (repo / "a").read_text() == "theirs\n" and git(repo, "rev-parse", "HEAD^") == before
    assert git(repo, "status", "--porcelain") == "M  b" and not (repo / ".env").exists()


async def test_loose_work_in_the_way_stops_a_merge(inside, tree, repo):
    (repo / "a").write_text("mine\n")
    (tree / "a").write_text("theirs\n")
    await inside.submit("/worktree merge")
    assert "Commit or stash" in inside.told
    assert ((repo / "a").read_text(), (tree / "a").read_text()) == ("mine\n", "theirs\n")


async def test_a_conflict_stays_in_the_worktree_until_it_is_resolved(inside, tree, repo):
    commit(repo, a="mine\n")
    (tree / "a").write_text("theirs\n")
    for _ in range(2):
        await inside.submit("/worktree merge")
        assert (repo / "a").read_text() == "mine\n" and "<<<<" in (tree / "a").read_text()
    assert "conflicts with main in a" in inside.told
    (tree / "a").write_text("both\n")
    git(tree, "add", "a")
    await inside.submit("/worktree merge")
    assert (repo / "a").read_text() == "both\n"


async def test_a_merge_goes_to_the_branch_that_the_work_started_from(inside, tree, repo):
    git(repo, "switch", "-qc", "elsewhere")
    commit(tree, a="theirs\n")
    await inside.submit("/worktree merge")
    assert (git(repo, "show", "main:a"), (repo / "a").read_text()) == ("theirs", "one\n")


@pytest.mark.parametrize("way", ["/worktree open", "/fork --worktree"])
async def test_a_second_task_begun_in_a_worktree_is_merged_into_main(inside, tree, repo, way):
    await inside.send("hello", "Hi.")
    commit(tree, a="first task\n")
    await inside.submit(f"{way} second")
    commit(inside.session.places.root, b="second task\n")
    await inside.submit("/worktree merge")
    assert (repo / "b").read_text() == "second task\n"
    assert ((repo / "a").read_text() == "first task\n") == ("fork" in way)


async def test_discarding_asks_and_leaves_a_way_back(inside, tree, repo):
    (tree / "c").write_text("loose\n")
    await inside.submit("/worktree discard")
    assert tree.exists() and "1 uncommitted file" in inside.front.questions[-1].body
    inside.front.choices.append("discard")
    await inside.submit("/worktree discard")
    assert not tree.exists() and inside.session.places.root == repo
    kept = inside.told.partition("git branch NAME ")[2][:12]
    assert git(repo, "show", f"{kept}:c") == "loose"


async def test_a_worktree_with_an_open_session_stays(inside, tree, repo, model):
    await inside.send("hello", "Hi.")
    async with running(repo, model) as outside:
        outside.front.choices.append("discard")
        await outside.submit("/worktree discard task")
    assert tree.exists() and "is open in task" in outside.told


async def test_a_worktree_with_an_empty_session_stays_and_is_named_there(inside, tree, repo, model):
    assert "worktree task" in [cell.text for cell in inside.interface.status_cells()]
    async with running(repo, model) as outside:
        outside.front.choices.append("discard")
        await outside.submit("/worktree discard task")
    assert tree.exists() and "is open in task" in outside.told


@pytest.mark.parametrize("where", [["--worktree", "other"], []])
async def test_a_turn_of_another_process_holds_a_merge_up(repo, by_hand, model, where):
    (by_hand / "a").write_text("half\n")
    model.enqueue(Reply("on " * 9000, rate=5))
    async with running(repo, model) as client:
        with subprocess.Popen([*MEVEDEL, "-p", *where, "go"], cwd=repo) as worker:
            await until(lambda: model.requests)
            await client.submit("/worktree merge other")
            worker.kill()
        assert "still at work" in client.told and (repo / "a").read_text() == "one\n"
        await client.send("hello", "Hi.")
        await client.submit("/worktree merge other")
    assert (repo / "a").read_text() == "half\n"


async def test_a_branch_that_was_there_is_used_and_outlives_its_worktree(repo, model):
    git(repo, "branch", "old")
    async with running(repo, model, worktree="old") as client:
        client.front.choices.append("discard")
        await client.submit("/worktree discard")
    assert "there already" in client.told and "old" in git(repo, "branch")


async def test_a_worktree_whose_folder_was_deleted_keeps_its_commits(repo, by_hand, model):
    commit(by_hand, a="unmerged\n")
    shutil.rmtree(by_hand)
    async with running(repo, model) as client:
        client.front.choices.append("discard")
        await client.submit("/worktree discard other")
    assert "is gone" in client.front.questions[0].body and "Its branch stays" in client.told
    assert git(repo, "show", "other:a") == "unmerged"


async def test_a_fork_takes_the_files_along_and_undoes_only_its_own(repo, model):
    async with running(repo, model, mode="edits") as client:
        await client.send("write", call("Write", file_path="c", content="new\n"), "Done.")
        await client.submit("/fork --worktree twin")
        tree = client.session.places.root
        assert tree != repo and (tree / "c").read_text() == "new\n"
        await client.submit("/undo")
        assert not (tree / "c").exists() and (repo / "c").exists()


@pytest.fixture
async def forked(repo, model):
    """A fork of work that is edited, deleted, new, and new and staged."""
    (repo / "b").unlink()
    for name in ("a", "new", "st*ged"):
        (repo / name).write_text("begun\n")
    git(repo, "add", "st*ged")
    async with running(repo, model) as client:
        await client.send("hello", "Hi.")
        await client.submit("/fork --worktree twin")
        for name in ("a", "st*ged"):
            (client.session.places.root / name).write_text("finished\n")
        yield client


async def test_a_merge_replaces_the_originals_of_what_a_fork_copied(forked, repo):
    (repo / "later").write_text("mine\n")
    await forked.submit("/worktree merge")
    assert git(repo, "status", "--porcelain") == "?? later" and not (repo / "b").exists()
    assert [(repo / name).read_text() for name in ("a", "new")] == ["finished\n", "begun\n"]
    assert git(repo, "show", forked.told.partition("Commit ")[2][:12] + ":a") == "begun"


@pytest.mark.parametrize("since", ["echo more >> a", "echo part > a; git add a; echo begun > a"])
async def test_an_original_that_has_moved_on_stops_the_merge_and_is_listed(forked, repo, since):
    def state():
        files = {each.name: each.read_text() for each in repo.iterdir() if each.is_file()}
        return files, git(repo, "ls-files", "--stage"), git(repo, "rev-parse", "HEAD")

    subprocess.run(since, shell=True, cwd=repo, check=True)
    before = state()
    await forked.submit("/worktree merge")
    assert state() == before and "Commit or stash" in forked.told and ":\n  a\n" in forked.told


async def test_an_accepted_plan_is_carried_out_in_its_worktree(repo, model):
    async with running(repo, model, plan=True) as client:
        await client.send("plan it", "The plan.")
        writing = call("Write", file_path="c", content="new\n")
        await client.send("/accept edits --worktree planned", writing, "Done.")
        assert (client.session.places.root / "c").exists() and not (repo / "c").exists()
        assert "The plan." in client.sent


async def test_words_typed_as_a_worktrees_name_are_joined(repo, model):
    async with running(repo, model) as client:
        await client.send("go", "ok")
        client.front.entries = ["fix  the login"]
        await client.send("/fork --worktree")
        assert client.session.places.root.name == "fix-the-login"


async def test_the_name_that_is_offered_for_a_worktree_can_be_used(repo, model):
    async def accept(title, offered):
        return offered

    async with running(repo, model) as client:
        await client.send("修" * 80, "ok")
        client.front.enter = accept
        await client.send("/fork --worktree")
        assert set(client.session.places.root.name) == {"修"}


async def test_only_the_users_own_filters_run_and_no_hook(repo, model, home):
    commit(repo, **{".gitattributes": "a filter=mine\nb filter=theirs\n"})
    git(repo, "config", "--global", "filter.mine.smudge", "tr a-z A-Z")
    git(repo, "config", "--global", "filter.mine.clean", "tr A-Z a-z")
    for name in ("smudge", "clean"):
        git(repo, "config", f"filter.theirs.{name}", f"touch {home}/ran; cat")
    for name in ("post-checkout", "pre-commit", "post-merge", "reference-transaction"):
        (hook := repo / ".git/hooks" / name).write_text(f"#!/bin/sh\ntouch {home}/ran\n")
        hook.chmod(0o755)
    async with running(repo, model, worktree="task") as client:
        tree = client.session.places.root
        (tree / "a").write_text((tree / "a").read_text() + "MORE\n")
        await client.submit("/worktree merge")
        (tree / "b").write_text("changed\n")
        await client.submit("/worktree merge")
    assert (repo / "a").read_text() == "ONE\nMORE\n" and git(repo, "show", "main:a") == "one\nmore"
    assert "b needs the program" in client.told and not (home / "ran").exists()


async def test_references_and_rules_are_shared_with_those_stored_apart(repo, by_hand, model):
    main, there = Places.find(repo), Places.find(by_hand)
    apart = replace(there, main=None)
    References(main).add(repo / "a", "one\n", None)
    References(apart).add(by_hand / "b", "two\n", None)
    rule_store(apart).save(("Bash(make)",))
    async with running(by_hand, model):
        pass
    for places in (main, there):
        paths = [each.path for each in References(places).all()]
        assert paths == [str(places.root / name) for name in "ab"]
        assert rule_store(places).load() == ("Bash(make)",)


def test_trust_and_untracked_settings_reach_a_worktree_but_not_an_impostor(repo, by_hand, write):
    text = '[permissions]\nallow = ["Bash(make)"]\n'
    write(".mevedel/config.toml", text)
    save_trust(main := Places.find(repo), load_settings(main).untrusted)
    assert load_settings(Places.find(by_hand)).settings.permissions.allow == ("Bash(make)",)
    (impostor := repo.parent / "impostor").mkdir()
    (impostor / ".git").write_text((by_hand / ".git").read_text())
    assert Places.find(impostor).shared != main.state


async def test_a_rule_for_the_main_checkouts_file_covers_the_copy(repo, by_hand, model, configure):
    configure(f'[permissions]\ndeny = ["Read({repo}/b)"]\n')
    async with running(by_hand, model) as client:
        await client.send("read", call("Read", file_path="b"), "Done.")
        assert client.results[-1].failed


async def test_a_session_is_found_from_another_checkout_and_goes_on_in_its_own(repo, model):
    async with running(repo, model, worktree="task") as client:
        await client.send("task_marker", call("Read", file_path="b"), "Hi.")
        name, tree = client.session.id, client.session.places.root
    async with running(repo, model, resume=name[:-1]) as client:
        assert client.session.places.root == tree
    async with running(repo, model) as client:
        await client.send("look", call("Grep", pattern="task_m", path="history://saved"), "Seen.")
        assert name in client.results[-1].text
        first = client.session.id
        client.front.choices.append(name)
        await client.submit("/resume")
        assert "in task" in str(client.front.questions[-1].options)
        assert (client.session.id, client.session.places.root) == (name, tree)
        await client.submit(f"/resume {first}")
        assert client.session.places.root == repo
        client.front.choices.append("delete")
        await client.submit(f"/delete {name}")
        assert "Deleted session" in client.told


async def test_a_later_rule_covers_what_a_worktrees_session_read(repo, model, configure):
    commit(repo, b="private_marker\n")
    async with running(repo, model, worktree="task") as client:
        await client.send("read", call("Read", file_path=f"{client.session.places.root}/b"), "Hi.")
        address = f"history://saved/{client.session.id}/segment-1.md"
    configure('[permissions]\ndeny = ["Read(b)"]\n')
    async with running(repo, model) as client:
        await client.send("look", call("Read", file_path=address), "Seen.")
        assert "Left out" in client.sent and "private_marker" not in client.sent


@pytest.mark.parametrize("name", ["task", "no good"])
async def test_a_shell_line_waits_for_the_session_that_is_opening(repo, model, name):
    async with running(repo, model) as client:
        await asyncio.gather(client.submit(f"/worktree open {name}"), client.submit("!touch ran"))
        await client.turn_over()
        assert not (repo / "ran").exists()
        if name == "task":
            assert (client.session.places.root / "ran").exists()
        else:
            assert "!touch ran" in client.composer.draft.text
