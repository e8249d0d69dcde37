"""Operations on a workspace's shell: its sandbox, the user's `!` lines and background jobs."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from ..tools.base import Outcome
from .base import BlockingLookup, Lookup, Operation, Streaming
from .workspace import Workspace

if TYPE_CHECKING:
    from ..tools.shell.job import Job


class UnconfinedReason(BlockingLookup[str], frozen=True):
    """Why commands are not confined, or nothing."""

    def work(self, workspace: Workspace) -> str:
        return workspace.launcher.unconfined_reason()


class CommandsBlocked(BlockingLookup[str], frozen=True):
    """Why there is no sandbox, unless there is one or a rule allows commands without it."""

    def work(self, workspace: Workspace) -> str:
        ruled = workspace.permissions.files.allow.of("command", "escalate")
        return "" if ruled else workspace.launcher.unconfined_reason()


class Printed(Struct, frozen=True):
    """More live output of a command."""

    text: str


class RunShellLine(Streaming[Outcome, Printed], frozen=True):
    """The user's own `!command`, which runs unconfined."""

    command: str

    async def stream(self, workspace: Workspace, report: Callable[[Printed], None]) -> Outcome:
        outcome = await workspace.shell.run_for_user(
            self.command, lambda text: report(Printed(text)), workspace.secrets.masker
        )
        await workspace.secrets.learn_keys(outcome.text)
        return outcome


class JobSummary(Struct, frozen=True):
    id: int
    command: str
    running: bool
    state: str  # in a few words, for the user


class ListJobs(Lookup[list[JobSummary]], frozen=True):
    async def run(self, workspace: Workspace) -> list[JobSummary]:
        from ..tools.shell.report import SHUT_IN, state

        def summary(job: "Job") -> JobSummary:
            reach = SHUT_IN if job.running and job.conditions.confinement else ""
            return JobSummary(job.id, job.command, job.running, state(job) + reach)

        return [*map(summary, workspace.shell.jobs)]


class ReadJobTail(Operation[str], frozen=True):
    job: int

    async def run(self, workspace: Workspace) -> str:
        return next((job.tail() for job in workspace.shell.jobs if job.id == self.job), "")


class StopJob(Operation[None], frozen=True):
    job: int

    async def run(self, workspace: Workspace) -> None:
        await workspace.shell.job(self.job).stop()
