import pytest

from mevedel_tui.tools.shell.suites import only_runs_tests
from testkit.scripting import call
from tests.support.client import running


@pytest.mark.parametrize(
    "command",
    [
        "pytest -v",
        "cd api && CI=1 .venv/bin/python -m pytest -v tests/ 2>&1",
        "python3 -B -m unittest discover -s tests -v",
        "uv run pytest",
        "npm run test:unit",
        "go test -v ./... && cargo test",
        "scripts/test",
        "sh ./run_tests.sh",
    ],
)
def test_a_run_of_tests_is_recognised(command):
    assert only_runs_tests(command)


@pytest.mark.parametrize(
    "command",
    [
        "cat pytest.log",
        "cat tests/test",
        "git diff -- tests",
        "rg pytest",
        "test -f a",
        "pytest -q && git diff",
        "pytest -v | grep slow",
        "pytest -s",
        "pytest --collect-only",
        "pytest --cov=src",
        "cargo test -- --nocapture",
        "cd tests",
    ],
)
def test_a_command_that_is_run_for_its_output_is_not(command):
    assert not only_runs_tests(command)


async def test_only_a_passing_run_is_shortened_and_its_whole_stays_an_artifact(root, model, write):
    write("test.sh", 'seq -f "case_%g PASSED" 600; echo 600 passed; exit $1\n')
    async with running(root, model, mode="full-auto") as client:
        await client.send("go", call("Bash", command="sh test.sh 0"))
        assert "600 passed" in client.last_message and "case_7 " not in client.last_message
        await client.send("go", call("Grep", pattern="case_7 ", path="artifact://"))
        assert "case_7 PASSED" in client.last_message
        for command in ("sh test.sh 1", "sh test.sh 0 | cat"):
            await client.send("go", call("Bash", command=command))
            assert "case_7 " in client.last_message
