"""The manual is checked like code."""

import re
import tomllib

import msgspec
import pytest

from mevedel_tui.settings.schema import Settings
from scripts.manual import DOCS, PAGES

README = DOCS.with_name("README.md")
TEXTS = {path: path.read_text() for path in (README, *sorted(DOCS.glob("*.md")))}


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    assert TEXTS[DOCS / name] == PAGES[name](), "run: .venv/bin/python -m scripts.manual"


def setting_names(kind, prefix=""):
    if isinstance(kind, msgspec.inspect.StructType):
        return [n for f in kind.fields for n in setting_names(f.type, f"{prefix}{f.name}.")]
    inner = getattr(kind, "value_type", None) or getattr(kind, "item_type", None)
    if isinstance(inner, msgspec.inspect.StructType):
        return setting_names(inner, prefix + "NAME." * hasattr(kind, "value_type"))
    return [prefix.rstrip(".")]


def test_the_settings_page_lists_exactly_the_settings():
    rows = TEXTS[DOCS / "settings.md"].partition("## All settings")[2].splitlines()
    listed = [
        name
        for row in rows
        if row[:3] == "| `"
        for name in re.findall("`(.+?)`", row.split("|")[1])
    ]
    assert sorted(listed) == sorted(setting_names(msgspec.inspect.type_info(Settings)))


def test_every_toml_example_is_valid_settings():
    examples = re.findall(r"```toml\n(.*?)```", "".join(TEXTS.values()), re.DOTALL)
    assert all(msgspec.convert(tomllib.loads(each), Settings) != Settings() for each in examples)


def anchors(text):
    headings = re.findall(r"(?m)^#+ (.+)", text.lower())
    return {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}


def test_every_link_leads_somewhere():
    for path, text in TEXTS.items():
        prose = re.sub(r"```.*?```|`.*?`", "", text, flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
            page = path.parent / name if name else path
            assert page.exists(), f"{path.name} links to {name}"
            assert not anchor or anchor in anchors(TEXTS[page]), f"{path.name}: {name}#{anchor}"


@pytest.mark.parametrize("contents", [README, DOCS / "index.md"], ids=lambda path: path.name)
def test_every_page_is_listed(contents):
    pages = {path.name for path in TEXTS} - {"README.md", "index.md"}
    assert pages <= set(re.findall(r"([\w-]+\.md)\)", TEXTS[contents]))
