"""What the model's commands inherit: nothing that looks like a secret, unless the user lists it."""

import os
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

_SECRET_WORDS = r"SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY"
_SECRET_NAME = (
    rf"{_SECRET_WORDS}|TOKEN$|(^|_)(KEY|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK|JWT)$"
    r"|_PWD$|^(OP|BW)_SESSION"
)
# Names such as `MAX_TOKENS`, `SORT_KEY` and `PASSWORD_FILE`, where the value decides.
_DOUBTFUL_NAME = r"TOKEN(?!IZ)|(^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK|JWT)(_|$)"
_SETTING_NAME = (
    r"(^|_)(SORT|PARTITION|PRIMARY|FOREIGN|RANGE|CACHE|GROUP|INDEX|ROUTING|PROJECT|PUBLIC)_KEY$"
    r"|_(FILE|PATH|DIR|NAME|MODE|TYPE|LENGTH|TTL|BACKEND|PROVIDER)$"
)
_ORDINARY_PIECE = r"\d{0,7}|([A-Z]?[a-z]{1,15}|[A-Z]{1,15})\d{0,3}"  # a number, or a word
_SWITCHES = ("", "0", "1", "true", "false", "yes", "no", "on", "off")
_SECRET_VALUE = r"://[^/\s:@]*:[^/\s@]+@|-----BEGIN [A-Z ]*PRIVATE|^(sk-|gh[pousr]_|xox.-)[\w-]{16}"
_SECRET_VALUE += r"|(?i:^(authorization: *\w+|bearer) \S)"
# A path to the agent, which the sandbox hides and an escalated `git push` needs.
_NOT_SECRET = ("SSH_AUTH_SOCK",)
# With these, bash would run something other than the command that was judged.
_REDIRECTING = ("BASH_ENV", "BASH_FUNC_*", "CDPATH", "GLOBIGNORE", "SHELLOPTS", "BASHOPTS")
_UNATTENDED = {
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "PYTHONUNBUFFERED": "1",
}


def command_environment(inherited: Mapping[str, str], passed: Sequence[str]) -> dict[str, str]:
    """`passed` holds names, which may have `*` in them."""
    kept = {
        name: value
        for name, value in inherited.items()
        if _listed(name, (*passed, *_NOT_SECRET)) or not _held_back(name, value)
    }
    return _with_whole_git_settings(kept) | _UNATTENDED


def user_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """All of it, for the user's own command, though that has no terminal either."""
    return {**inherited, **_UNATTENDED}


def removed_secrets(inherited: Mapping[str, str], given: Mapping[str, str]) -> list[str]:
    return [name for name in inherited if name not in given and not _listed(name, _REDIRECTING)]


def _with_whole_git_settings(environ: dict[str, str]) -> dict[str, str]:
    """Git refuses to start if one of its numbered settings is missing, so they are renumbered."""
    if "GIT_CONFIG_COUNT" not in environ:
        return environ
    count = int(environ["GIT_CONFIG_COUNT"]) if environ["GIT_CONFIG_COUNT"].isdecimal() else 0
    pairs = [
        (environ.pop(f"GIT_CONFIG_KEY_{at}", None), environ.pop(f"GIT_CONFIG_VALUE_{at}", None))
        for at in range(min(count, len(environ)))
    ]
    whole = [(key, value) for key, value in pairs if key is not None and value is not None]
    for at, (key, value) in enumerate(whole):
        environ |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
    return environ | {"GIT_CONFIG_COUNT": str(len(whole))}


def _held_back(name: str, value: str) -> bool:
    return _is_secret(name, value) or _listed(name, _REDIRECTING)


def _is_secret(name: str, value: str) -> bool:
    if re.search(_SECRET_VALUE, value):
        return True
    name = name.upper()
    if name.startswith("GIT_CONFIG_KEY_") or value.lower() in _SWITCHES:
        return False
    if re.search(_SECRET_NAME, name) and not re.search(_SETTING_NAME, name):
        return True
    doubtful = re.search(f"{_SECRET_WORDS}|{_DOUBTFUL_NAME}", name)
    return bool(doubtful) and not _is_ordinary(value)


def _is_ordinary(value: str) -> bool:
    """Whether it is a path, or is made of words and small numbers, as a setting is."""
    pieces = re.split(r"[-_.,:/~ ]", value)
    plain = all(re.fullmatch(_ORDINARY_PIECE, piece) for piece in pieces)
    return plain or (os.path.isabs(value) and os.path.exists(value))


def _listed(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
