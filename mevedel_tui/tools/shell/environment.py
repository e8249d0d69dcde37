"""What the model's commands inherit: nothing that looks like a secret, unless the user lists it."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from ...masking.extraction import holds_secret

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
    """The variables for a command of the model's. The names in `passed` may hold `*`."""
    kept = {
        name: value
        for name, value in inherited.items()
        if _matches(name, (*passed, *_NOT_SECRET)) or not _held_back(name, value)
    }
    return _with_whole_git_settings(kept) | _UNATTENDED


def user_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """The variables for the user's own command: all of them, though it has no terminal either."""
    return {**inherited, **_UNATTENDED}


def removed_secrets(inherited: Mapping[str, str], given: Mapping[str, str]) -> list[str]:
    return [name for name in inherited if name not in given and not _matches(name, _REDIRECTING)]


def _with_whole_git_settings(environ: dict[str, str]) -> dict[str, str]:
    """Renumber git's settings, since it refuses to start if one of them is missing."""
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
    return holds_secret(name, value) or _matches(name, _REDIRECTING)


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
