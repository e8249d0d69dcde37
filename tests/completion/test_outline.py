import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.completion.outline import outline

PYTHON = '''\
@decorated(
    "over lines",
)
@again
class Shop(Base):
    TEXT = """
def not_one():
"""

    async def sell(
        self,
    ) -> None:
# a comment at the margin
        pass

type = 3
def last(): ...
'''
TYPESCRIPT = """\
export default class Cart<T> extends Base {
  async total(tax: number): Promise<number> {
    if (tax) {
      items.forEach((item) => {
      });
    }
  }
}
export const load = async (id: string) => {
};
const sum = (1 + 2);
interface Item {
}
"""
GO = "type Proxy struct {\n\tx int\n}\n\nfunc (p *Proxy) Serve(w W) error {\n\treturn nil\n}\n"
RUST = "#[derive(Debug)]\npub struct A;\nimpl<T> Show for A {\n    pub fn show(&self) {\n    }\n}\n"
C = "static int\nhelper(void)\n{\n}\nint *main(char **argv) {\n  run(1);\n}\nint proto(void);\n"
RUBY = "module Shop\n  def open?\n    true\n  end\nend\n"
MARKDOWN = "---\ntitle: x\n---\n# One\n```\n# code\n```\n## Two `b`\ntext\n\nThree\n=====\nend\n"


@pytest.mark.parametrize(
    ("name", "text", "sections"),
    [
        ("a.py", PYTHON, [("Shop", 1, 14), ("Shop.sell", 10, 14), ("last", 17, 17)]),
        (
            "a.ts",
            TYPESCRIPT,
            [("Cart", 1, 8), ("Cart.total", 2, 7), ("load", 9, 10), ("Item", 12, 13)],
        ),
        ("a.go", GO, [("Proxy", 1, 3), ("Serve", 5, 7)]),
        ("a.rs", RUST, [("A", 1, 2), ("A", 3, 6), ("A.show", 4, 5)]),
        ("a.c", C, [("helper", 2, 4), ("main", 5, 7)]),
        ("a.rb", RUBY, [("Shop", 1, 5), ("Shop.open?", 2, 4)]),
        ("a.sh", "build() {\n  make\n}\n", [("build", 1, 3)]),
        ("A.MD", MARKDOWN, [("One", 4, 10), ("Two `b`", 8, 10), ("Three", 11, 13)]),
        ("a.txt", "class is over\nthe function of this (part)\n", []),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 6 else "",
)
def test_sections(name, text, sections):
    assert [(each.name, each.first, each.last) for each in outline(name, text)] == sections


PIECES = ["def f(", "class A:", "@x", "}", "{", ")", "\n", "  ", '"""', "# h", "---\n", "f() {"]


@given(st.sampled_from(["a.py", "a.md"]), st.lists(st.sampled_from(PIECES)).map("".join))
def test_every_section_is_a_valid_range(name, text):
    lines = text.count("\n") + 1
    assert all(1 <= each.first <= each.last <= lines for each in outline(name, text))
