import asyncio

import pytest

from mevedel_tui.target.symbols import FindDefinitions
from mevedel_tui.ui.composer.menu import MenuState
from mevedel_tui.values.draft import Draft, SymbolTarget

TYPES = "class ParamTypeInfo:\n    pass\nclass ParamType:\n    def convert(self): ...\n"


@pytest.fixture
def types(write):
    return write("src/kinds.py", TYPES)


async def beside_files(menu, text):
    draft, files = Draft(text), await menu.at(text)
    await menu.completer.search_symbols(draft, len(text), files)
    return menu.completer.with_symbols(draft, len(text), files)


async def test_definitions_stand_beside_files_with_their_kind_and_place(menu, types, files):
    files("docs/parameter-types.md")
    found = await beside_files(menu, "@ParamType")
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
    found = await beside_files(menu, "@convert")
    assert [each.label for each in found.candidates] == ["convert.py", "ParamType.convert"]


async def test_the_prefix_offers_definitions_and_a_dot_their_members(menu, types, write):
    assert await menu.labels("@symbol:ParamType.") == ["ParamType.convert"]
    assert (await menu.at("@symbol:convert")).exact
    write("other.go", "package a\n\nfunc (o *Other) convert() {}\n")
    assert await menu.labels("@symbol:conv") == ["Other.convert", "ParamType.convert"]
    assert not (await menu.at("@symbol:convert")).exact


async def test_the_very_name_is_found_among_many_that_hold_it(menu, write):
    for number in range(30):
        write(f"a{number}.py", "".join(f"def load_{n}(): ...\n" for n in range(100)))
    write("z.py", "def load(): ...\n")
    found = await menu.at("@symbol:load")
    assert found.candidates[0].label == "load" and found.note


async def test_withheld_definitions_are_not_offered(menu_for, types):
    assert await menu_for(deny=("Read(src/**)",)).labels("@symbol:Param") == []


async def test_a_search_that_never_ends_holds_up_neither_files_nor_keys(menu, files, monkeypatch):
    files("parameters.md")
    await menu.at("@param")
    await menu.completer.index.settle()
    monkeypatch.setattr(FindDefinitions, "run", lambda *_: asyncio.Event().wait())
    state = MenuState(menu.completer, lambda: None)
    state.follow(Draft("@param"), 6, typing=True)
    assert (await state.current(confirmed=True)).candidate.label == "parameters.md"
    state.close()
