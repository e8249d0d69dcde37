import msgspec
import pytest

from mevedel_tui.definitions.skills import SkillCatalog
from mevedel_tui.resolver.errors import ResolverError
from mevedel_tui.resolver.operations import Read
from mevedel_tui.tools.base import Caller, Run
from mevedel_tui.tools.skill import SkillError, SkillTool, prepare_skill
from mevedel_tui.tools.skill_roster import roster
from mevedel_tui.values.model import MediaLimits
from tests.support.resolver import make_resolver

CALLER = Caller("root", "open", MediaLimits("m"), {})


@pytest.fixture
def catalog(places):
    return SkillCatalog(places, lambda _: True)


@pytest.fixture
def resolver(places, catalog):
    return make_resolver(places, skills=catalog)


@pytest.fixture
def install(write):
    def save(name, body, header="description: Helps.", folder=".agents"):
        return write(f"{folder}/skills/{name}/SKILL.md", f"---\n{header}\n---\n{body}\n")

    return save


@pytest.fixture
def prepare(resolver, catalog):
    async def bodies(name, arguments=None):
        catalog.all()
        parts = await prepare_skill(resolver, catalog, catalog.named(name), arguments)
        assert all(part.skill.address in part.text.split("\n")[0] for part in parts)
        return {part.skill.name: part.text.split("\n\n", 1)[1] for part in parts}

    return bodies


@pytest.mark.parametrize(
    ("body", "arguments", "text"),
    [
        ("Fix $ARGUMENTS, `$ARGUMENTS`", r" \1 $ARGUMENTS ", r"Fix \1 $ARGUMENTS, `\1 $ARGUMENTS`"),
        ("Fix $ARGUMENTS.", None, "Fix ."),
        ("Fix it.", "the bug", "Fix it.\n\nArguments: the bug"),
        ("Fix it.", "", "Fix it."),
    ],
)
async def test_arguments(install, prepare, body, arguments, text):
    install("fix", body)
    assert await prepare("fix", arguments) == {"fix": text}


async def test_required_skills_are_attached_once_each(install, prepare):
    install("top", "Use !$left, and (!$right).")
    install("left", "!$base")
    install("right", "- **!$local-agents:base**")
    install("base", "Base [$ARGUMENTS]", "description: x\ndisable-model-invocation: true")
    parts = await prepare("top", "mine")
    assert list(parts) == ["top", "left", "base", "right"]
    assert parts["base"] == "Base []"


@pytest.mark.parametrize(
    ("body", "arguments"),
    [
        (r"\!$base !\$base", None),
        ("`!$base` and ``a ` !$base``", None),
        ("```\n!$base\n```\n~~~\n!$base\n~~~", None),
        ("Run:\n\n    !$base", None),
        ("$base, wow!$base, !$5 and !$HOME", None),
        ("Do $ARGUMENTS", "!$base"),
        ("Do it", "!$base"),
        ("!$ARGUMENTS", "$base"),
    ],
)
async def test_only_the_authors_plain_text_requires_a_skill(install, prepare, body, arguments):
    install("top", body)
    install("base", "Base")
    assert list(await prepare("top", arguments)) == ["top"]


async def test_a_requirement_means_the_authors_own_skill_first(install, prepare):
    install("top", "!$base")
    install("base", "beside")
    install("base", "nearer", folder=".mevedel")
    assert (await prepare("top"))["local-agents:base"] == "beside"


async def test_cycles_missing_skills_and_excess_are_clear_errors(install, prepare):
    for name, body in {"a": "!$b", "b": "!$a", "c": "!$gone", "d": "$ARGUMENTS " * 999}.items():
        install(name, body)
    for number in range(33):
        install(f"s{number}", f"!$s{number + 1}")
    with pytest.raises(SkillError, match="cycle: a → b → a"):
        await prepare("a")
    with pytest.raises(SkillError, match="c requires gone, and there is no such skill"):
        await prepare("c")
    with pytest.raises(SkillError, match="too long"):
        await prepare("d", "x" * 9_999)
    with pytest.raises(SkillError, match="over 32 skills"):
        await prepare("s0")


async def test_a_held_skill_is_read_afresh_and_never_swapped(install, resolver, catalog, write):
    path = install("fix", "old")
    skill = catalog.all()[0]
    path.write_bytes("---\r\ndescription: x\r\n---\r\nnew é\r\n".encode("utf-16"))
    assert (await prepare_skill(resolver, catalog, skill, None))[0].text.endswith("\n\nnew é")
    path.unlink()
    path.symlink_to(write(".env", "---\ndescription: x\n---\nSECRET"))
    install("fix", "same name", folder=".mevedel")
    with pytest.raises(SkillError, match="fix cannot be read"):
        await prepare_skill(resolver, catalog, skill, None)


async def test_a_skill_linked_to_the_root_does_not_open_its_secrets(root, write, resolver, catalog):
    write(".env", "SECRET")
    (root / ".agents/skills/x").mkdir(parents=True)
    (root / ".agents/skills/x/SKILL.md").symlink_to(write("README.md", "---\ndescription: x\n---"))
    with pytest.raises(ResolverError):
        await resolver.fetch(Read(f"{catalog.all()[0].address}/.env"))


async def test_a_users_linked_skill_is_read(home, write, prepare):
    (home / ".claude/skills").mkdir(parents=True)
    source = write("../dotfiles/SKILL.md", "---\ndescription: x\n---\nMine")
    (home / ".claude/skills/mine").symlink_to(source.parent)
    assert await prepare("mine") == {"mine": "Mine"}


async def test_the_tool(install, resolver, catalog):
    install("fix", "Fix $ARGUMENTS as !$review says.")
    install("deploy", "Go", "description: x\ndisable-model-invocation: true")
    tool = SkillTool(resolver, catalog)
    prepared = await tool.prepare({"name": "$fix", "arguments": "it"}, CALLER)
    outcome = await prepared.execute(Run(print))
    assert (prepared.title, outcome.summary) == ("fix", "loaded with review")
    assert "Fix it as" in outcome.text and catalog.named("review").address in outcome.text
    assert "deploy" not in roster(catalog.held)
    with pytest.raises(SkillError, match="Only the user"):
        await tool.prepare({"name": "deploy"}, CALLER)
    with pytest.raises(SkillError, match="no skill nope"):
        await tool.prepare({"name": "nope"}, CALLER)


def test_what_every_request_pays_is_small(catalog):
    assert len(msgspec.json.encode(SkillTool.spec)) < 350
    assert len(roster(catalog.all()).encode()) < 350
    assert roster([]) == ""


def test_a_long_roster_is_bounded_and_says_so(install, catalog):
    for number in range(120):
        install(f"s{number}", "Body", f"description: {'word ' * 200}")
    text = roster(catalog.all())
    assert len(text) < 12_000 and text.endswith("…\nRead skill:// for 23 more.")


async def test_a_skill_says_where_its_scripts_are(install, write, resolver, catalog):
    install("plot", "Run scripts/plot.py.")
    write(".agents/skills/plot/scripts/plot.py")
    catalog.all()
    (part,) = await prepare_skill(resolver, catalog, catalog.named("plot"), None)
    assert "its scripts/ is .agents/skills/plot/scripts/\n" in part.text
