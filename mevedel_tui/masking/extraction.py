"""Picks the secret values out of variables and the text of withheld files.

Most of what a `.env` holds is no secret. A value counts if its name says so and it is not an
ordinary word, or if it is plainly random.
"""

import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import parse_qsl, quote, unquote

from .heuristics import is_example, is_hash, is_random, is_stock, is_words
from .masker import FORMATS_ONLY
from .secret import Secret

_SECRET_WORD = (
    r"(secret|pass(word|wd|phrase)?|_pwd|token|credentials?"
    r"|(api|access|secret|private|master|signing|encryption)[-_]?key)"
)
_STAGE = r"(?i)[-_.](prod(uction)?|stag(e|ing)|dev(elopment)?|test|ci|qa|local|live|old|new)$"
_SURELY = rf"(?i){_SECRET_WORD}[-_]?\d*$"
_PARTLY = rf"(?i)(?<![a-z]){_SECRET_WORD}[-_.]"  # as in `DB_PASSWORD_EU`, and in `TOKEN_EXPIRY`
_SETTING_VALUE = r"[a-z]+\d[a-z]{1,2}|\d+[a-z]*|.* .*"  # as `argon2id`, `30minutes` or a sentence
_PERHAPS = r"(?i)secret|passw|token|key|auth|salt|cookie|session|dsn|webhook|(^|_)pat$"
_PUBLIC = r"(?i)public|publishable|(^|_)(id|sha\d*|hash|commit|version|name|path|file|dir)$"
_LOCATION = r"[~.]{0,2}/[\w./ -]*$|\w+://|[\w./-]+\.(json|pem|key|txt|ya?ml)$"
# `NAME=value` and `name: value` in any quotes, `<name>value<`, and netrc's `password value`.
_PAIR = (
    r"""(?m)(?<![\w.-])([\w.-]++)(?:["']?[ \t]*+[=:][ \t]*+|>|(?<=password)[ \t]++)"""
    r"""(?=(?:"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*+)'|([^\s"']{1,4096}+)))"""
)
_ALONE = r"(?m)^[ \t]*+([\w+/.~-]{16,4096}+=*)[ \t\r]*$"
_PGPASS = r"(?m)^[^:\s]++:(?:\d++|\*):[^:\s]++:[^:\s]++:(\S++)"
_KEY_LINE = r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{64,77}+(?![A-Za-z0-9+/])"
_SHORTEST = 6
_SHORTEST_PHRASE = 15  # few words of a language are as long
_WORDS = r"SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY"
_SHORT_WORDS = r"(^|_)(KEY|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|WEBHOOK|JWT)"
_SECRET_NAME = rf"{_WORDS}|TOKEN$|{_SHORT_WORDS}$|_PWD$|^(OP|BW)_SESSION"
_QUALIFIED_NAME = r"(^|_)(TOKEN|PASS)_"  # as in `DB_PASS_EU`, whose value may be a plain word
_AMOUNT_OR_PLACE = r"\d+$|[~.]*/|https?://"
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
    """Whether a variable is a secret, which commands do not inherit and output is masked for.

    Randomness alone marks none, since an environment is full of random identifiers.
    """
    if re.search(_LOGIN, value) or FORMATS_ONLY.spans(value):
        return True
    name = re.sub(_STAGE, "", name).upper().replace("-", "_")  # as in a header
    if name.startswith("GIT_CONFIG_KEY_") or value.lower() in _SWITCHES:
        return False
    qualified = re.search(_QUALIFIED_NAME, name) and not re.match(_AMOUNT_OR_PLACE, value)
    if (qualified or re.search(_SECRET_NAME, name)) and not re.search(_SETTING_NAME, name):
        return True
    return bool(re.search(_DOUBTFUL_NAME, name)) and not _is_setting(value)


def _is_setting(value: str) -> bool:
    """Whether it is a path, or is made of words and small numbers."""
    pieces = re.split(r"[-_.,:/~ ]", value)
    plain = all(re.fullmatch(_ORDINARY_PIECE, piece) for piece in pieces)
    return plain or re.fullmatch(r"(/[a-z._][\w.-]*){2}[\w./ -]*", value) is not None


