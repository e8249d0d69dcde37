"""MCP servers as other clients were given them."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mevedel_tui.settings.loading import load_settings, save_trust
from mevedel_tui.settings.schema import McpServerSettings as Server
from mevedel_tui.settings.schema import OAuthSettings
from mevedel_tui.target.setup_notes import SetupNotes

CODEX = """
[mcp_servers.local]
command = "run"
env_vars = ["TOKEN"]
cwd = "api"
startup_timeout_sec = 5
disabled_tools = ["wipe"]
[mcp_servers.hosted]
url = "https://example.com/mcp"
bearer_token_env_var = "KEY"
tool_timeout_sec = 200
enabled_tools = []
"""
OPENCODE = """{ // a comment
  "mcp": {"open": {"type": "local", "command": ["run", "-x"], "environment": {"A": "{env:B}"}},
          "local": {"enabled": false}}}"""
FIELDS = "type command args env url headers oauth timeout enabled cwd enabled_tools scopes".split()
VALUES = st.sampled_from([None, True, 0, -1, 1e30, "", "x", [], [""], [1, None], {}, {"a": [1]}])


@pytest.fixture
def personal(places):
    def personal(name, text):
        (path := places.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    return personal


def test_each_clients_servers_wait_for_trust_and_are_translated(places, personal, write):
    oauth = {"clientId": "id", "callbackPort": 8080, "scopes": "a b"}
    here = {"mcpServers": {"here": {"type": "sse", "url": "https://example.com", "oauth": oauth}}}
    projects = {str(places.root): here, "/other": {"mcpServers": {"other": {"command": "no"}}}}
    everywhere = {"all": {"command": "run", "env": {"PORT": 1, "ON": True}, "timeout": 90_000}}
    personal(".claude.json", json.dumps({"mcpServers": everywhere, "projects": projects}))
    personal(".codex/config.toml", CODEX)
    loaded = load_settings(places)
    assert not loaded.settings.mcp and not loaded.problems
    save_trust(places, loaded.untrusted)
    assert load_settings(places).settings.mcp == {
        "all": Server("run", env={"PORT": "1", "ON": "true"}, timeout=90),
        "here": Server(
            url="https://example.com", sse=True, oauth=OAuthSettings("id", "", ("a", "b"), 8080)
        ),
        "local": Server("run", env={"TOKEN": "${TOKEN:-}"}, cwd="api", disabled_tools=("wipe",)),
        "hosted": Server(
            url="https://example.com/mcp",
            headers={"Authorization": "Bearer ${KEY}"},
            timeout=200,
            tools=(),
        ),
    }
    write("opencode.jsonc", OPENCODE)
    servers = load_settings(places, trust=True).settings.mcp
    assert servers["open"] == Server("run", ("-x",), {"A": "${B:-}"})
    assert not servers["local"].enabled


def test_claude_codes_bookkeeping_does_not_end_the_trust(places, personal):
    state = {"mcpServers": {"a": {"command": "run"}}, "numStartups": 1}
    personal(".claude.json", json.dumps(state))
    save_trust(places, load_settings(places).untrusted)
    personal(".claude.json", json.dumps(state | {"numStartups": 2}))
    assert "a" in load_settings(places).settings.mcp


def test_a_declined_server_stays_off_and_the_users_own_wins(places, personal, write, configure):
    write(".mcp.json", json.dumps({"mcpServers": {"no": {"command": "run"}}}))
    write(".claude/settings.local.json", json.dumps({"disabledMcpjsonServers": ["no"]}))
    personal(".codex/config.toml", CODEX)
    configure("[mcp.local]\ncommand = 'mine'\n[mcp.hosted]\nenabled = false")
    servers = load_settings(places, trust=True).settings.mcp
    assert servers == {"local": Server("mine"), "hosted": Server(enabled=False)}


def test_what_is_not_used_is_named(places, write):
    servers = {
        "good": {"command": "run", "autoApprove": []},
        "socket": {"type": "ws", "url": "ws://example.com"},
        "asks": {"command": "run", "env": {"A": "${input:key}"}},
    }
    write(".mcp.json", json.dumps({"mcpServers": servers}))
    loaded = load_settings(places, trust=True)
    assert list(loaded.settings.mcp) == ["good"]
    assert "socket is left out" in loaded.problems[0] and "{input:key}" in loaded.problems[1]
    assert "good has fields that are not used: autoApprove" in SetupNotes(places).on_settings[0]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    VALUES
    | st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=2).map({"command": "x"}.__or__)
)
def test_no_entry_costs_another(places, write, odd):
    write(".mcp.json", json.dumps({"mcpServers": {"odd": odd, "good": {"command": "run"}}}))
    assert load_settings(places, trust=True).settings.mcp["good"] == Server("run")
