import pytest

from mevedel_tui.values.access import CommandAccess
from mevedel_tui.values.approvals import Answer
from tests.support.policies import permissions_for

COMMIT = "git add -A && git commit -m \"$(cat <<'EOF'\nIt's `done` (now)\nEOF\n)\""


@pytest.fixture(autouse=True)
def project(write):
    for name in ("a.txt", "src/b.py", "secrets/x", ".env"):
        write(name, "text\n")


def verdict(permissions, command, escalate=False):
    return permissions.decide(CommandAccess(command, escalate)).verdict


def lines(text):
    return [line.strip().replace("⏎", "\n") for line in text.strip().split("\n")]


@pytest.mark.parametrize(
    "command",
    lines(r"""
    ls -la src
    git status --short && git --no-pager log --oneline -5 | head -n 3; git branch -a
    git diff HEAD~1 -- src
    git -C src status; git branch --contains HEAD; git remote get-url origin
    cut -d / -f 1 a.txt | jq -r .name
    git show HEAD@{1}:a.txt
    cat a.txt src/*.py 2>/dev/null | sort -u | uniq -c | wc -l
    cd src && cat ../a.txt 2>&1
    (cd src && ls); cat a.txt
    grep -rn '/api/.env$' src
    grep secrets a.txt
    rg -n "process.env" -g '*.py'
    find . -name '*.py' -not -path './x/*'
    sed -n '1,20p' a.txt
    timeout 5 env LC_ALL=C cat < a.txt
    echo "in $(pwd): $? ${USER}" # a comment
    cat <<'EOF'⏎`rm x`⏎EOF
    ls \⏎ -l
    git --version; python3 --version; cargo --version; go version
    test -f a.txt && [ -d src ] && [[ ! -e "b" ]] || [ "$(pwd)" = / ]
    git config user.name; git config --global --get user.email; git config --list
    git branch --list 'feat*'; git tag -l 'v1.*' --sort=-v:refname; git stash show -p stash@{1}
    date -I; date -u -d yesterday +%F
    find . -name '*.py' -print0 | xargs -0 -n 5 wc -l
    find src -name '*.py' -exec grep -l text {} +
    wc -l $(git ls-files)
    for name in src/*.py; do head -n 1 "$name"; done
    git log --grep=/root --author /home -S.env; git grep -n .env
    git log -p; git show HEAD; diff -ru src src
    """),
)
def test_known_read_only_commands_never_ask(places, command):
    assert verdict(permissions_for(places, deny=["Read(secrets/**)"]), command) == "allow"


@pytest.mark.parametrize(
    "command",
    lines(r"""
    ls; touch x
    ls && touch x || true
    ls | tee x
    ls & touch x
    ls⏎touch x
    ls > x
    ls &>> x
    ls >& x
    > x
    echo $(touch x)
    echo "`touch x`"
    cat <(touch x)
    echo ${v:-`touch x`}
    echo $((v))
    cat <<EOF⏎`touch x`⏎EOF
    cat <<EOF⏎  $(touch x)⏎EOF
    cat <<EOF && touch x⏎hi⏎EOF
    cat < /dev/tcp/localhost/1
    PATH=. ls
    PATH=.; ls
    for PATH in .; do ls; done
    ls() { touch x; }; ls
    ./ls
    l\⏎s
    echo ⏎\touch x
    echo $\ ⏎touch x
    ls "unclosed
    find . -delete
    find . -name x -exec rm {} +
    sort -uo x a.txt
    sort --out=x a.txt
    uniq a.txt x
    sed -n '1w x' a.txt
    sed -i 1d a.txt
    rg --pre ./x a
    tree -o x
    printf -v PATH .
    date -s now
    git -c core.pager=x log
    git diff --output=x
    git grep -O x
    git branch new
    git -C . -c core.pager=x log
    git branch --merged main -d
    jq -f a.txt
    git stash
    env touch x
    timeout 5 touch x
    xargs rm
    xargs -I {} sh -c {}
    find . -exec cat {} + -delete
    for name in a.txt; do rm $name; done
    for name in src; do cd $name; done; ls
    [ a > x ]
    [ -f "$(touch x)" ]
    [[ 1 -eq x ]]
    test -v 'a[$(touch x)]'
    date 010100002030
    git config user.name me
    git config --unset user.name
    git config edit
    git branch --list -D old
    git tag v1
    git symbolic-ref HEAD refs/heads/x
    ./tool --version
    bash -c ls
    cd && ls
    cd - && ls
    cd src; cat ../a.txt
    (cd src) && cat ../a.txt
    env cd src && cat ../a.txt
    cd gone && cat <<E || cat ../a.txt⏎x⏎E
    ! cd src && cat ../a.txt
    cd src < ../a.txt && ls
    cat 2>/dev/null .env
    """),
)
def test_anything_else_asks(places, command):
    assert verdict(permissions_for(places, "edits"), command) == "ask"


