"""Real git, in the real shell: what it prints of withheld files reaches nobody."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.permissions.output_labels import OutputLabels
from mevedel_tui.permissions.withholding import Withholder
from mevedel_tui.settings.schema import ShellSettings
from mevedel_tui.values.access import CommandAccess
from tests.support.policies import Bench, permissions_for

DENY = ["Read(secrets/**)"]
HISTORY = r"""
git init -q -b main; git config user.name a; git config user.email a@example.invalid
mkdir secrets src
echo KEY=HUSH-first > .env
printf 'HUSH of the start\n\n-- HUSH comment\ndiff HUSH\n' > secrets/a.txt
echo HUSH in a quoted name > 'secrets/é "b".txt'; echo HUSH with a space > 'my prod.env'
printf '\0HUSH' > secrets/binary; seq -f 'HUSH before the move %g' 9 > former.txt
echo plain one > src/z.txt; echo plain one > a.txt
git add -A; git commit -qm First
git switch -qc side; echo KEY=HUSH-side > .env; git commit -qam Side; git switch -q main
echo KEY=HUSH-second > .env; git mv former.txt secrets/moved.txt; git commit -qam Second
git merge -q side || echo KEY=HUSH-merged > .env; echo plain two > src/z.txt; git commit -qam Merge
echo KEY=HUSH-stashed > .env; echo plain three > src/z.txt; git stash -q
git rm -rq --cached .env secrets my*; echo plain four > src/z.txt; git commit -qm Untrack src
git commit -qm Gone
"""
DIFF = """commit 1234567
diff --git a/.env b/.env
index 1..2 100644
--- a/.env
+++ b/.env
@@ -1,2 +1,2 @@ HUSH
--- HUSH
+++ HUSH
 HUSH
 M a.txt
"""


@pytest.fixture
def bench(places, root):
    subprocess.run(["bash", "-ec", HISTORY], cwd=root, check=True, capture_output=True)
    return Bench(places, ShellSettings(sandbox=False), deny=DENY)


async def test_no_form_of_history_shows_a_withheld_file(bench):
    for command in (
        *(f"git log -p {options}" for options in ("", "--all --graph --cc", "--oneline -m")),
        *(f"git log -p {options}" for options in ("--word-diff", "--color=always", "--no-prefix")),
        *(f"git log -p | {program}" for program in ("tail -n +9", "grep -n -e HUSH -e plain")),
        "git log -p | grep -o -e 'HUSH-.*' -e plain",
        "git log -p --line-prefix='> '",
        "git -c diff.mnemonicPrefix=true -c core.quotePath=false diff HEAD~3",
        "git stash show -p",
        "git grep -n -C1 -e HUSH -e plain HEAD~1",
        "cd src && git grep -e HUSH -e plain HEAD~1 -- ..",
        "git grep -h -e HUSH -e plain HEAD~1",
        "git cat-file -p $(git rev-parse HEAD~1 | sed s/$/:.env/); cat a.txt",
        "git format-patch --stdout HEAD~2..HEAD",
        "echo git log -p > history.sh; sh history.sh",
    ):
        text = (await bench.bash(command)).text
        assert "HUSH" not in text.replace("HUSH before the move", "") and "plain" in text, command
        assert "[left out: " in text and "Left out, as secret or under a Read rule" in text, command
    assert "HUSH" not in "".join(bench.shown).replace("HUSH before the move", "")


async def test_the_rest_is_exactly_what_git_prints(bench, root):
    text = (await bench.bash("git log -p --binary --format=%s")).text
    rest = "git log -p --format=%s --sparse --full-history -- a.txt src"
    expected = subprocess.run(rest, shell=True, cwd=root, capture_output=True, text=True).stdout
    kept = [line for line in text.lower().split("\n") if line and not line.startswith("[left out")]
    assert set(kept) == set(expected.lower().split("\n")) - {""}


async def test_a_file_is_followed_to_the_name_that_it_had_before(bench):
    assert "HUSH" not in (await bench.bash("git log -p")).text


async def test_plain_diffs_and_searches_of_the_working_files_are_read_too(bench, write):
    write("one/app.env", "HUSH 1\nsame\n"), write("two/app.env", "HUSH 2\nsame\n")
    write("one/z", "plain 1\n"), write("two/z", "plain 2\napi.key: value\n")
    for command in ("diff -r one two", "diff -ru one two", "diff -rc one two", "grep -rn . two"):
        text = (await bench.bash(command)).text
        assert "HUSH" not in text and "plain 2" in text and "app.env" in text, command
    assert (await bench.bash("grep key two/z")).text == "api.key: value"
    write(".env-example")
    assert (await bench.bash("ls -a | grep ^.env")).text == ".env\n.env-example"


async def test_a_file_that_was_named_and_approved_is_shown(bench):
    text = (await bench.bash("git log -p -- .env 'my*'")).text
    assert "HUSH-second" in text and "HUSH with a space" not in text


async def test_jobs_artifacts_and_the_users_own_line_are_read_alike(bench, write):
    write("long.diff", DIFF.partition("@@")[0] + "@@ -0,0 +1 @@\n+" + "HUSH" * 200_000)
    started = await bench.bash("cat long.diff; sleep 300", background=True)
    stopped = await bench.job(id=1, stop=True)
    own = await bench.shell.run_for_user("git log -p", bench.shown.append)
    saved = [path.read_text() for path in (bench.session.folder / "artifacts").glob("*.log")]
    assert len(saved) == 2
    assert "HUSH" not in "".join([started.text, stopped.text, own.text, *saved, *bench.shown])


def test_it_makes_no_difference_where_the_output_is_split(places):
    files, lines = permissions_for(places).files, DIFF.splitlines(keepends=True)

    @given(st.sets(st.integers(0, len(lines))))
    def check(cuts):
        withholder, ends = Withholder(files, OutputLabels()), sorted({*cuts, len(lines)})
        pieces = ("".join(lines[start:end]) for start, end in zip([0, *ends], ends, strict=False))
        assert (
            "".join(map(withholder.kept, pieces)) == "commit 1234567\n[left out: .env]\n M a.txt\n"
        )

    check()


def test_rewriting_gits_output_asks_only_where_history_holds_a_withheld_file(places, root):
    def verdict(command):
        return permissions_for(places).decide(CommandAccess(command, False)).verdict

    assert verdict("git log -p | rev") == "allow"
    subprocess.run(["bash", "-ec", HISTORY], cwd=root, check=True, capture_output=True)
    assert {verdict(f"git log -p | {each}") for each in ("rev", "od -c", "tr a b")} == {"ask"}
    assert verdict("git log -p | tail") == verdict("git log --oneline | cut -c9-") == "allow"
