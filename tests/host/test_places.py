import subprocess

import pytest

from mevedel_tui.host.places import Places
from tests.support.command_line import mevedel


def folder(path):
    path.mkdir(parents=True)
    return path


def test_the_workspace_is_the_enclosing_repository(home):
    folder(home / ".git"), folder(home / "code/app/.git")
    assert Places.find(folder(home / "code/app/src")).root == home / "code/app"


@pytest.mark.parametrize("keeper", ["users/ada", "users"])
def test_a_repository_that_holds_the_home_is_not_the_workspace_of_a_folder_below(
    tmp_path, monkeypatch, keeper
):
    toy = folder(tmp_path.resolve() / "users/ada/code/toy")
    folder(tmp_path / keeper / ".git")
    monkeypatch.setenv("HOME", str(tmp_path / "users/ada"))
    assert Places.find(toy).root == toy


def test_starting_in_the_home_makes_it_the_workspace(home):
    folder(home / ".git")
    assert Places.find(home).root == home


@pytest.mark.parametrize("target", [".", "..", "src"])
def test_a_file_has_one_name_under_any_link_to_the_workspace(root, home, target):
    places = Places.find(folder(root / "src"))
    (home / "link").symlink_to(root / target)
    rest = {".": "src/new.py", "..": "project/src/new.py", "src": "new.py"}[target]
    assert places.absolute(f"~/link/{rest}") == root / "src/new.py"


def test_other_links_are_left_alone(places, root, home, write):
    (home / ".netrc").symlink_to(write("netrc"))
    (root / "out").symlink_to(home)
    assert places.absolute("~/.netrc") == home / ".netrc"
    assert places.absolute("out/notes") == root / "out/notes"


def test_the_spelling_of_the_shell_is_kept_only_if_it_is_true(root, home, monkeypatch):
    (home / "link").symlink_to(root)
    monkeypatch.setenv("PWD", str(home / "link"))
    assert Places.find(root).linked == home / "link"
    assert Places.find(home).linked is None


def test_searches_pass_over_the_ignore_file_of_a_dotfiles_repository(home):
    folder(home / ".git")
    (home / ".gitignore").write_text("*\n")
    (folder(home / "toy") / "main.py").write_text("NEEDLE = 1\n")
    assert "main.py" in mevedel("resource", "grep", "NEEDLE", cwd=home / "toy")[1]


@pytest.mark.parametrize("kind", ["plain", "bare", "submodule"])
def test_a_worktree_and_its_repository_know_each_other_and_a_copied_pointer_claims_nothing(
    home, kind
):
    def git(line):
        settings = "-c user.name=A -c user.email=a@example.com -c protocol.file.allow=always"
        subprocess.run(f"git {settings} {line}".split(), cwd=home, check=True, capture_output=True)

    git("init plain"), git("-C plain commit --allow-empty -m first"), git("clone --bare plain bare")
    git("init outer"), git("-C outer submodule add ../plain submodule")
    main, tree = home / ("outer/submodule" if kind == "submodule" else kind), home / "tree"
    git(f"-C {main} worktree add {tree}"), git(f"-C {main} worktree add {home}/second")
    places = Places.find(tree)
    assert places.main == main
    assert [each.root for each in places.other_checkouts()] == [main, home / "second"]
    (folder(home / "copy") / ".git").write_bytes((tree / ".git").read_bytes())
    assert Places.find(home / "copy").main is None
