import asyncio
import fcntl
import gzip
import os
import subprocess
import sys
import tracemalloc

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.host.places import Places
from mevedel_tui.host.process import MAX_CAPTURED_BYTES, capture
from mevedel_tui.settings.schema import ShellSettings
from mevedel_tui.storage.artifacts import Artifacts
from mevedel_tui.tools.shell import output as output_module
from mevedel_tui.tools.shell.environment import command_environment
from mevedel_tui.tools.shell.output import cleaned
from mevedel_tui.tools.shell.tool import BashTool, JobTool
from mevedel_tui.values.errors import MevedelError
from tests.support.policies import Bench

# A child that ignores SIGTERM and holds a lock for as long as it lives.
HOLDER = """import fcntl, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
fcntl.flock(held := open("lock", "w"), fcntl.LOCK_EX)
print("holding", flush=True)
open("ready", "w").close()
time.sleep(300)
"""
HOLD = f"{sys.executable} holder.py & until [ -e ready ]; do sleep 0.01; done"
CLIENT = """import asyncio, pathlib, sys
from mevedel_tui.host.places import Places
from mevedel_tui.settings.schema import ShellSettings
from tests.support.policies import Bench
bench = Bench(Places.find(pathlib.Path(sys.argv[1])), ShellSettings(sandbox=sys.argv[2] == "True"))
bench.shown = type("Printer", (), {"append": lambda self, text: print(text, flush=True)})()
asyncio.run(bench.bash(sys.argv[3]))
"""


@pytest.fixture(params=[True, False], ids=["confined", "unconfined"])
async def bench(request, places, write):
    write("holder.py", HOLDER)
    made = Bench(places, ShellSettings(sandbox=request.param))
    if request.param and not made.launcher.sandboxed():
        pytest.skip(made.launcher.unconfined_reason())
    yield made
    await made.shell.close()


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


def holder_is_gone(root):
    with open(root / "lock") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def artifact(bench):
    (path,) = Artifacts(bench.session.folder / "artifacts").published().values()
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


async def test_a_short_last_line_is_the_verdict_of_a_command_that_does_more_than_read(bench):
    assert (await bench.bash("touch a; echo ..; echo 2 passed")).summary == "2 passed"
    verdict = "1993 passed, 24 skipped, 31000 deselected, 1 xfailed in 3.84s"
    assert (await bench.bash(f"touch a; echo ==== {verdict} ====")).summary[:23] == verdict[:23]


async def test_both_streams_come_in_order_with_no_stdin(bench, root):
    outcome = await bench.bash("pwd; echo err >&2; cat; printf end")
    assert (outcome.text, outcome.summary) == (f"{root}\nerr\nend", "3 lines")
    assert "".join(bench.shown) == outcome.text == artifact(bench).decode()


async def test_a_failure_is_an_error_with_its_output(bench):
    outcome = await bench.bash("echo bad; exit 3")
    assert (outcome.text, outcome.failed) == ("Error: exit code 3\nbad", True)


async def test_an_unfinished_line_is_shown_while_the_command_runs(bench, write):
    call = asyncio.create_task(bench.bash("printf ..; until [ -e go ]; do sleep .01; done; echo ."))
    await until(lambda: bench.shown == [".."])
    write("go")
    assert (await call).text == "..."
    assert "".join(bench.shown) == "...\n"


async def test_a_time_out_keeps_the_output(bench):
    outcome = await bench.bash("echo begun; sleep 300", timeout=2)
    assert outcome.text.startswith("Error: the command timed out after 2 s.")
    assert outcome.text.endswith("begun")


async def test_an_interrupt_ends_the_whole_group(bench, root):
    call = asyncio.create_task(bench.bash(f"{HOLD}; wait"))
    await until(lambda: bench.shown)
    assert not holder_is_gone(root)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await until(lambda: holder_is_gone(root))


async def test_a_child_that_holds_the_pipes_does_not_hang_the_call(bench, root):
    outcome = await bench.bash(HOLD)
    assert not outcome.failed
    assert "`background`" in outcome.text
    await until(lambda: holder_is_gone(root))


@pytest.mark.parametrize("confined", [True, False])
async def test_children_end_when_the_client_is_killed(root, write, confined, pytestconfig):
    write("holder.py", HOLDER)
    arguments = [sys.executable, "-c", CLIENT, root, str(confined), f"{HOLD}; wait"]
    with subprocess.Popen(arguments, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE) as client:
        said = client.stdout.readline()
        client.kill()
    assert said == b"holding\n"
    await until(lambda: holder_is_gone(root))


