"""A script's user is told when the model gets more, or less, than meets the eye."""

import re

from testkit.scripting import call
from tests.support.command_line import mevedel

HIDDEN = "plain\U000e0041\u200b"


def skill(write, name, description, body="Do it."):
    write(f".agents/skills/{name}/SKILL.md", f"---\ndescription: {description}\n---\n{body}\n")


def test_invisible_characters_are_named_wherever_they_come_from(root, model, write):
    write("AGENTS.md", HIDDEN)
    write("a.txt", HIDDEN)
    skill(write, "tidy", "Tidies.", HIDDEN)
    model.enqueue(call("Read", file_path="a.txt"), call("Skill", name="tidy"))
    _, _, err = mevedel("-p", "go", cwd=root, stdin=HIDDEN.encode())
    for holder in ("AGENTS.md", "Skill tidy", "piped input", "Read a.txt"):
        assert re.search(f"{holder}.* 2 invisible characters", err)


def test_a_mistyped_path_is_named_with_the_nearest_file(root, model, write):
    write("src/main.py", "x")
    _, _, err = mevedel("-p", "see @src/mian.py", cwd=root)
    assert "@src/mian.py is not attached. The nearest file is src/main.py." in err


def test_a_description_is_shortened_only_for_lack_of_room_and_then_named(root, model, write):
    for number in range(30):
        skill(write, f"short-{number}", "Brief.")
    skill(write, "fits", "a" * 900)
    skill(write, "wordy", "b" * 2000)
    _, _, err = mevedel("-p", "go", cwd=root)
    assert "description of 1 skill: wordy." in err and b"a" * 900 in model.requests[0].body
