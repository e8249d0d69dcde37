"""/diff, /agents, /jobs and the preview's list and search, at the real screen."""

import subprocess
from dataclasses import replace

import pytest

from testkit.screens import at_the_screen
from testkit.scripted_server import Reply, ToolCall
from testkit.scripting import call, patch, until

NUMBERED = "".join(f"value_{n} = {n}\n" for n in range(1, 200))


async def turn(user, model, text, *replies):
    model.enqueue(*replies, Reply("All done."))
    user.say(text)
    await user.sees("All done.")
    await until(lambda: not user.interface.status.busy)


def bash(command, **more):
    return call("Bash", command=command, **more)


def is_the_scouts(request):
    return "root/scout" in request.json["messages"][0]["content"]


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
async def test_the_diff_lists_files_with_totals_and_opens_one_at_a_hunk(root, model, write, size):
    write("a.py", NUMBERED)
    write("gone.txt", "bye\n")
    plan = patch("*** Add File: work://plans/p.md", "+the plan")
    change = bash(r"sed -i 's/= 5$/= five/; s/= 150$/= many/' a.py; rm gone.txt; seq 3 > new.txt")
    async with at_the_screen(root, size, mode="full-auto") as user:
        await turn(user, model, "go", plan, change)
        user.say("/diff")
        await user.sees("3 files +5 −3", "❯ a.py", "+2 −2", "−1 deleted", "+3 new", "= five")
        assert "plans" not in user.screen
        user.press("down")
        await user.sees("❯ gone.txt", "bye")
        user.press("up", "enter", "right_square_bracket", "right_square_bracket", "o")
        await user.sees("value_156 = 156")
        user.press("q")
        await user.sees("Esc back")
        user.press("escape", "escape")
        await user.is_back()


