from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.host.places import Places
from mevedel_tui.permissions.rules import RuleError, Rules, parse_rule
from mevedel_tui.values.access import McpAccess, ResourceAccess
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.errors import MevedelError
from tests.support.policies import file_access, permissions_for

_PARTS = st.lists(st.sampled_from(["a", "B", "*", "**", "{a,b/**/c}", "[ab]", "\\*"]), min_size=1)


@given(st.lists(_PARTS, max_size=4), st.lists(st.sampled_from("abc*"), max_size=4), st.booleans())
def test_rules_match_together_just_as_each_does_alone(patterns, parts, restricts):
    places = Places(*[Path("/nowhere")] * 5)
    texts, name = (
        [f"Read({'/'.join(each[:4])})" for each in patterns],
        "/".join(["/nowhere", *parts]),
    )
    alone = {text for text in texts if Rules([text], places, restricts).read.matching(name)}
    assert {rule.text for rule, _ in Rules(texts, places, restricts).read.matching(name)} == alone


def verdict(permissions, places, spelling, **more):
    return permissions.decide(file_access(places, spelling, **more)).verdict


@pytest.mark.parametrize(
    "rule",
    ["", "Read(", "Read()", "read(x)", "Write(x)", "Read(x) y", "Read(http://x)", "Read([z-a])"],
)
def test_a_malformed_rule_is_named(rule):
    with pytest.raises(RuleError) as raised:
        parse_rule(rule)
    assert f"`{rule}`" in str(raised.value)


@given(
    st.sampled_from(["Read", "Edit", "Bash", "Mcp"]), st.text("ab/*?[]{},!-^\\.~:()", max_size=9)
)
def test_a_rule_that_parses_can_be_applied(tool, pattern):
    places = Places(
        *map(Path, ["/nowhere/w", "/nowhere/w", "/nowhere/h", "/nowhere/c", "/nowhere/s"])
    )
    try:
        rule = parse_rule(f"{tool}({pattern})")
    except RuleError:
        return
    permissions = permissions_for(places, deny=[rule.text])
    accesses = [file_access(places, "a/b", write=True), McpAccess("a", "b")]
    assert permissions.decide_all(accesses).verdict in ("ask", "deny")


@pytest.mark.parametrize(
    ("pattern", "denied", "allowed"),
    [
        ("secrets/**", "secrets secrets/a/b SECRETS/a", "secrets2/a src/secrets/a"),
        ("secrets", "secrets/a src/secrets/a", "secrets.py"),
        ("*.log", "a.log src/.b.log", "a.logs"),
        ("./a.txt", "a.txt", "src/a.txt"),
        ("src/*.{c,h}", "src/a.c src/a.h", "src/x/a.c src/a.o"),
        ("a/**/z?", "a/z1 a/b/c/z2", "a/z az1"),
        ("caf\u00e9/", "cafe\u0301/x", "cafe/x"),
        ("~/notes/**", "~/notes/a", "notes/a"),
    ],
)
def test_patterns(places, pattern, denied, allowed):
    permissions = permissions_for(places, deny=[f"Read({pattern})"])
    for spelling in denied.split():
        assert verdict(permissions, places, spelling) == "deny"
        assert verdict(permissions, places, spelling, write=True) == "deny"
        assert not permissions.readable(places.absolute(spelling))
    for spelling in allowed.split():
        assert verdict(permissions, places, spelling) == "allow"
        assert permissions.readable(places.absolute(spelling))


def test_rules_start_at_the_root(root, write):
    places = Places.find(write("src/a.py").parent)
    assert verdict(permissions_for(places, deny=["Read(src/*)"]), places, "a.py") == "deny"


def test_deny_beats_ask_beats_allow(places):
    rules = {"deny": ["Edit(a)"], "ask": ["Edit({a,b})"], "allow": ["ApplyPatch({a,b,c})"]}
    permissions = permissions_for(places, **rules)
    verdicts = [verdict(permissions, places, name, write=True) for name in "abcd"]
    assert verdicts == ["deny", "ask", "allow", "review"]


@pytest.mark.parametrize(
    "name",
    """.env .ENV api/.env.production prod.env id_ed25519 tls/server.key key.pem ~/.ssh/config
    ~/.AWS/credentials ~/.config/gcloud/x ~/.config/mevedel/config.toml""".split(),
)
def test_secrets_ask_even_when_home_is_the_workspace(home, name):
    places = Places.find(home)
    permissions = permissions_for(places, "full-auto", allow=["Read(**)"])
    assert (
        verdict(permissions, places, name.replace("~/.config/mevedel", str(places.config))) == "ask"
    )
    assert verdict(permissions, places, places.state / "rules.json") == "ask"


