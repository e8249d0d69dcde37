import os
import subprocess
import sys
from hashlib import sha256

import pytest
from msgspec.structs import replace

from mevedel_tui.definitions.skills import SkillCatalog
from mevedel_tui.host.places import Places
from mevedel_tui.permissions.policy import Permissions
from mevedel_tui.settings.schema import PermissionSettings

BUNDLED = ["init", "remember", "review"]
CAFE = "---\nname: cafe\ndescription: Prépare un café très serré, à côté de la crème.\n---\nBody\n"


def install(folder, name, text=None):
    path = folder / "skills" / name / "SKILL.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    text = text or f"---\nname: {name}\ndescription: Does {name}.\n---\nBody\n"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def names(catalog):
    return [skill.name for skill in catalog.all()]


@pytest.fixture
def permissions(places):
    return Permissions(places, PermissionSettings())


@pytest.fixture
def catalog(places, permissions):
    return SkillCatalog(places, permissions.readable)


def test_every_root_loads_and_clashes_get_their_origin(catalog, root, home):
    for base in (root, home):
        for folder in (".mevedel", ".agents", ".claude"):
            install(base / folder, "review")
    origins = [f"{a}-{b}" for a in ("local", "global") for b in ("mevedel", "agents", "claude")]
    assert names(catalog) == [
        *(f"{origin}:review" for origin in origins),
        *("init", "remember", "bundled:review"),
    ]
    assert catalog.named("review").origin == "local-mevedel"
    assert catalog.named("global-claude:review").source.is_relative_to(home / ".claude")
    assert catalog.named("bundled:init") == catalog.named("init")
    assert catalog.problems == ()


def test_identity_is_the_source(catalog, root):
    path = install(root / ".agents", "für")
    skill = catalog.all()[0]
    assert skill.address == f"skill://f%C3%BCr@{sha256(bytes(path)).hexdigest()}"
    assert catalog.by_source(path) == skill
    path.unlink()
    install(root / ".mevedel", "für")
    catalog.all()
    assert catalog.by_source(path) is None


def test_edits_are_picked_up_even_with_the_same_size_and_time(catalog, root):
    path = install(root / ".agents", "one")
    assert catalog.held == () and names(catalog)[0] == "one"
    before = path.stat()
    path.write_text(path.read_text().replace("one", "two"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert names(catalog)[0] == "two"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_files_load_as_people_save_them(catalog, root, encoding, ending):
    install(root / ".agents", "cafe", CAFE)
    clean = catalog.all()
    install(root / ".agents", "cafe", CAFE.replace("\n", ending).encode(encoding))
    assert tuple(replace(each, notes=()) for each in catalog.all()) == clean and len(clean) == 4


def test_optional_fields_and_a_title_for_a_name(catalog, root):
    fields = "disable-model-invocation: true # mine\nuser_invocable: No\nargument-hint: [a] [b]"
    install(root / ".claude", "pdf", f"---\nname: PDF Tools\ndescription: \x1b: x\n{fields}\n---")
    skill = catalog.all()[0]
    assert (skill.name, skill.description, skill.argument_hint) == ("pdf", "␛: x", "[a] [b]")
    assert not skill.model_invocable and not skill.user_invocable


@pytest.mark.parametrize(
    ("folder", "text", "cause"),
    [
        ("bad", "Only a body", "line 1: `description` is missing"),
        ("bad", "---\nname: bad\ndescription:\n---", "line 3: `description` is missing"),
        ("bad", "---\nname: bad\n", "line 1: the front matter never ends"),
        ("a b", "---\nname: ../x\ndescription: x\n---", "line 2: `name` is not usable"),
        ("bad", "x" * 600_000, "it is over 512 KiB"),
    ],
    ids=range(5),
)
def test_a_malformed_skill_is_a_problem_until_it_is_repaired(catalog, root, folder, text, cause):
    path = install(root / ".agents", folder, text)
    assert names(catalog) == names(catalog) == BUNDLED
    [problem] = catalog.problems
    assert problem.startswith(f"Skipped .agents/skills/{folder}/SKILL.md: {cause}")
    path.write_text(CAFE)
    assert names(catalog)[0] == "cafe" and catalog.problems == ()


def test_odd_entries_are_reported_without_blocking(catalog, root):
    skills = root / ".agents/skills"
    install(skills.parent, "a")
    install(skills.parent, "b", "---\nname: a\ndescription: x\n---")
    (skills / "README.md").write_text("not a skill")
    (skills / "pipe").mkdir()
    os.mkfifo(skills / "pipe/SKILL.md")
    link(skills / "broken", "nowhere")
    link(skills / "loop", "loop")
    assert names(catalog) == ["a", *BUNDLED]
    causes = ["link is broken", "cannot be read", "not an ordinary file", "has the same name"]
    assert all(cause in each for cause, each in zip(causes, catalog.problems, strict=True))


@pytest.mark.parametrize("linked", ["skills/x/SKILL.md", "skills/x", "skills", ""])
def test_a_repository_cannot_link_in_an_outside_file(catalog, root, tmp_path, linked):
    install(tmp_path / "outside", "x", "---\ndescription: SECRET\n---")
    link(root / ".agents" / linked, tmp_path / "outside" / linked)
    assert names(catalog) == BUNDLED
    assert "links outside" in catalog.problems[0] and "SECRET" not in catalog.problems[0]


def test_a_repository_cannot_link_in_a_secret(catalog, root, write):
    link(root / ".agents/skills/x/SKILL.md", write(".env", "---\ndescription: SECRET\n---"))
    assert names(catalog) == BUNDLED
    assert "may not be read" in catalog.problems[0]


def test_a_rule_holds_from_when_it_is_set_until_it_is_lifted(catalog, permissions, root):
    install(root / ".agents", "x")
    assert "x" in names(catalog)
    permissions.configure(PermissionSettings(deny=("Read(.agents/**)",)))
    assert "x" not in names(catalog)
    permissions.configure(PermissionSettings())
    assert "x" in names(catalog)


def test_the_users_own_links_load_and_one_source_is_one_skill(catalog, root, home, tmp_path):
    link(home / ".agents/skills/mine", install(tmp_path / "dotfiles", "mine").parent)
    link(root / ".claude/skills/ours", install(root / ".agents", "ours").parent)
    assert names(catalog) == ["ours", "mine", *BUNDLED]
    assert catalog.problems == ()


def test_in_the_home_folder_skills_are_the_users_own(home, tmp_path):
    link(home / ".agents/skills/mine", install(tmp_path / "dotfiles", "mine").parent)
    catalog = SkillCatalog(Places.find(home), lambda _: True)
    assert (catalog.all()[0].origin, catalog.problems) == ("global-agents", ())


def test_the_bundled_definitions_need_no_slow_import(root):
    code = """if True:
        import pathlib, sys
        from mevedel_tui.definitions import roles, skills
        from mevedel_tui.host import places
        here = places.Places.find(pathlib.Path.cwd())
        found = skills.SkillCatalog(here, bool).all() + roles.Roles(here, bool).all()
        print(len(found), {"yaml", "bs4", "chardet"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root) == b"6 set()\n"


def test_a_guessed_encoding_is_noted(catalog, root):
    install(root / ".agents", "cafe", CAFE.encode("cp1252"))
    catalog.all()
    assert "(cafe)" in catalog.notes[0] and "the encoding is a guess" in catalog.notes[0]
