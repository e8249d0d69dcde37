"""`/jobs`: the commands that run in the background, followed as they write, and stopped from here.

Only the one at the cursor has its output fetched and drawn.
"""

from functools import partial

from rich.segment import Segment

from ...target.shell import JobSummary, ListJobs, ReadJobTail, StopJob
from ..interface import Interface
from ..text.palette import Palette
from ..text.scroll import prose
from .chapters import Chapter
from .pager import Pager
from .passages import text_passages


class JobsView(Pager):
    begins_in_list = live = True
    poll_seconds = 0.4

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Jobs", interface, palette)
        self._jobs: list[JobSummary] = []
        self._shown: object = None

    async def gather(self) -> None:
        call = self.interface.session.target.call
        before, self._shown = self._shown, None  # after a failure, anything is news
        jobs = self._jobs = await call(ListJobs())
        chosen = self._chosen()
        output = await call(ReadJobTail(chosen.id)) if chosen else ""
        if (now := (jobs, chosen, output)) != before:
            scroll = await self.typeset(partial(self._chapters, *now, marked=before is None))
            self.show(scroll, f"{sum(job.running for job in jobs)} of {len(jobs)} running")
        self._shown = now

    def offers(self) -> dict[str, str]:
        return {"stop": "stop"} if (job := self._chosen()) and job.running else {}

    async def perform(self, action: str) -> None:
        if job := self._chosen():
            self.interface.spawn(self.interface.session.target.call(StopJob(job.id)))

    def _chosen(self) -> JobSummary | None:
        """At first, the newest one that is running."""
        if self.chapter:
            return next((job for job in self._jobs if _title(job) == self.chapter.title), None)
        return max(self._jobs, key=lambda job: (job.running, job.id), default=None)

    def _chapters(
        self, jobs: list[JobSummary], chosen: JobSummary | None, output: str, marked: bool
    ) -> list[Chapter]:
        palette = self.palette
        silent = [prose(Segment("It has printed nothing.", palette.muted))]

        def chapter(job: JobSummary) -> Chapter:
            note = [Segment(job.state, palette.accent if job.running else palette.muted)]
            if job != chosen:
                return Chapter(_title(job), (), "", note)
            content = text_passages(output, "", palette) or silent
            return Chapter(_title(job), content, output, note, marked)

        return [*map(chapter, jobs)]


def _title(job: JobSummary) -> str:
    return f"{job.id}: {job.command[:200]}"
