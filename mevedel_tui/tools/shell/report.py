"""What the model is told of a command: how it ended, what it printed, and what to do next."""

import re

from ...values.text import counted, one_line
from ..base import Outcome
from .confinement import Confinement
from .job import Job

_VERDICT_LENGTH = 40
_STOPPED = (
    r"(?i)read-only file ?system|permission denied|operation not permitted|resource busy"
    r"|EROFS|EACCES|EPERM\b|EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|getaddrinfo"
    r"|dial (tcp|unix)|network is unreachable|name resolution|resolve (host|proxy|address)"
    r"|service not known|nodename nor servname|connection refused|dns error|UnknownHost"
    r"|(failed|unable|cannot|can't|couldn't|could not|error) (to )?connect|^bwrap: "
)


def state(job: Job) -> str:
    if job.running:
        return "running"
    if job.status is not None:
        return f"exit code {job.status}"
    return "stopped" if job.stopped else f"timed out after {job.timeout:g} s"


def command_outcome(job: Job) -> Outcome:
    body, lines = _body(job, "(no output)"), counted(job.output.lines, "line")
    if job.status == 0:
        return Outcome(body, _last_words(job) or "no output")
    if job.status is None:
        advice = " Give a longer `timeout`, or set `background`." if not job.stopped else ""
        return Outcome(f"Error: the command {state(job)}.{advice}\n{body}", state(job), failed=True)
    return Outcome(f"Error: {state(job)}\n{body}", f"{state(job)}, {lines}", failed=True)


def job_outcome(job: Job, advice: str = "") -> Outcome:
    """A job's state, and its output since the model last saw it."""
    failed = not job.running and not job.stopped and job.status != 0
    heading = f"{'Error: ' if failed else ''}Job {job.id}: {state(job)}. {advice}".strip()
    text = f"{heading}\n{_body(job, '(no new output)')}"
    return Outcome(text, f"job {job.id}, {state(job)}", failed)


def _last_words(job: Job) -> str:
    """A command's last line tends to be its verdict, such as `3 passed`."""
    last = one_line(job.tail().rstrip().rpartition("\n")[2])
    return last if 0 < len(last) <= _VERDICT_LENGTH else last and counted(job.output.lines, "line")


def _body(job: Job, empty: str) -> str:
    excerpt = job.take_unread()
    text = excerpt.text().rstrip("\n")
    notes = []
    if not excerpt.whole:
        notes += [_where(job), job.output.problem]
    if job.left_children:
        notes.append("What it left running was ended. Set `background` to keep a process.")
    if job.confinement:
        notes += _sandbox_notes(job.confinement, text, failed=bool(job.status))
    return "\n".join([text or empty, *(f"[{note}]" for note in notes if note)])


def _where(job: Job) -> str:
    if job.running:
        return "The whole output becomes an artifact when the job ends."
    lines = counted(job.output.lines, "line")
    return job.output.address and f"The whole output, {lines}, is in {job.output.address}"


def _sandbox_notes(confinement: Confinement, text: str, failed: bool) -> list[str]:
    """Some programs fail without a word, and a pipe hides the status of those that speak."""
    notes = []
    if re.search(_STOPPED, text) or (failed and not text):
        notes.append(_limits(confinement))
    elif failed and confinement.misleading:
        notes.append("The sandbox hides the contents of .env files and of withheld folders.")
    return notes


def _limits(confinement: Confinement) -> str:
    if not confinement.changes_workspace:
        return (
            "The sandbox is read-only here, with no network and secrets hidden, "
            "and `escalate` is not available."
        )
    return (
        "This ran in the sandbox: no network, secrets hidden, .git and most paths outside the "
        "workspace read-only. If that stopped it, call again with `escalate: true` to ask the user."
    )
