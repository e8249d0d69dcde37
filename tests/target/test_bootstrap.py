"""Setting up on targets that have nothing of ours, behind local prefixes."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import packages_distributions

import grimp
import pytest

from mevedel_tui.target.remote.bootstrap import archives, contents
from mevedel_tui.target.remote.bootstrap.start import LIBRARIES
from mevedel_tui.target.remote.channel import MARKER
from mevedel_tui.target.remote.destination import RemoteDestination
from mevedel_tui.target.remote.transport import start_worker
from mevedel_tui.values.errors import MevedelError
from testkit.scripting import call, patch
from tests.support.client import running
from tests.support.command_line import mevedel

pytestmark = pytest.mark.usefixtures("packed")
PLATFORM = f"{platform.system()}-{platform.machine()}".lower()
TOOLS = "sh cat chmod head id mkdir mv rm touch uname tar sha256sum".split()
ISOLATES = subprocess.run("unshare -mn true", shell=True, capture_output=True).returncode == 0
isolated = pytest.mark.skipif(not ISOLATES, reason="needs Linux and root")


@pytest.fixture
def far(tmp_path):
    """The target's home."""
    (folder := tmp_path / "far away").mkdir()
    return folder


@pytest.fixture
def store(far):
    return far / ".local/share/mevedel/remote"


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Put a script first on PATH."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def create(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return create


@pytest.fixture
def bare(tmp_path):
    """A root with busybox and nothing else: no Python, no bash and no C library."""
    if not (ISOLATES and shutil.which("busybox") and shutil.which("bwrap")):
        pytest.skip("needs a static busybox, bubblewrap and root")
    root = tmp_path / "bare"
    for folder in ("bin", "tmp", "home/project"):
        (root / folder).mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), root / "bin")
    for applet in TOOLS:
        (root / "bin" / applet).symlink_to("busybox")
    return root


def into(root):
    variables = "--clearenv --setenv HOME /home --setenv PATH /bin"
    return f"bwrap --bind {root} / --dev /dev --proc /proc --unshare-net --chdir / {variables}"


def at(far, script="", *before):
    """A prefix that runs `script`, and then its command, with `far` for a home."""
    return shlex.join([*before, "env", f"HOME={far}", "sh", "-c", f'{script}\nexec "$@"', "-"])


def mounted(far, options):
    mounts = f'mount -t tmpfs -o {options} home "$HOME"; mount -t tmpfs spare /var/tmp'
    return at(far, mounts, "unshare", "-mn")


def start(via):
    """Start a worker, and see that it answers."""
    process = start_worker(RemoteDestination.parse("", via), may_prompt=False)
    with process.stdin, process.stdout:
        greeting = process.stdout.read(len(MARKER))
    last_words = process.end()
    assert greeting == MARKER, last_words


def parts(store):
    return {each.name.split("-")[0]: each for each in store.iterdir()}


