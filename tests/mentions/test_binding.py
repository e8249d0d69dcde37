import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mevedel_tui.host.places import Places
from mevedel_tui.mentions.binding import MAX_MENTIONS, TooManyMentionsError, bind
from mevedel_tui.mentions.grammar import MalformedBindingError, check
from mevedel_tui.values.draft import Draft, FileTarget, McpTarget, ReferenceTarget, SkillTarget
from tests.support.workspace import expanded, make_workspace, sent_text

CASES = json.loads((Path(__file__).parents[1] / "cases" / "mentions.json").read_text())


def targets(workspace, text):
    return {binding.token: binding.target for binding in bind(Draft(text), workspace).bindings}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("bound_first", [True, False])
async def test_typed_cases(case, bound_first, workspace, write):
    for name, content in case["files"].items():
        write(name, content)
    draft = bind(Draft(case["prompt"]), workspace) if bound_first else Draft(case["prompt"])
    sent = sent_text(await expanded(workspace, draft))
    assert draft.text == case["prompt"]
    for name in (*case["attached"], *case["not_attached"]):
        assert (case["files"][name].split()[0] in sent) == (name in case["attached"]), name


@pytest.mark.parametrize(
    ("files", "text", "token", "name"),
    [
        (["a.py"], "@a.py?", "@a.py", "a.py"),
        (["src/a"], "see @src/a#L1.", "@src/a#L1", "src/a"),
        (["a.py"], "@file:a.py’s", "@file:a.py", "a.py"),
        (["a.py"], "@file:a.py를 봐", "@file:a.py", "a.py"),
        (["a.py"], "@file:a.py…", "@file:a.py", "a.py"),
        (["a.py"], "@file:a.py,then", "@file:a.py", "a.py"),
        (["a", "a,b"], "@file:a,b.", "@file:a,b", "a,b"),
        (["src/a"], "in @file:src/...", "@file:src/", "src"),
        (["t", "t#L2"], "@file:t#L2", "@file:t#L2", "t#L2"),
        (["a\u202fb/c’d"], "@file:{a b/c'd}", "@file:{a b/c'd}", "a\u202fb/c’d"),
        (["a\u202fb", "a\u00a0b"], "@file:{a b}", "@file:{a b}", "a b"),
        (["backup"], "@file:backup(2)", "@file:backup(2)", "backup(2)"),
        (["a.py"], "@file:a.py~", "@file:a.py~", "a.py~"),
        (["报告"], "@file:报告二", "@file:报告二", "报告二"),
        ([], "@file:gone.py).", "@file:gone.py", "gone.py"),
        ([], "@file:x/../gone.py#L0", "@file:x/../gone.py#L0", "gone.py"),
    ],
)
def test_which_file_a_typed_name_means(files, text, token, name, workspace, write, root):
    for each in files:
        write(each)
    assert targets(workspace, text) == {token: FileTarget(str(root / name))}


AROUND = [  # model-labelled
    *("~~%s~~", "<b>%s</b>", "|%s|x|", "**%s**/**x**", "%s[^1]", "%s--it", "%s👍", "%s+@b.py"),
    *("ดู%sหน่อย", "\u2066%s\u2069", "%s\u200b", "%s'de", "%s:ssä", "%s-Datei", "%s-а"),
    *("%s::test_x", "%s:main()", "%s(12,5)", "%s#main"),
]


@pytest.mark.parametrize("around", AROUND)
@pytest.mark.parametrize("token", ["@file:app.py", "@app.py"])
def test_prose_and_markup_may_touch_a_name(around, token, workspace, write):
    path = write("app.py")
    assert targets(workspace, around % token) == {token: FileTarget(str(path))}


@pytest.mark.parametrize(
    ("other", "text"),
    [
        ("README", "@file:README中文.md"),
        ("data", "@file:data,old.csv"),
        ("my", "@file:my\\ notes.md"),
        ("a.py", "@file:a.py-old"),
        ("a.md", "@file:a.md#Login.md"),
        ("next.js", "@file:next.js[old]/a"),
        ("host.org", "josé@host.org иван@host.org @@host.org $@host.org"),
        ("a.py", "1. ```\n   @a.py\n   ```"),
        ("a.py", "```\n- ```\n@a.py\n```"),
    ],
)
async def test_a_file_that_was_not_meant_is_not_attached(other, text, workspace, write):
    write(other, "marker")
    assert "marker" not in sent_text(await expanded(workspace, text))


