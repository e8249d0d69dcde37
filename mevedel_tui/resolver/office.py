"""Word, Excel and PowerPoint files, and their OpenDocument kin, as Markdown. Blocking.

The converter runs in a process of its own, with bounds on time and memory. No look at the file
could stand in for those: a sheet of 50 KB can repeat one long string into gigabytes.
"""

import re
import subprocess
import sys

from .errors import MediaError

MAX_OFFICE_SECONDS = 10
MAX_OFFICE_MEMORY_BYTES = 1024 * 1024 * 1024
MAX_MARKDOWN_BYTES = 16 * 1024 * 1024

_CONTAINERS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # zip, and that of old and of encrypted files
_NAME = re.compile(r"\.((doc|xls|ppt|pps)[xm]?|od[tsp])\Z", re.IGNORECASE)
# Code, in which a backslash is itself, or an escape. A bar between spaces would end a table's cell.
_ESCAPE = re.compile(
    r"(?P<code>(?m:^(?P<fence>`{3,}+)\w*\n(?s:.)*?^(?P=fence)$)"
    r"|(?<!`)(?P<ticks>`++)(?:(?! \| ).){1,1000}?(?<!`)(?P=ticks)(?!`))"
    r"|(?!(?<= )\\\| )\\(?P<mark>[!-/:-@\[-`{-~])|(?P<ampersand>&)amp;"
)
_ENCRYPTED, _DAMAGED, _OVER_A_LIMIT = 3, 4, 5
_CONVERTER = f"""
import contextlib, resource, sys
sys.path[:] = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
with contextlib.suppress(ValueError, OSError):
    resource.setrlimit(resource.RLIMIT_DATA, ({MAX_OFFICE_MEMORY_BYTES},) * 2)
import anydoc
try:
    text = anydoc.to_markdown_bytes(sys.stdin.buffer.read(), ocr="reject")
except anydoc.EncryptedError:
    sys.exit({_ENCRYPTED})
except (anydoc.ResourceLimitError, MemoryError):
    sys.exit({_OVER_A_LIMIT})
except anydoc.ConvertError:
    sys.exit({_DAMAGED})
sys.stdout.buffer.write(text[:{MAX_MARKDOWN_BYTES + 1}].encode())
"""


def is_office_name(name: str) -> bool:
    return _NAME.search(name) is not None


def is_office(name: str, head: bytes) -> bool:
    """The name counts too, since much else is a zip file."""
    return head.startswith(_CONTAINERS) and is_office_name(name)


def office_markdown(data: bytes, name: str) -> str:
    libraries = [folder for folder in sys.path if folder]  # a worker's are on no default path
    command = [sys.executable, "-I", "-S", "-c", _CONVERTER, *libraries]
    too_large = MediaError(f"{name} unpacks to too much to convert. Read a part with a command.")
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, cwd="/", timeout=MAX_OFFICE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise too_large from None
    status = done.returncode  # a signal ends it when its memory runs out
    if status < 0 or status == _OVER_A_LIMIT or len(done.stdout) > MAX_MARKDOWN_BYTES:
        raise too_large
    if status == _ENCRYPTED:
        raise MediaError(f"{name} is encrypted. Save a copy without the password.")
    if status == _DAMAGED:
        raise MediaError(f"{name} is a damaged document. Save or download it again.")
    if status:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise MediaError(f"{name} could not be converted: {cause[:200]}")
    return _unescaped(done.stdout.decode().replace("\0", "␀"))


def _unescaped(markdown: str) -> str:
    """The document's own characters, or a secret with a `*` in it would not be known and masked."""
    return _ESCAPE.sub(lambda found: found["code"] or found["mark"] or found["ampersand"], markdown)
