"""`@git:`, against real repositories."""

import subprocess

import pytest

from mevedel_tui.completion.completer import Completer
from mevedel_tui.host.git import run_git
from mevedel_tui.mentions import changes
from mevedel_tui.mentions.binding import bind
from mevedel_tui.session.working_set import ListWorkingSet, RefreshItem
from mevedel_tui.values.draft import Draft, GitTarget
from tests.support.workspace import expanded, make_target, make_workspace, sent_text, shown_by


@pytest.fixture
def git(root):
    def run(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)
        return done.stdout.decode().strip()

    run("init", "-b", "main")
    return run


@pytest.fixture
def commit(git, write):
    def make(name, text, subject="Change"):
        write(name, text)
        git("add", "-f", name)
        git("commit", "-m", subject)
        return git("rev-parse", "HEAD")

    return make


async def test_the_diff_has_staged_unstaged_and_new_files(workspace, commit, git, write, root):
    commit(".gitignore", "*.log\n")
    commit("a.txt", "old\n")
    write("a.txt", "unstaged\n"), write("b.txt", "staged\n"), git("add", "b.txt")
    write("new café.txt", "untracked\n"), write("x.log", "ignored\n"), write("x.bin", b"\0\1")
    index = (root / ".git/index").read_bytes()
    expansion = await expanded(workspace, "Review @git:diff.")
    assert expansion.text == "Review [git:diff -- attached]."
    for line in ("-old", "+unstaged", "+staged", "+untracked", "b/new café.txt", "b/x.bin"):
        assert line in sent_text(expansion)
    assert "ignored" not in sent_text(expansion) and expansion.reports[0].note == "4 files"
    staged = sent_text(await expanded(workspace, "@git:staged"))
    assert "+staged" in staged and "unstaged" not in staged and "untracked" not in staged
    assert (root / ".git/index").read_bytes() == index


async def test_a_repository_without_commits_has_changes_too(workspace, git, write):
    write("a.txt", "first\n"), git("add", "a.txt")
    assert sent_text(await expanded(workspace, "@git:diff @git:staged")).count("+first") == 2


async def test_a_range_is_what_its_commits_did(workspace, commit, git):
    commit("a.txt", "base\n", "Begin")
    git("branch", "side")
    commit("main.txt", "on main\n")
    git("switch", "side")
    commit("side.txt", "on side\n", "Add the side")
    for name in ("main..side", "main...HEAD", "main..", "HEAD"):
        sent = sent_text(await expanded(workspace, f"@git:{name}"))
        assert "+on side" in sent and "Add the side" in sent and "on main" not in sent
    assert "+base" in sent_text(await expanded(workspace, "@git:HEAD~1"))


async def test_a_binding_keeps_its_commit_when_the_branch_moves(workspace, commit):
    first = commit("a.txt", "one\n")
    draft = bind(Draft("@git:main"), workspace)
    commit("a.txt", "two\n")
    expansion = await expanded(workspace, draft)
    assert "+one" in sent_text(expansion) and expansion.reports[0].note.startswith(first[:7])
    again = await expanded(workspace, f"@git:{first[:8]}", seen=shown_by(expansion))
    assert again.reports[0].state == "unchanged"


@pytest.mark.parametrize("name", ["diff", "staged", "HEAD", "HEAD~2..HEAD"])
async def test_withheld_files_are_left_out_and_named(places, commit, git, write, name):
    for setting in ("color.ui=always", "diff.noprefix=true", "diff.renames=false"):
        git("config", *setting.split("="))
    commit("a.txt", "plain\n")
    commit("private/a b.txt", "hush one\n")
    commit(".env", "hush two\n")
    git("mv", ".env", "renamed.txt")
    write("private/a b.txt", "hush three\n"), git("add", "-u"), write(".env.local", "hush four\n")
    workspace = make_workspace(places, deny=("Read(private/**)",))
    expansion = await expanded(workspace, f"@git:{name}")
    assert "hush" not in sent_text(expansion) and "[left out: .env]" in sent_text(expansion)
    assert ".env" in expansion.reports[0].note and ".env" in expansion.notices[0]


async def test_a_new_link_does_not_lead_out_of_the_workspace(workspace, git, root):
    (outside := root.parent / "outside.txt").write_text("hush\n")
    (root / "link").symlink_to(outside)
    assert sent_text(await expanded(workspace, "@git:diff")).endswith("[left out: link]")


