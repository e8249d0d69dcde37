"""An HTML page's main content as Markdown, with its code and tables whole. Blocking.

Importing this module imports the parser, so callers do that late and off the event loop.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, zip_longest
from urllib.parse import urldefrag, urljoin

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from ...values.text import fenced

_NEVER_READ = frozenset(
    "script style noscript template svg iframe button select textarea dialog nav".split()
)
_AROUND_ROLES = frozenset(("navigation", "search", "banner", "contentinfo"))
_DECORATION = frozenset("linenos lineno headerlink anchor doc-anchor mark".split())  # classes
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight-source|highlight)-([\w+#]+)")
_PLAIN_LANGUAGES = ("default", "none", "text", "plaintext")

warnings.filterwarnings("ignore", category=UnusualUsageWarning)


def markdown_of(html: str, url: str, overdue: Callable[[], bool]) -> str:
    """A page as Markdown, with absolute links. Raises TimeoutError once `overdue` says so."""
    page = BeautifulSoup(html, "lxml")
    main = _main_content(page)
    base = page.find("base", href=True)
    converter = _Converter(_absolute(url, base["href"]) if base else url, overdue)
    try:
        text = converter.convert_soup(main).strip()
    except RecursionError:  # nested too deeply to have a structure worth keeping
        text = main.get_text().strip()
    title = " ".join(page.title.get_text().split()) if page.title else ""
    return f"# {title}\n\n{text}" if title and text and not main.find("h1") else text


def _main_content(page: BeautifulSoup) -> Tag:
    """The element that says it is the main one, or the only article, or else the whole body."""
    body = page.body or page
    if main := max(_mains(body), key=_length, default=None):
        return main if _length(main) else body
    articles = body.find_all("article")
    return articles[0] if len(articles) == 1 and _length(articles[0]) > _length(body) / 2 else body


def _mains(body: Tag) -> Iterator[Tag]:
    """Only the outermost, or one text would be measured again for each that is around it."""
    waiting = body.contents[::-1]
    while waiting:
        if isinstance(tag := waiting.pop(), Tag):
            if tag.name == "main" or tag.get("role") == "main":
                yield tag
            else:
                waiting += reversed(tag.contents)


def _length(tag: Tag) -> int:
    return len(tag.get_text(strip=True))


def _is_clutter(tag: Tag, parent_tags: set[str]) -> bool:
    if tag.name in _NEVER_READ or tag.get("role") in _AROUND_ROLES:
        return True
    if tag.name in ("header", "footer") and "body" in parent_tags:
        return not parent_tags & {"article", "section"}  # the site's own, and no text's
    if _DECORATION.isdisjoint(tag.get_attribute_list("class")):
        return False
    return not any(map(str.isalpha, tag.get_text()))  # line numbers, or a heading's ¶


def _absolute(base: str, link: object) -> str:
    with suppress(ValueError):
        return urljoin(base, str(link))
    return ""


def _language(code: Tag) -> str:
    around = (code.code, code, code.parent, code.parent and code.parent.parent)
    classes = " ".join(each for tag in around if tag for each in tag.get_attribute_list("class"))
    named = _LANGUAGE.search(classes)
    return named[1] if named and named[1] not in _PLAIN_LANGUAGES else ""


class _Converter(MarkdownConverter):
    def __init__(self, url: str, overdue: Callable[[], bool]) -> None:
        super().__init__(
            heading_style="atx",
            bullets="-",
            escape_asterisks=False,
            escape_underscores=False,
            table_infer_header=True,
        )
        self._url, self._overdue = url, overdue
        self._numbers: dict[int, Iterator[int]] = {}  # of the items, by their list's identity

    def process_tag(self, node: Tag, parent_tags: set[str]) -> str:
        if self._overdue():
            raise TimeoutError
        if _is_clutter(node, parent_tags):
            return ""
        if node.name == "pre":
            code = _code(node, parent_tags).strip("\n")
            return f"\n\n{fenced(code, _language(node))}\n\n" if code.strip() else ""
        if node.name == "table" and node.find(("pre", "table")):
            _unfold(node)
        text: str = super().process_tag(node, parent_tags)  # type: ignore[misc]
        if node.name in ("td", "th"):  # its own bars are at its end, and one in its text is not
            content = text.rstrip(" |") if node.get("colspan") else text.removesuffix(" |")
            return content.replace("|", r"\|") + text[len(content) :]
        return text

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """The library counts all the earlier items for each one, which a long list cannot bear."""
        marker = "- "
        if el.parent and el.parent.name == "ol":
            start = re.fullmatch(r"[0-9]{1,9}", str(el.parent.get("start")))
            numbers = self._numbers.setdefault(id(el.parent), count(int(start[0]) if start else 1))
            marker = f"{next(numbers)}. "
        text = re.sub(r"\n(?=.)", "\n" + " " * len(marker), text.strip())
        return f"{marker}{text}\n" if text else "\n"

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """A link within the page leads nowhere new, so it is only its words."""
        target = _absolute(self._url, el.get("href", ""))
        if not target.startswith("http") or urldefrag(target).url == urldefrag(self._url).url:
            return text
        el.attrs = {"href": target}
        return str(super().convert_a(el, text, parent_tags))  # type: ignore[misc]

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        alt, source = str(el.get("alt", "")), _absolute(self._url, el.get("src", ""))
        return f"![{alt}]({source})" if el.get("src") and source.startswith("http") else alt


def _code(tag: Tag, parent_tags: set[str]) -> str:
    """A highlighter may end its lines with `<br>`, or put each in a `<div>` or a `<code>`."""
    kept = [each for each in tag if not (isinstance(each, Tag) and _is_clutter(each, parent_tags))]
    pieces = []
    for child, following in zip_longest(kept, kept[1:]):
        if isinstance(child, Tag):
            text = _code(child, parent_tags)
            pieces.append(f"{text}\n" if _breaks_the_line(child, text, following) else text)
        else:
            pieces.append(child.get_text())
    return "".join(pieces)


def _breaks_the_line(tag: Tag, text: str, following: object) -> bool:
    """Whether a browser starts a line after it, where the text has no newline."""
    if tag.name == "br":
        return True
    if text.endswith("\n") or following == "\n":
        return False
    is_before_code = isinstance(following, Tag) and following.name == "code"
    return tag.name == "div" or (tag.name == "code" and is_before_code)


def _unfold(table: Tag) -> None:
    """A Markdown cell is one line, so a table that holds code or tables becomes blocks."""
    for tag in [table, *table.find_all(("thead", "tbody", "tfoot", "tr", "td", "th"))]:
        if tag is table or tag.find_parent("table") is None:
            tag.name = "div"
