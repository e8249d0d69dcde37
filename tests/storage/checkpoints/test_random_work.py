"""Random mixes of patches, commands and the user's edits, undone turn by turn."""

import random
import subprocess

import pytest

from mevedel_tui.values.approvals import Answer
from testkit.scripting import call, patch
from tests.support.client import running
from tests.support.patching import add, delete, move
from tests.support.trees import exact_tree

NAMES = ["a", "b", "d", "d/a", "d/e", "d/e/f", "g h", "x.log", "é"]
STEPS = [
    "echo {n} > {a}",
    "printf '{n}\\r\\n\\0' >> {a}",
    "rm -rf {a}",
    "rm -rf {a}; mkdir -p {a}",
    "mkdir -p {a} && echo {n} > {a}/a",
    "mv -T {a} {b}",
    "cp -aT {a} {b}",
    "ln -sfT {b} {a}",
    "ln -T {a} {b}",
    "chmod 7{mode} {a}",
    "sed -i s/[0-9]/{n}/ {a}",
    "printf '*.log\\n!*/' > .gitignore",
]


def script(chance):
    def step():
        a, b = (f"'{name}'" for name in chance.sample(NAMES, 2))
        mode = chance.choice(["00", "50", "55"])
        return chance.choice(STEPS).format(a=a, b=b, n=chance.randrange(10), mode=mode)

    return "; ".join(step() for _ in range(chance.randint(1, 5)))


def work(chance):
    a, b = chance.sample(NAMES, 2)
    if chance.random() < 0.6:
        return call("Bash", command=script(chance))
    return patch(chance.choice([add(a, str(chance.random())), delete(a), move(a, b)]))


@pytest.mark.parametrize("seed", range(6))
async def test_undoing_returns_the_exact_tree(root, model, configure, write, either_way, seed):
    chance = random.Random(seed)
    configure('[shell]\nsandbox = false\n[permissions]\nallow = ["Bash"]\n')
    write("d/a", "1\n")

    def user(command):
        subprocess.run(["bash", "-c", command], cwd=root, capture_output=True, check=False)

    async with running(root, model, mode="full-auto") as client:
        client.front.answers = [Answer(True)] * 100
        for _ in range(3):
            user(script(chance))
            trees = []
            for turn in range(chance.randint(1, 3)):
                user(f"echo {chance.random()} >> mine")
                trees.append(exact_tree(root))
                await client.send(f"turn {turn}", *(work(chance) for _ in range(3)), "done")
            last = exact_tree(root)
            await client.send("/undo")
            await client.send("/rewind undo both")
            assert exact_tree(root) == last
            for tree in reversed(trees):
                await client.send("/undo")
                assert exact_tree(root) == tree | {"mine": last["mine"]}
        assert not client.front.questions
        assert any(result.summary.startswith("changed") for result in client.results)
