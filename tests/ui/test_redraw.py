import asyncio

from mevedel_tui.ui.redraw import Redraw

NEVER = 600  # seconds


async def draws_after(asking, frame_seconds=0):
    drawn = []
    redraw = Redraw(lambda: drawn.append(1), frame_seconds)
    for ask in asking:
        ask(redraw)
        await asyncio.sleep(0)
    return len(drawn)


async def test_many_requests_give_one_draw():
    assert await draws_after([lambda redraw: [redraw.soon() for _ in range(9)]]) == 1


async def test_drawing_now_answers_the_request_that_was_waiting():
    assert await draws_after([lambda redraw: (redraw.soon(), redraw.now())]) == 1


async def test_only_an_urgent_request_beats_the_frame_rate():
    urgently = [lambda redraw: redraw.soon(urgent=True)]
    assert await draws_after([*urgently, Redraw.soon, Redraw.soon], NEVER) == 1
    assert await draws_after([*urgently, Redraw.soon, *urgently], NEVER) == 2


async def test_the_sooner_of_two_requests_wins():
    assert await draws_after([lambda redraw: (redraw.soon(), redraw.after(NEVER))]) == 1
    assert await draws_after([lambda redraw: redraw.after(NEVER), Redraw.soon]) == 1
