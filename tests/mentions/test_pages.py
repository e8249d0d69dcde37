"""`@https://…`, against a web server on loopback."""

import pytest

from mevedel_tui.session.requests import Interrupt
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.draft import Draft
from testkit.scripted_server import Reply
from testkit.scripting import call, until
from tests.support.command_line import mevedel
from tests.support.site import site
from tests.support.workspace import expanded, make_workspace, sent_text, shown_by

__all__ = ["site"]


@pytest.fixture
def url(site):
    return site.serve(b"<h1>Guide</h1><p>Mind the gap.</p>", content_type="text/html")


async def test_a_page_is_attached_as_markdown_and_not_twice(workspace, url):
    expansion = await expanded(workspace, f"Follow @{url}.")
    assert expansion.text == f"Follow [page:{url} -- attached]."
    assert "task data" in sent_text(expansion) and "# Guide" in sent_text(expansion)
    again = await expanded(workspace, f"@{url}", seen=shown_by(expansion))
    assert again.text == f"[page:{url} -- unchanged]" and not again.reminders


async def test_only_sending_ones_own_words_fetches(workspace, site, url):
    peeked = await expanded(workspace, f"@{url}", peek=True)
    assert [(each.label, each.state) for each in peeked.reports] == [(f"@{url}", "at send")]
    for draft in (Draft.pasted(f"@{url}", "[pasted]"), f"`@{url}`", url):
        assert not (await expanded(workspace, draft)).reports
    assert not site.visits


@pytest.mark.parametrize("peek", [True, False])
async def test_a_deny_rule_holds(places, site, url, peek):
    workspace = make_workspace(places, deny=("Web(127.0.0.1)",))
    assert (await expanded(workspace, f"@{url}", peek=peek)).reports[0].state == "denied"
    assert not site.visits


async def test_a_failure_is_a_rejection_with_its_reason(workspace, site):
    expansion = await expanded(workspace, f"@{site.serve(status=404)} @http://me:pw@127.0.0.1/")
    assert "404" in expansion.notices[0] and "password" in expansion.notices[1]
    assert not expansion.attached


async def test_the_grant_covers_neither_the_model_nor_another_host(client, site, url):
    client.front.answers = [Answer(False)] * 2
    elsewhere = site.serve(status=302, location=site.serve(b"other", host="localhost"))
    await client.send(f"@{url} @{elsewhere}", call("WebFetch", url=url), "ok")
    assert "Mind the gap" in client.sent and len(site.visits) == 2 and not client.front.answers


def test_the_command_line_fetches_for_its_prompt_alone(root, model, site, url):
    model.enqueue(Reply("ok"), Reply("ok"))
    assert mevedel("--dry-run", "-p", f"@{url}", cwd=root)[0] == 0
    assert mevedel("-p", cwd=root, stdin=f"@{url}".encode())[0] == 0
    assert not site.visits
    assert mevedel("-p", f"@{url}", cwd=root)[0] == 0
    assert b"Mind the gap" in model.requests[-1].body and len(site.visits) == 1


async def test_a_page_that_never_ends_can_be_interrupted(client, site):
    await client.submit(f"@{site.serve(None)}")
    await until(lambda: site.visits)
    await client.session.request(Interrupt())
    await until(lambda: not client.status.running)
    assert not client.server.requests and len(site.visits) == 1
