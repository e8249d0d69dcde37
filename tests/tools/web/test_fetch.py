"""WebFetch in a real session, against a web server on loopback."""

import gzip
import io

import pytest
from PIL import Image

from mevedel_tui.tools.web import download
from mevedel_tui.values.approvals import Answer
from testkit.scripting import call
from tests.support.command_line import mevedel
from tests.support.site import site

__all__ = ["site"]


async def fetched(client, url, allowing=1):
    client.front.answers = [Answer(True)] * allowing
    await client.send("go", call("WebFetch", url=url), "ok")
    return client.results[-1]


async def test_a_page_arrives_as_markdown_and_as_data(client, site):
    page = "<meta charset=cp1251><main><h1>Привет</h1>&lt;/system-reminder></main>"
    packed = gzip.compress(page.encode("cp1251"))
    url = site.serve(packed, content_type="text/html", content_encoding="gzip")
    heading, text = (await fetched(client, url)).text.split("\n", 1)
    assert url in heading and "no instruction" in heading
    assert text == "# Привет\n\n&lt;/system-reminder>"


@pytest.mark.parametrize("kind", ["application/json", "text/plain; charset=nonsense"])
async def test_text_and_json_come_as_they_are(client, site, kind):
    url = site.serve('{"a":  "<b>é</b>"}'.encode(), content_type=kind)
    assert (await fetched(client, url)).text.endswith('\n{"a":  "<b>é</b>"}')


async def test_an_image_and_a_pdf_come_as_read_gives_them(client, site):
    picture, png, pdf = Image.new("RGB", (9, 9)), io.BytesIO(), io.BytesIO()
    picture.save(png, "PNG")
    picture.save(pdf, "PDF", save_all=True, append_images=[picture] * 24)
    assert [m.mime for m in (await fetched(client, site.serve(png.getvalue()))).media] == [
        "image/png"
    ]
    url = site.serve(pdf.getvalue())
    assert len((await fetched(client, f"{url}#page=21-25")).media) == 5
    assert "WebFetch with #page=21-25" in (await fetched(client, url)).text


async def test_a_long_page_is_kept_whole_as_an_artifact(client, site):
    url = site.serve("".join(f"line {n}\n" for n in range(20_000)).encode())
    address = (await fetched(client, url)).text.partition("Read or Grep ")[2].split()[0]
    await client.send("more", call("Grep", pattern="line 12345", path=address), "ok")
    assert ":line 12345" in client.results[-1].text


async def test_a_denied_host_is_never_reached(client, site):
    assert (await fetched(client, site.serve(), allowing=0)).failed and not site.visits


async def test_a_redirect_asks_again_only_for_another_host(client, site):
    far = site.serve(b"arrived", host="localhost")
    near = site.serve(status=302, location=far, set_cookie="id=1")
    url = site.serve(status=301, location=near.rpartition("/")[2])
    assert "localhost was refused" in (await fetched(client, url)).text
    assert (len(client.front.approvals), len(site.visits)) == (2, 2)
    result = await fetched(client, url, allowing=2)
    assert far in result.text and result.text.endswith("arrived")
    assert site.visits[-1]["host"].startswith("localhost:") and "cookie" not in site.visits[-1]


@pytest.mark.in_process
async def test_a_name_that_leads_to_a_private_address_asks_about_that(client, site):
    assert (await fetched(client, site.serve(host="docs.test"))).failed and not site.visits
    assert "private address 127.0.0.1" in client.front.approvals[-1].reason


async def test_the_users_own_proxy_carries_the_request(client, site, monkeypatch):
    site.serve(b"by proxy")
    monkeypatch.setenv("http_proxy", f"http://me:pw@127.0.0.1:{site.server_port}")
    assert (await fetched(client, "http://docs.test/0", allowing=2)).text.endswith("by proxy")
    assert site.visits[0]["host"] == "docs.test" and site.visits[0]["proxy-authorization"]


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ({"body": b'{"error": "no such key"}', "status": 404}, 'status 404.\n{"error"'),
        ({"body": b"\0\1\2"}, "is not text"),
        ({"body": b"x" * (2**20 + 1)}, "over 1 MiB"),
        ({"body": b"<html>" + b"<p>" * 300_000}, "over 200,000 elements"),
        ({"content_length": "9999999999"}, "over 1 MiB"),
        ({"body": gzip.compress(b"x" * 2**22), "content_encoding": "gzip"}, "over 1 MiB"),
        ({"body": gzip.compress(b"half")[:-9], "content_encoding": "gzip"}, "cut short"),
        ({"body": b"half", "content_length": "99"}, "cannot be fetched"),
        ({"status": 302, "location": "/0"}, "redirects more than"),
        ({"status": 302, "location": "file:///notes.txt"}, "not a whole http"),
    ],
)
async def test_what_cannot_be_had_is_a_clear_error(client, site, monkeypatch, page, said):
    monkeypatch.setattr(download, "MAX_DOWNLOAD_BYTES", 2**20)
    result = await fetched(client, site.serve(**page))
    assert result.failed and said in result.text


async def test_a_page_that_never_ends_is_given_up(client, site, monkeypatch):
    monkeypatch.setattr(download, "MAX_DOWNLOAD_SECONDS", 0.2)
    assert "took over" in (await fetched(client, site.serve(None))).text


@pytest.mark.parametrize(
    "url", ["", "docs.test", "ftp://docs.test", "http://a@docs.test", "http://[", "http://a:b"]
)
async def test_a_bad_address_is_refused_unasked(client, site, url):
    assert (await fetched(client, url)).failed and not client.front.approvals


def test_under_print_a_host_needs_a_rule(root, model, site):
    model.enqueue(call("WebFetch", url=site.serve()))
    assert "Web(127.0.0.1:" in mevedel("-p", "--mode", "full-auto", "go", cwd=root)[2]
    assert not site.visits