@pytest.mark.parametrize(
    "command",
    lines(r"""
    cat secrets/x
    cat 'sec'"rets"/\x
    cat src/../secrets/new
    cat sec*/?
    ls secrets
    cd secrets
    cd src && cat ../secrets/x
    wc < secrets/x
    echo "$(cat secrets/x)"
    grep -f secrets/x a.txt
    grep -ifsecrets/x a.txt
    python run.py --input=secrets/x
    cp secrets/x y
    echo hi > secrets/y
    git show HEAD:secrets/x
    git -C secrets status
    jq . secrets/x
    bash -c 'cat secrets/x'
    for i in 1; do cat secrets/x; done
    git push
    ls && git   "push" origin
    /usr/bin/git -C . push
    A=1 nice -n 5 git push
    sudo -u me git push
    echo a | xargs git push
    find . -exec git push \;
    sh -ec "true; git push"
    eval git push
    if true; then x=$(git push); fi
    """),
)
def test_deny_rules_reach_every_part_and_path(places, command):
    deny = ["Read(secrets/**)", "Bash(git push *)"]
    assert (
        verdict(permissions_for(places, "full-auto", deny=deny, allow=["Bash"]), command) == "deny"
    )


@pytest.mark.parametrize(
    "command",
    lines(r"""
    cat .env
    source .env
    cat .e*
    cat "$HOME/.ssh/id_rsa"
    cat /srv/notes
    echo x >> .git/config
    echo {} > .mcp.json
    rm -rf .git
    cp a.txt ~/a.txt
    git $verb
    git pu?h
    time { git push; }
    $program push
    echo ${v:-`git push`}
    bash -c "$script"
    """),
)
def test_full_auto_still_asks(places, command):
    assert (
        verdict(permissions_for(places, "full-auto", deny=["Bash(git push *)"]), command) == "ask"
    )


def test_full_auto_runs_ordinary_work(places, tmp_path):
    permissions = permissions_for(places, "full-auto", deny=["Bash(git push *)"])
    fresh = f"/tmp/mevedel-{tmp_path.name}.log"
    for command in (
        f"make > {fresh}; cat {fresh}",
        "export A=1; for f in src/*; do python $f; done",
        "python - <<'EOF'\nprint(1)\nEOF",
        "echo .env >> .gitignore; git commit -m .env",
        "curl localhost:1/api/v1.key -o out --request-target /api/users",
        "/usr/bin/env python3 -c 'print(a.key / 2)'",
    ):
        assert verdict(permissions, command) == "allow", command


def test_an_allow_rule_covers_only_its_own_part(places):
    permissions = permissions_for(places, allow=["Bash(pytest *)", "Bash(npm run test:*)"])
    for command in ("pytest", "cd src && CI=1 timeout 9 pytest -q 2>&1 | tail", "npm run test a"):
        assert verdict(permissions, command) == "allow"
    for command in lines("""
        pytest; rm a.txt
        pytest $(rm a.txt)
        pytest > a.txt
        pytest .env
        pytest2
        LD_PRELOAD=x pytest
        """):
        assert verdict(permissions, command) == "ask", command


@pytest.mark.parametrize(
    ("command", "patterns"),
    [
        ("pytest -q tests | tail", ["pytest *"]),
        ("python -m pytest -x && npm run build", ["python -m pytest *", "npm run build *"]),
        ("uv run python tool.py 1", ["uv run python tool.py *"]),
        (COMMIT, ["git add *", "git commit *"]),
        ("git push origin main", ["git push origin main"]),
        ("python -c 'print(2 * 3)'", [r"python -c print(2 \* 3)"]),
        ("rm *.o", [r"rm \*.o"]),
        ("sudo make install", ["sudo make install"]),
        ("ls > out", ["ls > out"]),
        ("for i in 1; do make; done", ["for i in 1; do make; done"]),
    ],
)
@pytest.mark.parametrize("escalate", [False, True])
def test_the_offered_rules_are_narrow_and_spare_the_question(places, command, patterns, escalate):
    permissions, access = permissions_for(places), CommandAccess(command, escalate)
    rules = permissions.decide(access).rules
    assert rules == tuple(f"{'Escalate' if escalate else 'Bash'}({each})" for each in patterns)
    permissions.approved([access], Answer(True, "always", rules))
    assert permissions_for(places).decide(access).verdict == "allow"


