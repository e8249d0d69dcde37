"""The real process gives the same results whatever the locale's encoding is."""

import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture(params=["C", "ISO-8859-1", "KOI8-R"])
def locale(request, tmp_path):
    if request.param == "C":
        return {"LC_ALL": "C", "PYTHONUTF8": "0"}
    name = f"en_US.{request.param}"
    build = ["localedef", "-c", "-i", "POSIX", "-f", request.param, tmp_path / name]
    if shutil.which("localedef"):
        subprocess.run(build, capture_output=True)
    if not (tmp_path / name / "LC_CTYPE").exists():
        pytest.skip("no locale can be built here")
    return {"LC_ALL": name, "LOCPATH": str(tmp_path)}


def grep(root, locale, pattern):
    command = [sys.executable, "-m", "mevedel_tui", "resource", "grep", pattern, "."]
    done = subprocess.run(command, cwd=root, env=os.environ | locale, capture_output=True)
    return (done.stdout + done.stderr).decode().strip()


def test_patterns_names_and_results_are_unicode(root, write, locale):
    write("état.txt", "built ✓ ©\n")
    assert grep(root, locale, "✓".encode()) == "état.txt:1:built ✓ ©"
    if encoding := locale["LC_ALL"].partition(".")[2]:
        assert grep(root, locale, "©".encode(encoding)) == "état.txt:1:built ✓ ©"
