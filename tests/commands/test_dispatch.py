import pytest

from tests.support.client import running


@pytest.mark.parametrize(
    ("typed", "left"), [("/jobs", ""), ("/jbos", "/jbos"), ("/mode fast", "/mode fast")]
)
async def test_a_failed_command_comes_back_only_if_it_can_be_corrected(root, model, typed, left):
    async with running(root, model) as client:
        await client.send(typed)
        assert client.told and client.composer.draft.text == left
