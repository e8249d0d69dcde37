"""Where a remote workspace is, as `--remote` and `--via` spell it."""

import re
import shlex
from typing import Literal

from msgspec import Struct

from ...values.errors import MevedelError

_CONTAINER = re.compile(r"(docker|podman):(\w[^:\s]*):(.*)", re.DOTALL)
_SSH = re.compile(r"((?:\w[^:\s/]*@)?(?:\[[\w:.%]+\]|\w[^:\s/@]*)):(.*)", re.DOTALL)


class RemoteDestination(Struct, frozen=True):
    kind: Literal["ssh", "docker", "podman", "via"]
    name: str  # `[USER@]HOST`, a container, or the command of `--via`
    path: str  # of the working folder, from the home there

    @classmethod
    def parse(cls, remote: str, via: str = "") -> "RemoteDestination":
        """A name never begins with a dash, so no program can take it for an option."""
        if via:
            return cls("via", _command(via), remote)
        if found := _CONTAINER.fullmatch(remote):
            return cls("docker" if found[1] == "docker" else "podman", found[2], found[3])
        if found := _SSH.fullmatch(remote):
            return cls("ssh", found[1], found[2])
        raise MevedelError(
            "--remote takes [USER@]HOST:PATH, docker:NAME:PATH or podman:NAME:PATH, "
            "or a PATH after --via COMMAND."
        )

    @property
    def machine(self) -> str:
        """What tells this machine from any other that the user may reach."""
        return self.name if self.kind == "ssh" else f"{self.kind}:{self.name}"

    @property
    def arguments(self) -> list[str]:
        """Those that name it on the command line."""
        if self.kind == "via":
            return ["--via", self.name, "--remote", self.path]
        return ["--remote", f"{self.machine}:{self.path}"]

    def prefix(self, may_prompt: bool) -> list[str]:
        """The words that make a command run there, with our stdio and with no terminal."""
        if self.kind == "via":
            return shlex.split(self.name)
        if self.kind != "ssh":
            return [self.kind, "exec", "-i", self.name]
        quiet = [] if may_prompt else ["-o", "BatchMode=yes"]
        host = self.name.replace("[", "").replace("]", "")  # ssh takes an IPv6 address bare
        return ["ssh", "-T", "-o", "RemoteCommand=none", *quiet, host]


def _command(via: str) -> str:
    try:
        words = shlex.split(via)
    except ValueError as error:
        raise MevedelError(f"--via takes a command, and this is not one: {error}.") from error
    if not words:
        raise MevedelError("--via takes a command, such as 'kubectl exec -i POD --'.")
    return shlex.join(words)
