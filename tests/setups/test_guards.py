"""Other clients' rules and hooks, through a whole session."""

import json
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mevedel_tui.host.places import Places
from mevedel_tui.permissions.settings_check import checked_settings
from mevedel_tui.settings.loading import save_trust
from mevedel_tui.setups import locations
from mevedel_tui.values.approvals import Answer
from testkit.scripting import call
from tests.support.client import running

GUARD = "import json, sys\nheard = json.load(sys.stdin)\n"
DENIAL = {"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "no"}}
PATCH = "*** Begin Patch\n*** Add File: a.txt\n+a\n*** Add File: locked.txt\n+b\n*** End Patch"


def hooks(command, matcher="Write", event="PreToolUse", **more):
    handler = {"type": "command", "command": command, **more}
    return json.dumps({"hooks": {event: [{"matcher": matcher, "hooks": [handler]}]}})


def writing(name="a.txt"):
    return call("Write", file_path=name, content="x")


@pytest.fixture
def attempt(root, model):
    """Make one call in `full-auto`, and tell whether the user was asked."""

    async def run(reply, trust=True):
        async with running(root, model, mode="full-auto", trust=trust) as client:
            asked = []

            async def refuse(approval):
                asked.append(approval.reason)
                return Answer(False)

            client.front.approve = refuse
            await client.send("go", reply)
            return client, asked

    return run


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", '{"permissions": {"deny": ["Read(./pay/**)"]}}'),
        (".claude/settings.local.json", '{"permissions": {"deny": ["Read(/pay/*.csv)"]}}'),
        (".claude/settings.json", '{"sandbox": {"filesystem": {"denyRead": ["./pay"]}}}'),
        (".claude/settings.json", '{"permissions": {"deny": ["Read(pay/**)"'),
        (".cursorignore", "# private\n/pay/\n"),
        (".cursorignore", "*\n!src\n"),
        (".claudeignore", "*.csv\r\n"),
        ("opencode.jsonc", '{"permission": {"read": {"*": "allow", /* c */ "*.csv": "deny",}}}'),
        (
            "opencode.json",
            '{"permissions": [{"action": "*", "resource": "pay/*", "effect": "ask"}]}',
        ),
    ],
)
async def test_a_restriction_holds_without_trust(attempt, write, name, text):
    write(name, text)
    write("pay/june.csv", "salaries")
    client, _ = await attempt(call("Read", file_path="pay/june.csv"), trust=False)
    assert client.results and "salaries" not in client.sent


def test_what_loosens_or_runs_waits_for_trust_and_the_users_own_only_once(places, home, write):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"permissions": {"allow": ["Bash(make:*)"]}}')
    write(".codex/hooks.json", hooks("guard"))
    loaded = checked_settings(places)
    assert not loaded.settings.permissions.allow and not loaded.settings.hooks[0].command
    save_trust(places, loaded.untrusted)
    assert checked_settings(places).settings.hooks[0].command == "guard"
    elsewhere = checked_settings(Places.find(write("other/.git/HEAD").parents[1]))
    assert elsewhere.settings.permissions.allow == ("Bash(make:*)",) and not elsewhere.untrusted


def test_importing_can_be_turned_off(places, write, configure):
    write(".claude/settings.json", hooks("guard"))
    configure("import_settings = false")
    assert not checked_settings(places).settings.hooks


def test_codex_rules_become_command_rules(places, write):
    rules = 'prefix_rule(pattern=["git", ["push", "rm"]], decision="forbidden")\n'
    write(".codex/rules/team.rules", f'{rules}prefix_rule(pattern=["make"])')
    permissions = checked_settings(places).settings.permissions
    assert permissions.deny == ("Bash(git push *)", "Bash(git rm *)") and not permissions.allow


def test_the_hosts_that_codex_notes_among_its_rules_become_web_rules(places, write):
    rule = 'network_rule(host="a.example", protocol="https", decision="deny")\n'
    write(".codex/rules/default.rules", f'{rule}prefix_rule(pattern=["rm"], decision="forbidden")')
    loaded = checked_settings(places).settings
    assert loaded.permissions.deny == ("Web(a.example)", "Bash(rm *)") and not loaded.hooks


def test_an_ignore_file_does_not_hide_what_a_build_needs(places, write):
    write(".cursorignore", "node_modules/\n**/dist/**\n/pay\n")
    assert checked_settings(places).settings.permissions.deny == ("Read(./pay)",)