async def test_long_output_gives_its_ends_and_an_artifact(bench):
    outcome = await bench.bash("seq 200000")
    assert outcome.text.startswith("1\n2\n")
    assert "\n200000\n[The whole output, 200,000 lines, is in artifact://bash-" in outcome.text
    assert len(outcome.text) < 25_000
    assert artifact(bench).split() == [b"%d" % n for n in range(1, 200_001)]


async def test_a_flood_takes_bounded_memory_and_disk(bench, monkeypatch):
    monkeypatch.setattr(output_module, "MAX_KEPT_BYTES", 1 << 20)
    tracemalloc.start()
    outcome = await bench.bash("yes | tr -d '\\n' | head -c 40000000")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15_000_000
    assert "Only the first 1 MiB" in outcome.text
    assert len(artifact(bench)) == 1 << 20


async def test_output_is_cleaned(bench):
    outcome = await bench.bash(r"printf '\e[31mred\e[0m\e]0;t\a\r\n1%%\r9%%\rdone\n\377\0é'")
    assert outcome.text == "red\ndone\n\ufffd␀é"
    assert "\x1b" not in "".join(bench.shown)


@given(st.text("a\n\r\b\x1b[]0;mG\x07\\\x9b"))
def test_no_control_character_survives(text):
    assert cleaned(text).replace("\n", "").isprintable()


async def test_secrets_are_not_inherited_unless_listed(bench, monkeypatch):
    for name in ("OPENAI_API_KEY", "NPM_TOKEN", "PLAIN"):
        monkeypatch.setenv(name, "v")
    command = "echo ${OPENAI_API_KEY:-none} ${NPM_TOKEN:-none} $PLAIN"
    assert (await bench.bash(command)).text == "none none v"
    bench.launcher.configure(ShellSettings(sandbox=False, pass_env=("NPM_*",)))
    assert (await bench.bash(command)).text == "none v v"


def test_what_looks_like_a_secret():
    secret = "AWS_SECRET_ACCESS_KEY GH_TOKEN PGPASSWORD MYSQL_PWD api_key BASH_ENV".split()
    plain = "PATH PWD GIT_AUTHOR_NAME SSH_AUTH_SOCK TOKENIZERS_PARALLELISM KEYTIMEOUT".split()
    inherited = dict.fromkeys(secret + plain, "v") | {"DATABASE_URL": "postgres://me:pw@db/x"}
    assert command_environment(inherited, ()).keys() & inherited.keys() == set(plain)


def test_the_value_decides_where_a_name_could_be_a_settings():
    ordinary = "MAX_TOKENS=4096 TOKEN_LIMIT=100 SORT_KEY=created_at AUTH_MODE=oauth2 USE_AUTH=true"
    ordinary += " AUTH_URL=https://example.com/login PASSWORD_FILE=/run/secrets/db"
    secret = "STRIPE_KEY=word DB_PASSWORD_PROD=word GH_TOKEN_WORK=7fK2mQ9xTz4L API_KEYS=a1b2c3d4"
    secret += " WEBHOOK_URL=https://example.com/T0A1/x9Yz8 CACHE_KEY=9f86d081884c7d65"
    secret += " DB_PASS_PROD=swordfish TOKEN_CI=correct-horse"
    ordinary += " TOKEN_URL=https://example.com/oauth"
    inherited = dict(pair.split("=") for pair in f"{ordinary} {secret}".split())
    given = command_environment(inherited, ())
    assert [f"{name}={given[name]}" for name in inherited if name in given] == ordinary.split()


def test_gits_numbered_settings_stay_whole_without_the_secret_one():
    settings = [("url.x.insteadOf", "https://me:made-up-password@host/"), ("user.name", "Me")]
    inherited = {"GIT_CONFIG_COUNT": "2", "PATH": os.environ["PATH"]}
    for at, (key, value) in enumerate(settings):
        inherited |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
    env = command_environment(inherited, ())
    listed = subprocess.check_output(["git", "config", "--list"], env=env, cwd="/", text=True)
    assert "user.name=Me" in listed and "made-up" not in listed


async def test_a_removed_variable_is_named_only_where_it_explains_a_failure(bench, monkeypatch):
    monkeypatch.setenv("NPM_TOKEN", "made-up-0123456789")
    assert (
        "NPM_TOKEN. The user can list it in `pass_env`"
        in (await bench.bash("set -u; echo $NPM_TOKEN")).text
    )
    assert "pass_env" not in (await bench.bash("echo broken; exit 1")).text


async def test_a_search_that_finds_nothing_is_no_error(bench, write):
    write(".env")
    outcome = await bench.bash("grep absent holder.py")
    assert (outcome.text, outcome.failed) == ("Exit code 1\n(no output)", False)


