"""The private network that a client's confined commands share on Linux. Blocking."""

import errno
import shutil
import socket
import subprocess
import sys
import threading

from ..network.proxy import SharedPorts

# A socket belongs to the network in which it was made, whoever holds it. So this hands us sockets
# on which we listen inside, and no process has to carry the traffic.
_SOCKET_MAKER = """
import _socket as s, sys
pipe = s.socket(fileno=0)
while family := pipe.recv(1):
    try:
        made = s.socket(family[0])
    except OSError:
        pipe.send(family)
        continue
    number = made.fileno().to_bytes(4, sys.byteorder)
    pipe.sendmsg([family], [(s.SOL_SOCKET, s.SCM_RIGHTS, number)])
    made.close()
"""


class PrivateNetwork:
    """A process that keeps a network namespace. It ends when our pipe to it closes."""

    def __init__(self, program: str, nsenter: str) -> None:
        self.ports = SharedPorts(self.make_socket)
        self._asking = threading.Lock()
        self._pipe, theirs = socket.socketpair()
        isolated = [program, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/"]
        maker = [sys.executable, "-I", "-S", "-c", _SOCKET_MAKER]
        with theirs:
            self._holder = subprocess.Popen(
                [*isolated, "sh", "-c", 'echo $$; exec "$@"', "sh", *maker],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
        pid = self._pipe.recv(32).decode().strip()
        self.entry = [nsenter, "-t", pid, "-U", "-n", "--preserve-credentials"]

    @classmethod
    def open(cls, program: str, trial: list[str]) -> "PrivateNetwork | None":
        """Start one. None where there is no `nsenter`, or namespaces may not nest."""
        if not (nsenter := shutil.which("nsenter")):
            return None
        network = cls(program, nsenter)
        joined = [*network.entry, program, *trial]
        if not subprocess.run(joined, input=b"", capture_output=True).returncode:
            return network
        network.close()
        return None

    @property
    def alive(self) -> bool:
        return self._holder.poll() is None

    def make_socket(self, family: socket.AddressFamily) -> socket.socket:
        with self._asking:
            self._pipe.send(bytes([family]))
            numbers = socket.recv_fds(self._pipe, 1, 1)[1]
        if not numbers:
            raise OSError(errno.ENETDOWN, "its network gave no socket")
        made = socket.socket(fileno=numbers[0])
        made.set_inheritable(False)
        return made

    def close(self) -> None:
        self._pipe.close()
        self._holder.wait()
