"""Characters that a model reads and a person cannot see, and so can carry hidden instructions.

One is left alone only where an emoji or a script needs it, and there never in a row.
"""

import re
from functools import cache

MARK = "\ufffd"

_INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\U000e0000-\U000e0fff"
)
_EMOJI = "\u00a9\u00ae\u203c\u2049\u2122-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_RIGHT_TO_LEFT = "\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_JOINING = f"{_RIGHT_TO_LEFT}\u0900-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af"
_UNSPACED = "\u0e00-\u109f\u1780-\u17b3\u17b6-\u17ff"  # Thai, Lao, Tibetan, Myanmar and Khmer
_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(each)) for each in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_NEEDED = f"""(?<=\U0001f3f4)(?:{_FLAGS})
    |(?<=[{_EMOJI}])(?:[\ufe0e\ufe0f]?\u200d(?=[{_EMOJI}])|[\ufe0e\ufe0f])
    |(?<=[0-9#*])\ufe0f(?=\u20e3)
    |(?<=[{_JOINING}])[\u200c\u200d]
    |(?<=[{_UNSPACED}])\u200b
    |(?<=[{_HAN}])[\ufe00-\ufe02\U000e0100-\U000e011f]
    |(?<=[\u1820-\u18af])[\u180b-\u180f]
    |(?:(?<=[{_RIGHT_TO_LEFT}])|(?<=[{_RIGHT_TO_LEFT}][ -@])|(?=.[{_RIGHT_TO_LEFT}]))
     [\u061c\u200e\u200f]
"""


def marked(text: str) -> str:
    """With a mark in place of each invisible character, one for one."""
    if text.isascii() or not _any().search(text):
        return text
    return _each().sub(lambda found: found["needed"] or MARK, text)


def invisible_note(text: str) -> str:
    """A few words for a row, such as "3 invisible characters", or nothing."""
    count = 0 if (shown := marked(text)) is text else shown.count(MARK) - text.count(MARK)
    return f"{count:,} invisible character{'s' if count > 1 else ''}" if count else ""


def invisible_notice(holder: str, text: str) -> str:
    """A sentence for the user, or nothing."""
    note = invisible_note(text)
    if not note:
        return ""
    return f"{holder} holds {note}, which the model can read. The preview marks each."


@cache
def _any() -> re.Pattern[str]:
    return re.compile(f"[{_INVISIBLE}]")


@cache
def _each() -> re.Pattern[str]:
    """Matches each invisible character. Compiled late, as its wide classes slow the start."""
    return re.compile(f"(?=[{_INVISIBLE}])(?:(?P<needed>{_NEEDED})|.)", re.VERBOSE)
