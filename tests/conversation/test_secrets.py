"""Secrets on their way to the model and the log, and what the user takes back. All are made up."""

import asyncio
import gzip
import json
import subprocess

import pytest

from mevedel_tui.conversation.delivery import drop_denied
from mevedel_tui.conversation.secret_gate import masked_tool
from mevedel_tui.masking.masker import FORMATS_ONLY, masks_in
from mevedel_tui.session.models import ReloadSettings
from mevedel_tui.session.preview import PreviewMessage, WeighMentions
from mevedel_tui.values.approvals import Answer
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.messages import ToolSpec
from mevedel_tui.values.submission import Submission
from testkit.scripting import call, patch
from tests.masking.test_masker import KEY, KEY_LINES, TOKENS, VALUE
from tests.support.client import running

TOKEN = "ghp_" + TOKENS["ghp_"]
DENY = '[permissions]\ndeny = ["Read(private/**)"]\n'


@pytest.fixture
async def client(root, model):
    async with running(root, model, mode="full-auto") as started:
        yield started


async def result(client, name, **arguments):
    await client.send("go", call(name, **arguments), "ok")
    return client.last_message


def stored(client):
    files = (path for path in client.workspace.log.folder.rglob("*") if path.is_file())
    return b"".join(
        gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files
    ).decode()


async def test_no_way_in_takes_a_secret_to_the_model_or_the_log(
    root, model, write, configure, monkeypatch
):
    monkeypatch.setenv("DEPLOY_TOKEN", "d3pl0y-t0ken-value")
    configure('[[hooks]]\nevent = "prompt_submit"\ncommand = "env"\n')
    write("deep/er/.env", f"PAY_KEY={VALUE}\nENV=production\n")
    write("a.py", f"key = '{VALUE}'  # production\n")
    write("AGENTS.md", f"Use {TOKEN}.")
    async with running(root, model, mode="full-auto") as client:
        await client.send("!echo $DEPLOY_TOKEN; cat a.py")
        paste = Draft.joined([Draft(f"@a.py {TOKEN} "), Draft.pasted(VALUE, "[paste]")])
        await client.send(
            paste, call("Grep", pattern="key"), call("Bash", command="cat a.py"), "ok"
        )
        for secret in (VALUE, TOKEN, "d3pl0y-t0ken-value", "dummy-key-9f3a"):
            assert secret not in client.sent + stored(client)
        assert client.sent.count("# production") == 4
        assert "/unmask" in client.told and "1 secret masked" in client.results[0].summary


def test_a_tools_description_and_schema_are_masked():
    spec = ToolSpec("t", f"Uses {TOKEN}", {"properties": {"key": {"enum": [TOKEN, 1]}}})
    mask = FORMATS_ONLY.mask(TOKEN)
    expected = ToolSpec("t", f"Uses {mask}", {"properties": {"key": {"enum": [mask, 1]}}})
    assert masked_tool(spec, FORMATS_ONLY) == expected


async def test_the_preview_and_the_tray_show_the_masks_that_are_sent(client, write):
    write("a.py", f"key = '{TOKEN}'\n")
    message = Submission(Draft(f"@a.py and {TOKEN}"))
    (report,) = (await client.session.request(WeighMentions(message))).reports
    seen = await client.session.request(PreviewMessage(message))
    await client.send(message.draft, "ok")
    assert json.loads(seen.body) == client.body and TOKEN not in client.sent
    assert "1 secret masked" in report.note


async def test_a_secret_file_that_appears_or_changes_is_heeded_at_once(client, write):
    await client.send("hello", "ok")
    write("a.txt", f"{VALUE} {VALUE[::-1]}")
    write("sub/.env", f"A={VALUE}")
    assert VALUE not in await result(client, "Read", file_path="a.txt")
    write("sub/.env", f"A={VALUE[::-1]}")
    assert len(masks_in(await result(client, "Read", file_path="a.txt"))) == 2


async def test_no_page_or_cut_shows_part_of_a_secret(client, write):
    write("key.txt", "\n".join(KEY))
    write("long.txt", f"{'.' * 470} {TOKEN} {'.' * 1460} {TOKEN} end")
    await result(client, "Read", file_path="key.txt", offset=3, limit=2)
    await result(client, "Read", file_path="long.txt")
    await result(client, "Read", file_path="long.txt", char_offset=2000)
    await result(client, "Grep", pattern="end")
    await client.send("@key.txt#L3-4", "ok")
    assert not any(part in client.sent for part in (KEY_LINES[1], TOKEN[4:14], TOKEN[-10:]))


async def test_the_user_can_lift_a_mask_and_put_it_back(client, write):
    write("a.py", f"{TOKEN}\nhttps://me:{VALUE}@host\n")
    first, _ = masks_in(await result(client, "Read", file_path="a.py"))
    client.front.choices.append(first)
    await client.send("/unmask")
    shown = await result(client, "Read", file_path="a.py")
    assert TOKEN in shown and VALUE not in shown
    await client.send("/mask")
    assert TOKEN not in await result(client, "Bash", command="cat a.py")
    await client.send("/unmask nonsense")
    assert "No mask has the name" in client.told