@pytest.mark.parametrize(
    "name", ".env.example .env.local.sample example.env id_rsa.pub cacert.pem .env/lib/a.py".split()
)
def test_look_alikes_are_not_secrets(places, name):
    assert verdict(permissions_for(places), places, name) == "allow"


@pytest.mark.parametrize(
    "name", ".GIT/config lib/.git .MCP.json .agents/skills/a/SKILL.md .mevedel/memory/a".split()
)
def test_a_broad_rule_does_not_lift_protection(home, name):
    places = Places.find(home)
    permissions = permissions_for(places, "edits", allow=["ApplyPatch(**)"])
    assert verdict(permissions, places, name, write=True) == "ask"


def test_a_rule_that_names_a_secret_lifts_it(places):
    permissions = permissions_for(places, allow=["Read(.env*)", "Read(~/.ssh/config)"])
    verdicts = [verdict(permissions, places, n) for n in (".env", "~/.ssh/config", "~/.ssh/id_rsa")]
    assert verdicts == ["allow", "allow", "ask"]


def test_both_ends_of_a_link_are_judged(places, root, home, write):
    permissions = permissions_for(places, deny=["Read(secrets/**)"], allow=["Read(out/**)"])
    (root / "a").symlink_to(write("secrets/x"))
    (root / "b").symlink_to(write(".env"))
    (root / "out").symlink_to(home)
    (root / "secrets/c").symlink_to(write("plain"))
    for name, expected in {"a": "deny", "b": "ask", "out/x": "ask", "secrets/c": "deny"}.items():
        assert verdict(permissions, places, name) == expected
        assert not permissions.readable(root / name)
    assert verdict(permissions, places, "out/x", address="work://shared/x") == "ask"


def test_a_denied_folder_that_is_a_link_covers_its_target(places, root, write):
    (root / "secrets").symlink_to(write("vault/x").parent)
    assert verdict(permissions_for(places, deny=["Read(secrets/**)"]), places, "vault/x") == "deny"


def test_readable_notices_a_folder_that_became_a_link(places, root, home):
    permissions = permissions_for(places)
    (root / "a").mkdir()
    assert permissions.readable(root / "a/x")
    (root / "a").rmdir()
    (root / "a").symlink_to(home)
    assert not permissions.readable(root / "a/x")


def test_rules_name_addresses(places):
    permissions = permissions_for(places, deny=["Read(history://saved/**)", "Read(work://a b)"])
    for address in ("history://saved", "history://saved/1", "work://a%20b"):
        assert permissions.decide(ResourceAccess(False, address)).verdict == "deny"
    assert permissions.decide(ResourceAccess(False, "history://root")).verdict == "allow"
    permissions = permissions_for(places, allow=["ApplyPatch(memory://global-agents/**)"])
    more = {"write": True, "address": "memory://global-agents/a.md"}
    assert verdict(permissions, places, "~/.agents/memory/a.md", **more) == "allow"


@pytest.mark.parametrize("rule", ["Mcp(db)", "Mcp(db:dr*)", "mcp__db__drop", "mcp__db"])
def test_rules_name_mcp_tools(places, rule):
    permissions = permissions_for(places, "full-auto", deny=[rule])
    assert permissions.decide(McpAccess("db", "drop")).verdict == "deny"
    assert permissions.decide(McpAccess("db2", "drop")).verdict == "allow"


def test_a_grant_is_one_file_read_only_and_in_memory(places, home):
    permissions = permissions_for(places)
    assert permissions.decide(file_access(places, "~/a")).grantable
    permissions.grants.add(home / "a")
    assert verdict(permissions, places, "~/a") == "allow"
    assert permissions.readable(home / "a")
    assert verdict(permissions, places, "~/a", write=True) == "ask"
    assert {verdict(permissions, places, other) for other in ("~", "~/b", "~/a/b")} == {"ask"}
    assert not places.user_state.exists()
    permissions.reset_session()
    assert verdict(permissions, places, "~/a") == "ask"


def test_rules_and_secrets_beat_a_grant(places, home):
    permissions = permissions_for(places, deny=["Read(~/a)"], ask=["Read(~/b)"])
    for name, expected in {"a": "deny", "b": "ask", ".ssh/id_rsa": "ask"}.items():
        permissions.grants.add(home / name)
        decision = permissions.decide(file_access(places, home / name))
        assert (decision.verdict, decision.grantable) == (expected, False)
        assert not permissions.readable(home / name)


