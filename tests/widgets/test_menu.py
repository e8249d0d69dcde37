import pytest

from tests.support.composers import Host


@pytest.fixture
def app(places, write):
    for number in range(14):
        write(f"src/[b]part{number:02}.py")
    return Host(places)


async def typed(pilot, text):
    pilot.app.composer.type(text)
    while not pilot.app.menu.display or "indexing" in pilot.app.composer.menu.completion.note:
        await pilot.pause()


def rows(menu):
    return [menu.render_line(y).text.rstrip() for y in range(menu.size.height)]


async def test_it_floats_on_the_composer_and_marks_matched_letters(app):
    async with app.run_test() as pilot:
        regions = [widget.region for widget in app.query("Static, ComposerView")]
        await typed(pilot, "@part07")
        assert rows(app.menu)[0].startswith("› src/[b]part07.py")
        assert "part07" in [each.text for each in app.menu.render_line(0) if each.style.bold]
        assert app.menu.region.bottom == app.view.region.y
        assert regions == [widget.region for widget in app.query("Static, ComposerView")]
        await pilot.press("escape")
        assert not app.menu.display and app.notes == []


async def test_a_long_list_scrolls_and_a_click_takes_a_row(app):
    async with app.run_test() as pilot:
        await typed(pilot, "@part")
        await pilot.press("up")
        assert rows(app.menu)[-1].strip() == "14 of 14" and rows(app.menu)[-2].startswith("›")
        wanted = app.composer.menu.completion.candidates[4].insert
        await pilot.click(app.menu, (5, 1))
        assert app.composer.draft.bindings == wanted.bindings and app.focused is app.view


async def test_it_fits_a_small_terminal_and_keeps_the_end_of_a_path(app):
    async with app.run_test(size=(18, 8)) as pilot:
        await typed(pilot, "@part07")
        assert app.menu.region.y >= 0 and app.menu.region.bottom == app.view.region.y
        assert rows(app.menu)[0] == "› …[b]part07.py"
