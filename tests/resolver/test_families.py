import json
import time

import pytest
from msgspec.structs import replace

from mevedel_tui.definitions.skills import SkillCatalog
from mevedel_tui.resolver import errors
from mevedel_tui.resolver.families import manual
from mevedel_tui.resolver.memory_indexes import indexed_roots, memory_indexes
from mevedel_tui.resolver.operations import Children, Glob, Grep, Read, Write
from mevedel_tui.storage.artifacts import Artifacts
from mevedel_tui.storage.journal import Journal
from mevedel_tui.values.access import FileAccess, ResourceAccess
from mevedel_tui.values.address_families import SCHEMES
from mevedel_tui.values.entries import AgentState
from tests.support.resolver import make_resolver

UNUSED = "work:// work://shared/ artifact:// memory://root memory://local-mevedel memory://journal/"


@pytest.mark.parametrize("address", [*UNUSED.split(), "history://saved"])
async def test_an_unused_root_is_empty_and_stays_uncreated(resolver, root, home, address):
    operations = (Read(address), Glob("*", address), Grep("a", address))
    summaries = [(await resolver.fetch(each)).summary for each in operations]
    assert summaries == ["0 entries", "0 files", "0 matches"]
    with pytest.raises(errors.MissingSelectionError):
        await resolver.fetch(Read(f"{address}{'' if address.endswith('/') else '/'}absent"))
    assert (list(home.iterdir()), list(root.iterdir())) == ([], [root / ".git"])


@pytest.mark.parametrize("scheme", SCHEMES)
async def test_every_family_can_be_browsed_from_its_scheme(resolver, scheme):
    entries = (await resolver.fetch(Children(f"{scheme}://"))).entries
    answers = [await resolver.fetch((Children if e.folder else Read)(e.target)) for e in entries]
    assert all(each.target.startswith(f"{scheme}://") for each in entries) and all(answers)


async def test_the_model_is_told_from_the_start_of_families_that_fill_later(resolver, log):
    listed = ["work", "artifact", "agent", "history", "memory", "mevedel"]
    assert resolver.families() == listed
    Artifacts(log.folder / "artifacts").save("a", "a")
    log.add("root/a", AgentState("worker", "active"))
    assert resolver.families() == listed


async def test_bare_work_covers_both_scopes_and_only_shared_outlives_a_session(
    places, root, put, text, tmp_path
):
    await put("work://plans/my plan.md", "word")
    await put("work://shared/b.md", "word")
    assert await text(Read("work://")) == "work://plans/my%20plan.md\nwork://shared/b.md"
    assert await text(Grep("word", "work://", glob="shared/*")) == "work://shared/b.md:1:word"
    assert (root / ".mevedel/shared/.gitignore").read_text() == "*\n"
    assert (await make_resolver(places).fetch(Read("work://"))).text == "work://shared/b.md"
    elsewhere = make_resolver(replace(places, root=tmp_path / "b", cwd=tmp_path / "b"))
    assert (await elsewhere.fetch(Read("work://"))).summary == "0 entries"


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        ("work://plans/a.md", ResourceAccess),
        ("work://shared/a.md", FileAccess),
        ("work://%73hared/a.md", FileAccess),
        ("memory://local-mevedel/a.md", FileAccess),
    ],
)
async def test_only_session_files_may_be_written_while_planning(resolver, address, kind):
    (access,) = (await resolver.prepare(Write(address))).accesses
    assert isinstance(access, kind)
    verdict = resolver.permissions.decide(access, "plan").verdict
    assert verdict == ("allow" if kind is ResourceAccess else "deny")


@pytest.mark.parametrize("filler", [1, 100_000])
async def test_compression_does_not_show(log, text, filler):
    address = Artifacts(log.folder / "artifacts").save("pytest -q", "ok\n" * filler + "FAILED\n")
    assert bool(list(log.folder.glob("artifacts/*.log.gz"))) == (filler > 1)
    assert await text(Glob("*.log", "artifact://")) == await text(Read("artifact://")) == address
    assert await text(Read(address, filler + 1)) == f"{filler + 1}\tFAILED"
    for target in (address, "artifact://"):
        assert await text(Grep("FAILED", target)) == f"{address}:{filler + 1}:FAILED"
    with pytest.raises(errors.MissingSelectionError):
        await text(Read(f"{address}.gz"))


async def test_output_with_a_nul_in_it_is_still_text(log, text):
    address = Artifacts(log.folder / "artifacts").save("find", "a\0b\n")
    assert await text(Read(address)) == "1\ta␀b"


async def test_damaged_compression_is_explained(log, text):
    address = Artifacts(log.folder / "artifacts").save("a", "ok\n" * 100_000)
    (path,) = log.folder.glob("artifacts/*")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(errors.UnavailableContentError, match="damaged"):
        await text(Read(address))


async def test_a_spool_has_no_address_until_it_is_published(log, text):
    spool = Artifacts(log.folder / "artifacts").spool("build")
    spool.write(b"word\n")
    assert await text(Grep("word", "artifact://")) == "No matches found in artifact://"
    with pytest.raises(errors.MissingSelectionError):
        await text(Read(f"artifact://{spool.path.name}"))
    assert spool.publish() == await text(Glob("**", "artifact://"))


async def test_memory_roots_are_searched_as_one_and_indexed(resolver, put, text):
    await put("memory://local-agents/MEMORY.md", "word\n")
    await put("memory://global-mevedel/MEMORY.md", "entry\n" * 200 + "word\n")
    assert await text(Grep("word", "memory://root")) == (
        "memory://local-agents/MEMORY.md:1:word\nmemory://global-mevedel/MEMORY.md:201:word"
    )
    local, long = await memory_indexes(resolver, indexed_roots(resolver.places))
    assert (local.address, local.text, local.cut) == (
        "memory://local-agents/MEMORY.md",
        "word\n",
        "",
    )
    assert long.text.count("entry") == 200 and "word" not in long.text and "200" in long.cut


