import asyncio

from mevedel_tui.ui.browser.browser import Browser
from testkit.screens import at_the_screen
from testkit.scripting import until


async def test_quitting_waits_for_no_read(root, model, monkeypatch):
    stuck = []
    monkeypatch.setattr(Browser, "go", lambda *_: stuck.append(1) or asyncio.Event().wait())
    async with at_the_screen(root) as user:
        user.press("ctrl+o")
        user.paste("somewhere")
        user.press("enter")
        await until(lambda: stuck)
        user.press("escape", "ctrl+q")
        await until(lambda: user.app.return_code is not None)
