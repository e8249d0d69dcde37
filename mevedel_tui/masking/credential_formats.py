"""The credentials that can be known by their shape alone.

Each format has a literal cue, so one pass finds the few places where a pattern is worth trying.
A pattern is compiled only when its cue is first met.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from .heuristics import is_example, is_hash, is_random, is_stock, is_words
from .secret import MAX_KEY_CHARACTERS, SecretSpan

Finder = Callable[[str, int], Iterator[SecretSpan]]  # given a text, and where its cue starts

# A name, its prefixes, and what follows a prefix.
_TOKENS = (
    ("1password-token", "ops_eyJ", r"[\w+/=-]{100,}"),
    ("age-key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    ("api-key", "sk-", r"[\w-]{32,}"),  # OpenAI, Anthropic, OpenRouter, DeepSeek and others
    ("atlassian-token", "ATATT3", r"[\w=-]{100,}"),
    ("aws-key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    ("aws-key", "ABSK", r"[A-Za-z0-9+/]{109,}=*"),
    ("databricks-token", "dapi", r"[a-f0-9]{32}\b"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", r"[a-f0-9]{64}"),
    ("docker-token", "dckr_pat_", r"[\w-]{27,}"),
    ("doppler-token", "dp.pt.", r"[A-Za-z0-9]{43}"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    ("github-token", "github_pat_", r"\w{60,}"),
    ("gitlab-token", "glpat- gldt- glrt- glptt- gloas- glcbt-", r"[\w-]{20,}(?:\.\w+)*"),
    ("google-key", "AIza", r"[\w-]{35}"),
    ("google-token", "GOCSPX- ya29.", r"[\w.-]{27,}[\w-]"),
    ("grafana-token", "glsa_ glc_", r"[\w+/]{32,}=*"),
    ("groq-key", "gsk_", r"[A-Za-z0-9]{48,}"),
    ("huggingface-token", "hf_", r"[A-Za-z0-9]{34,}\b"),
    ("jwt", "eyJ", r"[\w-]{10,800}+\.eyJ[\w-]{10,}+\.[\w-]{10,}"),
    ("linear-key", "lin_api_", r"[A-Za-z0-9]{40}"),
    ("notion-token", "ntn_", r"[A-Za-z0-9]{46}"),
    ("npm-token", "npm_", r"[A-Za-z0-9]{36}\b"),
    ("perplexity-key", "pplx-", r"[A-Za-z0-9]{48}"),
    ("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", r"[\w=.-]{32,}"),
    ("postman-key", "PMAK-", r"[a-f0-9]{24}-[a-f0-9]{34}"),
    ("pulumi-token", "pul-", r"[a-f0-9]{40}"),
    ("pypi-token", "pypi-AgE", r"[\w-]{50,}"),
    ("rubygems-key", "rubygems_", r"[a-f0-9]{48}"),
    ("sendgrid-key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("sentry-token", "sntrys_ sntryu_", r"[\w+/=]{64,}"),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", r"[a-fA-F0-9]{32}"),
    ("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", r"\d[A-Za-z0-9-]{20,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{20,}"),
    ("vault-token", "hvs. hvb.", r"[\w-]{90,}"),
    ("xai-key", "xai-", r"[A-Za-z0-9]{60,}"),
)
_ASSIGNED = r"""["']?[ \t]*[=:][ \t]*["']?"""
# A name, the words that announce the secret, and what follows them, with the secret as a group.
_ANNOUNCED = (
    ("authorization", "Bearer bearer Basic", r" ([\w.~+/-]{20,}=*)"),
    ("aws-secret", "secret_access_key SECRET_ACCESS_KEY SecretAccessKey",
     _ASSIGNED + r"([\w/+]{40})"),
    ("azure-key", "AccountKey SharedAccessKey", r"=([A-Za-z0-9+/]{40,}=*)"),
    ("npm-token", "_authToken npmAuthToken", _ASSIGNED + r"([\w.+/-]{16,}=*)"),
    ("npm-password", ":_password _auth npmAuthIdent", _ASSIGNED + r"([A-Za-z0-9+/]{12,}=*)"),
    ("webhook", "hooks.slack.com/services/", r"\w+/\w+/(\w{20,})"),
    ("webhook", "discord.com/api/webhooks/", r"\d+/([\w-]{40,})"),
)  # fmt: skip
_USER_INFO = r"""://([^\s/:@"'`<>]{0,256}+)(?::([^\s/"'`<>\\]{1,512}))?@[\w\[]"""
_KEY_MARKER = r"-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# Not the `n` of an escaped line break, nor the `+` that a diff puts before a full line.
_KEY_LINE = r"(?m)(?:\\[nr]|^\+(?=[\w+/]{64}(?:[\w+/]{6})?$))?+([A-Za-z0-9+/]{40,}+=*)"
_LAST_KEY_LINE = r"(?:\\n|[\s:\"'])([A-Za-z0-9+/]{4,39}=*)(?:\\[nr]|[\"',])*+\s*\Z"
_KEY_GAP = 300  # the most between two lines of a key: a line number, a path, a cipher's name


def finders() -> Iterator[tuple[str, Finder]]:
    """Each cue, and what looks for a credential there."""
    for name, prefixes, rest in _TOKENS:
        for prefix in prefixes.split():
            yield prefix, partial(_token, name, len(prefix), rest)
    for name, cues, rest in _ANNOUNCED:
        for cue in cues.split():
            yield cue, partial(_announced, name, len(cue), rest)
    yield "-----BEGIN ", _key_after
    yield "-----END ", _key_before


def starts_word(text: str, at: int) -> bool:
    """Whether no letter or digit comes before, other than that of an escape such as `\\n`."""
    before = text[max(at - 3, 0) : at]
    if not (before[-1:].isalnum() and before[-1].isascii()):
        return True
    return before[-2:-1] == "\\" or before[0] == "%"


def _token(name: str, skip: int, rest: str, text: str, at: int) -> Iterator[SecretSpan]:
    if not starts_word(text, at):
        return
    if match := re.compile(rest, re.ASCII).match(text, at + skip, at + MAX_KEY_CHARACTERS):
        body = match[0]
        spelt = is_words(body) and re.search("[-_.]", body) and not is_random(body, 8)
        harmless = spelt or _is_slug(body) or is_example(body) or len(set(body)) < 6
        yield SecretSpan(at, match.end(), "" if harmless else name)


def _is_slug(body: str) -> bool:
    """Whether it is short parts in lower case, as in `sk-ecdsa-sha2-nistp256-cert-v01`."""
    return body.islower() and max(map(len, re.split("[-_.]", body))) < 12


def _announced(name: str, skip: int, rest: str, text: str, at: int) -> Iterator[SecretSpan]:
    match = re.compile(rest, re.ASCII).match(text, at + skip)
    if match and is_random(match[1], 10) and not is_example(match[1]):
        yield SecretSpan(*match.span(1), name)


def in_urls(text: str) -> Iterator[SecretSpan]:
    """The logins in URLs. They have no cue, since a text may be nothing but harmless URLs."""
    for match in re.finditer(_USER_INFO, text) if "@" in text and "://" in text else ():
        yield from _in_url(match)


def _in_url(match: re.Match[str]) -> Iterator[SecretSpan]:
    user, password = match.groups("")
    if is_random(user, 32 if is_hash(user) else 20) and not is_example(user):
        yield SecretSpan(*match.span(1), "url-token")
    stock = password == user or is_stock(password) or re.match(r"\d+,", password)  # a list of hosts
    if len(password) >= 6 and not (stock or is_example(password)):
        yield SecretSpan(*match.span(2), "url-password")


def _key_after(text: str, at: int) -> Iterator[SecretSpan]:
    """The lines after a key's BEGIN, one by one, so that line numbers and a diff's marks stay."""
    if not (marker := re.compile(_KEY_MARKER).match(text, at)):
        return
    limit = text.find("-----", marker.end(), at + MAX_KEY_CHARACTERS)
    limit, reached = limit if limit >= 0 else at + MAX_KEY_CHARACTERS, marker.end()
    for line in _key_lines(text, reached, limit):
        if line.start - reached > _KEY_GAP:
            return
        reached = line.end
        yield line
    if reached > marker.end() and len(text) - reached <= _KEY_GAP:  # the rest is yet to come
        last = re.compile(_LAST_KEY_LINE).search(text, reached)
        if last and (is_random(last[1], 8) or last[1].endswith("=")):
            yield SecretSpan(*last.span(1), "private-key")


def _key_before(text: str, at: int) -> Iterator[SecretSpan]:
    """The lines before a key's END, whose BEGIN may be cut off. The last line is a short one."""
    if not re.compile(_KEY_MARKER).match(text, at):
        return
    floor = max(at - MAX_KEY_CHARACTERS, 0)
    lines, reached = list(_key_lines(text, max(text.rfind("-----", floor, at), floor), at)), at
    if lines and at - lines[-1].end <= _KEY_GAP:
        end = max(text.rfind("\n", lines[-1].end, at), 0) or at
        if last := re.compile(_LAST_KEY_LINE).search(text, lines[-1].end, end):
            yield SecretSpan(*last.span(1), "private-key")
    for line in reversed(lines):
        if reached - line.end > _KEY_GAP:
            return
        reached = line.start
        yield line


def _key_lines(text: str, start: int, end: int) -> Iterator[SecretSpan]:
    for match in re.compile(_KEY_LINE).finditer(text, start, end):
        if is_random(match[1]):
            yield SecretSpan(*match.span(1), "private-key")
