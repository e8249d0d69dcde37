"""Where things are. Finding a place never creates it."""

import os
from hashlib import sha256
from pathlib import Path
from typing import Self

import platformdirs
from msgspec import Struct


class Places(Struct, frozen=True):
    root: Path  # the enclosing git root, else the working folder
    cwd: Path
    home: Path
    config: Path  # the user's mevedel settings folder
    user_state: Path  # private to the user, for all workspaces

    @classmethod
    def find(cls, cwd: Path) -> Self:
        cwd = cwd.resolve()
        root = next((folder for folder in (cwd, *cwd.parents) if (folder / ".git").exists()), cwd)
        config = platformdirs.user_config_path("mevedel").resolve()
        state = platformdirs.user_state_path("mevedel").resolve()
        return cls(root, cwd, Path.home().resolve(), config, state)

    @property
    def state(self) -> Path:
        """This workspace's private state. It lies outside, where no repository can forge it."""
        return self.user_state / "workspaces" / sha256(bytes(self.root)).hexdigest()[:16]

    @property
    def local(self) -> Path:
        return self.root / ".mevedel"

    @property
    def origins(self) -> dict[str, Path]:
        """The folders that hold `skills/`, `agents/` and `memory/`, nearest first."""
        return {
            "local-mevedel": self.local,
            "local-agents": self.root / ".agents",
            "global-mevedel": self.home / ".mevedel",
            "global-agents": self.home / ".agents",
        }

    def absolute(self, spelling: str) -> Path:
        """The path that a user or the model means, worked out without touching the disk."""
        if spelling == "~" or spelling.startswith("~/"):
            spelling = f"{self.home}{spelling[1:]}"
        return Path(os.path.normpath(os.path.join(self.cwd, spelling)))

    def shown(self, path: Path) -> str:
        """The spelling for people and the model; `absolute` reads it back."""
        if not path.is_relative_to(self.root):
            return f"~/{path.relative_to(self.home)}" if self.home in path.parents else str(path)
        relative = os.path.relpath(path, self.cwd)
        return f"./{relative}" if relative.partition("/")[0] == "~" else relative
