"""What the model is told of a command: how it ended, what it printed, and what to do next."""

import os
import re

from msgspec.structs import replace

from ...host.places import Places
from ...values.address_families import SCHEMES
from ...values.text import abridged, counted, first_few, one_line
from ..base import Outcome
from ..network.loopback import names_a_port
from .confinement import Confinement
from .job import Conditions, Job
from .sandbox_notes import sandbox_notes
from .suites import only_runs_tests

PASSING_RUN_CHARACTERS = 2_000  # of its end, where the verdict is
_VERDICT_LENGTH = 40
_NAMES_LISTED = 10
_NOT_INSTALLED = "command not found|No module named"
_COMPLAINT_CHARACTERS = 2_000  # at the end of the output
_OWN_PROGRAMS = (".venv/bin", "venv/bin", "node_modules/.bin")
_LIMITED = ", limited by sandbox"
SHUT_IN = ", ports only in the sandbox"
_STOPPED = (
    r"(?i)read-only file ?system|permission denied|operation not permitted|resource busy"
    r"|EROFS|EACCES|EPERM\b|EAI_AGAIN|\bENOTFOUND|ENETUNREACH|ECONNREFUSED|getaddrinfo"
    r"|dial (tcp|unix)|network is unreachable|name resolution|resolve (host|proxy|address)"
    r"|service not known|nodename nor servname|connection refused|dns error|UnknownHost"
    r"|(failed|unable|cannot|can't|couldn't|could not|error) (to )?connect|^bwrap: "
)
_GIT_STOPPED = r"\.git/(?!hooks|config).*Read-only file system"
_NODE_STOPPED = (
    "TypeError: fetch failed|node:internal/deps/undici",
    "EAI_AGAIN|ENOTFOUND|ENETUNREACH",
)


def state(job: Job) -> str:
    if job.running:
        return "running"
    if job.status is not None:
        return f"exit code {job.status}"
    return "stopped" if job.stopped else f"timed out after {job.timeout:g} s"


def command_outcome(job: Job) -> Outcome:
    return replace(_ending(job), artifacts=job.output.artifacts)


def interrupted_outcome(job: Job) -> Outcome:
    """Only the end of its output, since the user may have stopped it as unwanted."""
    heading = "Error: the user interrupted this command.\nThis is where it had got to:\n"
    outcome = _report(job, heading, "interrupted", failed=True, only_end=True)
    return replace(outcome, artifacts=job.output.artifacts)


def _ending(job: Job) -> Outcome:
    if (git := job.conditions.repositories) and git.refused:
        return _report(job, "Error: git's changes were not kept\n", "not kept", failed=True)
    if job.status == 0:
        return _report(job, "", _last_words(job) or "no output")
    if job.status == 1 and job.conditions.read_only and not job.output.lines:
        return _report(job, "Exit code 1\n", "no output")  # how `grep` and `test` say no
    if job.status is None:
        advice = " Give a longer `timeout`, or set `background`." if not job.stopped else ""
        return _report(job, f"Error: the command {state(job)}.{advice}\n", state(job), failed=True)
    return _report(job, f"Error: {state(job)}\n", state(job), failed=True)


def job_outcome(job: Job, advice: str = "") -> Outcome:
    """A job's state, and its output since the model last saw it."""
    failed = not job.running and not job.stopped and job.status != 0
    heading = f"{'Error: ' if failed else ''}Job {job.id}: {state(job)}. {advice}".strip()
    shut_in = SHUT_IN if advice and job.conditions.confinement else ""
    summary = f"job {job.id}, {state(job)}{shut_in}"
    outcome = _report(job, f"{heading}\n", summary, failed, "(no new output)")
    return replace(outcome, artifacts=job.output.artifacts)


def _last_words(job: Job) -> str:
    """The last line if it is short, since it tends to be the verdict, such as `3 passed`.

    A command that only reads, such as `ls`, ends in no verdict. A long count of tests is one.
    """
    last = one_line(job.tail().rstrip().rpartition("\n")[2])
    last = re.sub(r"^={3,} | ={3,}$", "", last)
    if re.search(r"\b\d+ passed\b", last):
        last = abridged(last, _VERDICT_LENGTH)
    is_listing = job.conditions.read_only and job.output.lines > 1
    is_wordless = job.output.lines > 1 and not any(map(str.isalnum, last))  # as JSON's last `}`
    is_verdict = len(last) <= _VERDICT_LENGTH and not (is_listing or is_wordless)
    return last if is_verdict else counted(job.output.lines, "line")