async def test_the_journal_shows_only_valid_entries(places, text):
    good, bad = (Journal(places).add(title, "word", "s1") for title in ("Good", "Bad"))
    assert (await text(Grep("word", "memory://journal/"))).count("\n") == 1
    next(places.state.glob("journal/*bad*")).write_text('{"text": "word"}')
    assert await text(Grep("word", "memory://journal/")) == f"{good}:5:word"
    assert await text(Read("memory://journal/")) == f"{good}\tGood"
    assert "word" not in await text(Grep("word", "memory://root"))
    with pytest.raises(errors.UnavailableContentError, match="damaged"):
        await text(Read(bad))


async def test_the_first_stored_journal_format_still_opens(places, text, monkeypatch):
    stored = '{"format":1,"created":1800000000.0,"session":"s1","title":"Title","text":"Digest"}'
    (places.state / "journal").mkdir(parents=True)
    (places.state / "journal/2027-01-15-title-0a1b2c3d.md.json").write_text(stored)
    monkeypatch.setattr(time, "time", lambda: 1_800_000_100.0)
    assert await text(Read("memory://journal/2027-01-15-title-0a1b2c3d.md", 5)) == "5\tDigest"


async def test_a_journal_entry_is_visible_for_14_days(places, text, monkeypatch):
    address, now = Journal(places).add("Title", "word", "s1"), time.time()
    monkeypatch.setattr(time, "time", lambda: now + 13.9 * 86_400)
    assert await text(Glob("*", "memory://journal")) == address
    monkeypatch.setattr(time, "time", lambda: now + 14.1 * 86_400)
    assert await text(Read("memory://journal")) == "memory://journal/ is empty."
    with pytest.raises(errors.MissingSelectionError):
        await text(Read(address))


@pytest.mark.parametrize("glob", ["", "*", "*.py", "*.{py,md}", "!*.md"])
async def test_the_manual_is_markdown_only_whatever_the_glob(tmp_path, text, monkeypatch, glob):
    for name in ("a.md", "b.py"):
        (tmp_path / name).write_text("word")
    monkeypatch.setattr(manual, "installed_manual", lambda: tmp_path)
    assert "b.py" not in await text(Grep("word", "mevedel://", glob, "count"))
    assert await text(Read("mevedel://")) == "mevedel://a.md"
    with pytest.raises(errors.MissingSelectionError):
        await text(Grep("word", "mevedel://b.py"))


@pytest.mark.parametrize("folder", ["mevedel_tui/manual", "docs"])
def test_the_manual_is_found_through_an_installers_links(root, write, tmp_path, folder):
    write(f"{folder}/index.md")
    (link := tmp_path / "manual.py").symlink_to(write("mevedel_tui/resolver/families/manual.py"))
    assert manual.find_manual(link) == root / folder


async def test_a_skill_answers_by_key_and_by_origin_in_the_spelling_asked(places, write, text):
    write(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies\n---\nword\n")
    write(".agents/skills/tidy/more/a.txt", "word")
    skill = next(each for each in SkillCatalog(places, bool).all() if each.name == "tidy")
    assert skill.address in await text(Read("skill://"))
    for base in (skill.address, f"skill://label@{skill.key}", "skill://local-agents/tidy"):
        assert await text(Read(base, 5)) == "5\tword"
        assert await text(Glob("*", base)) == f"{base}/SKILL.md\n{base}/more/a.txt"
    with pytest.raises(errors.InvalidSyntaxError):
        await text(Read("skill://tidy"))
    for address in (f"skill://tidy@{'0' * 64}", "skill://global-agents/tidy"):
        with pytest.raises(errors.MissingSelectionError):
            await text(Read(address))


async def test_nothing_hides_that_an_agent_is_not_ready(log, text):
    log.add("root/a", AgentState("worker", "done", '{"old": 1}'))
    log.add("root/a", AgentState("worker", "active"))
    reads = [
        Read("agent://root/a", 99, 1),
        Read("agent://root/a#/old"),
        Read("agent://root/a", char_offset=999),
    ]
    assert all([(await text(read)).startswith("NOT READY") for read in reads])
    with pytest.raises(errors.InvalidSyntaxError):
        await text(Read("agent://root/a", pages="1"))
    with pytest.raises(errors.MissingSelectionError):
        await text(Read("agent://root/b"))


async def test_json_pointers(log, text):
    result = {"a/b": ["é", None], "%41": True}
    log.add("root/a", AgentState("worker", "done", json.dumps(result)))
    log.add("root/b", AgentState("worker", "done", 'Here: {"a": 1}'))
    pointers = ("/a~1b/0", "/a~1b/1", "/%2541")
    values = [await text(Read(f"agent://root/a#{each}")) for each in pointers]
    assert values == ["1\té", "1\tnull", "1\ttrue"]
    assert (await text(Read("agent://root/a#"))).startswith("1\t{\n")
    for missing in ("/x", "/a~1b/2", "/a~1b/-", "/a~1b/01", "/a~1b/0/0", "/a~1b/1/x"):
        with pytest.raises(errors.MissingSelectionError):
            await text(Read(f"agent://root/a#{missing}"))
    with pytest.raises(errors.UnavailableContentError, match="not JSON"):
        await text(Read("agent://root/b#/a"))


async def test_an_agent_that_did_not_finish_says_so(log, text):
    log.add("root/a", AgentState("worker", "failed", "The server is down."))
    assert (await text(Read("agent://root/a"))).startswith("FAILED: ")
    assert await text(Read("agent://")) == "agent://root/a\tworker, failed"
