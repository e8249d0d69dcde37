"""The request that writes a conversation to a file, as Markdown or as a web page."""

import asyncio
from html import escape

from ..target.saved_sessions import RenderConversation, WriteExport
from ..values.text import printable
from ..values.titles import title_of
from .conversations import Conversations
from .requests import SessionRequest

_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui }}
body {{ max-width: 52rem; margin: auto; padding: 1rem; overflow-wrap: break-word }}
h2 {{ border-top: 1px solid #8886; padding-top: 1rem }}
pre {{ background: #8882; padding: .75rem; max-height: 30rem; overflow: auto }}
td, th {{ padding: .25rem .75rem }}
</style>
{body}"""


class Export(SessionRequest[str], frozen=True):
    """Write the conversation to a new file, with every secret masked. The answer is its path."""

    path: str  # empty for the default

    async def carry_out(self, live: Conversations) -> str:
        gate, target = live.state.gate, live.state.target
        await gate.refresh(search=True)
        name, first, text = await target.call(RenderConversation(live.open.name))

        def masked() -> str:
            """The title is cut only afterwards, since half a secret would not be masked."""
            heading = gate.strict.mask(name) or title_of(gate.strict.mask(first))
            markdown = printable(f"# {heading}\n\n{gate.strict.mask(text)}")
            is_page = self.path.lower().endswith((".html", ".htm"))
            return _page(printable(heading), markdown) if is_page else markdown

        return await target.call(WriteExport(await asyncio.to_thread(masked), self.path))


def _page(title: str, markdown: str) -> str:
    """A page that runs and fetches nothing, since much of its text came from outside."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])
    return _PAGE.format(title=escape(title), body=parser.render(markdown))
