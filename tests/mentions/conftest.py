import pytest

from tests.support.workspace import make_workspace


@pytest.fixture
def workspace(places):
    return make_workspace(places)


@pytest.fixture
def skill(write):
    """Create a skill in the workspace."""

    def create(name, body="Do it well.", folder=".mevedel", extra=""):
        text = f"---\nname: {name}\ndescription: About {name}\n{extra}---\n{body}\n"
        return write(f"{folder}/skills/{name}/SKILL.md", text)

    return create
