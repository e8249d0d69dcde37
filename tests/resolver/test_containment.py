"""Nothing that is held back comes out by another route, and no address leaves its root."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mevedel_tui.resolver import errors
from mevedel_tui.resolver.memory_indexes import indexed_roots, memory_indexes
from mevedel_tui.resolver.operations import Children, Glob, Grep, Load, Read, Write
from tests.support.resolver import make_resolver


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path.resolve() / "outside"
    for name in ("MEMORY.md", "memory/MEMORY.md", "shared/MEMORY.md", ".env"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("leak\n")
    return folder


async def overview(resolver, folder):
    """All that can be learnt of a folder without naming a file in it."""
    searches = [Grep(".", folder, output_mode=mode) for mode in ("content", "count")]
    operations = [*searches, Glob("**", folder), Load(folder), Read(folder), Children(folder)]
    return [await resolver.execute(await resolver.prepare(each)) for each in operations]


@pytest.mark.parametrize("kind", ["deny", "ask"])
async def test_withheld_files_leave_no_trace(places, root, write, kind):
    resolver = make_resolver(places, **{kind: ("Read(private/**)", "Read(**/*.salary)")})
    write("src/a.txt", "open\n")
    before = await overview(resolver, "src")
    for name in ("private/b.txt", "src/.env", "src/id_rsa", "src/c.salary"):
        write(name, "leak\n")
    (root / "src/link.txt").symlink_to(root / "private/b.txt")
    assert await overview(resolver, "src") == before
    assert "leak" not in str(await overview(resolver, ""))
    with pytest.raises(errors.NotAllowedError) as error:
        await resolver.fetch(Read("src/link.txt"))
    assert error.value.decision.verdict == kind


async def test_a_linked_folder_is_searched_under_the_rules_of_its_target(places, root, write):
    write("real/deep/a.txt", "leak\n")
    (root / "alias").symlink_to("real")
    resolver = make_resolver(places, deny=("Read(real/deep/**)",))
    assert "a.txt" not in str(await overview(resolver, "alias"))


@pytest.mark.parametrize("rule", ["Read(work://shared/x.md)", "Read(.mevedel/shared/x.md)"])
async def test_rules_bind_files_behind_addresses(places, put, rule):
    await put("work://shared/x.md", "leak")
    await put("work://shared/.env", "leak")
    resolver = make_resolver(places, deny=(rule,))
    for folder in ("work://", "work://shared"):
        seen = str(await overview(resolver, folder))
        assert "x.md" not in seen and "leak" not in seen
    with pytest.raises(errors.NotAllowedError):
        await resolver.fetch(Read("work://shared/x.md"))


async def test_an_approved_folder_shows_its_ordinary_files_only(resolver, outside, approved):
    search = Grep("leak", str(outside), glob="/*")
    with pytest.raises(errors.NotAllowedError):
        await resolver.fetch(search)
    assert (await approved(search)).text == f"{outside}/MEMORY.md:1:leak"


@pytest.mark.parametrize("folder", ["docs", "work://shared"])
async def test_answering_an_ask_rule_opens_only_that_folders_ordinary_files(places, put, folder):
    for name, content in {"a.md": "open", ".env": "leak", "b.txt": "leak"}.items():
        await put(f"{folder}/{name}", content)
    resolver = make_resolver(places, ask=(f"Read({folder}/**)",), deny=("Read(**/*.txt)",))
    attempt = await resolver.prepare(Grep(".", folder))
    assert resolver.permissions.decide_all(attempt.accesses).verdict == "ask"
    assert (await resolver.execute(attempt)).text == f"{folder}/a.md:1:open"
    for unasked in ("", "work://"):
        assert "a.md" not in str(await overview(resolver, unasked))


async def test_a_refusal_does_not_tell_whether_the_file_exists(text, outside):
    for name in ("MEMORY.md", "absent.md"):
        with pytest.raises(errors.NotAllowedError):
            await text(Read(str(outside / name)))


@pytest.mark.parametrize("link", [".mevedel", ".mevedel/memory", ".mevedel/shared", ".agents"])
async def test_a_repositorys_link_cannot_move_a_root_outside(resolver, root, outside, link):
    (root / link).parent.mkdir(exist_ok=True)
    (root / link).symlink_to(outside)
    owner = {".mevedel/shared": "work://shared", ".agents": "memory://local-agents"}
    address = f"{owner.get(link, 'memory://local-mevedel')}/MEMORY.md"
    for operation in (Read, Write):
        with pytest.raises(errors.UnavailableBackendError):
            await resolver.prepare(operation(address))
    seen = str([await overview(resolver, folder) for folder in ("work://", "memory://root")])
    assert "Partial result" in seen and "leak" not in seen and str(outside) not in seen
    assert await memory_indexes(resolver, indexed_roots(resolver.places)) == []


async def test_the_user_may_link_a_global_root(home, outside, text):
    (home / ".agents").symlink_to(outside)
    assert await text(Read("memory://global-agents/MEMORY.md")) == "1\tleak"


@pytest.fixture
async def linked(put, outside):
    folder = (await put("work://shared/in/a.md", "fine")).parents[1]
    links = {"out": outside, "up": "..", "in/back": "..", "in/b.md": "a.md", "gone": outside / "no"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    (outside / "return").symlink_to(folder / "in")
    return folder


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.lists(
        st.sampled_from("in out up back gone return a.md b.md .. %2e%2e".split()),
        min_size=1,
        max_size=5,
    )
)
async def test_no_address_reaches_outside_its_root(approved, linked, parts):
    try:
        destination = await approved(Write(f"work://shared/{'/'.join(parts)}"))
    except errors.InvalidSyntaxError:
        assert {"out", "up", "gone", "..", "%2e%2e"} & set(parts)
    else:
        assert destination.path.is_relative_to(linked)
        assert destination.named.is_relative_to(linked)


async def test_links_that_leave_are_not_listed(resolver, linked, text):
    assert [each.name for each in (await resolver.fetch(Children("work://shared"))).entries] == [
        "in"
    ]
    assert await text(Grep(".", "work://shared")) == "work://shared/in/a.md:1:fine"


async def test_a_link_made_after_permission_is_not_followed(resolver, write, outside):
    path = write("a.txt")
    attempt = await resolver.prepare(Read("a.txt"))
    path.unlink()
    path.symlink_to(outside / ".env")
    with pytest.raises(errors.UnavailableBackendError, match="has moved"):
        await resolver.execute(attempt)


async def test_a_destination_notices_that_its_root_was_rebound(root, write, approved):
    destination = await approved(Write("work://shared/a.md"))
    destination.recheck()
    write("other/shared/keep")
    (root / ".mevedel").symlink_to("other")
    with pytest.raises(errors.UnavailableBackendError):
        destination.recheck()


async def test_an_attempt_is_consumed(resolver):
    attempt = await resolver.prepare(Read("work://"))
    await resolver.execute(attempt)
    with pytest.raises(RuntimeError):
        await resolver.execute(attempt)
