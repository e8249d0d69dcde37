"""A real sshd that stands in for another machine, in a network that has only a loopback.

The host is `box`. Only the `ssh` in `Sshd.bin` can reach it, since that enters the same network.
A relay in between adds latency, and cuts or stalls the connections. It needs Linux and root.
"""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Self

PROGRAM = "/usr/sbin/sshd"
SHELLS = ("sh", "bash", "fish", "tcsh")  # each is the login shell of a user of that name
PASSWORD = "sesame"  # of the user `typist`, at the host of that name
_PASSWORD_HASH = "$5$box$f/JZ8bAm2qIZv24ehJ4d7/kOxKNf1LCq2JiupdGNNl7"
_RELAY_PORT, _SSHD_PORT = 22, 2222
_NAMESPACES = ["unshare", "--net", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child"]
_BOOT = """
ip link set lo up && hostname box
mount --bind passwd /etc/passwd && mount -t tmpfs run /run && mkdir /run/sshd
exec "$@"
"""


def is_available() -> bool:
    if not (os.path.exists(PROGRAM) and all(map(shutil.which, ("ssh", "ip", "unshare")))):
        return False
    return subprocess.run([*_NAMESPACES, "true"], capture_output=True).returncode == 0


class Sshd:
    """All that runs on the box ends with the `with` block, or with this process."""

    def __init__(self, folder: Path, round_trip: float = 0) -> None:
        self.folder, self.home, self.bin = folder, folder / "home", folder / "bin"
        self._configure()
        relay = [sys.executable, "-I", __file__, str(round_trip)]
        self._box = subprocess.Popen(
            [*_NAMESPACES, "sh", "-ec", _BOOT, "sh", *relay],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        ssh = f"{shutil.which('ssh')} -F {folder}/ssh_config"
        (self.bin / "ssh").write_text(f'#!/bin/sh\nexec nsenter -t {self._box.pid} -n {ssh} "$@"\n')
        (self.bin / "ssh").chmod(0o755)
        self.resume()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._box.communicate()

    def cut(self) -> None:
        """Close every connection. New ones can be made."""
        self._order("cut")

    def stall(self) -> None:
        """Hold back all traffic until `resume`."""
        self._order("stall")

    def resume(self) -> None:
        self._order("resume")

    def _order(self, word: str) -> None:
        assert self._box.stdin and self._box.stdout
        print(word, file=self._box.stdin, flush=True)
        assert self._box.stdout.readline(), (self.folder / "sshd.log").read_text()

    def _configure(self) -> None:
        """`stranger` is the box with a key that is not known, and `behind-NAME` jumps by NAME."""
        folder = self.folder
        self.home.mkdir()
        self.bin.mkdir()
        for key in ("host_key", "user_key"):
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
            subprocess.run(keygen, check=True)
        users = [f"{name}:*:0:0::{self.home}:{shutil.which(name)}" for name in SHELLS]
        users.append(f"typist:{_PASSWORD_HASH}:0:0::{self.home}:/bin/sh")
        files = {
            "passwd": [*users, "sshd:*:65534:65534::/run/sshd:/bin/false"],
            "known_hosts": [f"box {(folder / 'host_key.pub').read_text()}"],
            "sshd_config": [
                f"ListenAddress 127.0.0.1:{_SSHD_PORT}",
                f"HostKey {folder}/host_key",
                f"AuthorizedKeysFile {folder}/user_key.pub",
                *("StrictModes no", "PidFile none", "AcceptEnv *", "PermitRootLogin yes"),
            ],
            "ssh_config": [
                *("Host stranger", "HostKeyAlias stranger", "UserKnownHostsFile /dev/null"),
                *("Host typist", "User typist", "PubkeyAuthentication no"),
                *("Host behind-box", "ProxyJump box", "Host behind-stranger", "ProxyJump stranger"),
                *("Host *", "HostName 127.0.0.1", "HostKeyAlias box", "User sh"),
                *("IdentityAgent none", f"IdentityFile {folder}/user_key"),
                f"UserKnownHostsFile {folder}/known_hosts",
            ],
        }
        for name, lines in files.items():
            (folder / name).write_text("\n".join(lines) + "\n")


class _Relay:
    def __init__(self, round_trip: float) -> None:
        self._delay = round_trip / 2
        self._open: list[socket.socket] = []
        self._flowing = threading.Event()
        self.stall, self.resume = self._flowing.clear, self._flowing.set

    def cut(self) -> None:
        while self._open:
            with suppress(OSError):
                self._open.pop().shutdown(socket.SHUT_RDWR)

    def serve(self, listener: socket.socket) -> None:
        while True:
            ends = listener.accept()[0], socket.create_connection(("127.0.0.1", _SSHD_PORT))
            self._open += ends
            for source, sink in (ends, ends[::-1]):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                queue: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
                threading.Thread(target=self._take, args=[source, queue], daemon=True).start()
                threading.Thread(target=self._give, args=[sink, queue], daemon=True).start()

    def _take(self, source: socket.socket, queue: "SimpleQueue[tuple[float, bytes]]") -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                queue.put((time.monotonic() + self._delay, data))
        queue.put((0, b""))

    def _give(self, sink: socket.socket, queue: "SimpleQueue[tuple[float, bytes]]") -> None:
        with suppress(OSError):
            for due, data in iter(queue.get, (0, b"")):
                time.sleep(max(0, due - time.monotonic()))
                self._flowing.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


def _run_box(round_trip: float) -> None:
    """The first process of the box. It obeys each line of its input, and ends with that."""
    settings, log = os.path.abspath("sshd_config"), os.path.abspath("sshd.log")
    subprocess.run([PROGRAM, "-f", settings, "-E", log], input=b"", check=True)
    while f":{_SSHD_PORT:04X} " not in Path("/proc/net/tcp").read_text():
        time.sleep(0.01)
    relay, listener = _Relay(round_trip), socket.create_server(("127.0.0.1", _RELAY_PORT))
    threading.Thread(target=relay.serve, args=[listener], daemon=True).start()
    for line in sys.stdin:
        getattr(relay, line.strip())()
        print("done", flush=True)


if __name__ == "__main__":
    _run_box(float(sys.argv[1]))
