"""A page keeps its content, its code and its tables, and loses what surrounds them."""

import html
import random

import pytest
from markdown_it import MarkdownIt

from mevedel_tui.tools.web.markdown import markdown_of


def converted(page):
    return markdown_of(page, "https://docs.test/guide/start.html", lambda: False)


@pytest.mark.parametrize(
    "page",
    [
        "<div>Menu</div><main>{}</main><div>Legal</div>",
        "<div>Menu</div><div role=main>{}<script>track()</script></div>",
        "<div>Menu</div><article>{}</article>",
        "<header>Site</header><nav>Menu</nav>{}<footer>Legal</footer>",
        "<main></main>{}",
    ],
)
def test_only_the_main_content_is_kept(page):
    content = "<h1>Start<a class=headerlink href='#start'>¶</a></h1><p>Call my_function *now*."
    assert converted(page.format(content)) == "# Start\n\nCall my_function *now*."


def test_links_are_absolute_and_those_that_lead_nowhere_are_words():
    page = "<a href=../api.html>API</a> <a href=#x>here</a> <img alt=logo src='data:image/png,A'>"
    assert converted(page) == "[API](https://docs.test/api.html) here logo"


def test_any_code_comes_through_exactly():
    chance, pieces = random.Random(1), ["`", "```", "\n", "  ", "\t", "<b>", "&", "*_", "|", "x"]
    for _ in range(200):
        code = f"  a{''.join(chance.choices(pieces, k=12))}z"
        text = converted(f"<pre><code class=language-py>{html.escape(code)}</code></pre>")
        (block,) = MarkdownIt().parse(text)
        assert (block.info, block.content) == ("py", f"{code}\n")


@pytest.mark.parametrize(
    "block",
    [
        "<pre>a<br> b</pre>",
        "<pre><div>a</div><div> b</div><button>Copy</button></pre>",
        "<pre><div>a<br></div><div> b<br></div></pre>",
        "<pre><code>a</code><code> b</code></pre>",
        "<pre><span>a\n </span><code>b</code></pre>",
        "<pre><code>a</code><i class=lineno>2</i><code> b<!-- c --></code></pre>",
        "<pre><span class=linenos>1</span>a\n<span class=linenos>2</span> b</pre>",
        "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\n b</pre></table>",
    ],
)
def test_a_highlighter_leaves_the_lines_as_they_were(block):
    assert converted(block) == "```\na\n b\n```"


def test_each_list_counts_its_own_items_and_indents_their_lines():
    page = "<ol start=9><li>a<ol><li>b<li>c</ol><li><p>d<p>e<ul><li>f</ul></ol>"
    assert converted(page) == "9. a\n   1. b\n   2. c\n10. d\n\n    e\n\n    - f"


def test_a_table_keeps_its_cells_apart_without_end_tags_and_with_bars_in_them():
    page = "<table><tr><th>Type<th>Use<tr><td>a | b<td><code>||</code></table>"
    assert converted(page) == "| Type | Use |\n| --- | --- |\n| a \\| b | `\\|\\|` |"


def test_a_page_that_nests_without_end_keeps_its_text():
    assert converted("<div>" * 3000 + "deep") == "deep"
