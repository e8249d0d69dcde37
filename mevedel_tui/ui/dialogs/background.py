"""`/agents` and `/jobs`: what works beside the conversation, followed live, and stopped from here.

Only the one at the cursor has its text fetched and drawn.
"""

import asyncio
from contextlib import suppress
from functools import partial

from rich.segment import Segment

from ...session.agents import AgentSummary, ListAgents, ReadAgent, StopAgent
from ...target.definitions import ListRoles
from ...target.shell import JobSummary, ListJobs, ReadJobTail, StopJob
from ...values import events
from ...values.entries import ROOT, Entry
from ...values.text import one_line
from ..interface import Interface
from ..text.lines import Line
from ..text.palette import Palette
from ..text.scroll import prose
from ..transcript.rows import QuietRow
from ..transcript.timeline import Timeline
from .book import Chapter
from .pager import Pager
from .readers import rows_chapter, text_passages

REST_SECONDS = 0.1  # between two updates, however fast an agent writes
LOOK_SECONDS = 0.5  # nothing tells of a job's output, so it is looked for
_ROLES = "Roles to ask for"


class AgentsView(Pager):
    begins_in_list = live = True

    def __init__(self, interface: Interface, palette: Palette, name: str = "") -> None:
        """With a `name`, it opens at that agent's transcript."""
        self.begins_in_list = not name
        super().__init__("Agents", interface, palette)
        self._first = name
        self._agents: list[AgentSummary] = []

    async def gather(self) -> None:
        roles, _ = await self.interface.session.target.call(ListRoles())
        text = "\n".join(f"@agent:{role.name}  {one_line(role.description)}" for role in roles)
        names = one_line(", ".join(role.name for role in roles))
        last = Chapter(_ROLES, text_passages(text, "", self.palette), text, names)
        self.interface.watch(hear := self._hear)
        try:
            while True:
                self.outdated.clear()
                await self._update(last)
                await asyncio.sleep(REST_SECONDS)
                await self.outdated.wait()
        finally:
            self.interface.unwatch(hear)

    def offers(self) -> dict[str, str]:
        agent = self._chosen()
        stop = {"stop": "stop"} if agent and agent.state == "active" else {}
        return {**stop, "raw": "collapse" if self.raw else "expand"} if agent else {}

    async def perform(self, action: str) -> None:
        if action == "stop" and (agent := self._chosen()):
            self.interface.spawn(self.interface.session.request(StopAgent(agent.name)))
        else:
            await super().perform(action)

    def _hear(self, event: events.Event) -> None:
        if event.conversation.startswith(f"{ROOT}/") or isinstance(event, events.Logged):
            self.outdated.set()

    def _chosen(self) -> AgentSummary | None:
        at_work = (each.name for each in self._agents if each.state == "active")
        first = self._first or next(at_work, self._agents[-1].name if self._agents else "")
        name = self.chapter.title if self.chapter else first
        return next((each for each in self._agents if each.name == name), None)

    async def _update(self, last: Chapter) -> None:
        session, first = self.interface.session, not self.chapter
        agents = self._agents = await session.request(ListAgents())
        chosen = self._chosen()
        entries = await session.request(ReadAgent(chosen.name)) if chosen else ()
        step = self.interface.current.unfinished(chosen.conversation) if chosen else []
        notes = [self._row_note(each) for each in agents]

        def chapters() -> list[Chapter]:
            shown = (
                self._transcript(each, entries, step, note, first)
                if each is chosen
                else Chapter(each.name, (), "", note)
                for each, note in zip(agents, notes, strict=True)
            )
            return [*shown, last]

        at_work = sum(each.state == "active" for each in agents)
        count = f"{at_work} of {len(agents)} at work" if agents else "none has been started"
        self.show(await self.typeset(chapters), count)

    def _transcript(
        self,
        agent: AgentSummary,
        entries: tuple[Entry, ...],
        step: list[events.Event],
        note: Line,
        marked: bool,
    ) -> Chapter:
        timeline = Timeline(entries, agent.conversation)
        for event in step:
            timeline.apply(event)
        for row in timeline.rows:
            if isinstance(row, QuietRow):
                row.expand(self.raw)
        return rows_chapter(agent.name, timeline.rows, self.palette, note, marked)

    def _row_note(self, agent: AgentSummary) -> Line:
        palette, progress = self.palette, self.interface.current.agents.get(agent.conversation)
        doing = progress.doing if progress and agent.state == "active" else ""
        ink = {"active": palette.accent, "failed": palette.error}.get(agent.state, palette.muted)
        figures = Segment(one_line(f"{agent.role} · {agent.effort}") + " · ", palette.muted)
        return [figures, Segment(doing or agent.state, ink)]


class JobsView(Pager):
    begins_in_list = live = True

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Jobs", interface, palette)
        self._jobs: list[JobSummary] = []

    async def gather(self) -> None:
        call, last = self.interface.session.target.call, None
        while True:
            self.outdated.clear()
            jobs = self._jobs = await call(ListJobs())
            chosen = self._chosen()
            output = await call(ReadJobTail(chosen.id)) if chosen else ""
            running = sum(job.running for job in jobs)
            if (now := (jobs, chosen, output)) != last:
                chapters = partial(self._chapters, *now, marked=last is None)
                self.show(await self.typeset(chapters), f"{running} of {len(jobs)} running")
                last = now
            with suppress(TimeoutError):
                await asyncio.wait_for(self.outdated.wait(), LOOK_SECONDS)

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
        silent = [prose(Segment("It has written nothing.", palette.muted))]

        def chapter(job: JobSummary) -> Chapter:
            note = [Segment(job.state, palette.accent if job.running else palette.muted)]
            if job != chosen:
                return Chapter(_title(job), (), "", note)
            content = text_passages(output, "", palette) or silent
            return Chapter(_title(job), content, output, note, marked)

        return [*map(chapter, jobs)]


def _title(job: JobSummary) -> str:
    return f"{job.id}: {job.command[:200]}"
