"""Finding a saved session by what was said in it."""

from mevedel_tui.storage.session_search import SessionSearch
from testkit.screens import at_the_screen
from testkit.scripting import call, until
from tests.support.client import running


async def save_three(root, model, write):
    write("a.txt", "aardvark\n")
    async with running(root, model) as client:
        await client.send("first", "Options keep their Underscore now.")
        first = client.session.id
        await client.send("/new")
        await client.send("second", call("Bash", command="echo zebra crossing"), "ok")
        await client.send("/new")
        await client.send("u n d e r s c o r e", call("Read", file_path="a.txt"), "ok")
    return first


async def test_the_picker_finds_replies_and_commands_but_not_what_was_read(root, model, write):
    first = await save_three(root, model, write)
    async with at_the_screen(root) as user:
        user.say("/resume")
        await user.is_asked("Type to search")
        user.press(*"crossing zebra")
        await user.sees("❯ second", "echo zebra crossing · just now")
        user.press("ctrl+u", *"aardvark")
        await user.sees("Nothing matches")
        user.press("ctrl+u", *"underscore", "enter")  # Enter waits for the search
        await until(lambda: user.interface.session.id == first)


async def test_the_target_answers_a_search_with_excerpts_alone(root, model, write):
    first = await save_three(root, model, write)
    async with running(root, model) as client:
        await client.send("/resume")
        assert await client.front.preview.search("now KEEP") == {
            first: "Options keep their Underscore now."
        }


def test_a_log_that_has_grown_or_is_damaged_is_still_searched(tmp_path):
    search, logs = SessionSearch(), {"a": tmp_path / "a", "gone": tmp_path / "gone"}
    logs["a"].write_bytes(b'{"type":"prompt","draft":{"text":"\xff"}}\n{"type":"reply"\n')
    assert search.excerpts(logs, "öl") == {}
    with logs["a"].open("a") as log:
        log.write('{"type":"reply","message":{"text":"İİ\\nÖl wechseln\\nmore"}}\n')
    assert search.excerpts(logs, "öl") == {"a": "Öl wechseln"}
