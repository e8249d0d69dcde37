from contextlib import nullcontext
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mevedel_tui.resolver import outline as outlines
from mevedel_tui.resolver.errors import TooLargeError
from mevedel_tui.resolver.languages import SUFFIXES
from mevedel_tui.resolver.outline import outline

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
AWKWARD = {
    "A.java": """\
public class A<T> extends B {
    @Override
    public Map<String, List<T>> load(String a) throws IOException {
        try (var x = open()) {
        }
        synchronized (this) {
        }
    }
    /**
     * doc
     */
    public A(int a,
             int b) {
    }
    public static <T extends X> List<? extends T> gen(@Named("x") T t) {
    }
    public record P(int x) {
    }
    void one() { run(); }
    abstract void no(int a);
}
""",
    "a.ts": """\
export class S {
  constructor(
    private a: A,
  ) {
  }
  async get<T>(id: string, o = {}): Promise<T> {
    describe(name, function () {
    });
    useEffect(() => {
    });
    foo(a, {
    });
  }
  handle = (e) => {
  };
  get size() { return 1; }
  #priv(a = "x") {
  }
}
export const q = `
class Fake {
`;
export function *gen() {
}
export const C: React.FC<P> = ({ a }) => {
  const v = (
    1
  );
};
export const M = memo(function M() {
});
export type U =
  | A
  | B;
module.exports.run = function (a) {
};
function $x() {
}
""",
    "a.go": """\
func (s *S[T]) Run(
\ta int,
) error {
loop:
\tfor {
\t}
\tq := `
select 1
`
\tt.Run(name, func(t *testing.T) {
\t})
\treturn nil
}

// Next does.
type ID string
type H func(a int) error
func Map[T any](a T) {
}
""",
    "a.rs": """\
impl<'a, T: Into<X>> fmt::Display for Foo<'a, T>
where
    T: X,
{
    pub(crate) async fn a<T>(&self) -> u8 {
        if let Some(x) = y {
        }
        match x {
            Some(Foo {
                a }) => 1,
        }
    }
}
pub extern "C" fn c() {
}
macro_rules! m {
}
pub trait T: Send {
    fn x(&self);
}
mod tests;
""",
    "a.cc": """\
static int foo(struct a *x,
\t       int y)
{
\tstruct b z;
\tint n;
\tlist_for_each(a, b) {
\t}
#ifdef X
\tgoto out;
#endif
out:
\treturn 0;
}
/*
 * doc
 */
struct s *make(void) {
}
typedef struct {
  int a;
} thing;
int fwd(void);
int Foo::bar(int a) const {
}
class K {
public:
  void m() {
  }
};
""",
    "a.py": "def a():\n    x = '\"\"\"'\n    y = '''\ndef no():\n'''\nend = 1\nraw = function\n",
}
MARKDOWN = "---\ntitle: x\n---\n# One\n```\n# code\n```\n## Two `b`\ntext\n\nThree\n=====\nend\n"


