"""The paths that ask in every mode: secrets, and files that change what later runs.

Names are compared without case, since `.GIT/config` is `.git/config` on a Mac.
"""

import os
from collections.abc import Container
from functools import cached_property
from pathlib import Path

from ..host.places import Places
from ..setups.locations import SETTINGS_ENDINGS, settings_paths
from .secret_names import holds_login, is_secret_file

_HOME_SECRETS = """
    .ssh .gnupg .aws .azure .kube .oci .password-store .vault-token .docker/config.json
    .config/gcloud .config/gh .config/glab-cli .config/op .config/rclone .config/doctl
    .config/git/credentials .cargo/credentials .cargo/credentials.toml .gem/credentials
    .terraform.d/credentials.tfrc.json .cache/huggingface/token .cache/huggingface/stored_tokens
    .local/share/keyrings .netrc .pgpass .pypirc .git-credentials .env
    .bash_history .zsh_history .claude/.credentials.json .codex/auth.json Library/Keychains
    .m2/settings-security.xml .local/share/uv/credentials .conda/tokens .mamba/auth .hex/hex.config
    .sbt/.credentials .ivy2/.credentials .pub-cache/credentials.json .cache/mozilla .cache/chromium
    .cache/google-chrome .cache/thunderbird .cache/evolution .cache/thumbnails
""".split()
_SYSTEM_SECRETS = """
    /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /etc/pki/tls/private
    /etc/letsencrypt /etc/wireguard /etc/NetworkManager/system-connections /etc/krb5.keytab
    /etc/ssh/ssh_host_rsa_key /etc/ssh/ssh_host_ecdsa_key /etc/ssh/ssh_host_ed25519_key
    /etc/apt/auth.conf /etc/kubernetes /etc/rancher /Library/Keychains
""".split()
# Toolchains read these, so they are secret only while they hold a login.
_HOME_SETTINGS = """
    .npmrc .yarnrc .yarnrc.yml .m2/settings.xml .gradle/gradle.properties
""".split()
_HOME_PROTECTED = """
    .mevedel/skills .mevedel/agents .mevedel/memory .agents/skills .agents/agents .agents/memory
    .claude/skills .gitconfig .config/git .profile .bashrc .bash_profile .zshrc .zshenv .zprofile
    .config/fish .local/share/mevedel/remote
""".split()
_PROTECTED_ANYWHERE = ("/.git", "/.mcp.json", "/.mevedel/config.toml", *SETTINGS_ENDINGS)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def enclosing(path: str, folders: Container[str]) -> str:
    """The nearest of these folders that is above the path, or nothing."""
    end = len(path) if path != "/" else 0
    while end and (end := path.rfind("/", 0, end)) >= 0:
        if (folder := path[: end or 1]) in folders:
            return folder
    return ""


class Protected:
    """Tells secret and guarded paths. Each test takes an absolute path, and follows no link."""

    def __init__(self, places: Places) -> None:
        self._places = places

    @cached_property
    def secret_places(self) -> list[str]:
        home, config, state = self._places.home, self._places.config, self._places.user_state
        logins = [home / name for name in _HOME_SETTINGS if holds_login(str(home / name))]
        named = [*(home / name for name in _HOME_SECRETS), *map(Path, _SYSTEM_SECRETS)]
        return _with_targets([config, state, *named, *logins])

    @cached_property
    def guarded_places(self) -> list[str]:
        home, names = self._places.home, (".git", ".mcp.json", ".mevedel/config.toml")
        ours = [folder / name for folder in self._places.folders for name in names]
        ours += (path for own in (True, False) for _, path in settings_paths(self._places, own))
        return _with_targets([*ours, *(home / name for name in _HOME_PROTECTED)])

    @cached_property
    def _secret_prefixes(self) -> tuple[str, ...]:
        return tuple(f"{place.lower()}/" for place in self.secret_places)

    @cached_property
    def _guarded_prefixes(self) -> tuple[str, ...]:
        return tuple(f"{place.lower().rstrip('/')}/" for place in self.guarded_places)

    def secret_place(self, path: str) -> bool:
        return f"{path.lower()}/".startswith(self._secret_prefixes)

    def secret(self, path: str) -> bool:
        return self.secret_place(path) or is_secret_file(path)

    def guarded(self, path: str) -> bool:
        """Whether writing there changes settings, instructions or what git runs."""
        path = f"{path.lower()}/"
        named = any(f"{name}/" in path for name in _PROTECTED_ANYWHERE)
        return named or path.startswith(self._guarded_prefixes)


def _with_targets(paths: list[Path]) -> list[str]:
    """The paths and their links' targets, since dotfiles are often links into a repository."""
    return list(dict.fromkeys([*map(str, paths), *map(os.path.realpath, paths)]))