async def test_a_worktrees_commits_and_files_are_read_in_the_same_view(root, home, model, write):
    def run(folder, script):
        subprocess.run(["bash", "-ec", script], cwd=folder, check=True, capture_output=True)

    (home / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    write("a.py", NUMBERED)
    run(
        root, "git init -q; for n in link old tool; do echo $n >$n; done; git add .; git commit -mA"
    )
    async with at_the_screen(root, (120, 30), worktree="task") as user:
        user.say("/worktree diff")
        await user.sees("nothing to merge")
        user.press("escape")
        await user.is_back()
        run(
            user.interface.session.places.root,
            r"sed -i 's/= 150$/= many/' a.py; git commit -am 'Count on'; ln -sf a.py link;"
            r"git mv old 'né w'; chmod +x tool; printf 'caf\xe9\n' >z;"
            "echo KEY=hunter2hunter2 >.env",
        )
        user.say("/worktree diff")
        await user.sees("6 files +3 −2", "❯ 1 commit", "Count on", "né w", "renamed")
        user.press("G")
        await user.sees("❯ .env", "withheld")
        user.press("up")
        await user.sees("❯ z", "caf")
        user.press("up")
        await user.sees("new mode 100755")
        assert "hunter2" not in user.screen
        user.press("g", "down")
        await user.sees("= many")
        user.press("o")
        await user.sees("value_156 = 156")


async def test_the_diff_keeps_up_with_a_turn_and_the_reader_keeps_their_place(root, model, write):
    write("b.py", NUMBERED)
    first = bash("sed -i 's/= 5$/= five/; s/= 150$/= many/' b.py")
    waits = bash("echo wait''ing; until [ -e go ]; do sleep .05; done; seq 50 > a.txt")
    model.enqueue(first, waits, Reply("All done."))
    async with at_the_screen(root, mode="full-auto") as user:
        user.say("go")
        await user.sees("waiting")
        user.say("/diff")
        await user.sees("1 file +2 −2")
        user.press("enter", "right_square_bracket", "right_square_bracket")
        await until(lambda: user.dialog.scroll.line == 150)
        write("go", "")
        await user.sees("+52 −2", "= many")
        assert user.dialog.scroll.line == 150


async def test_the_diff_says_when_nothing_has_changed_and_takes_any_key(root, model):
    async with at_the_screen(root) as user:
        user.say("/diff")
        await user.sees("This session has changed nothing.")
        user.press(*"jkGgnNpoxrlh", "right_square_bracket", "pagedown", "slash", *"zz")
        await user.sees("no match")
        user.press("escape", "escape")
        await user.is_back()


async def test_an_agent_is_followed_read_and_stopped_while_the_turn_goes_on(root, model, write):
    write("a.py", "x = 1\n")
    start = call("Agent", task_name="scout", message="Look around", role="worker")
    steps = [call("Read", file_path="a.py"), bash("echo so-$((1+1))-far; sleep 60")]
    model.enqueue(*(replace(each, when=is_the_scouts) for each in steps))
    for each in (start, call("WaitAgent"), Reply("Carried on.")):
        model.enqueue(replace(each, when=lambda request: not is_the_scouts(request)))
    async with at_the_screen(root, mode="full-auto") as user:
        user.say("go")
        await user.sees("WaitAgent")
        user.say("/agents")
        await user.sees("❯ scout", "2 steps", "tokens · Bash echo", "1 of 1 at work", "x stop")
        user.press("enter")
        await user.sees("❯ Look around", "Read a.py", "so-2-far", "Esc back")
        user.press("r")
        await user.sees("x = 1")
        user.press("escape", "escape")
        await user.is_back()
        assert user.interface.status.agents == ("scout",)
        user.say("/agents")
        await user.sees("x stop")
        user.press("x")
        await user.sees("0 of 1 at work", "tokens · interrupted")
        user.press("escape")
        await user.sees("Carried on.")
    assert "The user stopped /root/scout" in str(model.requests[-1].json)


async def test_enter_shows_a_jobs_output_and_only_the_stop_key_stops_it(root, model, write):
    server = "echo up; until [ -e go ]; do sleep .05; done; echo la''ter; sleep 60"
    jobs = (bash(each, background=True) for each in ("true", server, "exit 3"))
    async with at_the_screen(root, mode="full-auto") as user:
        await turn(user, model, "go", *jobs)
        user.say("/jobs")
        await user.sees("❯ 2: echo up", "exit code 3", "1 of 3 running", "Enter read", "x stop")
        assert ("only in the sandbox" in user.screen) != user.interface.status.unconfined
        user.press("enter")
        write("go", "")
        await user.sees("later")
        assert user.interface.status.jobs == 1
        user.press("escape", "x")
        await user.sees("stopped", "0 of 3 running")
        assert "x stop" not in user.screen


async def test_the_preview_names_its_rows_and_is_searched_at_80_columns(root, model, write):
    write("src/a.py", NUMBERED + "needle = 1\n")
    write("b.txt", "one Needle\n" + "hay\n" * 100)
    reads = [ToolCall("Read", {"file_path": name}) for name in ("src/a.py", "b.txt")]
    async with at_the_screen(root) as user:
        await turn(user, model, "find it", Reply(tool_calls=reads))
        user.press("a", "ctrl+t")
        await user.sees("New message", "← list")
        user.press("left")
        await user.sees("You: find it", "Assistant: calls Read", "Read src/a.py", "Read b.txt")
        user.press("enter", "slash", *"needle", "enter")
        await user.sees("match 1 of 2", "needle = 1", "preview · Read src/a.py")
        user.press("n")
        await user.sees("match 2 of 2", "one Needle", "preview · Read b.txt")
        user.press("N", "slash", *"Needle", "enter")
        await user.sees("match 1 of 1")
        user.press("escape", "escape")
        await user.is_back()


async def test_the_open_diff_follows_a_background_job(root, model, write):
    job = bash("until [ -e go ]; do sleep .05; done; seq 7 > built.txt; sleep 60", background=True)
    async with at_the_screen(root, mode="full-auto") as user:
        await turn(user, model, "go", job)
        user.say("/diff")
        await user.sees("This session has changed nothing.")
        write("go", "")
        await user.sees("built.txt", "+7 new (maybe by you)")
