"""Other clients' instructions, rule files, agents, skills and commands."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.definitions.roles import Roles
from mevedel_tui.providers.client import Client
from mevedel_tui.setups.placeholders import filled
from mevedel_tui.target.definitions import DescribeSetup
from testkit.scripting import call
from tests.support.client import running


def headed(header, body="the_body"):
    return f"---\n{header}\n---\n{body}\n"


@pytest.fixture
def put(root, home, places):
    def create(name, text):
        name = name.replace("CONFIG", str(places.config)).replace("~", str(home))
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)

    return create


@pytest.fixture
def send(root, model):
    async def run(text="go", *replies, cwd=root):
        async with running(cwd, model, mode="full-auto") as client:
            await client.send(text, *replies)
            return client

    return run


async def test_instructions_come_from_every_usual_place(put, send):
    names = """CONFIG/AGENTS.md ~/.claude/CLAUDE.md ~/.codex/AGENTS.md ~/.config/opencode/AGENTS.md
        ~/.claude/rules/a.md AGENTS.override.md .claude/CLAUDE.md CLAUDE.local.md .cursorrules
        .claude/rules/deep/a.md .github/copilot-instructions.md listed/a.md""".split()
    put("opencode.json", '{"instructions": ["listed/*.md"]}')
    for number, name in enumerate(names):
        put(name, f"<mark {number}>")
    sent = (await send()).sent
    assert [name for n, name in enumerate(names) if f"<mark {n}>" not in sent] == []


async def test_instructions_are_found_in_a_container_that_refuses_the_newer_access_call(
    put, send, monkeypatch
):
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode, **flags: not flags and access(path, mode))
    put("AGENTS.md", "the_instructions")
    assert "the_instructions" in (await send()).sent


async def test_imports_follow_each_other_but_reach_no_secret_and_nothing_outside(put, send):
    put("CLAUDE.md", "See @docs/a.md. `@quoted.md` @.env @~/diary.md @gone.md, says @alice")
    put("docs/a.md", "@b.md @../CLAUDE.md")
    put("~/.claude/CLAUDE.md", "@~/mine.md")
    for name in ("docs/b.md", "quoted.md", ".env", "~/diary.md", "~/mine.md"):
        put(name, f"text of {name}")
    client = await send()
    assert client.sent.count("text of") == 2
    assert "text of docs/b.md" in client.sent and "text of ~/mine.md" in client.sent
    assert all(name in client.told for name in (".env", "diary.md", "gone.md"))


@pytest.mark.parametrize("text", ["further_rule", "@AGENTS.md\nfurther_rule"])
async def test_a_claude_file_beside_an_agents_file_is_loaded_too(put, send, text):
    put("AGENTS.md", "shared_rule")
    put("CLAUDE.md", text)
    sent = (await send()).sent
    assert sent.count("shared_rule") == 1 and "further_rule" in sent


@pytest.mark.parametrize("names", [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
@pytest.mark.parametrize("way", ["copy", "link", "import"])
async def test_one_that_only_repeats_the_other_adds_nothing(put, send, root, names, way):
    real, other = names
    put(real, "shared_rule")
    if way == "link":
        (root / other).symlink_to(real)
    else:
        put(other, "shared_rule\n" if way == "copy" else f"@{real}\n")
    client = await send()
    assert client.sent.count("shared_rule") == 1 and f"@{real}" not in client.sent
    assert ".md" not in client.told


@pytest.mark.parametrize(
    ("name", "header"),
    [
        (".claude/rules/a.md", 'paths:\n  - "src/**/*.{ts,tsx}"'),
        (".cursor/rules/a.mdc", "globs: *.py, *.ts\nalwaysApply: false"),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.py,**/*.ts'"),
        ("src/.claude/rules/a.md", "paths: [web/*.ts]"),
        ("src/.claude/skills/a/SKILL.md", "description: the_body"),
    ],
)
async def test_a_rule_file_arrives_with_a_file_that_it_is_for(put, send, name, header):
    put(name, headed(header))
    put("src/web/a.ts", "a")
    put("b.txt", "b")
    assert "the_body" not in (await send("go", call("Read", file_path="b.txt"))).sent
    assert "the_body" in (await send("go", call("Read", file_path="src/web/a.ts"))).sent


@pytest.mark.parametrize(
    ("name", "text", "tools"),
    [
        (".claude/agents/a.md", "tools: Read, Grep", "Read Grep"),
        (".claude/agents/team/a.md", "tools:\n- Read\n- Bash(git diff:*)", "Read"),
        (".claude/agents/a.md", "tools: [Read, mcp__db]", "Read mcp__db__ask"),
        (".claude/agents/a.md", "disallowedTools: Write, mcp__db", "Read Grep Bash"),
        (
            ".claude/agents/a.md",
            "tools: Bash Read\nhooks:\n PreToolUse:\n  - matcher: Bash",
            "Read",
        ),
        (".opencode/agent/a.md", "tools:\n  write: false\n  db_*: false", "Read Grep Bash"),
        (".opencode/agents/a.md", "permission:\n '*': deny\n read: allow", "Read"),
    ],
)
def test_an_agent_gets_no_more_tools_than_its_file_gives(put, places, name, text, tools):
    put(name, headed(f"description: d\n{text}"))
    limits = Roles(places, bool).all()[0].tools
    every = ("Read", "Grep", "Bash", "ApplyPatch", "mcp__db__ask")
    assert list(filter(limits.permit, every)) == tools.split()


def test_a_codex_agent_keeps_its_sandbox(put, places):
    text = 'description = "d"\nsandbox_mode = "read-only"\ndeveloper_instructions = """\nLook."""'
    put(".codex/agents/a.toml", text)
    role = Roles(places, bool).all()[0]
    assert (role.name, role.instructions, role.read_only) == ("a", "Look.", True)


@pytest.mark.parametrize(
    ("name", "body", "typed", "expected"),
    [
        (".claude/commands/fix.md", "<$1|$2>", "/fix a 'b c'", "<a|b c>"),
        (".claude/commands/git/fix.md", "<$0|$ARGUMENTS[1]>", "/git:fix a b", "<a|b>"),
        (".claude/commands/git/fix.md", "<$ARGUMENTS>", "/fix $0 b", "<$0 b>"),
        ("~/.codex/prompts/fix.md", "<$FILE>", "/fix FILE=a", "<a>"),
        (".claude/skills/pack/fix/SKILL.md", r"<$1 \$1 $1.50>", "/fix a b", "<b $1 $1.50>"),
        (".claude/skills/fix/SKILL.md", "<${CLAUDE_SKILL_DIR}>", "/fix", "skills/fix>"),
        (".claude/skills/fix/SKILL.md", headed("arguments: [x, y]", "<$y>"), "/fix a b", "<b>"),
    ],
)
async def test_a_slash_runs_a_command_or_skill(put, send, name, body, typed, expected):
    put(name, body)
    assert expected in (await send(typed)).last_message


async def test_the_package_that_you_start_in_brings_its_skills(put, send, root):
    put("web/.claude/skills/a/SKILL.md", headed("description: of_the_package"))
    assert "of_the_package" in (await send(cwd=root / "web")).sent


@given(st.text("$01ARGUMENTS[]\\ '", max_size=20))
def test_arguments_are_never_filled_in_again(given):
    assert filled("<$ARGUMENTS>", given, "from 0", (), {}) == f"<{given}>"


async def test_what_is_not_used_is_named_once_and_always_on_request(put, send, root, model):
    put(".claude/settings.json", '{"statusLine": {}, "hooks": {"SessionEnd": []}}')
    put(".claude/agents/a.md", headed("description: d\nmodel: opus"))
    put(".opencode/plugins/a.js", "")
    put("AGENTS.override.md", "one")
    put("CLAUDE.md", "another")
    unused = ("statusLine", "SessionEnd", "`model`", ".opencode/plugins", "CLAUDE.md")
    first, second = (await send()).told, (await send()).told
    async with running(root, model) as client:
        _, notes = await client.session.target.call(DescribeSetup())
    assert all(each in first and each not in second and each in str(notes) for each in unused)


async def test_an_agent_is_offered_only_its_tools(put, send, model):
    put(".claude/agents/looker.md", headed("description: d\ntools: Read, Grep, Glob"))
    await send("go", call("Agent", task_name="looker", message="look"), call("WaitAgent"))
    its = next(each.json for each in model.requests if "the_body" in str(each.json))
    assert {tool["function"]["name"] for tool in its["tools"]} == {"Read", "Grep", "Glob"}


async def test_an_agent_with_its_own_model_gets_the_window_that_the_server_runs(
    put, root, model, monkeypatch
):
    async def loaded_window(self, asked):
        return 50_000 if asked.name == "small" else None

    monkeypatch.setattr(Client, "loaded_window", loaded_window)
    put("~/.mevedel/agents/looker.md", headed("description: d\nmodel: custom/small"))
    windows, stream = {}, Client.stream

    def noting(self, asked, *more):
        windows[asked.name] = asked.window
        return stream(self, asked, *more)

    monkeypatch.setattr(Client, "stream", noting)
    async with running(root, model, mode="full-auto") as client:
        start = call("Agent", task_name="a", role="looker", message="look")
        await client.send("go", start, call("WaitAgent"))
    assert windows.pop("small") == 50_000 and 50_000 not in windows.values()