async def test_a_root_with_no_python_is_brought_one(bare, home, model):
    (bare / "home/project/a.txt").write_text("attached_marker\n")
    there = RemoteDestination.parse("project", into(bare))
    async with running(home, model, remote=there, mode="full-auto", allow=("Bash",)) as client:
        steps = patch("*** Add File: b.txt", "+searched_marker"), call("Grep", pattern="searched_")
        await client.send("see @a.txt", *steps, call("Bash", command="echo $((6 * 7))"), "ok")
        assert "attached_marker" in client.sent and "b.txt:1:searched_marker" in client.sent
        assert "need bash. Install it on" in client.results[-1].text
        listed = subprocess.check_output(["ldd", "/bin/bash"], text=True)
        for file in ("/bin/bash", *re.findall(r"/\S+", listed)):
            (bare / file[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, bare / file[1:])
        await client.send("again", call("Bash", command="echo $((6 * 7)) $LD_LIBRARY_PATH."), "ok")
        assert "42 ." in client.results[-1].text
    assert "runtime" in parts(bare / "home/.local/share/mevedel/remote")


def test_each_part_is_uploaded_once_and_mended_and_cleared_away_by_itself(far, store, program):
    program("python3", f'exec {os.path.realpath(sys.executable)} "$@"')
    with ThreadPoolExecutor() as clients:
        list(clients.map(start, [at(far, "printf 'Welcome\\0, no newline'")] * 2))
    first = parts(store)
    assert len(list(store.iterdir())) == 3 and set(first) == {"worker", "libraries", "start"}
    assert first["worker"].name == f"worker-{archives.worker().sha256[:32]}"
    inode = first["libraries"].stat().st_ino

    program("head", "exit 1")  # so that nothing can be uploaded
    start(at(far))

    program("head", f'exec {shutil.which("head", path=os.defpath)} "$@"')
    (first["worker"] / "mevedel_tui/__init__.py").write_text("raise SystemExit")
    for name, days in (("worker-old", 31), ("worker-recent", 29)):
        (store / name).mkdir()
        os.utime(store / name, (0, store.stat().st_mtime - days * 24 * 3600))
    start(at(far))
    assert set(store.iterdir()) == {*first.values(), store / "worker-recent"}
    assert first["libraries"].stat().st_ino == inode


@pytest.mark.parametrize("head", ["dd bs=1000 count=1", 'PATH=/bin:/usr/bin head "$@" | tr a b'])
def test_a_cut_or_altered_upload_leaves_nothing(far, store, program, head):
    program("head", head)
    with pytest.raises(MevedelError, match="the upload was damaged"):
        start(at(far))
    assert list(store.iterdir()) == []


def test_another_platform_takes_the_archive_that_is_named_for_it(far, program, configure, tmp_path):
    program("uname", '[ "$1" = -s ] && echo Linux || echo riscv64')
    for name in ("python3", f"python3.{sys.version_info.minor}", "mevedel"):
        program(name, "echo too old >&2; exit 1")
    program("mevedel", "")
    with pytest.raises(MevedelError, match=r"it is linux-riscv64.* remote.runtimes.linux-riscv64"):
        start(at(far))

    configure(f'remote.runtimes.linux-riscv64 = "{tmp_path}/python.tar.xz"')
    with pytest.raises(MevedelError, match=r"python\.tar\.xz, which is not a file"):
        start(at(far))

    program("python3", f'exec {sys.executable} "$@"')
    with tarfile.open(tmp_path / "python.tar.xz", "w:xz") as archive:
        archive.add(tmp_path / "bin/python3", "python/bin/python3")
    program("python3", "exit 1")
    start(at(far))


@isolated
def test_a_full_disk_is_named(far):
    with pytest.raises(MevedelError, match=r"(?s)unpacked in .*far away.*Make room.*No space left"):
        start(mounted(far, "size=100k"))


@isolated
@pytest.mark.parametrize("options", ["noexec", "ro"])
def test_a_home_that_cannot_hold_programs_is_passed_over(far, program, options):
    program("head", "exit 1")  # the upload need not be made, once it is known where it would go
    with pytest.raises(MevedelError, match="unpacked in /var/tmp/mevedel-0"):
        start(mounted(far, options))


@pytest.mark.parametrize("tool", ["tar", "sha256sum", "head"])
def test_a_missing_tool_is_named(far, tool):
    for other in {*TOOLS} - {tool}:
        (far / other).symlink_to(shutil.which(other))
    with pytest.raises(MevedelError, match=f"it has no `{tool}`. Install"):
        start(at(far, "PATH=$HOME"))


@pytest.mark.parametrize(
    ("via", "told"),
    [
        ("no-such-program -i", "Cannot run no-such-program here"),
        ("sh -c 'echo No such container >&2' -", "Cannot reach .*: No such container"),
        ("sh -c 'exec \"$@\" </dev/null' -", "ended before a shell there had answered"),
    ],
)
def test_a_prefix_that_leads_nowhere_says_why(via, told):
    with pytest.raises(MevedelError, match=told):
        start(via)


@pytest.mark.parametrize("remote", ["-oProxyCommand=x:a", "me@-x:a", "host"])
def test_a_name_is_never_taken_for_an_option(remote):
    with pytest.raises(MevedelError, match="--remote takes"):
        RemoteDestination.parse(remote)


@pytest.mark.parametrize("engine", ["docker", "podman"])
def test_doctor_checks_a_container_and_gives_it_no_key(engine, far, workers, program, home, model):
    (far / 'it\'s a "project"').mkdir()
    entry = f"env >{far.parent}/seen; exec env HOME='{far}' XDG_DATA_HOME={workers} \"$4\""
    program(engine, f'[ "$1 $2 $3" = "exec -i app" ] || exit; {entry}')
    status, out, _ = mevedel("doctor", "--remote", f'{engine}:app:it\'s a "project"', cwd=home)
    assert status == 0 and f'{far}/it\'s a "project" on app' in out and PLATFORM in out
    assert f"ok   sessions   {far}" in out and "ok   bash" in out
    assert "dummy-key" not in (far.parent / "seen").read_text()


def test_doctor_names_a_missing_folder(far, workers, home, model):
    via = at(far, f"export XDG_DATA_HOME={workers}")
    status, out, _ = mevedel("doctor", "--via", via, "--remote", "gone", cwd=home)
    assert status == 1 and f"FAIL remote     Cannot work in {far}/gone" in out


def test_the_libraries_are_all_that_the_worker_imports_and_nothing_of_the_clients(tmp_path):
    graph = grimp.build_graph("mevedel_tui", include_external_packages=True, cache_dir=None)
    served = graph.find_descendants("mevedel_tui.target") - {
        module for module in graph.modules if ".remote." in module
    }
    served.add("mevedel_tui.target.remote.worker")
    imported = set().union(*map(graph.find_upstream_modules, served))
    imported.remove("keyring")  # a sign-in stays with the client
    with tarfile.open(archives.libraries().path) as archive:
        archive.extractall(tmp_path, filter="data")
    brought = {each.name for each in (tmp_path / LIBRARIES).iterdir()}
    of_the_client = graph.modules - imported - {"socksio"}  # which httpx imports for the worker
    assert "msgspec" in brought and sorted(brought & of_the_client) == []
    paths = [str(tmp_path / LIBRARIES), str(contents.PACKAGE.parent)]
    names = sorted(imported.intersection(packages_distributions()) | {"mevedel_tui.mcp.connection"})
    code = f"import sys; sys.path += {paths}; import {', '.join(names)}"
    subprocess.run([sys.executable, "-I", "-S", "-c", code], check=True)


def test_a_prefix_gets_the_variables_that_it_needs_and_the_worker_gets_none(
    far, workers, home, model, configure, monkeypatch
):
    configure("[remote]\npass_env = ['GATEWAY_*']")
    for name in ("KUBECONFIG", "GATEWAY_NAME", "UNRELATED", "DOCKER_HOST"):
        monkeypatch.setenv(name, "of_the_client")
    before = "env", f"XDG_DATA_HOME={workers}", "DOCKER_HOST=of_the_prefix"
    via = at(far, "env > ~/seen", *before)
    model.enqueue(call("Bash", command="env"))
    words = "--via", via, "--remote", "", "--mode", "full-auto", "--allow", "Bash", "-p", "go"
    assert mevedel(*words, cwd=home)[0] == 0
    seen = re.findall(r"(\w+)=of_the_client", (far / "seen").read_text())
    assert sorted(seen) == ["GATEWAY_NAME", "KUBECONFIG"]
    body = model.requests[-1].body
    assert b"of_the_prefix" in body and b"of_the_client" not in body and b"KUBECONFIG" not in body
