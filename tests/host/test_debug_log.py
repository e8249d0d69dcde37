import asyncio
import gc
import stat
import subprocess
import sys
import threading

import pytest

from mevedel_tui.host import debug_log
from mevedel_tui.host.debug_log import catch_stray_faults, log_fault, never_log
from testkit.scripting import until


@pytest.fixture
def log(places):
    return places.user_state / "debug.log"


def fail(text="broken"):
    raise RuntimeError(text)


def fault(text="broken"):
    with pytest.raises(RuntimeError) as caught:
        fail(text)
    return caught.value


def test_a_fault_leaves_its_traceback_in_a_private_log_that_the_message_names(log):
    message = log_fault(fault())
    assert message == f"mevedel hit a bug: RuntimeError('broken'). The traceback is in {log}."
    assert "in fail\n" in log.read_text()
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_no_key_reaches_the_log_or_the_message(log, monkeypatch):
    keys = ["Zq81xLm02PwT77aKd9", "typed-Key-5521", "ghp_" + "a1B2c3D4e5F6" * 3, "from-a-file"]
    monkeypatch.setenv("SOME_API_KEY", keys[0])
    never_log(keys[1])
    message = log_fault(fault(" ".join(keys)), lambda text: text.replace(keys[3], "[masked]"))
    assert [key for key in keys if key in message + log.read_text()] == []


def test_the_oldest_faults_make_room(log, monkeypatch):
    monkeypatch.setattr(debug_log, "MAX_DEBUG_LOG_BYTES", 40_000)
    for text in ("oldest", "long " * 100_000, "long " * 100_000, "newest"):
        log_fault(fault(text))
    assert log.stat().st_size <= 40_000
    assert "oldest" not in log.read_text()
    assert "RuntimeError: newest" in log.read_text()


def test_a_log_that_cannot_be_written_does_not_hide_the_fault(log):
    log.mkdir(parents=True)
    assert "RuntimeError('broken'). The debug log cannot be written" in log_fault(fault())


async def test_faults_that_nothing_waits_for_are_reported(monkeypatch):
    async def task():
        fail("task")

    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    faults, loop = [], asyncio.get_running_loop()
    catch_stray_faults(faults.append)
    await asyncio.wait([loop.create_task(task())])
    loop.call_soon(fail, "callback")
    threading.Thread(target=fail, args=["thread"]).start()
    await until(lambda: gc.collect() >= 0 and len(faults) == 3)
    assert sorted(map(str, faults)) == ["callback", "task", "thread"]


def test_a_crash_names_the_log_and_prints_no_traceback(root, log):
    crash = "from mevedel_tui import cli; cli.parser = None; raise SystemExit(cli.main())"
    done = subprocess.run([sys.executable, "-c", crash], cwd=root, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("mevedel hit a bug: TypeError")
    assert done.stderr.endswith(f"The traceback is in {log}.\n")
    assert "Traceback (most recent call last)" in log.read_text()
