"""`/agents`: the agents of a session, followed as they work, and stopped from here.

Only the one at the cursor has its transcript fetched and drawn.
"""

from rich.segment import Segment

from ...session.agents import AgentSummary, ListAgents, ReadAgent, StopAgent
from ...target.definitions import ListRoles
from ...values import events
from ...values.entries import Entry, is_agent
from ...values.text import one_line
from ..interface import Interface
from ..text.lines import Line
from ..text.palette import Palette
from ..transcript.rows import QuietRow
from ..transcript.timeline import Timeline
from .chapters import Chapter
from .pager import Pager
from .passages import rows_chapter, text_passages


class AgentsView(Pager):
    begins_in_list = live = True

    def __init__(self, interface: Interface, palette: Palette, name: str = "") -> None:
        """With a `name`, it opens at that agent's transcript."""
        self.begins_in_list = not name
        super().__init__("Agents", interface, palette)
        self._first = name
        self._agents: list[AgentSummary] = []
        self._roles: Chapter | None = None

    async def gather(self) -> None:
        roles = self._roles = self._roles or await self._list_roles()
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
            return [*shown, roles]

        at_work = sum(each.state == "active" for each in agents)
        count = f"{at_work} of {len(agents)} at work" if agents else "none has been started"
        self.show(await self.typeset(chapters), count)

    def is_outdated_by(self, event: events.Event) -> bool:
        return is_agent(event.conversation) or isinstance(event, events.Logged)

    def offers(self) -> dict[str, str]:
        agent = self._chosen()
        stop = {"stop": "stop"} if agent and agent.state == "active" else {}
        return {**stop, "raw": "collapse" if self.raw else "expand"} if agent else {}

    async def perform(self, action: str) -> None:
        if action == "stop" and (agent := self._chosen()):
            self.interface.spawn(self.interface.session.request(StopAgent(agent.name)))
        else:
            await super().perform(action)

    def _chosen(self) -> AgentSummary | None:
        at_work = (each.name for each in self._agents if each.state == "active")
        first = self._first or next(at_work, self._agents[-1].name if self._agents else "")
        name = self.chapter.title if self.chapter else first
        return next((each for each in self._agents if each.name == name), None)

    async def _list_roles(self) -> Chapter:
        roles, _ = await self.interface.session.target.call(ListRoles())
        text = "\n".join(f"@agent:{role.name}  {one_line(role.description)}" for role in roles)
        names = one_line(", ".join(role.name for role in roles))
        return Chapter("Roles to ask for", text_passages(text, "", self.palette), text, names)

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
