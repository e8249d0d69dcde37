"""Which hosts are allowed, and who is asked. No name is really looked up, and nothing connects."""

import asyncio
import socket

import pytest

from mevedel_tui.permissions.hosts import host_name
from mevedel_tui.permissions.rules import RuleError, parse_rule
from mevedel_tui.tools.network import routes
from mevedel_tui.tools.network.gate import HostAsked, HostGate, RefusedHostError
from mevedel_tui.tools.time_limit import TimeLimit
from mevedel_tui.values.access import WebAccess
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.errors import MevedelError
from tests.support.policies import permissions_for

PUBLIC = "93.184.216.34"


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """What each name leads to. `names["asked"]` lists the lookups."""
    known = {"asked": []}

    def resolve(host):
        known["asked"].append(host)
        if not (addresses := known.get(host, [PUBLIC])):
            raise socket.gaierror
        return addresses

    monkeypatch.setattr(routes, "resolve", resolve)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return known


class User:
    """Gives these answers in turn, and then says no."""

    def __init__(self, places, *answers, **rules):
        self.answers, self.asked = list(answers), []
        self.gate = HostGate(permissions_for(places, "full-auto", **rules), self._hear)

    def visit(self):
        return self.gate.visit("Bash", "make", "root")

    def _hear(self, event):
        if isinstance(event, HostAsked):
            self.asked.append(event.approval)
            answer = self.answers.pop(0) if self.answers else Answer(False)
            self.gate.answer(event.approval.call_id, answer)


@pytest.mark.parametrize(
    ("rule", "host", "allowed"),
    [
        ("Web(example.com)", "Example.COM.", True),
        ("Web(EXAMPLE.com)", "example.com", True),
        ("Web(example.com)", "www.example.com", False),
        ("Web(*.example.com)", "a.b.example.com", True),
        ("Web(*.example.com)", "example.com", False),
        ("Web(*.example.com)", "badexample.com", False),
        ("Web(example.com:443)", "example.com", True),
        ("Web(example.com:80)", "example.com", False),
        ("Web(bücher.example)", "xn--bcher-kva.example", True),
        ("Web(::1)", "[0:0::1]", True),
        ("Web([::1]:443)", "::1", True),
        ("Web(127.0.0.1)", "localhost", False),
        ("Web", "example.com", True),
        ("Web", "localhost", False),
        ("Web(*)", "::ffff:10.0.0.1", False),
    ],
)
def test_what_a_rule_allows_in_every_mode_and_in_plan(places, rule, host, allowed):
    for mode, boundary in [("ask", "open"), ("full-auto", "open"), ("edits", "plan")]:
        permissions = permissions_for(places, mode, allow=[rule])
        decision = permissions.decide(WebAccess(host_name(host), 443), boundary)
        assert decision.verdict == ("allow" if allowed else "ask")


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "::1", "example.com"])
def test_the_offered_rule_opens_no_other_server_of_this_machine(places, host):
    offered = permissions_for(places, "ask").decide(WebAccess(host, 3000), "open").rules
    allowing = permissions_for(places, "ask", allow=offered)
    verdicts = [allowing.decide(WebAccess(host, port), "open").verdict for port in (3000, 5432)]
    assert verdicts == ["allow", "allow" if host == "example.com" else "ask"]


@pytest.mark.parametrize("text", ["https://a.com", "a.com/x", "a*.com", "a b", "a..b", "a:b", "'"])
def test_what_is_no_host_is_refused_in_a_rule_and_in_a_request(text):
    with pytest.raises(RuleError, match="name a host"):
        parse_rule(f"Web({text})")
    with pytest.raises(MevedelError, match="not the name of a host"):
        host_name(text)


async def test_a_refused_name_is_never_looked_up(places, names):
    user = User(places, allow=["Web"], deny=["Web(*.bad.example)"], ask=["Web(odd.example)"])
    with pytest.raises(RefusedHostError, match=r"the rule Web\(\*.bad.example\) denies"):
        await user.visit().route("https", "a.bad.example", 443)
    with pytest.raises(RefusedHostError, match="the user denied it"):
        await user.visit().route("https", "odd.example", 443)
    assert names["asked"] == []


@pytest.mark.parametrize(
    "address", ["10.1.2.3", "127.0.0.1", "169.254.0.9", "0.0.0.0", "fe80::1%lo", "::ffff:10.0.0.1"]
)
async def test_a_name_that_leads_to_a_private_address_needs_a_rule_that_names_it(
    places, names, address
):
    names["a.example"] = [PUBLIC, address]
    user = User(places, allow=["Web(*.example)"])
    with pytest.raises(RefusedHostError, match=r"--allow 'Web\(a.example\)'"):
        await user.visit().route("https", "a.example", 443)
    assert "leads to the private address" in user.asked[0].reason
    assert await User(places, allow=["Web(a.example)"]).visit().route("https", "a.example", 443)


async def test_the_checked_address_is_the_one_connected_to(places, names, monkeypatch):
    async def open_connection(*address):
        return address

    monkeypatch.setattr(asyncio, "open_connection", open_connection)
    route = await User(places, allow=["Web"]).visit().route("https", "a.example", 443)
    names["a.example"] = ["10.0.0.1"]
    assert await routes.connect(route) == (PUBLIC, 443)


async def test_the_users_proxy_is_used_and_may_know_names_that_we_do_not(
    places, names, monkeypatch
):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", "near.example")
    names["far.example"] = []
    visit = User(places, allow=["Web", "Web(localhost)"]).visit()
    assert (await visit.route("https", "far.example", 443)).proxy == "http://proxy.example:3128"
    assert not (await visit.route("https", "near.example", 443)).proxy
    assert not (await visit.route("https", "localhost", 443)).proxy
    with pytest.raises(MevedelError, match="its name was not found"):
        await visit.route("http", "far.example", 80)


@pytest.mark.parametrize(("scope", "questions"), [("once", 2), ("session", 1), ("always", 1)])
async def test_many_connections_are_one_question(places, scope, questions):
    user = User(places, Answer(True, scope), Answer(True))
    for visit in (user.visit(), user.visit()):
        await asyncio.gather(*(visit.route("https", "a.example", 443) for _ in range(20)))
    assert [each.rules for each in user.asked] == [("Web(a.example)",)] * questions
    assert permissions_for(places).remembered() == ("Web(a.example)",) * (scope == "always")


async def test_a_time_limit_stands_still_while_the_user_is_asked():
    limit, outlasted = TimeLimit(), False
    with pytest.raises(TimeoutError):
        async with limit.of(0.01):
            with limit.paused():
                await asyncio.sleep(0.05)
            outlasted = True
            await asyncio.Future()
    assert outlasted
