"""The Bash and Job tools. Their descriptions are short, since every request pays for them."""

import asyncio
from functools import partial
from typing import Annotated, Any

from msgspec import Meta

from ...host.process import ShellError
from ...values.access import CommandAccess, WebAccess
from ...values.text import counted, one_line
from ..arguments import Arguments, describe, parse
from ..base import Caller, Effect, Outcome, Prepared, Run
from .job import Job
from .report import command_outcome, interrupted_outcome, job_outcome, state
from .runner import Shell

DEFAULT_TIMEOUT = 120
MAX_TIMEOUT = 3_600
MAX_COMMAND_BYTES = 120_000  # Linux takes 128 KiB in one argument
SETTLE_SECONDS = 1.0  # a job that fails at once is reported by the call that started it


class BashArguments(Arguments, frozen=True):
    command: str
    timeout: Annotated[float, Meta(gt=0, description="Seconds, default 120")] | None = None
    escalate: Annotated[bool, Meta(description="Ask to run it unsandboxed, as a last resort")] = (
        False
    )
    background: Annotated[bool, Meta(description="Keep it running as a Job (servers)")] = False


class JobArguments(Arguments, frozen=True):
    id: int | None = None
    wait: Annotated[float, Meta(ge=0, le=MAX_TIMEOUT, description="Seconds to await its end")] = 0
    stop: bool = False


class BashTool:
    spec = describe(
        "Bash",
        "Run a bash command in the working folder; cd and variables do not persist, no stdin. "
        "Prefer the file tools for files. More: mevedel://shell.md",
        BashArguments,
    )
    effect: Effect = "runs"

    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        call = parse(arguments, BashArguments)
        _check(call)
        return await asyncio.to_thread(self._prepared, call, caller)

    def _prepared(self, call: BashArguments, caller: Caller) -> Prepared:
        """Blocking."""
        asked = CommandAccess(call.command, call.escalate)
        access = self._shell.launcher.workable(asked, caller.boundary, call.background)
        hosts = self._shell.launcher.hosts_to_ask(access, caller.boundary)
        return Prepared(
            call.command,
            (access, *hosts),
            partial(self._run, call, access, hosts, caller),
            unconfined=access.escalate or not self._shell.launcher.sandboxed(),
            background=call.background,
        )

    async def _run(
        self,
        call: BashArguments,
        access: CommandAccess,
        hosts: tuple[WebAccess, ...],
        caller: Caller,
        run: Run,
    ) -> Outcome:
        timeout = call.timeout or (None if call.background else DEFAULT_TIMEOUT)
        job = await self._shell.start(
            access,
            caller.boundary,
            timeout,
            call.background,
            run.masker,
            caller.conversation,
            hosts,
        )
        try:
            await self._shell.follow(job, run.output, SETTLE_SECONDS if call.background else None)
        except asyncio.CancelledError:
            if job.output.lines:  # which may show where it hung
                run.interrupted(interrupted_outcome(job))
            raise
        return job_outcome(job, self._advice(job)) if call.background else command_outcome(job)

    def _advice(self, job: Job) -> str:
        if not job.running:
            return ""
        if not job.conditions.confinement:
            reach = " Its ports are the host's, which a command needs `escalate` to reach."
            return "Check or stop it with Job." + (
                reach if self._shell.launcher.sandboxed() else ""
            )
        reach = (
            "Other sandboxed commands reach its ports on localhost, but the user's browser cannot"
            if self._shell.launcher.shares_network
            else "Nothing else can reach its ports"
        )
        way = ": for that, start it with `escalate`" if job.conditions.may_escalate() else ""
        return f"Check or stop it with Job. {reach}{way}."


class JobTool:
    spec = describe(
        "Job",
        "A background job's state and new output, or stop it. No id lists the jobs.",
        JobArguments,
    )
    effect: Effect = "awaits"

    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        call = parse(arguments, JobArguments)
        if call.id is None:
            if call.stop or call.wait:
                raise ShellError("Give the `id` of the job. Job with no arguments lists them.")
            return Prepared("list", (), self._list)
        job = self._shell.job(call.id)
        title = f"{'stop' if call.stop else 'check'} {job.id}: {job.command}"
        return Prepared(title, (), partial(self._check_on, job, call))

    async def _list(self, run: Run) -> Outcome:
        jobs = self._shell.jobs
        lines = [f"Job {job.id}: {state(job)}: {one_line(job.command)[:200]}" for job in jobs]
        return Outcome("\n".join(lines) or "There are no jobs.", counted(len(jobs), "job"))

    async def _check_on(self, job: Job, call: JobArguments, run: Run) -> Outcome:
        await job.wait(call.wait)
        if call.stop:
            await job.stop()
        return job_outcome(job)


def _check(call: BashArguments) -> None:
    if not call.command.strip() or "\0" in call.command:
        raise ShellError("`command` must be a shell command, with no NUL character in it.")
    if len(call.command.encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise ShellError(
            f"The command is over {MAX_COMMAND_BYTES:,} bytes. Write files with ApplyPatch."
        )
    if (call.timeout or 0) > MAX_TIMEOUT and not call.background:
        raise ShellError(
            f"`timeout` is in seconds, {MAX_TIMEOUT:,} at most. For longer, set `background`."
        )
