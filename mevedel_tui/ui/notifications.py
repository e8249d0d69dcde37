"""Calling the user back to the terminal, in our own words: no outside text enters a sequence."""

import os

from ..values.events import Ending

NEEDS_ANSWER = "mevedel needs your answer"
_BELL = "\a"


def turn_news(ending: Ending) -> str:
    """What a notification says of a turn's end. The user knows of an interrupt already."""
    return {"done": "mevedel has finished", "failed": "mevedel's turn failed"}.get(ending, "")


def notification(notify: str, news: str) -> str:
    """What to write to the terminal, for the setting `notify`."""
    if notify == "off" or not news:
        return ""
    # The bell is for terminals that know neither notice, and for tmux, which passes on neither.
    return _desktop_notice(news) + _BELL if notify == "desktop" else _BELL


def _desktop_notice(news: str) -> str:
    if "VTE_VERSION" in os.environ or os.environ.get("TERM", "").startswith(("foot", "rxvt")):
        return f"\x1b]777;notify;mevedel;{news}\x1b\\"
    return f"\x1b]9;{news}\x1b\\"
