"""Which files hold credentials, wherever they lie.

The name decides, less any mark of a backup. Where one name serves for harmless files too, as
`.pem` and `.npmrc` do, the start of the file settles it.
"""

import os
import re
import stat
from functools import lru_cache

_SAMPLE_BYTES = 256 * 1024

_KEYS = r".*\.(pem|key)"
_SETTINGS = r"\.npmrc|\.yarnrc(\.yml)?|\.?bunfig\.toml|\.terraformrc|auth\.(json|toml)"
_NAMES = (
    r"\.env([._-].*)?|.*\.env|\.envrc|\.dev\.vars(\..*)?|[._]netrc|\.(pgpass|pypirc|htpasswd)"
    r"|\.(s3cfg|boto|dockercfg|my\.cnf|vault[_-](token|pass.*))|(.*\.)?kubeconfig"
    r"|id_(rsa|dsa|ecdsa|ed25519)([_-][^.]*)?|.*\.(p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfstate)"
    r"|(.*[._-])?(secrets?|credentials)\.(json|toml|ya?ml|ini|properties|(auto\.)?tfvars)"
    r"|\.(git-)?credentials|\.secrets?|(client[_-]?secret|service[_-]?account).*\.json"
)
_IN_FOLDERS = r"/\.(aws/credentials|kube/config|docker/config\.json|(gem|cargo)/credentials)"
_BACKUP = r"(~|#|[._ -](bak|backup|old|orig|save|copy|swp|tmp|\d+))*"
_TEMPLATE = (
    r"(^|[._-])(example(?!\.(com|org|net))|sample|template|tmpl|tpl|dist|defaults|schema)([._-]|$)"
    r"|\.(d\.ts|md|rst)$"
)
_PUBLIC_KEY = (
    r"[/._-](ca|cacert|certs?|chain|fullchain|bundle|roots)\.pem$|[/._-]pub(lic)?[_-]?(key)?\.\w+$"
    r"|/(locales?|i18n|l10n|lang|translations)/"
)
_LOGIN = rb"(?im)^[^#;\n]*(token|passw|_auth|authident|secret|key\b)\S*\s*[=:][ \t]*(?![\"']?\$)\S"
_LOGIN += rb"|://[^/\s:@]*:[^/\s@$]+@|oauth|bearer|<pass(word|phrase)>[^$<]"


@lru_cache(maxsize=1)
def _suspect() -> re.Pattern[str]:
    """Matches the names that may be secret. Compiled late, as it would slow the start."""
    names = f"(?P<key>{_KEYS})|(?P<settings>{_SETTINGS})|{_NAMES}|credentials|config(\\.json)?"
    return re.compile(f"#?(?P<name>{names}){_BACKUP}", re.DOTALL | re.IGNORECASE)


def is_suspect(name: str) -> bool:
    """Whether a file of this name could be a secret. Quick, and lexical."""
    return _suspect().fullmatch(name) is not None


def is_secret_file(path: str) -> bool:
    """Whether it holds credentials. A folder never does: `.env` may be a Python environment."""
    folder, _, name = path.lower().rpartition("/")
    if not (match := _suspect().fullmatch(name)) or os.path.isdir(path):
        return False
    name = match["name"]
    if name in ("credentials", "config", "config.json"):
        return re.search(f"{_IN_FOLDERS}$", f"{folder}/{name}") is not None
    if match["key"]:
        return _is_private_key(f"/{os.path.basename(folder)}/{name}", _sample(path))
    if match["settings"]:
        return holds_login(path)
    return re.search(_TEMPLATE, name) is None


def holds_login(path: str) -> bool:
    """Whether a file of settings has a password or a token in it, and not only a variable."""
    return re.search(_LOGIN, _sample(path)) is not None


def _is_private_key(ending: str, sample: bytes) -> bool:
    if re.search(rb"-----BEGIN [A-Z0-9 ]*(PRIVATE|PUBLIC|CERTIFICATE)", sample):
        return b"PRIVATE KEY" in sample
    return re.search(_PUBLIC_KEY, ending) is None


def _sample(path: str) -> bytes:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return b""
        with open(path, "rb") as file:
            return file.read(_SAMPLE_BYTES)
    except (OSError, ValueError):
        return b""