@pytest.mark.parametrize("sandbox", [True, False])
async def test_commands_go_on_once_the_working_folder_is_deleted(root, write, sandbox):
    places = Places.find(write("feature/a").parent)
    bench = Bench(places, ShellSettings(sandbox=sandbox))
    assert f"commands start in {root}." in (await bench.bash("cd .. && rm -r feature")).text
    assert (await bench.bash("pwd")).text.startswith(f"{root}\n")
    assert not (await bench.shell.run_for_user("ls", bench.shown.append)).failed
    await bench.shell.close()


async def test_a_known_read_only_command_cannot_write(bench, root, write):
    if not bench.launcher.sandboxed():
        pytest.skip("only a sandbox can hold it to that")
    write("differ", "#!/bin/sh\ntouch written").chmod(0o755)
    script = "git init -q; git add -A; git config diff.external ./differ; echo >> holder.py"
    subprocess.run(script, shell=True, cwd=root, check=True)
    assert "Read-only file system" in (await bench.bash("git diff")).text
    assert not (root / "written").exists()


async def test_the_users_own_command_has_their_shell_and_variables(bench, write, monkeypatch):
    shell = write("own-shell", '#!/bin/sh\nWHICH=own exec sh "$@"')
    shell.chmod(0o755)
    monkeypatch.setenv("SHELL", str(shell)), monkeypatch.setenv("GH_TOKEN", "made-up-0123456789")
    outcome = await bench.shell.run_for_user("echo $WHICH ${#GH_TOKEN}", bench.shown.append)
    assert outcome.text == "own 18"


async def test_a_job_is_checked_listed_and_stopped(bench, root, write):
    command = f"{HOLD}; until [ -e go ]; do sleep .01; done; echo more"
    assert (await bench.bash(command, background=True)).text.startswith("Job 1: running.")
    (job,) = bench.shell.jobs
    await until(lambda: "holding" in job.tail())
    await bench.job(id=1)
    write("go")
    await until(lambda: "more" in job.tail())
    assert (await bench.job(id=1)).text == "Job 1: running.\nmore"
    assert (await bench.job()).text.startswith("Job 1: running: ")
    assert (await bench.job(id=1, stop=True)).text == "Job 1: stopped.\n(no new output)"
    await until(lambda: holder_is_gone(root))
    assert len(bench.changes) == 2


async def test_a_job_can_be_waited_for(bench):
    await bench.bash("exit 2", background=True)
    assert (await bench.job(id=1, wait=20)).text.startswith("Error: Job 1: exit code 2.")


async def test_closing_ends_the_jobs_and_leaks_no_descriptor(bench):
    await asyncio.to_thread(bench.launcher.sandboxed)
    before = len(os.listdir("/dev/fd"))
    await bench.bash("sleep 300", background=True)
    await bench.shell.close()
    assert not bench.shell.jobs[0].running
    assert len(os.listdir("/dev/fd")) <= before


@pytest.mark.parametrize(
    "arguments",
    [{"command": " "}, {"command": "a\0"}, {"command": "a" * 200_000}]
    + [{"command": "ls", "timeout": value} for value in (0, 120_000, "soon")],
)
async def test_bad_arguments_run_nothing(places, arguments):
    with pytest.raises(MevedelError):
        await Bench(places).bash(**arguments)


async def test_an_unknown_job_is_an_error(places):
    with pytest.raises(MevedelError, match="no job 7"):
        await Bench(places).job(id=7)


async def test_the_users_own_command_is_not_confined(bench, home):
    outcome = await bench.shell.run_for_user("touch ~/mine", bench.shown.append)
    assert not outcome.failed
    assert (home / "mine").exists()


def test_the_descriptions_are_cheap():
    specs = [{"type": "function", "function": tool(None).spec} for tool in (BashTool, JobTool)]
    assert len(msgspec.json.encode(specs)) < 1_100


async def test_capture_keeps_the_streams_apart_and_bounded(root):
    done = await capture("cat; echo e >&2; exit 2", cwd=root, stdin=b"x" * 2_000_000, timeout=20)
    assert (done.status, done.stderr) == (2, "e\n")
    assert done.stdout.count("x") == MAX_CAPTURED_BYTES
    assert done.stdout.endswith("more bytes were left out]")


async def test_capture_times_out(root):
    assert (await capture("sleep 300 & wait", cwd=root, stdin=b"", timeout=0.1)).status is None


async def test_a_vanished_folder_is_a_clear_error(root):
    with pytest.raises(MevedelError, match="could not be started"):
        await capture("true", cwd=root / "gone", stdin=b"", timeout=1)
