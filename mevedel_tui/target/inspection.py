"""Operations by which the user looks after permission rules and background jobs."""

from typing import TYPE_CHECKING

from msgspec import Struct

from .base import Blocking, Operation
from .workspace import Workspace

if TYPE_CHECKING:
    from ..tools.shell.job import Job


class DescribePermissions(Blocking[str], frozen=True):
    """The mode, rules and grants, as Markdown."""

    def work(self, workspace: Workspace) -> str:
        return workspace.permissions.describe()


class ListRememberedRules(Blocking[list[str]], frozen=True):
    def work(self, workspace: Workspace) -> list[str]:
        return list(workspace.permissions.remembered())


class ForgetRule(Blocking[None], frozen=True):
    rule: str

    def work(self, workspace: Workspace) -> None:
        workspace.permissions.forget(self.rule)


class JobSummary(Struct, frozen=True):
    id: int
    command: str
    running: bool
    state: str  # in a few words, for the user


class ListJobs(Operation[list[JobSummary]], frozen=True):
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
