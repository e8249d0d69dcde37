import pytest

from tests.support.world import make_world


@pytest.fixture
def world(places):
    return make_world(places)


@pytest.fixture
def skill(write):
    """Create a skill in the workspace."""

    def create(name, body="Do it well.", folder=".mevedel", extra=""):
        text = f"---\nname: {name}\ndescription: About {name}\n{extra}---\n{body}\n"
        return write(f"{folder}/skills/{name}/SKILL.md", text)

    return create