@pytest.mark.parametrize(
    ("name", "text", "sections"),
    [
        (
            "a.py",
            PYTHON,
            [("Shop", 1, 14), ("Shop.sell", 10, 14), ("type", 16, 16), ("last", 17, 17)],
        ),
        (
            "a.ts",
            TYPESCRIPT,
            [
                ("Cart", 1, 8),
                ("Cart.total", 2, 7),
                ("load", 9, 10),
                ("sum", 11, 11),
                ("Item", 12, 13),
            ],
        ),
        ("a.go", GO, [("Proxy", 1, 3), ("Proxy.Serve", 5, 7)]),
        ("a.rs", RUST, [("A", 1, 2), ("A.show", 4, 5)]),
        ("a.c", C, [("helper", 1, 4), ("main", 5, 7)]),
        ("a.rb", RUBY, [("Shop", 1, 5), ("Shop.open?", 2, 4)]),
        ("a.sh", "build() {\n  make\n}\n", [("build", 1, 3)]),
        ("A.MD", MARKDOWN, [("one", 4, 10), ("two-b", 8, 10), ("three", 11, 13)]),
        (
            "A.java",
            AWKWARD["A.java"],
            [
                ("A", 1, 21),
                ("A.load", 2, 8),
                ("A.A", 12, 14),
                ("A.gen", 15, 16),
                ("A.P", 17, 18),
                ("A.one", 19, 19),
                ("A.no", 20, 20),
            ],
        ),
        (
            "a.ts",
            AWKWARD["a.ts"],
            [
                ("S", 1, 19),
                ("S.constructor", 2, 5),
                ("S.get", 6, 13),
                ("S.handle", 14, 15),
                ("S.size", 16, 16),
                ("S.priv", 17, 18),
                ("q", 20, 22),
                ("gen", 23, 24),
                ("C", 25, 29),
                ("M", 30, 31),
                ("M.M", 30, 31),
                ("U", 32, 34),
                ("run", 35, 36),
                ("$x", 37, 38),
            ],
        ),
        (
            "a.go",
            AWKWARD["a.go"],
            [("S.Run", 1, 13), ("ID", 16, 16), ("H", 17, 17), ("Map", 18, 19)],
        ),
        (
            "a.rs",
            AWKWARD["a.rs"],
            [
                ("Foo.a", 5, 12),
                ("c", 14, 15),
                ("m", 16, 17),
                ("T", 18, 20),
                ("T.x", 19, 19),
            ],
        ),
        (
            "a.cc",
            AWKWARD["a.cc"],
            [
                ("foo", 1, 13),
                ("make", 17, 18),
                ("thing", 19, 21),
                ("Foo.bar", 23, 24),
                ("K", 25, 29),
                ("K.m", 27, 28),
            ],
        ),
        ("a.py", AWKWARD["a.py"], [("a", 1, 5), ("end", 6, 6), ("raw", 7, 7)]),
        ("a.py", "def broken(:\n    pass\ndef ok():\n    pass\n", [("broken", 1, 2), ("ok", 3, 4)]),
        ("a.h", "class API_EXPORT Db {\n  int n GUARDED_BY(mu);\n};\n", [("Db", 1, 3)]),
        (
            "a.cs",
            "namespace N;\nclass A {\n  [X]\n  int F() => 1;\n}\n",
            [("A", 2, 5), ("A.F", 3, 4)],
        ),
        ("a.php", "<?php\nclass B {\n  function f() {}\n}\n", [("B", 2, 4), ("B.f", 3, 3)]),
        ("a.kt", "object O {\n  fun f() = 1\n}\n", [("O", 1, 3), ("O.f", 2, 2)]),
        ("a.swift", "extension A {\n  func g() {}\n}\n", [("A.g", 2, 2)]),
        ("a.tsx", "export const A = () => <b>it's</b>;\n", [("A", 1, 1)]),
        ("a.js", "const fs = require('fs');\nA.prototype.b = function () {};\n", [("A.b", 2, 2)]),
        ("a.txt", "class is over\nthe function of this (part)\n", []),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 6 else "",
)
def test_sections(name, text, sections):
    assert [(each.name, each.first, each.last) for each in outline(name, text)] == sections


PIECES = [
    "def f(",
    "class A:",
    "@x",
    "}",
    "{",
    ")",
    "\n",
    "  ",
    '"""',
    "# h",
    "---\n",
    "f() {",
    "/*",
    *"\0\r\udc80文<`$#\\",
    "func ",
    "fn ",
    "<?php ",
    "<<~A\n",
    "impl ",
    "= ",
]


@settings(max_examples=300, deadline=None)
@given(
    st.sampled_from([f"a{each}" for each in (".md", *SUFFIXES)]),
    st.lists(st.sampled_from(PIECES)).map("".join),
)
def test_every_section_is_a_valid_range(name, text):
    lines = text.count("\n") + 1
    assert all(1 <= each.first <= each.last <= lines for each in outline(name, text))


def test_a_parse_that_fills_the_memory_is_stopped_and_not_tried_again(monkeypatch):
    growing = iter(range(0, 2**32, 2**26))
    monkeypatch.setattr(outlines, "_memory", lambda: next(growing))
    for _ in range(20):
        with pytest.raises(TooLargeError, match="Mention its lines"):
            outline("a.ts", "a<(" * 1_000_000)


def test_a_file_whose_parse_takes_too_much_memory_is_refused_and_not_outlined_in_part(monkeypatch):
    monkeypatch.setattr(outlines, "_remembered", {})
    monkeypatch.setattr(outlines, "_memory", count(0, outlines.MAX_PARSE_MEMORY_BYTES).__next__)
    for _ in range(2):  # the second answer is a remembered one
        with pytest.raises(TooLargeError, match="Mention its lines"):
            outline("a.py", "def f(): pass\n" * 1000)


@pytest.mark.parametrize(("clock", "is_refused"), [("monotonic", False), ("thread_time", True)])
def test_only_a_parses_own_time_counts_against_it(monkeypatch, clock, is_refused):
    monkeypatch.setattr(outlines, "_remembered", {})
    monkeypatch.setattr(outlines.time, clock, count(0, outlines.MAX_PARSE_SECONDS).__next__)
    with pytest.raises(TooLargeError) if is_refused else nullcontext():
        assert outline("a.py", "def f(): pass\n")
