import json
import subprocess
import sys

import pytest

from testkit.scripted_server import Reply, ScriptedServer
from testkit.scripting import call
from tests.support.command_line import mevedel

KEY = "dummy plain words"  # only its login can tell that this is a secret


@pytest.fixture
def logged_in(root, server, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    status, out, err = mevedel("login", server.base_url, cwd=root, stdin=KEY.encode())
    assert status == 0 and "keys.json" in out and KEY not in out + err


def test_a_server_its_key_and_its_model_are_kept_until_forgotten(root, server, home, logged_in):
    assert mevedel("-p", "hi", cwd=root)[:2] == (0, "OK\n")
    assert KEY in str(server.requests[-1].headers)
    assert f"{server.base_url}, with a key" in mevedel("login", "--list", cwd=root)[1]
    assert mevedel("login", "--forget", server.base_url, cwd=root)[0] == 0
    assert "No model is set" in mevedel("-p", "hi", cwd=root)[2]
    assert not any(KEY.encode() in each.read_bytes() for each in home.rglob("*") if each.is_file())


def test_a_kept_key_reaches_no_other_server_by_any_way(root, home, write, logged_in, monkeypatch):
    write("notes.txt", f"remember {KEY} please\n")
    with ScriptedServer() as other:
        monkeypatch.setenv("MEVEDEL_BASE_URL", other.base_url)
        keys = str(next(home.rglob("keys.json")))
        other.enqueue(
            call("Read", file_path="notes.txt"), call("Read", file_path=keys), Reply("OK")
        )
        mevedel("-p", f"is {KEY} mine?", "-m", "m", "--mode", "full-auto", cwd=root)
    last = other.requests[-1]
    assert b"remember [masked" in last.body and KEY not in json.dumps(last.json) + str(last.headers)


def test_start_up_loads_neither_the_keyring_nor_a_key(root, logged_in):
    program = """
import pathlib, sys
from mevedel_tui.launch import Options, launch
opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
assert launch(Options(), pathlib.Path.cwd()).status.model.available
assert "keyring" not in sys.modules and not any("keys.json" in each for each in opened)
"""
    subprocess.run([sys.executable, "-c", program], cwd=root, check=True)
