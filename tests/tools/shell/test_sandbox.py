"""The real sandbox, against files and servers that each test makes for itself."""

import os
import socket
import subprocess
import sys
import tempfile

import pytest

from mevedel_tui.host.places import Places
from mevedel_tui.settings.schema import ShellSettings
from mevedel_tui.tools.shell.confinement import confine
from mevedel_tui.tools.shell.seatbelt import profile
from mevedel_tui.values.errors import MevedelError
from tests.support.policies import Bench, permissions_for

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs network namespaces")


@pytest.fixture
async def sandbox(places):
    made = []

    def build(settings=None, at=places, **rules):
        made.append(Bench(at, settings, **rules))
        if not made[-1].launcher.sandboxed():
            pytest.skip(made[-1].launcher.unconfined_reason())
        return made[-1]

    yield build
    for bench in made:
        await bench.shell.close()


async def can(bench, command, **arguments):
    """Runs it from a variable, where only the sandbox can see what it touches."""
    os.environ["MEVEDEL_TEST_SCRIPT"] = command
    try:
        return not (await bench.bash('eval "$MEVEDEL_TEST_SCRIPT"', **arguments)).failed
    finally:
        del os.environ["MEVEDEL_TEST_SCRIPT"]


def connect(family, address):
    return f'{sys.executable} -c "from socket import *; socket({family}).connect({address!r})"'


async def test_what_is_writable(sandbox, root, home, write):
    for name in (".mcp.json", ".mevedel/config.toml", "lib/.git/a", "gen/a", "../extra/a"):
        write(name)
    bench = sandbox(ShellSettings(writable=("../extra",)), deny=["ApplyPatch(gen/**)"])
    assert await can(bench, "touch new .mevedel/n ~/.cache/c ../extra/b && rm $(mktemp)")
    for name in "~/x ../x .git/x lib/.git/x .mcp.json .mevedel/config.toml gen/a".split():
        assert not await can(bench, f"echo x > {name}"), name
    assert not await can(bench, "mv .mevedel moved")


async def test_a_stopped_command_names_escalate_which_lifts_the_sandbox(sandbox, root):
    bench = sandbox()
    assert "`escalate: true`" in (await bench.bash("d=.git; touch $d/x 2>&1 | cat")).text
    assert "escalate" not in (await bench.bash("echo 1 test failed; exit 1")).text
    assert not (await bench.bash("touch .git/x", escalate=True)).failed


async def test_secrets_and_read_rules_bind_the_command(sandbox, places, home, write):
    names = [".env", "api/id_rsa", "secrets/x", "src/a.private", "asked", home / ".ssh/id"]
    names += [home / "notes/a.txt", places.config / "config.toml", places.state / "rules.txt"]
    paths = [write(name, "hush") for name in names]
    write(".env.example", "fine")
    deny = ["Read(secrets/**)", "Read(*.private)", "Read(~/notes/*.txt)"]
    bench = sandbox(deny=deny, ask=["Read(asked)"])
    for path in paths:
        assert not await can(bench, f"grep hush {path}"), path
        assert not await can(bench, f"chmod 777 {path} || rm {path} || ln {path} link"), path
    assert not await can(bench, "mv src elsewhere")
    assert not await can(bench, "grep -rq hush . ~")
    assert await can(bench, "cat .env.example")
    assert {path.read_text() for path in paths} == {"hush"}


async def test_a_secret_made_later_is_hidden_too(sandbox, write):
    bench = sandbox()
    write("a/b")
    assert await can(bench, "cat a/b")
    write("a/id_rsa")
    assert not await can(bench, "cat a/id_rsa")


@linux_only
async def test_what_is_hidden_does_not_break_everyday_programs(sandbox, root, write):
    for name in (".env", "secrets/x"):
        write(name, "KEY=hush")
    (root / "link").symlink_to("secrets/x")
    write("test_a.py", "def test_dotenv(): assert open('.env').read().startswith('#')")
    bench = sandbox(deny=["Read(secrets/**)"])
    outcome = await bench.bash(f"{sys.executable} -m pytest -q && find . && grep dotenv *.py")
    assert not outcome.failed and "escalate" not in outcome.text
    assert "The sandbox hides .env" in outcome.text


async def test_approval_opens_only_the_path_that_was_asked_about(sandbox, home, write):
    for name in (".env", home / ".ssh/config", home / ".ssh/id", "asked/a", "asked/b.private"):
        write(name, "text ")
    bench = sandbox(ask=["Read(asked/**)"], deny=["Read(*.private)"])
    outcome = await bench.bash("cat .env ~/.ssh/config; f=id; cat ~/.ssh/$f")
    assert "text text cat:" in outcome.text
    assert (await bench.bash("grep -rsl text asked")).text.split("\n")[1:] == ["asked/a"]