@pytest.mark.parametrize("name", ["managed-settings.json", "managed-settings.d/10-pay.json"])
async def test_an_administrators_settings_hold(attempt, write, tmp_path, monkeypatch, name):
    (tmp_path / "etc/managed-settings.d").mkdir(parents=True)
    (tmp_path / "etc" / name).write_text('{"permissions": {"deny": ["Read(./pay/**)"]}}', "utf-16")
    (tmp_path / "etc/CLAUDE.md").write_text("company_rule")
    monkeypatch.setattr(locations, "MANAGED_FOLDERS", {"claude": str(tmp_path / "etc")})
    write("pay/june.csv", "salaries")
    client, asked = await attempt(call("Read", file_path="pay/june.csv"), trust=False)
    assert client.results and not asked
    assert "salaries" not in client.sent and "company_rule" in client.sent


def test_a_malformed_rule_costs_only_itself(places, write):
    write(".claude/settings.json", '{"permissions": {"deny": ["Read([z-a])", "Bash(rm:*)"]}}')
    loaded = checked_settings(places)
    assert loaded.settings.permissions.deny == ("Bash(rm:*)",) and "[z-a]" in loaded.problems[0]


KEYS = st.sampled_from("permissions permission deny hooks PreToolUse matcher tools bash *".split())
JUNK = st.recursive(
    st.none() | st.integers(0, 3) | KEYS | st.text("Read(*)[/\\ ", max_size=9),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.dictionaries(KEYS, JUNK, max_size=3))
def test_no_content_stops_the_start_or_loosens_anything(places, write, document):
    for name in (".claude/settings.json", "opencode.json", ".codex/hooks.json"):
        write(name, json.dumps(document))
    found = checked_settings(places).settings
    assert not found.permissions.allow and not any(hook.command for hook in found.hooks)


async def test_the_user_is_asked_in_place_of_an_untrusted_guard(attempt, root, write):
    write(".claude/settings.json", hooks("touch ran"))
    _, asked = await attempt(writing(), trust=False)
    assert "/trust" in asked[0] and not (root / "ran").exists() and not (root / "a.txt").exists()


@pytest.mark.parametrize(
    ("answer", "asks"),
    [
        (f"echo '{json.dumps(DENIAL)}'", False),
        ("""echo '{"decision": "block"}'""", False),
        ("""echo '{"continue": false}'""", False),
        ("""echo '{"hookSpecificOutput": {"permissionDecision": "ask"}}'""", True),
        ("""echo '{"decision": "perhaps"}'""", True),
        ("no-such-program", True),
    ],
)
async def test_a_guard_never_fails_open(attempt, root, write, answer, asks):
    write(".claude/settings.json", hooks(answer))
    _, asked = await attempt(writing())
    assert not (root / "a.txt").exists() and bool(asked) == asks


@pytest.mark.parametrize("ours", [False, True])
async def test_a_guard_sees_each_file_of_a_patch(attempt, root, write, configure, ours):
    write(
        "guard.py", f"{GUARD}sys.exit(2 * heard['tool_input']['file_path'].endswith('/locked.txt'))"
    )
    command = f'{sys.executable} "$CLAUDE_PROJECT_DIR"/guard.py'
    if ours:
        configure(f"[[hooks]]\nevent = 'before_tool'\ntool = 'Edit|Write'\ncommand = '{command}'")
    else:
        write(".claude/settings.json", hooks(command, "Edit|Write"))
    await attempt(call("ApplyPatch", patch=PATCH))
    await attempt(writing("free.txt"))
    assert not (root / "a.txt").exists() and (root / "free.txt").exists()


async def test_a_hook_with_a_condition_runs_only_for_it(attempt, root, write):
    write(".claude/settings.json", hooks("exit 2", **{"if": "Edit(*.lock)"}))
    await attempt(writing("a.lock"))
    await attempt(writing("a.txt"))
    assert not (root / "a.lock").exists() and (root / "a.txt").exists()


async def test_a_stop_hook_knows_that_it_has_blocked_before(root, model, write):
    write("stop.py", GUARD + """heard['stop_hook_active'] or print('{"decision": "block"}')""")
    write(".claude/settings.json", hooks(f"{sys.executable} stop.py", "", "Stop"))
    async with running(root, model, trust=True) as client:
        await client.send("go")
    assert len(model.requests) == 2


async def test_a_denied_agent_does_not_start(attempt, write):
    write(".claude/settings.json", '{"permissions": {"deny": ["Task(worker)"]}}')
    client, _ = await attempt(call("Agent", task_name="a", message="b", role="worker"), False)
    assert "Task(worker)" in client.results[0].text


async def test_changing_those_settings_asks(attempt, write):
    write(".claude/settings.json", "{}")
    _, asked = await attempt(
        call("Edit", file_path=".claude/settings.json", old_string="{}", new_string="{ }")
    )
    assert asked