async def test_a_file_that_a_rule_allows_is_shown_as_it_is(root, model, write, configure):
    configure('[permissions]\nallow = ["Read(.env)"]\n')
    write("sub/.env", f"A={VALUE}\nB={TOKEN}\n")
    async with running(root, model) as client:
        await client.send("@sub/.env", "ok")
        assert VALUE in client.sent and TOKEN in client.sent


@pytest.mark.parametrize("how", [{"file_path": ".env"}, {"command": "cat .env"}])
async def test_a_secret_allowed_once_is_shown_once(client, write, root, how):
    write(".env", f"A={VALUE}\nPLAIN=inner-name\n")
    write("a.txt", VALUE)
    client.front.answers.append(Answer(True))
    assert VALUE in await result(client, "Bash" if "command" in how else "Read", **how)
    assert VALUE not in await result(client, "Read", file_path="a.txt")
    for place in ("history://root", "history://saved", "artifact://"):
        assert "inner-name" not in await result(client, "Grep", pattern="PLAIN=i", path=place)
    await client.send("/export")
    (export,) = root.glob(".mevedel/exports/*.md")
    assert "inner-name" not in export.read_text()
    assert export.with_name(".gitignore").read_text() == "*\n"
    await client.send("/compact", "a summary")
    assert "inner-name" not in client.sent


async def test_what_a_command_may_read_unasked_is_still_masked(client, write, root):
    write(".env.test", f"A={VALUE}\n")
    write("show.sh", "cat .env.test")
    subprocess.run("git init -q && git add .env.test", shell=True, cwd=root, check=True)
    await result(client, "Bash", command="sh show.sh > k.env; sh show.sh")
    await result(client, "Bash", command="cat k.env")
    client.front.answers.append(Answer(True))
    await result(client, "Bash", command="sh show.sh", escalate=True)
    assert VALUE not in client.sent and client.sent.count("A=[masked:") == 3


async def test_lines_that_hold_a_mask_stay_editable(client, write):
    path = write("a.py", f"a = 1\nkey = '{TOKEN}'\nb = 2\n")
    (mask,) = masks_in(await result(client, "Read", file_path="a.py"))
    hunk = ("@@", "-a = 1", "+a = 3", f"-key = '{mask}'", f"+KEY = '{mask}'", " b = 2")
    await client.send("go", patch("*** Update File: a.py", *hunk), "ok")
    assert path.read_text() == f"a = 3\nKEY = '{TOKEN}'\nb = 2\n"
    await client.send("go", patch("*** Delete File: a.py", "*** Add File: a.py", f"+{mask}"), "ok")
    assert path.read_text() == f"{TOKEN}\n"
    assert TOKEN not in client.sent + "".join(each.diff for each in client.results)


async def test_nothing_writes_a_mask_or_uncovers_its_value(client, write, root):
    path = write("a.py", text := f"url = 'https://me:{VALUE}@host'\n")
    (mask,) = masks_in(await result(client, "Read", file_path="a.py"))
    for attempt in (
        patch("*** Add File: b.py", f"+{mask}"),
        patch("*** Update File: a.py", "@@", f"+plain = '{mask}'"),
        call("Bash", command=f"echo '{mask}' > a.py"),
        call("Bash", command=rf"sed -i 's/me.*@/\{mask[:-1]}\]/' a.py"),
    ):
        await client.send("go", attempt, "ok")
        assert client.results[-1].failed and "/unmask" in client.last_message
    assert path.read_text() == text and not (root / "b.py").exists()


async def test_a_dropped_result_is_in_no_history_and_no_artifact(client, write):
    write("a.txt", "withdrawn words")
    await result(client, "Bash", command="cat a.txt")
    assert "withdrawn words" in await result(client, "Grep", pattern="^with", path="artifact://")
    await client.send("/drop b.txt")
    assert "No item in the context" in client.told
    await client.send("/drop a.txt")
    await client.send("/drop artifact://")
    assert "No longer sent: “Bash cat a.txt”" in client.told
    for place in ("history://root", "history://saved", "artifact://"):
        await result(client, "Grep", pattern="^with", path=place)
    assert "withdrawn words" not in client.sent


async def test_a_denied_file_still_gives_its_first_values_when_others_have_filled_the_room(
    root, model, write, configure, monkeypatch
):
    monkeypatch.setattr("mevedel_tui.permissions.secret_files.MAX_RULED_OUT_VALUES", 3)
    monkeypatch.setattr("mevedel_tui.permissions.secret_files.LEAST_VALUES", 1)
    values = {name: [f"{VALUE}{name}{n}"[::-1][:20] for n in range(9)] for name in "ab"}
    for name, own in values.items():
        write(f"private/{name}", "".join(f"TOKEN={each}\n" for each in own))
    configure(DENY)
    async with running(root, model, mode="full-auto") as client:
        await result(client, "Bash", command="ls")
        known = {secret.value for secret in client.workspace.secrets.masker.secrets}
    assert sorted(len(known.intersection(own)) for own in values.values()) == [1, 3]


