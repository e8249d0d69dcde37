"""Starts every command of a client, keeps the list of its jobs, and ends them all."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import count

from ...host.process import ProcessGroup, ShellError
from ...masking.masker import FORMATS_ONLY, Masker
from ...permissions.policy import Permissions
from ...storage.artifacts import Artifacts
from ...storage.log import SessionLog
from ...values.access import Boundary, CommandAccess, WebAccess
from ...values.entries import ROOT
from ..base import Outcome
from .job import Job
from .launcher import Launch, Launcher
from .output import LiveOutput, Output
from .report import command_outcome

MAX_RUNNING_JOBS = 16
MAX_ENDED_JOBS = 50


class Shell:
    def __init__(
        self,
        launcher: Launcher,
        permissions: Permissions,
        session: Callable[[], SessionLog],
        changed: Callable[[], None],
    ) -> None:
        self.launcher = launcher
        self.jobs: list[Job] = []  # the background ones, oldest first
        self._permissions = permissions
        self._session = session
        self._changed = changed
        self._alive: set[Job] = set()
        self._ids = count(1)

    async def start(
        self,
        access: CommandAccess,
        boundary: Boundary,
        timeout: float | None,
        background: bool,
        masker: Masker = FORMATS_ONLY,
        conversation: str = ROOT,
        hosts: Sequence[WebAccess] = (),
    ) -> Job:
        """Start a command of the model's, which has been authorized together with `hosts`."""
        if background and sum(job.running for job in self.jobs) >= MAX_RUNNING_JOBS:
            raise ShellError(f"{MAX_RUNNING_JOBS} jobs are running. Stop one with Job first.")
        with ExitStack() as unless_started:
            if proxy := await asyncio.to_thread(self.launcher.proxy, access, conversation, hosts):
                unless_started.callback(proxy.close)
                await proxy.open()
            launch = await asyncio.to_thread(
                self.launcher.for_model, access, boundary, proxy, background
            )
            made, start = self._permissions.made, time.time_ns()
            job = await self._launch(access.command, launch, timeout, background, masker)
            unless_started.pop_all()
        if (git := launch.conditions.repositories) and not background:
            job.ended.add_done_callback(lambda _: made.record([*launch.absent, *git.new], start))
        if background:
            dropped = [each for each in self.jobs if not each.running][:-MAX_ENDED_JOBS]
            self.jobs = [each for each in (*self.jobs, job) if each not in dropped]
            job.ended.add_done_callback(lambda _: self._changed())
            self._changed()
        return job

    async def follow(
        self, job: Job, output: Callable[[str], None], seconds: float | None = None
    ) -> None:
        """Show a job that has just started, until it ends. Cancelling stops it."""
        live = job.live = LiveOutput(output)
        try:
            await job.wait(seconds)
        except asyncio.CancelledError:
            await job.stop()
            raise
        finally:
            job.live = None
            live.flush()
            if scripts := job.conditions.scripts:
                scripts.set_aside()

    async def run_for_user(
        self, command: str, output: Callable[[str], None], masker: Masker = FORMATS_ONLY
    ) -> Outcome:
        """The user's own `!command`: in their shell, unconfined, and with no time-out."""
        launch = await asyncio.to_thread(self.launcher.for_user, command)
        job = await self._launch(command, launch, timeout=None, background=False, masker=masker)
        await self.follow(job, output)
        return command_outcome(job)

    def job(self, job_id: int | str) -> Job:
        for job in self.jobs:
            if str(job.id) == str(job_id):
                return job
        known = ", ".join(str(job.id) for job in self.jobs)
        hint = f"The jobs are: {known}." if known else "None was started since mevedel was."
        raise ShellError(f"There is no job {job_id}. {hint}")

    async def close(self) -> None:
        await asyncio.gather(*(job.stop() for job in self._alive))
        await asyncio.to_thread(self.launcher.close)

    async def _launch(
        self, command: str, launch: Launch, timeout: float | None, background: bool, masker: Masker
    ) -> Job:
        env = launch.env | {"PWD": str(launch.folder)}
        group = await ProcessGroup.start(launch.arguments, launch.folder, env)
        artifacts = Artifacts(self._session().folder / "artifacts")
        output = Output(lambda: artifacts.spool("bash"), launch.withholder, masker)
        number = next(self._ids) if background else 0
        job = Job(command, group, output, launch.conditions, timeout, number)
        self._alive.add(job)
        job.ended.add_done_callback(lambda _: self._alive.discard(job))
        return job