@pytest.mark.parametrize(
    "name", ["nope", "HEAD^", "HEAD:a.txt", "^HEAD", "--output=out", "HEAD..--output=out", "-p"]
)
async def test_what_is_no_commit_is_rejected_and_never_an_option(workspace, commit, root, name):
    commit("a.txt", "one\n")
    assert (await expanded(workspace, f"@git:{name}")).text == f"[git:{name} -- not found]"
    forged = Draft.bound("@git:HEAD", GitTarget(name))
    assert (await expanded(workspace, forged)).text == "[git:HEAD -- invalid]"
    assert not list(root.glob("out*"))


async def test_no_changes_are_said(workspace, commit):
    commit("a.txt", "one\n")
    assert (await expanded(workspace, "@git:diff")).text == "[git:diff -- no changes]"


async def test_a_long_diff_is_cut_and_says_so(workspace, commit):
    commit("a.txt", "a line of the file\n" * 40_000)
    assert (await expanded(workspace, "@git:HEAD")).text == "[git:HEAD -- attached in part]"


async def test_git_is_stopped_in_a_diff_of_many_megabytes(workspace, commit, root):
    commit("a.txt", "a line of the file\n" * 400_000)
    assert len(run_git(root, ["show"], most=1000)) == 1000
    assert (await expanded(workspace, "@git:HEAD")).text == "[git:HEAD -- attached in part]"


async def test_a_list_of_commits_that_is_cut_says_so(workspace, commit, monkeypatch):
    monkeypatch.setattr(changes, "MAX_LISTED_COMMITS", 2)
    for number in range(4):
        commit(f"{number}.txt", f"text {number}\n", f"Subject {number}")
    sent = sent_text(await expanded(workspace, "@git:HEAD~3..HEAD"))
    assert "Subject 2\n[Only the newest 2 commits" in sent and "+text 1" in sent
    assert "Only the newest" not in sent_text(await expanded(workspace, "@git:HEAD~2..HEAD"))


async def test_the_menu_offers_branches_and_commits_by_subject(places, commit):
    first = commit("a.txt", "one\n", "Teach the parser")
    commit("a.txt", "two\n", "Tidy up")
    completer = Completer(make_target(places).call, places, list)

    async def offered(text):
        return (await completer.complete(Draft(text), len(text))).candidates

    assert [each.label for each in await offered("@git:")][:3] == ["diff", "staged", "main"]
    (found,) = await offered("@git:parser")
    assert found.insert == Draft.bound(f"@git:{first[:7]}", GitTarget(first))
    assert (await offered("@git:HEAD~1...mai"))[0].insert == Draft("@git:HEAD~1...main")


async def test_the_working_set_shows_a_diff_as_stale_and_refreshes_it(client, git, write):
    async def item():
        items = (await client.session.request(ListWorkingSet())).items
        return [each for each in items if each.kind == "attachments"][-1]

    write("a.txt", "first version\n")
    await client.send("Review @git:diff", "ok")
    assert (await item()).state == "fresh"
    write("a.txt", "second version\n")
    stale = await item()
    assert stale.state == "stale"
    await client.session.request(RefreshItem(stale))
    await client.send("And now?", "ok")
    assert (await item()).state == "fresh"
    assert "+second version" in client.sent and "first version" not in client.sent


async def test_the_model_is_told_once_that_a_diff_is_out_of_date(client, git, write):
    write("a.txt", "first version\n")
    for prompt in ("Review @git:diff", "And?"):
        await client.send(prompt, "ok")
    write("a.txt", "second version\n")
    await client.send("Review @git:diff", "ok")
    assert "out of date" not in client.sent
    write("a.txt", "third version\n")
    for prompt in ("Go on", "And?"):
        await client.send(prompt, "ok")
    assert client.sent.count("git:diff is out of date") == 1 and "third" not in client.sent


@pytest.mark.parametrize("mention", ["@symbol:sell", "@*.py"])
async def test_a_change_to_a_symbol_or_a_glob_s_file_is_told(client, write, mention):
    write("shop.py", "def sell():\n    return 1\n")
    await client.send(f"See {mention}", "ok")
    write("shop.py", "def sell():\n    return 2\n")
    await client.send("And now?", "ok")
    assert "-    return 1\n+    return 2" in client.sent
