"""Keeps the client's own helper programs from taking the cores that a key needs.

`git status` alone starts 20 threads, behind which a key would wait for a tenth of a second. Our own
threads are left as they are: one that was put behind while it held the GIL would stop them all.
"""

import os
from contextlib import suppress

NICENESS = 5  # above our own. With more, a build beside us could make git run out of its time
HINT_NICENESS = 15  # for an answer that nobody waits for, and that can be done without


def lower_priority(pid: int, niceness: int = NICENESS) -> None:
    """Have a child that has just started, and the threads that it will start, yield to us."""
    with suppress(OSError):  # it may be over already
        os.setpriority(os.PRIO_PROCESS, pid, os.nice(0) + niceness)
