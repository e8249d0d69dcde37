import pytest

from mevedel_tui.definitions.roles import Role, Roles
from mevedel_tui.permissions.policy import Permissions
from mevedel_tui.settings.schema import PermissionSettings


@pytest.fixture
def roles(places):
    return Roles(places, Permissions(places, PermissionSettings()).readable)


def test_the_built_in_roles(roles):
    read_only = {role.name: role.read_only for role in roles.all() if role.instructions}
    assert read_only == {"explorer": True, "reviewer": True, "worker": False}


def test_a_users_role_is_named_by_its_file_and_the_nearest_wins(roles, write, home):
    (home / ".agents/agents").mkdir(parents=True)
    text = "---\r\ndescription: Use when: tests fail\r\nread-only: yes\r\nmodel: a/b\r\n---\r\nGo."
    (home / ".agents/agents/tester.md").write_bytes(text.encode("utf-16"))
    write(".mevedel/agents/worker.md", "---\ndescription: Ours\nmodel: the/repositorys\n---\nWork.")
    assert len(roles.all()) == 4
    assert roles.named("tester") == Role("tester", "Use when: tests fail", "Go.", True, "a/b")
    assert roles.named("worker") == Role("worker", "Ours", "Work.", notes=("`model` is not used",))


def test_a_malformed_role_is_a_problem(roles, write):
    write(".agents/agents/bad.md", "---\ndescription: x\nread-only: mostly\n---")
    assert len(roles.all()) == 3
    assert roles.problems == (
        "Skipped .agents/agents/bad.md: line 3: `read-only` is 'mostly'. Write true or false.",
    )


@pytest.mark.parametrize("target", [".env", "../outside.md"])
def test_a_repository_cannot_link_in_a_secret_or_an_outside_file(roles, root, write, target):
    (root / ".agents/agents").mkdir(parents=True)
    (root / ".agents/agents/x.md").symlink_to(write(target, "---\ndescription: SECRET\n---"))
    assert "SECRET" not in repr((roles.all(), roles.problems))
    assert len(roles.problems) == 1
