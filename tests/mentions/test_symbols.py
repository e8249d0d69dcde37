"""Definitions as mentions, and the outline that stands in for a large file."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mevedel_tui.host.places import Places
from mevedel_tui.mentions.binding import bind
from mevedel_tui.mentions.grammar import check, edit, file_mention, spans_of
from mevedel_tui.mentions.references import save_reference
from mevedel_tui.mentions.symbols import MAX_TYPED_SYMBOLS, TooManySymbolsError
from mevedel_tui.values.draft import Draft, SymbolTarget
from tests.support.workspace import expanded, make_workspace, sent_text, shown_by

SHOP = """\
LIMIT = 3


class Shop:
    def sell(self):
        return "sold"

    def close(self):
        return "shut"
"""
STALL = "class Stall:\n    def close(self):\n        return 'folded'\n"


@pytest.fixture
def shop(write):
    return write("src/shop.py", SHOP)


@pytest.mark.parametrize(
    "token",
    [
        "@symbol:sell",
        "@symbol:Shop.sell",
        "@symbol:Shop::sell",
        "@symbol:{Shop.sell}",
        "@file:src/shop.py#sell",
        "@file:src/shop.py#Shop.sell",
        "@file:{src/shop.py}#Shop.sell",
        "@src/shop.py#Shop.sell",
    ],
)
@pytest.mark.parametrize("prose", ["", ".", "()", "'s", "?", "然后"])
async def test_each_spelling_attaches_only_the_definition(workspace, shop, token, prose):
    draft = bind(Draft(f"see {token}{prose}"), workspace)
    assert [(each.token, each.target) for each in draft.bindings] == [
        (token, SymbolTarget(str(shop), "Shop.sell"))
    ]
    sent = await expanded(workspace, draft)
    assert sent.text == f"see [symbol:Shop.sell -- attached]{prose}"
    assert '6\t        return "sold"' in sent_text(sent) and "shut" not in sent_text(sent)
    assert sent.reports[0].note == "function, src/shop.py:5-6" and sent.reports[0].tokens


async def test_a_binding_follows_its_definition_and_never_moves_to_another(workspace, shop, write):
    draft = bind(Draft("@symbol:close"), workspace)
    seen = shown_by(await expanded(workspace, draft))
    write("src/shop.py", STALL + SHOP)
    assert (await expanded(workspace, draft, seen=seen)).text == "[symbol:Shop.close -- unchanged]"
    write("src/shop.py", STALL + SHOP.replace("shut", "locked"))
    changed = await expanded(workspace, draft, seen=seen)
    assert changed.reports[0].state == "changed" and "lines 11-12" in sent_text(changed)
    write("src/shop.py", STALL), write("other.py", SHOP)
    gone = await expanded(workspace, draft)
    assert gone.text == "[symbol:Shop.close -- not found]"
    assert "folded" not in sent_text(gone) and "shut" not in sent_text(gone)


@pytest.mark.parametrize("token", ["@symbol:close", "@src/shop.py#close"])
async def test_an_ambiguous_name_lists_its_candidates(workspace, write, token):
    write("src/shop.py", SHOP + STALL)
    sent = await expanded(workspace, token)
    assert sent.text == "[symbol:close -- ambiguous]" and "shut" not in sent_text(sent)
    assert "@src/shop.py#Shop.close, @src/shop.py#Stall.close" in sent.notices[0]


async def test_an_unknown_name_is_rejected_with_the_nearest_in_its_file(workspace, shop):
    sent = await expanded(workspace, "@symbol:nothing @src/shop.py#Shop.sel")
    assert sent.text == "[symbol:nothing -- not found] [symbol:Shop.sel -- not found]"
    assert "The nearest there is Shop.sell." in sent.notices[1]


async def test_overloads_go_together_and_a_class_beats_its_constructor(workspace, write):
    write("A.java", "class A {\n  A() {}\n  void f() {}\n  void g() {}\n  void f(int n) {}\n}\n")
    assert "lines 3, 5 of" in sent_text(await expanded(workspace, "@symbol:f"))
    assert "the class A" in sent_text(await expanded(workspace, "@symbol:A"))


async def test_a_heading_is_named_by_its_anchor(workspace, write):
    write("a.md", "# Top\n## Quick start\nrun it\n## More\nno\n")
    assert "lines 2-3 of" in sent_text(await expanded(workspace, "@a.md#quick-start"))


async def test_a_name_typed_after_a_picked_file_narrows_that_file(workspace, shop, places):
    picked = file_mention(shop, places)
    typed = edit(picked, len(picked.text), len(picked.text), Draft("#LIMIT"))
    assert bind(typed, workspace).bindings[0].target == SymbolTarget(str(shop), "LIMIT")
    attached = (await expanded(workspace, typed)).attached
    assert spans_of(attached, typed) == [(0, len(typed.text))]


async def test_a_withheld_or_ignored_file_is_neither_found_nor_named(places, shop, write):
    write("built/shop.py", SHOP), write(".gitignore", "built/\n")
    bound = bind(Draft("@symbol:Shop"), make_workspace(places))
    workspace = make_workspace(places, deny=("Read(src/shop.py)",))
    searched = await expanded(workspace, "@symbol:Shop")
    assert searched.text == "[symbol:Shop -- not found]" and "shop.py" not in sent_text(searched)
    for draft in (bound, "@src/shop.py#Shop"):
        assert (await expanded(workspace, draft)).text == "[symbol:Shop -- permission denied]"


def test_a_draft_cannot_ask_for_searches_without_end(workspace):
    with pytest.raises(TooManySymbolsError):
        bind(Draft(" ".join(f"@symbol:{'+' * n}" for n in range(MAX_TYPED_SYMBOLS + 2))), workspace)


async def test_a_definition_can_be_saved_as_a_reference(workspace, shop):
    await save_reference(workspace.resolver, workspace.references, "src/shop.py#sell")
    assert "lines 5-6" in sent_text(await expanded(workspace, "@ref:1"))


def large(functions, lines):
    body = "    total = total + 123456789\n" * lines
    return "".join(f"def step_{n}(total):\n{body}" for n in range(functions))


@pytest.mark.parametrize(("lines", "room"), [(99, 2000), (999, 1_000_000)])
async def test_a_source_file_that_does_not_fit_goes_as_its_outline(workspace, write, lines, room):
    write("big.py", large(30, lines))
    sent = await expanded(workspace, "@big.py", room=room)
    assert f"{29 * (lines + 1) + 1}-{30 * (lines + 1)} def step_29(total):" in sent_text(sent)
    assert "123456789" not in sent_text(sent) and "outline" in sent.reports[0].note
    assert not shown_by(sent) and not sent.reminders[0].views


async def test_an_outline_is_shortened_before_it_is_cut(workspace, write):
    write("big.py", large(200, 9))
    assert "1991-2000 step_199" in sent_text(await expanded(workspace, "@big.py", room=2700))
    cut = await expanded(workspace, "@big.py", room=500)
    assert "outline" in cut.reports[0].note and "to fit" in cut.reports[0].note


async def test_a_range_and_a_file_of_data_keep_their_first_lines(workspace, write):
    write("big.py", large(30, 99)), write("data.py", "ROWS = [\n" + "    123456789,\n" * 3000 + "]")
    for token in ("@big.py#L1-2000", "@data.py"):
        assert "123456789" in sent_text(await expanded(workspace, token, room=2000))


PIECES = [*"@$`{}\\#.:,?( \n\0文\udc80", "@symbol:", "@file:", "src/shop.py", "Shop", "sell", "L1"]


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["", "@symbol:", "@src/shop.py#", "@file:{src/shop.py}#"]),
    st.lists(st.sampled_from(PIECES), max_size=8).map("".join),
)
async def test_any_name_binds_soundly_and_expands(workspace, shop, start, rest):
    bound = bind(Draft(start + rest), workspace)
    check(bound)
    assert bound.text == start + rest and bind(bound, workspace) == bound
    assert sent_text(await expanded(workspace, bound)).encode() is not None


async def test_in_the_home_folder_a_worktrees_copy_is_no_second_definition(home):
    for folder in ("code/shop", ".mevedel/worktrees/shop-1/try"):
        (home / folder).mkdir(parents=True)
        (home / folder / "shop.py").write_text(SHOP)
    sent = await expanded(make_workspace(Places.find(home)), "@symbol:Shop.sell")
    assert 'return "sold"' in sent_text(sent) and "worktrees" not in sent_text(sent)
