"""Real programs in the real sandbox, against servers that each test starts on loopback.

127.0.0.2 stands for a distant host, as it is reached through the proxy. 127.0.0.1 is not.
"""

import asyncio
import io
import json
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mevedel_tui.tools.network import routes
from mevedel_tui.tools.shell.confinement import confine
from mevedel_tui.tools.shell.seatbelt import Seatbelt
from mevedel_tui.values.approvals import Answer
from testkit.scripting import call
from tests.support.client import running
from tests.support.policies import Bench

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("curl"), reason="needs network namespaces and curl"
)
both_ways = pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"])


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_CONNECT(self):
        """As the user's own proxy, whose tunnels all lead back here."""
        self.send_response(200)
        self.end_headers()
        self.close_connection = False

    def log_request(self, *_):
        self.server.seen.append((self.requestline, self.headers))

    def log_error(self, *_):
        pass


@pytest.fixture
def host():
    return "127.0.0.2"


@pytest.fixture
def site(tmp_path, host, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    (folder := tmp_path / "site").mkdir()
    (folder / "page").write_text("served\n")
    with ThreadingHTTPServer((host, 0), partial(Handler, directory=folder)) as server:
        server.seen, server.folder = [], folder
        server.url = f"http://{host}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
async def sandbox(places):
    made = []

    async def build(*allow):
        made.append(bench := Bench(places, allow=list(allow)))
        await bench.bash("true")
        if not bench.launcher.shares_network:
            pytest.skip("there is no sandbox here, or namespaces do not nest")
        return bench

    yield build
    for bench in made:
        await bench.shell.close()


@both_ways
@pytest.mark.parametrize("flags", ["", "--proxytunnel"])
async def test_a_host_is_reached_only_under_a_rule(sandbox, site, host, flags):
    command = f"curl -sSf {flags} {site.url}/page"
    refused = await (await sandbox("Web(*)")).bash(command)
    assert refused.failed and f"--allow 'Web({host}:" in refused.text
    assert "escalate" not in refused.text and not site.seen
    assert (await (await sandbox(f"Web({host})")).bash(command)).text == "served"


@both_ways
async def test_a_large_body_goes_there_and_back(sandbox, site, host):
    bench = await sandbox(f"Web({host})")
    sent = f"seq 500000 > a; curl -sSf --data-binary @a {site.url} | cmp - a"
    assert not (await bench.bash(sent)).failed


async def test_a_connection_does_not_carry_its_permission_to_another_host(sandbox, site):
    bench = await sandbox("Web(127.0.0.2)")
    other = site.url.replace("127.0.0.2", "127.0.0.3")
    text = (await bench.bash(f"curl -s -H 'Host: b.example' {site.url}/page {other}/page")).text
    assert "served" in text and "127.0.0.3 was refused" in text
    assert [headers["Host"] for _, headers in site.seen] == [site.url.removeprefix("http://")]


@pytest.mark.parametrize("flags", ["", "--proxytunnel"])
async def test_the_users_proxy_is_used_and_its_password_kept(sandbox, site, monkeypatch, flags):
    def resolve(host):
        raise socket.gaierror

    monkeypatch.setattr(routes, "resolve", resolve)
    monkeypatch.setenv("all_proxy", site.url.replace("//", "//me:hush@"))
    bench = await sandbox("Web(far.example)")
    assert "hush" not in (await bench.bash(f"env; curl -s {flags} http://far.example/page")).text
    line, headers = site.seen[0]
    assert line.startswith("CONNECT far.example:80" if flags else "GET http://far.example/page")
    assert headers["Proxy-Authorization"] == "Basic bWU6aHVzaA=="


async def test_an_allowed_host_that_is_down_is_not_called_refused(sandbox, site):
    site.shutdown(), site.server_close()
    text = (await (await sandbox("Web(127.0.0.2)")).bash(f"curl -sSf {site.url}")).text
    assert "127.0.0.2 is allowed, but cannot be reached" in text


@pytest.mark.parametrize("host", ["127.0.0.1"])
async def test_a_port_that_only_a_file_names_needs_a_rule(sandbox, site, write):
    write("get.sh", f"curl -sS {site.url}/page")
    assert "--allow 'Web(127.0.0.1:" in (await (await sandbox()).bash("sh get.sh")).text
    assert (await (await sandbox("Web(localhost:1)")).bash("sh get.sh")).failed
    assert (await (await sandbox("Web(localhost)")).bash("sh get.sh")).text == "served"


@pytest.mark.parametrize("host", ["127.0.0.1"])
async def test_a_jobs_server_keeps_its_port_and_needs_no_rule(sandbox, site, write):
    bench = await sandbox()
    write("page", "ours")
    await bench.bash(f"{sys.executable} -m http.server {site.server_port}", background=True)
    while "Serving" not in bench.shell.job(1).tail():
        await asyncio.sleep(0.01)
    assert (await bench.bash(f"curl -s {site.url}/page")).text == "ours"
    assert not bench.asked


@both_ways
async def test_git_clones(sandbox, site, host, root):
    making = "git init -q . && git add . && git -c user.name=a -c user.email=a@b commit -qm a"
    subprocess.run(f"{making} && git update-server-info", shell=True, cwd=site.folder, check=True)
    outcome = await (await sandbox(f"Web({host})")).bash(f"git clone {site.url}/.git copy")
    assert (root / "copy/page").exists(), outcome.text


async def test_pip_installs(sandbox, site, root):
    (site.folder / "tiny").mkdir()
    with zipfile.ZipFile(site.folder / "tiny/tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    pytest.importorskip("pip")
    pip = f"PIP_CONFIG_FILE=/dev/null {sys.executable} -m pip --isolated install -t lib"
    command = f"{pip} --disable-pip-version-check -i {site.url} tiny"
    outcome = await (await sandbox("Web(127.0.0.2)")).bash(command)
    assert (root / "lib/tiny.py").exists(), outcome.text


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
async def test_npm_installs(sandbox, site, root, write):
    manifest = {"name": "tiny", "version": "1.0.0", "dist": {"tarball": f"{site.url}/tiny.tgz"}}
    (site.folder / "tiny").write_text(json.dumps({"name": "tiny", "versions": {"1.0.0": manifest}}))
    with tarfile.open(site.folder / "tiny.tgz", "w:gz") as archive:
        entry, data = tarfile.TarInfo("package/package.json"), json.dumps(manifest).encode()
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    write("package.json", "{}")
    command = f"npm install --no-audit --no-update-notifier --registry {site.url} tiny"
    outcome = await (await sandbox("Web(127.0.0.2)")).bash(command)
    assert (root / "node_modules/tiny/package.json").exists(), outcome.text


async def test_the_user_is_asked_once_and_the_wait_is_not_the_commands(sandbox, site, root, model):
    async def slowly(approval):
        asked.append(approval)
        await asyncio.sleep(2.1)
        return Answer(True, "session")

    await sandbox()
    asked, command = [], f"curl -sZ --parallel-immediate '{site.url}/page?[1-8]'"
    async with running(root, model, mode="full-auto") as client:
        client.front.approve = slowly
        fetch = call("Bash", command=command, timeout=2)
        await client.send("Fetch", fetch, fetch, "Done")
        assert [result.text.count("served") for result in client.results] == [8, 8]
    assert [(each.host, each.title) for each in asked] == [("127.0.0.2", command)]


async def test_a_question_is_withdrawn_when_its_command_ends(sandbox, site, root, model):
    async def never(approval):
        try:
            (root / "asked").touch()
            await asyncio.Future()
        finally:
            withdrawn.set()

    await sandbox()
    withdrawn = asyncio.Event()
    command = f"curl -s {site.url} & until [ -e asked ]; do sleep .05; done"
    async with running(root, model, mode="full-auto") as client:
        client.front.approve = never
        await client.send("Fetch", call("Bash", command=command), "Done")
        await withdrawn.wait()
        assert "not yet answered" in client.results[0].text and not site.seen


@pytest.mark.parametrize("host", ["127.0.0.1"])
async def test_on_macos_only_the_proxys_port_is_open_and_loopback_goes_by_it(places, site):
    bench, seatbelt = Bench(places), Seatbelt("sandbox-exec")
    proxy = seatbelt.proxy(bench.hosts.visit("Bash", "curl", "root"))
    profile = seatbelt.prefix(confine(bench.permissions.files, (), True), proxy)[-1]
    opened = [line for line in profile.split("\n") if line.startswith("(allow network")]
    assert opened == [f'(allow network-outbound (remote tcp "localhost:{proxy.port}"))']
    await proxy.open()
    curl = [shutil.which("curl"), "-s", site.url]
    ran = await asyncio.to_thread(subprocess.check_output, curl, env=proxy.environment({}))
    proxy.close()
    assert b"--allow 'Web(127.0.0.1:" in ran and not site.seen


@pytest.mark.parametrize("scheme", ["http://", ""])
async def test_one_approval_covers_a_command_and_the_host_that_it_names(
    sandbox, site, root, model, scheme
):
    await sandbox()
    url = site.url.replace("http://", scheme)
    fetch = call("Bash", command=f"curl -D headers.sh -sS {url}/page")
    async with running(root, model) as client:
        client.front.answers = [Answer(False), Answer(True), Answer(True, "session")]
        await client.send("Fetch", fetch, fetch, fetch, fetch, "Done")
        assert [result.text for result in client.results[1:]] == ["served"] * 3
        assert len(client.front.approvals) == len(site.seen) == 3
        for asked in client.front.approvals:
            assert "connects to 127.0.0.2" in asked.reason and "Web(127.0.0.2:" in asked.rules[-1]
            assert "Web(headers.sh)" not in asked.rules


@pytest.mark.parametrize(
    "command",
    [
        "sh get.sh",
        "echo {url} > list; xargs curl -sS < list",
        "curl -sS http://127.0.0.3:{port} http://127.0.0.4:{port} --connect-to ::127.0.0.2:",
    ],
)
async def test_a_host_that_the_approval_did_not_name_still_asks(
    sandbox, site, root, model, write, command
):
    await sandbox()
    write("get.sh", f"curl -sS {site.url}/page")
    command = command.format(url=site.url, port=site.server_port)
    async with running(root, model) as client:
        client.front.answers = [Answer(True)]
        await client.send("Fetch", call("Bash", command=command), "Done")
        assert [each.host for each in client.front.approvals] == ["", "127.0.0.2"]
        assert not site.seen


async def test_an_approval_does_not_cover_a_denied_host(sandbox, site, root, model, configure):
    await sandbox()
    configure('[permissions]\ndeny = ["Web(127.0.0.2)"]')
    async with running(root, model) as client:
        client.front.answers = [Answer(True)]
        await client.send("Fetch", call("Bash", command=f"curl -sSf {site.url}/page"), "Done")
        assert "denies it" in client.results[0].text and not site.seen
