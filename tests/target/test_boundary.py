"""Above the target, no code touches a file or starts a program, except for the client's own.

import-linter keeps the layers that do so out of reach. This finds the calls that need no import.
"""

import ast
import re
from pathlib import Path

import mevedel_tui

PACKAGE = Path(mevedel_tui.__file__).parent
ABOVE = """app.py cli.py headless.py inline subcommands widgets ui commands session conversation
completion providers""".split()
CLIENTS_OWN = {
    "cli.py": "the terminal",
    "providers/known_models/__init__.py": "the catalogue that ships with the package",
    "providers/local.py": "the embedded model",
    "providers/model_download.py": "the embedded model's file",
    "subcommands/doctor.py": "the user's own settings file",
    "ui/browser/actions.py": "a temporary copy for the external editor",
    "ui/composer/external_editor.py": "the external editor",
}
FILE_AND_PROCESS_CALLS = set(
    """open read_text read_bytes write_text write_bytes touch mkdir makedirs unlink rmdir rmtree
    chmod exists lexists is_file isfile is_dir isdir is_symlink islink stat lstat resolve realpath
    readlink iterdir listdir scandir glob rglob absolute command_folder require_root
    Popen check_output system execv execvp posix_spawn create_subprocess_exec
    create_subprocess_shell""".split()
)
NO_FILE = r"os\.devnull|BytesIO|(self|browser|menu)\.open\("


def reaching_out(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            if name in FILE_AND_PROCESS_CALLS and not re.search(NO_FILE, ast.unparse(node)):
                yield name


def test_only_the_clients_own_modules_touch_files_or_start_programs():
    paths = (p for top in ABOVE for p in (PACKAGE / top, *(PACKAGE / top).rglob("*.py")))
    calls = {
        str(path.relative_to(PACKAGE)): found
        for path in paths
        if path.is_file() and (found := sorted(set(reaching_out(path.read_text()))))
    }
    assert calls.keys() == CLIENTS_OWN.keys(), calls