async def test_git_takes_hidden_tracked_files_for_unchanged(sandbox, root, write):
    for name in (".env", "secrets/x", "a.txt"):
        write(name, "hush\n")
    subprocess.run("git init -q && git add -A", shell=True, cwd=root, check=True)
    index = (root / ".git/index").read_bytes()
    write("a.txt", "changed\n")
    outcome = await sandbox(deny=["Read(secrets/**)"]).bash("git diff")
    assert not outcome.failed
    assert outcome.text.count("diff --git") == 1
    assert (root / ".git/index").read_bytes() == index


@pytest.mark.parametrize("boundary", ["plan", "read-only"])
async def test_a_boundary_makes_the_workspace_read_only(sandbox, root, write, boundary):
    write(".mevedel/config.toml")
    bench = sandbox()
    assert await can(bench, "ls && rm $(mktemp)", boundary=boundary)
    assert not await can(bench, "touch a || touch .mevedel/a || mkdir ~/a", boundary=boundary)
    assert "cannot be left" in (await bench.bash("touch a", boundary=boundary)).text


async def test_nothing_is_left_in_the_workspace(sandbox, root):
    assert await can(sandbox(deny=["Read(missing/**)", "Edit(gone)"]), "true")
    assert os.listdir(root) == [".git"]


async def test_a_workspace_in_home_keeps_our_settings_safe(sandbox, home):
    places = Places.find(home)
    bench = sandbox(at=places)
    assert await can(bench, "touch note")
    assert not await can(bench, f"mkdir -p {places.config} && touch {places.config}/config.toml")
    assert not await can(bench, f"mv {places.config.parent} moved")


async def test_the_hosts_servers_are_out_of_reach(sandbox):
    bench = sandbox()
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(f"{folder}/an agent", family=socket.AF_UNIX) as unix,
    ):
        for server in (tcp, unix):
            command = connect(server.family.name, server.getsockname())
            assert not await can(bench, command)
            assert await can(bench, command, escalate=True)


@linux_only
async def test_a_confined_command_reaches_a_confined_server(sandbox):
    bench = sandbox()
    started = await bench.bash(f"{sys.executable} -m http.server -b 127.0.0.1", background=True)
    if not bench.launcher.shares_network:
        pytest.skip("namespaces do not nest here")
    assert "reach its ports on localhost" in started.text
    attempt = connect("AF_INET", ("127.0.0.1", 8000))
    assert await can(bench, f"until {attempt}; do sleep .1; done", timeout=30)


def test_the_reason_for_having_no_sandbox(places, tmp_path, monkeypatch):
    assert (
        "sandbox = false"
        in Bench(places, ShellSettings(sandbox=False)).launcher.unconfined_reason()
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "not on PATH" in Bench(places).launcher.unconfined_reason()
    for name in ("bwrap", "sandbox-exec"):
        (tmp_path / name).write_text("#!/bin/sh\necho no namespaces >&2; exit 1")
        (tmp_path / name).chmod(0o755)
    shell = Bench(places).shell
    assert not shell.launcher.sandboxed()
    assert "no namespaces" in shell.launcher.unconfined_reason()


def test_the_macos_profile(places, root, write):
    write('a "b"/x')
    write(".env")
    files = permissions_for(places, sandboxed=False, deny=['Read(a "b"/x)']).files
    text = profile(confine(files, (), changes_workspace=True))
    in_order = [
        "(deny default)",
        f'(allow file-read-data file-read-xattr file-write* (subpath "{root}"))',
        f'(deny file-read-data file-read-xattr file-write* (subpath "{root}/.env"))',
        f'(deny file-write* (subpath "{root}/.git"))',
        f'(deny file-read-data file-read-xattr file-write* (subpath "{root}/a \\"b\\"/x"))',
        f'(deny file-write-unlink (literal "{root}/a \\"b\\""))',
    ]
    assert [line for line in text.split("\n") if line in in_order] == in_order
    assert "(allow network" not in text and "(allow file-read*)" not in text
    assert in_order[1] not in profile(confine(files, (), changes_workspace=False))


async def test_no_command_runs_where_secrets_could_not_be_looked_for(sandbox, root, monkeypatch):
    bench = sandbox()
    monkeypatch.setattr("mevedel_tui.permissions.secret_scan.MAX_SURVEY_SECONDS", 0)
    with pytest.raises(MevedelError, match="was not run"):
        await bench.bash("touch made")
    assert not (root / "made").exists()
