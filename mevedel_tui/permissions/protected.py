"""The paths that ask in every mode: secrets, and files that change what later runs.

Names are compared without case, since `.GIT/config` is `.git/config` on a Mac.
"""

import os
import re
from collections.abc import Container
from functools import cached_property
from pathlib import Path

from ..workspace.places import Places

_SECRET_NAMES = (
    r"\.env([._-][^/]*)?|[^/]*\.env|\.envrc|\.netrc|\.pgpass|\.pypirc|\.git-credentials"
    r"|id_(rsa|dsa|ecdsa|ed25519)([_-][^/.]*)?|[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|kdbx)"
    r"|credentials\.json|service[_-]?account[^/]*\.json"
)
_PUBLIC_NAMES = (
    r"([^/]*[._-])?(example|sample|template|dist|defaults)(\.env)?"
    r"|([^/]*[._-])?(ca|cacert|certs?|chain|fullchain|bundle|roots|pub|public)\.pem"
)
_HOME_SECRETS = """
    .ssh .gnupg .aws .azure .kube .oci .password-store .vault-token .npmrc .docker/config.json
    .config/gcloud .config/gh .config/glab-cli .config/op .config/rclone .config/doctl
    .config/git/credentials .cargo/credentials .cargo/credentials.toml .gem/credentials
    .terraform.d/credentials.tfrc.json .cache/huggingface/token .cache/huggingface/stored_tokens
    .local/share/keyrings .netrc .pgpass .pypirc .git-credentials .env
    .bash_history .zsh_history .claude/.credentials.json .codex/auth.json Library/Keychains
""".split()
_HOME_PROTECTED = """
    .mevedel/skills .mevedel/agents .mevedel/memory .agents/skills .agents/agents .agents/memory
    .claude/skills .gitconfig .config/git .profile .bashrc .bash_profile .zshrc .zshenv .zprofile
    .config/fish
""".split()


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def enclosing(path: str, folders: Container[str]) -> str:
    """The nearest of these folders that is above the path, or nothing."""
    while path != (path := os.path.dirname(path)):
        if path in folders:
            return path
    return ""


class Protected:
    """Every test takes an absolute path, and is lexical."""

    def __init__(self, places: Places) -> None:
        self._places = places

    @cached_property
    def secret_places(self) -> list[str]:
        home, config, state = self._places.home, self._places.config, self._places.user_state
        return _with_targets([config, state, *(home / name for name in _HOME_SECRETS)])

    @cached_property
    def guarded_places(self) -> list[str]:
        home, root = self._places.home, self._places.root
        ours = [root / ".git", root / ".mcp.json", self._places.local / "config.toml"]
        return _with_targets([*ours, *(home / name for name in _HOME_PROTECTED)])

    @cached_property
    def _secret_prefixes(self) -> tuple[str, ...]:
        return tuple(f"{place.lower()}/" for place in self.secret_places)

    @cached_property
    def _secret_name(self) -> re.Pattern[str]:
        return re.compile(f"(?=(?:{_SECRET_NAMES})\\Z)(?!(?:{_PUBLIC_NAMES})\\Z)")

    def secret_name(self, path: str) -> bool:
        """Only the last part counts: a folder called `.env` is a Python environment."""
        return self._secret_name.match(path.rpartition("/")[2].lower()) is not None

    def secret_place(self, path: str) -> bool:
        return f"{path.lower()}/".startswith(self._secret_prefixes)

    def secret(self, path: str) -> bool:
        return self.secret_name(path) or self.secret_place(path)

    def guarded(self, path: str) -> bool:
        """Whether writing there changes settings, instructions or what git runs."""
        path = path.lower()
        named = "/.git/" in f"{path}/" or path.endswith(("/.mcp.json", "/.mevedel/config.toml"))
        return named or any(is_within(path, place.lower()) for place in self.guarded_places)


def _with_targets(paths: list[Path]) -> list[str]:
    """Dotfiles are often links into a repository, where they need the same protection."""
    return list(dict.fromkeys([*map(str, paths), *map(os.path.realpath, paths)]))