def test_peeking_grants_nothing(places, home):
    permissions = permissions_for(places)
    assert permissions.with_grants([home / "a"]).readable(home / "a")
    assert not permissions.readable(home / "a")


@pytest.mark.parametrize("name", ["~/a [1]*.txt", ".env", ".git/config", "src/a.py", "../x"])
@pytest.mark.parametrize("scope", ["once", "session", "always"])
def test_an_answer_lasts_as_long_as_it_says(places, name, scope):
    permissions, access = permissions_for(places), file_access(places, name, write=True)
    permissions.approved([access], Answer(True, scope, permissions.decide(access).rules))
    assert (permissions.decide(access).verdict == "allow") == (scope != "once")
    permissions.reset_session()
    for later in (permissions, permissions_for(places)):
        assert (later.decide(access).verdict == "allow") == (scope == "always")


def test_saved_rules_stay_in_their_workspace_and_can_be_forgotten(places, home):
    permissions = permissions_for(places)
    permissions.approved([], Answer(True, "always", ("Read(/srv/**)",)))
    assert "Read(/srv/**)" in permissions.describe()
    assert verdict(permissions_for(Places.find(home)), places, "/srv/a") == "ask"
    permissions.forget("Read(/srv/**)")
    assert verdict(permissions, places, "/srv/a") == "ask"
    with pytest.raises(MevedelError, match="No answer made"):
        permissions.forget("Read(/srv/**)")


def test_a_malformed_answer_keeps_nothing(places):
    permissions = permissions_for(places)
    with pytest.raises(RuleError):
        permissions.approved([], Answer(True, "always", ("Bash(a)", "Bash(")))
    assert permissions.remembered() == ()


def test_corrupt_saved_rules_are_reported_and_allow_nothing(places):
    places.state.mkdir(parents=True)
    (places.state / "rules.json").write_text('{"format": 1, "data": ["Read", "("]}')
    permissions = permissions_for(places)
    assert verdict(permissions, places, "~/a") == "ask"
    assert "corrupt" in permissions.describe()


@pytest.mark.parametrize(
    "name",
    """terraform.tfstate terraform.tfstate.backup .streamlit/secrets.toml .dev.vars .aws/credentials
    client_secret_1.json .env~ prod.env.bak id_rsa.bak #.env# example.com.key master.key.old
    .npmrc config/secrets.yml""".split(),
)
def test_credential_files_and_their_backups_are_secrets(places, write, name):
    write(name, "token=hush")
    assert verdict(permissions_for(places), places, name) == "ask"


@pytest.mark.parametrize(
    "name",
    """.env.d.ts .env.schema .env.tpl .env.example.local .env.example.md service_account_schema.json
    locales/en.key public.key pubkey.pem secrets.example.toml secrets.py .npmrc config""".split(),
)
def test_harmless_files_with_such_names_are_not(places, write, name):
    write(name, "save-exact=true\n_authToken=${NPM_TOKEN}")
    assert verdict(permissions_for(places), places, name) == "allow"


def test_what_a_pem_file_holds_beats_its_name(places, write):
    write("server.pem", "-----BEGIN CERTIFICATE-----")
    write("cert.pem", "-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----")
    verdicts = [verdict(permissions_for(places), places, n) for n in ("server.pem", "cert.pem")]
    assert verdicts == ["allow", "ask"]


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("work://shared/**", ".mevedel/shared/a.md"),
        ("work://**", ".mevedel/shared/a/b.md"),
        ("memory://*/a.md", ".agents/memory/a.md"),
        ("skill://global-claude/pdf", "~/.claude/skills/pdf/SKILL.md"),
        ("skill://pdf@*", ".agents/skills/pdf/SKILL.md"),
    ],
)
def test_a_rule_on_an_address_covers_its_file(places, address, path):
    permissions = permissions_for(places, deny=[f"Read({address})"])
    assert verdict(permissions, places, path) == "deny"
    assert verdict(permissions, places, ".agents/memory/b.md") == "allow"


def test_a_denied_mcp_tool_is_not_offered(places):
    permissions = permissions_for(places, deny=["Mcp(db:drop)", "Mcp(web)"], ask=["Mcp(db)"])
    tools = [("db", "drop"), ("db", "query"), ("web", "get")]
    assert [permissions.offers(*each) for each in tools] == [False, True, False]
