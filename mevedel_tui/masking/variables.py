"""Which variables hold secrets. Commands do not inherit these, and their values are masked."""

import re

from .masker import FORMATS_ONLY

_WORDS = r"SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY"
_SHORT_WORDS = r"(^|_)(KEY|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK|JWT)"
_SECRET_NAME = rf"{_WORDS}|TOKEN$|{_SHORT_WORDS}$|_PWD$|^(OP|BW)_SESSION"
# Names such as `MAX_TOKENS`, `SORT_KEY` and `PASSWORD_FILE`, where the value decides.
_DOUBTFUL_NAME = rf"{_WORDS}|TOKEN(?!IZ)|{_SHORT_WORDS}(_|$)|KEYS?(_|$)|(SALT|SESSION)$"
_SETTING_NAME = (
    r"(^|_)(SORT|PARTITION|PRIMARY|FOREIGN|RANGE|CACHE|GROUP|INDEX|ROUTING|PROJECT|PUBLIC)_KEY$"
    r"|_(FILE|PATH|DIR|NAME|MODE|TYPE|LENGTH|TTL|BACKEND|PROVIDER)$"
)
_LOGIN = r"://[^/\s:@]*:[^/\s@]+@|-----BEGIN [A-Z ]*PRIVATE|(?i:^(authorization: *\w+|bearer) \S)"
_ORDINARY_PIECE = r"\d{0,7}|([A-Z]?[a-z]{1,15}|[A-Z]{1,15})\d{0,3}"  # a number, or a word
_SWITCHES = ("", "0", "1", "true", "false", "yes", "no", "on", "off")


def holds_secret(name: str, value: str) -> bool:
    """Randomness alone marks none, since an environment is full of random identifiers."""
    if re.search(_LOGIN, value) or FORMATS_ONLY.spans(value):
        return True
    name = name.upper().replace("-", "_")  # as in a header
    if name.startswith("GIT_CONFIG_KEY_") or value.lower() in _SWITCHES:
        return False
    if re.search(_SECRET_NAME, name) and not re.search(_SETTING_NAME, name):
        return True
    return bool(re.search(_DOUBTFUL_NAME, name)) and not _is_setting(value)


def _is_setting(value: str) -> bool:
    """Whether it is a path, or is made of words and small numbers."""
    pieces = re.split(r"[-_.,:/~ ]", value)
    plain = all(re.fullmatch(_ORDINARY_PIECE, piece) for piece in pieces)
    return plain or re.fullmatch(r"(/[a-z._][\w.-]*){2}[\w./ -]*", value) is not None