def _report(
    job: Job,
    heading: str,
    summary: str,
    failed: bool = False,
    empty: str = "(no output)",
    only_end: bool = False,
) -> Outcome:
    """The unread output for both readers, between a heading and notes that only the model gets."""
    excerpt = job.take_unread()
    text = excerpt.text().rstrip("\n")
    notes = [job.output.legacy.doubt]
    is_kept = bool(job.output.address) and not job.output.problem
    may_shorten = is_kept and len(text) > 2 * PASSING_RUN_CHARACTERS
    if may_shorten and (only_end or (job.status == 0 and only_runs_tests(job.command))):
        end = text[-PASSING_RUN_CHARACTERS:]
        heading += "" if only_end else "[The run passed. This is its end.]\n"
        text = end.partition("\n")[2] or end
        notes.append(_artifact_note(job))
    elif not excerpt.whole:
        notes += [_artifact_note(job), job.output.problem]
    if job.left_children:
        notes.append("What it left running was ended. Set `background` to keep a process.")
    confinement, git = job.conditions.confinement, job.conditions.repositories
    limits = _sandbox_notes(job, confinement, text) if confinement else []
    if limits := [*limits, *(git.notes if git else ())]:
        summary += _LIMITED
    notes += limits
    if re.search(rf"\b({'|'.join(SCHEMES)})://.*No such file", text):
        notes.append("Addresses work only in the file tools.")
    notes.append(_own_programs_note(job, text))
    notes += [_withheld_note(job), _variables_note(job, text), _folder_note(job.conditions.places)]
    advice = ("" if text else empty) + "".join(f"\n[{note}]" for note in notes if note)
    return Outcome.framed(heading, text, advice, summary, failed)


def _own_programs_note(job: Job, text: str) -> str:
    """Point to the project's environment, which spares the model a search for it."""
    if not job.status or not re.search(_NOT_INSTALLED, text[-_COMPLAINT_CHARACTERS:]):
        return ""
    places = job.conditions.places
    for folder in (top / name for top in (places.cwd, places.root) for name in _OWN_PROGRAMS):
        is_tried = folder.parent.name in job.command or str(folder) in os.environ.get("PATH", "")
        if not is_tried and os.path.isdir(folder):
            return f"The project's own programs are in {places.shown(folder)}, not on PATH."
    return ""


def _artifact_note(job: Job) -> str:
    if job.running:
        return "The whole output becomes an artifact when the job ends."
    lines = counted(job.output.lines, "line")
    return f"The whole output, {lines}, is in {job.output.address}" if job.output.address else ""


def _withheld_note(job: Job) -> str:
    if not (names := list(job.output.withholder.left_out)):
        return ""
    return f"Left out, as secret or under a Read rule: {one_line(first_few(names, _NAMES_LISTED))}."


def _variables_note(job: Job, text: str) -> str:
    """A note on the withheld variables that a failed command, or what it printed, names."""
    said = set(re.findall(r"\w+", f"{job.command}\n{text}")) if job.status else ()
    if not (names := [name for name in job.conditions.removed_variables if name in said]):
        return ""
    return (
        f"Not passed to commands, as it may hold a secret: {', '.join(names)}. "
        "The user can list it in `pass_env`, under [shell] in the settings."
    )


def _folder_note(places: Places) -> str:
    if (folder := places.command_folder()) == places.cwd:
        return ""
    return f"The working folder no longer exists, so commands start in {folder}."


def _sandbox_notes(job: Job, confinement: Confinement, text: str) -> list[str]:
    """Notes on what the sandbox stopped. They go by the text, since a pipe hides the status."""
    notes = sandbox_notes(confinement, job.command, text, bool(job.status), job.conditions.attended)
    if (proxy := job.conditions.proxy) and (held_back := proxy.take_notes(job.command, text)):
        return notes + [note for note in held_back if note not in text]
    if way := _way_inside(job, text):
        notes.append(way)
    elif _was_stopped(job, text):
        notes.append(_limits_note(confinement, job.conditions))
    return notes


def _way_inside(job: Job, text: str) -> str:
    """How to do within the sandbox what it has just stopped."""
    if (git := job.conditions.repositories) and re.search(_GIT_STOPPED, text):
        if job.id:
            return "Git is read-only for a job. Run this without `background`."
        if git.left_read_only:
            return "Git is writable here only if the command names it. Begin it with `: git;`."
    if job.conditions.proxy and all(re.search(each, text) for each in _NODE_STOPPED):
        return "Node uses the sandbox's proxy only with NODE_USE_ENV_PROXY=1, from version 22.21."
    return ""


def _was_stopped(job: Job, text: str) -> bool:
    """Whether the sandbox seems to have stopped it. The proxy has its own notes on localhost."""
    if job.conditions.read_only or (job.status == 0 and not re.search(r"[|;&\n]", job.command)):
        return False
    if job.status and not text:
        return bool(re.search(r"\b(curl|wget|nc|ping)\b", job.command))
    complaints = (line for line in text.split("\n") if re.search(_STOPPED, line))
    is_private = job.conditions.proxy and job.conditions.proxy.is_private
    return any(not (is_private and names_a_port(line)) for line in complaints)


def _limits_note(confinement: Confinement, conditions: Conditions) -> str:
    if not confinement.changes_workspace:
        return "The sandbox is read-only here, with secrets hidden, and cannot be left."
    way = (
        "If that stopped it, call again with `escalate: true`."
        if conditions.may_escalate()
        else "It cannot be run outside the sandbox."
    )
    network = "network only through $HTTP_PROXY" if conditions.proxy else "no network"
    return (
        f"This ran in the sandbox: {network}, secrets hidden, git's hooks and "
        f"settings and most paths outside the workspace read-only. {way}"
    )
