import asyncio

from mevedel_tui.values.draft import Draft, FileTarget

BOUND = Draft.bound("@file:a.py", FileTarget("/elsewhere/a.py"))


async def send(composer, *texts):
    for text in texts:
        composer.type(text)
        await composer.remember(composer.take()[0])


async def after(composer, actions):
    for action in actions.split():
        await composer.perform(action)
    return composer.draft.text


async def test_up_and_down_keep_the_draft_and_edits_on_the_way(composer):
    await send(composer, "one", "two")
    composer.type("my\ndraft")
    assert await after(composer, "up") == "my\ndraft"
    assert await after(composer, "up") == "two"
    composer.type("!")
    assert await after(composer, "up up") == "one"
    assert await after(composer, "down") == "two!"
    assert await after(composer, "down down") == "my\ndraft"


async def test_sending_a_recalled_prompt_keeps_the_draft(composer):
    await send(composer, "old")
    composer.type("draft")
    await after(composer, "up")
    await send(composer, "")
    assert await after(composer, "up up") == "draft"


async def test_a_draft_set_aside_is_one_up_or_undo_away(composer):
    composer.set(BOUND)
    for action in ("undo", "up"):
        composer.set_aside()
        assert composer.draft == Draft()
        await composer.perform(action)
        assert composer.draft == BOUND


async def test_bindings_outlive_a_restart(composer, client):
    await composer.remember(BOUND)
    await composer.close()
    later = await client()
    await later.perform("up")
    assert later.draft == BOUND and later.menu is None


async def test_search_finds_by_words_and_keeps_the_draft(composer):
    await send(composer, "Fix the parser", "fix the docs", "other")
    composer.type("draft")
    await composer.perform("search_history")
    composer.type("the FIX")
    await composer.perform("search_history")
    assert composer.menu.candidate.matched == (0, 1, 2, 4, 5, 6)
    assert not await composer.wants_send() and composer.draft.text == "Fix the parser"
    assert await after(composer, "up") == "draft"


async def test_a_query_is_never_sent_and_escape_returns(composer):
    composer.type("draft")
    await composer.perform("search_history")
    await composer.paste("no\nsuch")
    assert not await composer.wants_send() and "No earlier" in composer.menu.completion.note
    assert await after(composer, "dismiss") == "draft"


async def test_search_sees_another_clients_prompts(composer, client):
    other = await client()
    await send(other, "theirs")
    await other.close()
    assert await after(composer, "search_history complete") == "theirs"


async def test_a_corrupt_history_is_reported_once_and_replaced(places, client, said):
    places.state.mkdir(parents=True)
    (places.state / "input-history.json").write_text("{nonsense")
    composer = await client()
    await send(composer, "fresh")
    await composer.close()
    assert await after(await client(), "up") == "fresh"
    assert len(said) == 1 and "corrupt" in said[0]


async def test_a_state_folder_that_cannot_be_made_costs_no_draft(places, composer, said):
    places.state.parent.mkdir(parents=True, exist_ok=True)
    places.state.write_text("in the way")
    await send(composer, "one")
    assert await after(composer, "up") == "one"
    await composer.close()
    assert said and all(text.startswith("Cannot") for text in said)


async def test_a_live_draft_is_left_alone_and_comes_back_without_grants(
    places, composer, client, outside
):
    await composer.paste(str(outside))
    while not list(places.state.glob("drafts/*/drafts.json")):
        await asyncio.sleep(0.01)
    assert (await client()).draft == Draft()
    await composer.close()
    later = await client()
    assert later.draft == composer.draft and composer.grants and not later.grants
