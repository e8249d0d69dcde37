"""The title of a session that has no name. It is made from the first message, at no cost."""

import re

from .text import one_line, without_markup

TITLE_LENGTH = 100  # characters
_SHORTEST = 12  # characters, so that a greeting is not taken for the whole title
_READ = 4_000  # characters of the message
_CODE_BLOCK = r"(?ms)^```.*?(?:^```|\Z)"
_FOLDERS_OF_MENTION = r"(?<!\S)@(?:file:)?(?:[\w.~-]*/)+(?=[\w-]+\.\w)"
_SENTENCE_END = r"(?<=[.?!])\s+(?![a-z\s])|(?<=[。？！])|(?<![:,\s])\s*\n"


def title_of(message: str) -> str:
    """Its first sentence or line, without Markdown's marks and the folders of mentioned files."""
    start = message[:_READ].strip()
    prose = re.sub(_CODE_BLOCK, "", start).strip() or start
    text = re.sub(_FOLDERS_OF_MENTION, "@", without_markup(prose))
    end = re.compile(_SENTENCE_END).search(text, _SHORTEST)
    return cut_between_words(one_line(text[: end.start()] if end else text), TITLE_LENGTH)


def cut_between_words(title: str, length: int) -> str:
    """Half a word reads badly, and half a secret would not be masked. CJK is cut anywhere."""
    if len(title) <= length:
        return title
    whole_words = re.sub(r"[!-~]+$", "", title[:length])[: length - 1].rstrip()
    return f"{whole_words or title[: length - 1]}…"
