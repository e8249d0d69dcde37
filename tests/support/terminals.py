"""The real program on a real pty, and a display for its clipboard."""

import subprocess
from contextlib import contextmanager

import pytest

from testkit.terminal import Terminal

IDLE = "F1 help"


class Recording(Terminal):
    """Keeps the bytes too, for what leaves no mark on the screen."""

    written = b""

    def _emulate(self):
        self.written += self._chunks[0][1] if self._chunks else b""
        return super()._emulate()

    @property
    def before_cursor(self):
        """The text on its row before the terminal's own cursor, if that shows."""
        cursor = self._screen.cursor
        row = self._screen.buffer[cursor.y]
        return None if cursor.hidden else "".join(row[x].data for x in range(cursor.x))

    def see(self, wanted):
        self.wait_for(wanted, timeout=30)
        return self.frame

    def press(self, keys, wanted):
        self.send(keys)
        return self.see(wanted)

    def until_idle(self, after):
        return self.see(lambda screen: after in screen and IDLE in screen)

    def finish(self):
        status = self.process.wait(30)
        with pytest.raises(EOFError):
            self.see(lambda screen: False)
        return status


@contextmanager
def x_server():
    """Gives the value for $DISPLAY."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()