async def test_a_later_deny_rule_reaches_the_context_history_and_journal(
    root, model, write, configure
):
    write("private/a.txt", "withdrawn words")
    write("b.txt", "public words")
    async with running(root, model, mode="full-auto") as client:
        await client.send("@private/a.txt", call("Read", file_path="b.txt"), "ok")
        await result(client, "Read", file_path="private/a.txt", offset=1)
        await result(client, "Grep", pattern="words")
        await result(client, "Bash", command="cat private/*")
        await client.send("/journal", "It held withdrawn words.")
    configure(DENY)
    async with running(root, model, resume="") as client:
        for place in ("history://saved", "memory://journal/", "artifact://"):
            await result(client, "Grep", pattern="words", path=place)
        assert "withdrawn words" not in client.sent and "public words" in client.sent
        assert "under a deny rule" in client.told


async def test_a_send_does_not_rely_on_a_check_of_the_deny_rules_that_was_cancelled(
    root, model, write, configure
):
    write("private/a.txt", "withdrawn words")
    async with running(root, model) as client:
        await client.send("@private/a.txt", "ok")
    configure(DENY)
    async with running(root, model, resume="") as client:
        check = asyncio.create_task(drop_denied(client.live.open))  # as the tray's does at a key
        await asyncio.sleep(0)
        check.cancel()
        await client.send("next", "ok")
        assert "withdrawn words" not in client.sent


async def test_a_deny_rule_that_comes_while_a_call_runs_covers_its_result(
    client, root, write, configure
):
    write("private/a.txt", "withdrawn words")
    waiting = "cat private/a.txt; touch begun; until [ -e end ]; do sleep 0.01; done"
    sending = asyncio.create_task(client.send("go", call("Bash", command=waiting), "ok"))
    while not (root / "begun").exists():
        await asyncio.sleep(0.01)
    configure(DENY)
    await client.session.request(ReloadSettings())
    await client.preview("next")
    write("end", "")
    await sending
    assert "withdrawn words" not in client.sent


async def test_deleting_a_session_deletes_its_digests(client, places):
    await client.send("hello", "ok")
    await client.send("/journal", "a digest")
    assert list(places.state.glob("journal/*"))
    client.front.choices.append("delete")
    await client.send(f"/delete {client.state.log.id}")
    assert not list(places.state.glob("journal/*"))


@pytest.mark.parametrize(
    "how", [{"command": "sed -n 3p values.yaml"}, {"pattern": r"\w{9}", "output_mode": "content"}]
)
async def test_a_line_from_the_middle_of_a_private_key_is_masked(client, write, how):
    write("values.yaml", "\n".join(KEY))
    shown = await result(client, "Bash" if "command" in how else "Grep", **how)
    assert "[masked:private-key" in shown and KEY_LINES[1] not in shown


async def test_a_key_line_that_the_users_own_command_prints_is_masked(client, write):
    write("values.yaml", "\n".join(KEY))
    await client.send("!sed -n 3p values.yaml")
    await client.send("see", "ok")
    assert "[masked:private-key" in client.sent and KEY_LINES[1] not in client.sent


async def test_a_reply_that_repeats_a_secret_allowed_once_does_not_bring_it_back(
    root, model, write
):
    secret = write(".env", f"A={VALUE}\n")
    async with running(root, model) as client:
        client.front.answers.append(Answer(True))
        await client.send("look", call("Read", file_path=".env"), f"It is {VALUE}.")
    secret.unlink()
    async with running(root, model) as client:
        shown = await result(client, "Grep", pattern="^It is", path="history://saved")
        assert "It is [masked:" in shown and VALUE not in shown


async def test_the_users_own_env_shows_no_variable_that_commands_are_denied(client, monkeypatch):
    names = ("A_TOKEN", "MYSQL_PWD", "BW_SESSION", "X_JWT", "SIGNING_SALT", "deployKey")
    for name in names:
        monkeypatch.setenv(name, VALUE + name)
    await client.send("!env | grep -i -e _token -e _pwd -e _session -e _jwt -e _salt -e key")
    await client.send("and?", "ok")
    assert all(f"{name}=[masked:" in client.sent for name in names) and VALUE not in client.sent
    inherited = await result(client, "Bash", command="env")
    assert not any(f"{name}=" in inherited for name in names)


def test_a_registry_password_is_masked_wherever_its_file_has_gone():
    for line in ("-//r.example/:_password={}", "+_auth={}", 'npmAuthToken: "{}"'):
        assert "[masked:npm" in FORMATS_ONLY.mask(line.format("dXNlcjpodW50ZXIyaHVudGVyMng5"))
    code = "basic_auth = HTTPDigestAuthentication(name)"
    assert FORMATS_ONLY.mask(code) == code
