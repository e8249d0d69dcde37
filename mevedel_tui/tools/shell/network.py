"""The private network that a client's confined commands share on Linux. It blocks."""

import os
import shutil
import subprocess


class Network:
    """An idle process that keeps a network namespace. It ends when our pipe to it closes."""

    def __init__(self, holder: subprocess.Popen[bytes], entry: list[str]) -> None:
        self.entry = entry
        self._holder = holder

    @classmethod
    def open(cls, program: str, trial: list[str]) -> "Network | None":
        """Start one. None where there is no `nsenter`, or namespaces may not nest."""
        if not (nsenter := shutil.which("nsenter")):
            return None
        idle = ["sh", "-c", "echo $$; exec cat"]
        holder = subprocess.Popen(
            [program, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", *idle],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.environ.get("PATH", os.defpath)},
            start_new_session=True,
        )
        pid = holder.stdout.readline().decode().strip() if holder.stdout else ""
        network = cls(holder, [nsenter, "-t", pid, "-U", "-n", "--preserve-credentials"])
        joined = [*network.entry, program, *trial]
        if pid and not subprocess.run(joined, input=b"", capture_output=True).returncode:
            return network
        network.close()
        return None

    @property
    def alive(self) -> bool:
        return self._holder.poll() is None

    def close(self) -> None:
        if self._holder.returncode is None:
            self._holder.communicate()