@pytest.mark.parametrize("lines", ["#L2\u20133", "#L2..3", "#L2~3", "#L2C3-L3C5"])
async def test_other_spellings_of_a_range(lines, workspace, write):
    write("{{name}}/a.py", "1\n2\n3\n4\n")
    expansion = await expanded(workspace, "@{{name}}/a.py" + lines + ".")
    assert expansion.text == "[file:{{name}}/a.py#L2-3 -- attached]."


async def test_a_name_in_shell_quotes_is_pointed_to_braces(workspace):
    assert "braces" in (await expanded(workspace, '@file:"road map.md"')).notices[0]


def test_the_short_form_is_prose_unless_it_looks_like_a_path_and_exists(workspace, write):
    write("Makefile")
    assert (
        targets(workspace, "@Makefile @Makefile. @gone.py @pytest.fixture @. @/ @../ @file:{}")
        == {}
    )


def test_paths_start_at_the_working_folder_or_at_home(root, home, write):
    workspace = make_workspace(Places.find(write("sub/a.py").parent))
    assert list(targets(workspace, "@file:a.py @file:~/n.md").values()) == [
        FileTarget(str(root / "sub/a.py")),
        FileTarget(str(home / "n.md")),
    ]


def test_a_bound_token_is_not_looked_at_again(workspace, write):
    write("a.py,")
    draft = Draft.joined([Draft.bound("@file:a.py", FileTarget("/other/a.py")), Draft(",")])
    assert bind(draft, workspace) == draft


def test_known_references_and_skills_bind_and_the_rest_do_not(workspace, write, skill):
    reference = workspace.references.add(write("a.py", "x\n"), "x\n", None, ["tag"])
    source = skill("tidy")
    skill("hidden", extra="user-invocable: false\n")
    text = "@ref:1, @ref:2 @ref:{tag} @agent:worker $tidy. $unknown $hidden"
    assert targets(workspace, text) == {
        "@ref:1": ReferenceTarget(reference.uuid),
        "$tidy": SkillTarget(str(source)),
    }


def test_an_mcp_resource_binds_while_disconnected(workspace):
    assert targets(workspace, "@mcp:fs:file:///a:b.txt. @mcp:fs @mcp:{my fs:a b}") == {
        "@mcp:fs:file:///a:b.txt": McpTarget("fs", "file:///a:b.txt"),
        "@mcp:{my fs:a b}": McpTarget("my fs", "a b"),
    }


async def test_a_malformed_binding_blocks_sending(workspace):
    draft = Draft("@file:b.py", Draft.bound("@file:a.py", FileTarget("/w/a.py")).bindings)
    with pytest.raises(MalformedBindingError):
        bind(draft, workspace)
    with pytest.raises(MalformedBindingError):
        await expanded(workspace, draft)


@pytest.mark.parametrize("text", ["@file:a " * (MAX_MENTIONS + 1), "$x " * 50_000], ids=["a", "b"])
def test_too_many_mentions_are_refused(workspace, text):
    with pytest.raises(TooManyMentionsError, match="1,000 mentions"):
        bind(Draft(text), workspace)


PIECES = [
    *"@$`{}\\#L1-.,'\"/ \n\0文\udc80",
    "@file:",
    "@ref:",
    "@mcp:s:",
    "@agent:",
    "a.py",
    "$review",
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*PIECES, "x" * 300]), max_size=14).map("".join))
async def test_any_text_binds_soundly_and_expands(workspace, write, text):
    write("a.py", "x\n")
    bound = bind(Draft(text), workspace)
    check(bound)
    assert bound.text == text
    assert bind(bound, workspace) == bound
    assert sent_text(await expanded(workspace, bound)).encode() is not None
