import asyncio

import pytest

from mevedel_tui.target.symbols import FindDefinitions, FindFirstDefinitions
from mevedel_tui.ui.composer.menu import MenuState
from mevedel_tui.values.draft import Draft, SymbolTarget

TYPES = "class ParamTypeInfo:\n    pass\nclass ParamType:\n    def convert(self): ...\n"


@pytest.fixture
def types(write):
    return write("src/kinds.py", TYPES)


async def menus(menu, text):
    files = await menu.at(text)
    return [each async for each in menu.completer.search_symbols(Draft(text), len(text), files)]


async def searched(menu, text):
    return (await menus(menu, text))[-1]


async def labels(menu, text):
    found = await searched(menu, text)
    return [each.label for each in found.candidates] if found else []


async def test_definitions_stand_beside_files_with_their_kind_and_place(menu, types, files):
    files("docs/parameter-types.md")
    found = await searched(menu, "@ParamType")
    assert [(each.label, each.note) for each in found.candidates] == [
        ("ParamType", "class, src/kinds.py:3"),
        ("ParamTypeInfo", "class, src/kinds.py:1"),
        ("docs/parameter-types.md", ""),
    ]
    target = SymbolTarget(str(types), "ParamType")
    assert found.candidates[0].insert == Draft.bound("@symbol:ParamType", target)
    assert not found.exact


async def test_a_file_of_that_name_comes_first(menu, types, files):
    files("convert.py")
    found = await searched(menu, "@convert")
    assert [each.label for each in found.candidates] == ["convert.py", "ParamType.convert"]


async def test_the_prefix_offers_definitions_and_a_dot_their_members(menu, types, write):
    assert await labels(menu, "@symbol:ParamType.") == ["ParamType.convert"]
    assert (await searched(menu, "@symbol:convert")).exact
    write("other.go", "package a\n\nfunc (o *Other) convert() {}\n")
    assert await labels(menu, "@symbol:conv") == ["Other.convert", "ParamType.convert"]
    assert not (await searched(menu, "@symbol:convert")).exact


async def test_the_very_name_is_found_among_many_that_hold_it(menu, write):
    for number in range(30):
        write(f"a{number}.py", "".join(f"def load_{n}(): ...\n" for n in range(100)))
    write("z.py", "def load(): ...\n")
    found = await searched(menu, "@symbol:load")
    assert found.candidates[0].label == "load" and found.note


async def test_withheld_definitions_are_not_offered(menu_for, types):
    assert await labels(menu_for(deny=("Read(src/**)",)), "@symbol:Param") == []


async def test_a_search_that_never_ends_holds_up_neither_files_nor_keys(menu, files, monkeypatch):
    files("parameters.md")
    await menu.at("@param")
    await menu.completer.index.settle()
    monkeypatch.setattr(FindFirstDefinitions, "run", lambda *_: asyncio.Event().wait())
    state = MenuState(menu.completer, lambda: None)
    state.follow(Draft("@param"), 6, typing=True)
    assert (await state.to_take(confirmed=True)).candidate.label == "parameters.md"
    state.close()


async def test_the_file_that_is_named_after_it_is_shown_before_the_rest(menu, types, write):
    write("param_type.rb", "class ParamTypes\nend\n")
    await menu.at("@param")
    await menu.completer.index.settle()
    first, last = [{row.label for row in m.candidates} for m in await menus(menu, "@ParamType")]
    assert first == {"ParamTypes", "param_type.rb"}
    assert last == first | {"ParamType", "ParamTypeInfo"}


async def test_only_tab_and_enter_wait_for_a_symbol_and_only_with_no_rows(menu, types, monkeypatch):
    state = MenuState(menu.completer, lambda: None)
    state.follow(Draft("@symbol:Param"), 13, typing=True)
    assert (await state.current()).completion.note == "Searching…"
    assert (await state.to_take()).candidate.label == "ParamType"
    monkeypatch.setattr(FindDefinitions, "run", lambda *_: asyncio.Event().wait())
    state.follow(Draft("@symbol:ParamTypeI"), 18, typing=True)
    assert (await state.to_take()).candidate.label == "ParamTypeInfo"
    state.close()