def in_variables(variables: Mapping[str, str]) -> Iterator[Secret]:
    """The values of those that hold secrets, unless they could stand anywhere as a word."""
    for name, value in variables.items():
        if holds_secret(name, value):
            yield from _named(name, value.strip(), f"{name}=")
            yield from _by_format(value)


def in_file(name: str, text: str, credentials: bool = True) -> Iterator[Secret]:
    """The secrets in a file. Unless it is one for `credentials`, it may be code or prose."""
    found = list(_by_format(text))
    yield from found
    for pair in re.finditer(_PAIR, text):
        group = pair.lastindex or 0
        value = re.sub(r"</.*|[,;]$", "", pair[4]) if group == 4 else pair[group]
        if credentials or is_random(value) or (group < 4 and not is_words(value)):
            yield from _named(pair[1], value, text[pair.start() : pair.start(group)])
    for password in re.findall(_PGPASS, text) if credentials else ():
        yield from _named("password", password)
    if "-----BEGIN " not in text:
        for line in re.findall(_ALONE, text):
            if is_random(line) and (not is_hash(line) or (credentials and line == text.strip())):
                yield Secret(_label(name), line)


def private_keys(text: str) -> Iterator[Secret]:
    """Each line of the private keys in a text."""
    return (secret for secret in _by_format(text) if secret.name == "private-key")


def has_key_line(text: str) -> bool:
    """Whether it could hold a line from the middle of a private key, which nothing there marks."""
    return any(not is_hash(line) and is_random(line) for line in re.findall(_KEY_LINE, text))


def own_key(key: str) -> Iterator[Secret]:
    """The client's own key as a secret, unless it is a word, such as a local server's `ollama`."""
    if len(key) >= 8 and not (re.fullmatch("[a-z-]+|[A-Z]+", key) and len(key) < _SHORTEST_PHRASE):
        yield Secret("API_KEY", key)


def _named(name: str, value: str, lead: str = "") -> Iterator[Secret]:
    if re.match(r"\w+://", value):
        for field, each in parse_qsl(value.partition("?")[2]):
            yield from _named(field, each)
        return
    value = re.sub(r"^(Bearer|Basic|Token) ", "", value)
    if len(value) < _SHORTEST or "\n" in value or "-----" in value or is_example(value):
        return
    if re.match(_LOCATION, value) and not (is_random(value, 16) and "." not in value):
        return
    if _is_password(name, value):
        if not _is_ordinary(value):
            yield from _spellings(_label(name), value)
        elif lead and not is_stock(value):
            yield Secret(_label(name), value, lead)
    elif _is_token(name, value):
        yield from _spellings(_label(name), value)


def _is_password(name: str, value: str) -> bool:
    """Whether the name says so, or only hints at it while the value is no ordinary setting."""
    if re.search(_SURELY, re.sub(_STAGE, "", name)):
        return True
    hinted = re.search(_PARTLY, name) and not re.search(_PUBLIC, name)
    return bool(hinted) and not (_is_setting(value) or re.fullmatch(_SETTING_VALUE, value))


def _is_token(name: str, value: str) -> bool:
    if " " in value or re.search(_PUBLIC, name) or not is_random(value, 16):
        return False
    return bool(re.search(_PERHAPS, name)) or not is_hash(value)


def _is_ordinary(value: str) -> bool:
    """Whether the same characters could well stand elsewhere, and mean something else."""
    if re.fullmatch(r"[\d.]+|[a-z]+\d{1,3}|[A-Z]+\d{1,3}", value):
        return len(value) < 10
    plain = is_words(value) and not is_random(value) and not re.search("[a-z]-[A-Z]{2}", value)
    return plain and (len(value) < _SHORTEST_PHRASE or "." in value)


def _by_format(text: str) -> Iterator[Secret]:
    """The credentials of a known shape, as values to be masked wherever else they stand too."""
    for span in FORMATS_ONLY.spans(text):
        if not _is_ordinary(value := text[span.start : span.end]) and len(value) >= 8:
            yield from _spellings(span.name, value)


def _spellings(name: str, value: str) -> Iterator[Secret]:
    """A secret as it is, and as a URL or JSON would hold it."""
    sound = value.encode(errors="replace").decode()
    for spelling in {sound, quote(sound, safe=""), unquote(sound), json.dumps(sound)[1:-1]}:
        if spelling.isprintable():
            yield Secret(name, spelling)


def _label(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)[-40:]