def test_only_an_escalate_rule_grants_escalation(places):
    permissions = permissions_for(places, "full-auto", allow=["Bash", "Escalate(git commit *)"])
    assert verdict(permissions, "git commit -m x && git status", escalate=True) == "allow"
    for command in ("npm install", "ls", "git commit -m x && make", "git commit -m $(make)"):
        assert verdict(permissions, command, escalate=True) == "ask"
    permissions = permissions_for(places, "full-auto", deny=["Escalate"])
    assert [verdict(permissions, "make", flag) for flag in (False, True)] == ["allow", "deny"]


def test_without_a_sandbox_full_auto_asks_once_a_session(places):
    permissions = permissions_for(places, "full-auto", sandboxed=False)
    assert verdict(permissions, "ls") == "allow"
    permissions.approved([CommandAccess("cat .env")], Answer(True))
    permissions.approved([CommandAccess("make")], Answer(False))
    assert "no sandbox" in permissions.decide(CommandAccess("make")).reason
    permissions.approved([CommandAccess("make")], Answer(True))
    assert verdict(permissions, "pytest") == "allow"
    permissions.reset_session()
    assert verdict(permissions, "pytest") == "ask"


def test_an_unconfined_recursive_reader_asks_where_it_could_meet_a_protected_file(places):
    rules = {"deny": ["Read(secrets/**)"], "allow": ["Bash(grep *)"]}
    permissions = permissions_for(places, sandboxed=False, **rules)
    for command in (
        "grep -r text .",
        "rg text",
        "rg -g src text",
        "rg -A 1 src",
        "find .",
        "ls -R",
    ):
        assert verdict(permissions, command) == "ask", command
    for command in ("grep -r text src", "rg -n text src a.txt", "find src", "ls"):
        assert verdict(permissions, command) == "allow", command


@pytest.mark.parametrize(
    "command",
    ["cat $file", "cat {a.txt,.env}", "xargs cat", "diff -r src .", "for a in b; do ls; done"],
)
def test_only_a_sandbox_vouches_for_arguments_that_are_not_known(places, command):
    assert verdict(permissions_for(places), command) == "allow"
    assert verdict(permissions_for(places, sandboxed=False), command) == "ask"


def test_a_copy_that_git_is_asked_for_by_name_is_judged_though_the_file_is_gone(places):
    permissions = permissions_for(places, "full-auto", deny=["Read(./old/**)"])
    assert verdict(permissions, "cd src && git show HEAD~3:old/a") == "deny"
    for command in ("git show HEAD:gone.env", "git blame HEAD -- gone.env"):
        assert verdict(permissions, command) == "ask", command


def test_a_name_alone_makes_no_secret(places, root, write):
    permissions = permissions_for(places, "full-auto", deny=["Edit(ruled.env)"])
    (root / ".env").rename(root / ".env.example")
    for command in ("cp .env.example .env", "python3 -m venv .env && ls .env", "echo > a.env"):
        assert verdict(permissions, command) == "allow", command
    assert verdict(permissions, "touch ruled.env") == "deny"
    write(".env/pyvenv.cfg"), write("a.env", "KEY=1")
    assert verdict(permissions, "ls .env") == "allow"
    assert verdict(permissions, "cp .env.example a.env") == "ask"


def test_a_glob_cannot_smuggle_an_option(places, write):
    write("src/--output=x")
    assert verdict(permissions_for(places), "cd src && sort *") == "ask"


@pytest.mark.parametrize(
    "command",
    ["echo " + "$(echo " * 5000 + ")" * 5000, "ls;" * 30_000, "sudo eval " * 1000, "ls \ud800\0"],
    ids=["deep", "long", "wrapped", "not text"],
)
def test_what_is_too_much_to_read_asks(places, command):
    assert verdict(permissions_for(places), command) == "ask"


def test_a_python_environment_may_lie_outside(places, home, write):
    packages = "~/v/lib/site-packages"
    write(home / "v/bin/activate")
    write(home / "v/pyvenv.cfg")
    permissions = permissions_for(places, "full-auto")
    assert verdict(permissions, "source ~/v/bin/activate && pytest") == "allow"
    asked = permissions.decide(CommandAccess(f"cat {packages}/a/b.py"))
    assert asked.rules == (f"Read({packages}/**)",)
