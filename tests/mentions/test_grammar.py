from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mevedel_tui.host.places import Places
from mevedel_tui.mentions.grammar import (
    MalformedBindingError,
    UnspellableError,
    check,
    edit,
    file_mention,
    mcp_mention,
    rebind_text,
    scan,
    spans,
)
from mevedel_tui.mentions.tokens import readings, whole_readings
from mevedel_tui.values.draft import (
    Binding,
    Draft,
    FileTarget,
    GitTarget,
    GlobTarget,
    McpTarget,
    PageTarget,
    Paste,
    ReferenceTarget,
    SkillTarget,
    SymbolTarget,
)

PLACES = Places(*map(Path, ("/w", "/w", "/h", "/h/c", "/h/s")))
A = Draft.bound("@file:a.py", FileTarget("/w/a.py"))
TOKENS = [
    A,
    Draft.bound("@file:a.py", FileTarget("/elsewhere/a.py")),
    Draft.bound("@file:a.py#L2-3", FileTarget("/w/a.py")),
    Draft.bound("@file:{b c.md}", FileTarget("/w/b c.md")),
    Draft.bound("@src/d.py", FileTarget("/w/src/d.py")),
    Draft.bound("@ref:1", ReferenceTarget("uuid-1")),
    Draft.bound("@mcp:s:note://x", McpTarget("s", "note://x")),
    Draft.bound("$review", SkillTarget("/w/review/SKILL.md")),
    Draft.bound("@a.py:2-3", FileTarget("/w/a.py")),
    Draft.bound("@src/**/*.py", GlobTarget("/w/src", "**/*.py")),
    Draft.bound("@git:main", GitTarget("a" * 40)),
    Draft.bound("@https://a.test/b", PageTarget("https://a.test/b")),
    Draft.bound("@symbol:A.b", SymbolTarget("/w/a.py", "A.b")),
    Draft.bound("@symbol:A.b", SymbolTarget("/w/c.py", "A.b")),
    NARROWED := Draft.bound("@file:{b c.py}#A.b", SymbolTarget("/w/b c.py", "A.b")),
]
NOISE = [
    *"@$`{}\\#L1-.,'s\"/ \n(文，a~",
    "@file:",
    "@symbol:",
    "@ref:",
    "@mcp:",
    "```",
    "\n\n",
    "a.py",
]
NOISE += [*"*:)[]?^", "@git:", "@https://"]
noise = st.lists(st.sampled_from(NOISE), max_size=30).map("".join)


def coloured(draft):
    draft = Draft(draft) if isinstance(draft, str) else draft
    return [draft.text[span.start : span.end] for span in spans(draft)]


def typed(draft, text, at=None):
    at = len(draft.text) if at is None else at
    for offset, key in enumerate(text):
        draft = edit(draft, at + offset, at + offset, Draft(key))
    return draft


def sentence(*parts):
    return Draft.joined(Draft(part) if isinstance(part, str) else part for part in parts)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("see @file:a.py, then", ["@file:a.py"]),
        ("(@file:a.py#L3-9).", ["@file:a.py#L3-9"]),
        ("@file:a.py:12:5 fails", ["@file:a.py:12:5"]),
        ("@a.py:51-108, @file:{a b}:3.", ["@a.py:51-108", "@file:{a b}:3"]),
        ("@git:diff, @git:v2~2..main. (@git:v2^)", ["@git:diff", "@git:v2~2..main", "@git:v2^"]),
        ("**@git:stash@{0}**: @git:v1.0... @git:a..", ["@git:stash@{0}", "@git:v1.0", "@git:a.."]),
        ("See @https://a.test/b?c=@d&e==, or", ["@https://a.test/b?c=@d&e=="]),
        ("(@https://a/A_(b)). [x](@http://[::1]/@c-)", ["@https://a/A_(b)", "@http://[::1]/@c-"]),
        ("@https://a/文#L2然后,@https://b.test's", ["@https://a/文#L2", "@https://b.test"]),
        ("me@https://a.test `@https://a.test` @git: x", []),
        ("**@file:a.py**", ["@file:a.py"]),
        ("@file:{a \\} b}#L2.", ["@file:{a \\} b}#L2"]),
        ("@file:{at HEAD@{1\\}}", ["@file:{at HEAD@{1\\}}"]),
        ("@file:pages/[id].tsx", ["@file:pages/[id].tsx"]),
        ("@file:img/图标@2x.png", ["@file:img/图标@2x.png"]),
        ("@file:第1章.md的内容", ["@file:第1章.md"]),
        ("@a.py,@b.py", ["@a.py", "@b.py"]),
        ("看@a.py，用$review。", ["@a.py", "$review"]),
        ("@ref:12. @ref:{a and (b or c)}!", ["@ref:12", "@ref:{a and (b or c)}"]),
        ("@mcp:fs:file:///a,b/c.txt.", ["@mcp:fs:file:///a,b/c.txt"]),
        ("@mcp:web:http://localhost:8080", ["@mcp:web:http://localhost:8080"]),
        ("ask @agent:explorer, $local-agents:review", ["@agent:explorer", "$local-agents:review"]),
        ("me@a.py \\@file:a.py x@file:a.py @file: @someone", []),
        ("https://example.invalid/@user.name", []),
        ("\\$review a$review !$review $HOME $5 $$review", []),
        ('"$review" \'$review\' "use $review here" “do $review”', []),
        ('"a" $review "b"', ["$review"]),
        ("`@file:a.py` ``x ` @file:b.py`` `$review`", []),
        ("a ` alone @file:a.py", ["@file:a.py"]),
        ("`open\n\n@file:a.py `", ["@file:a.py"]),
        ("```\n@file:a.py\n```\n@file:b.py", ["@file:b.py"]),
        ("- x\n  ~~~py\n  @file:a.py\n  ~~~\n$review", ["$review"]),
        ("````\n```\n@file:a.py\n```\n````", []),
        ("```\nnever closed @file:a.py", []),
        ("```x``` @file:a.py", ["@file:a.py"]),
    ],
)
def test_what_is_a_mention(text, tokens):
    assert coloured(text) == tokens


def test_an_outside_paste_keeps_only_its_explicit_mentions():
    assert coloured(Draft.pasted("@a.py $review @file:b.py")) == ["@file:b.py"]
    assert coloured(sentence("@", Draft.pasted("a.py"))) == ["@a.py"]


def test_a_folded_paste_is_literal_and_ends_a_token():
    fold = Draft.pasted("@file:secret.py", "[@file:label.py `]")
    assert coloured(sentence("@file:a.py", fold, " @file:b.py `")) == ["@file:a.py", "@file:b.py"]


@pytest.mark.parametrize(
    "token", [each for each in TOKENS if each != NARROWED], ids=lambda token: token.text
)
def test_being_bound_does_not_change_the_colour(token):
    assert spans(token) == spans(Draft(token.text)) != []


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token.text)
@pytest.mark.parametrize(
    "after", [*".,;:!?)]\"'-*`\n", " x", "...", ").", "'s ", "—so", "，好", "然后"]
)
def test_punctuation_typed_after_a_token_keeps_its_binding(token, after):
    goes_on = token.text + after in ("@https://a.test/b-", "@git:main...")  # a path, and a range
    assert typed(token, after).bindings == (() if goes_on else token.bindings)


@pytest.mark.parametrize(
    "after", ["c", "1", ".bak", "/b", "~", "-old", "_x", "#L3", ":3", "é", "(2"]
)
def test_extending_a_token_drops_its_binding(after):
    assert typed(A, after).bindings == ()


def test_a_braced_token_is_extended_only_by_a_range():
    braced = TOKENS[3]
    assert typed(braced, "x").bindings == braced.bindings
    assert typed(braced, "#L2").bindings == ()


@pytest.mark.parametrize("before", ["x", "7", "\\"])
def test_a_letter_before_a_token_drops_its_binding(before):
    assert typed(A, before, at=0).bindings == ()


def test_deleting_the_space_after_a_token_extends_it():
    assert edit(sentence(A, " c"), 10, 11, Draft()) == Draft("@file:a.pyc")


def test_an_edit_unbinds_only_its_own_occurrence():
    draft = edit(sentence(A, " ", A), 6, 7, Draft("a"))
    assert [binding.start for binding in draft.bindings] == [11]


def test_a_binding_waits_out_a_code_span():
    quoted = typed(typed(A, "`"), "`", at=0)
    assert coloured(quoted) == []
    assert next(scan(edit(quoted, 0, 1, Draft())))[0].target == A.bindings[0].target


@pytest.mark.parametrize(
    "draft",
    [
        Draft("@file:b.py", A.bindings),
        Draft("@file:a.p", A.bindings),
        Draft("@file:a.pyc", A.bindings),
        Draft("x@file:a.py", (Binding(1, "@file:a.py", FileTarget("/w/a.py")),)),
        Draft("@file:a.py", (Binding(-10, "@file:a.py", FileTarget("/w/a.py")),)),
        Draft("@file:a.py", A.bindings * 2),
        Draft("@file:a.py", (Binding(0, "", FileTarget("/w/a.py")),)),
        Draft.bound("plain", FileTarget("/w/a.py")),
        Draft.bound("@file:a.py and more", FileTarget("/w/a.py")),
        Draft.bound("@file:a.py", FileTarget("a.py")),
        Draft.bound("@file:a.py", ReferenceTarget("uuid")),
        Draft.bound("@ref:1", ReferenceTarget("")),
        Draft.bound("@ref:{tag}", ReferenceTarget("uuid")),
        Draft.bound("@agent:worker", SkillTarget("/w/SKILL.md")),
        Draft.bound("@https://a.test", PageTarget("https://b.test")),
        Draft.bound("@git:diff", GlobTarget("/w", "*")),
        Draft("short", pastes=(Paste(2, 99),)),
        Draft("short", pastes=(Paste(0, 3), Paste(2, 4))),
    ],
)
def test_a_malformed_draft_is_refused(draft):
    with pytest.raises(MalformedBindingError, match="corrupt"):
        check(draft)


@pytest.mark.parametrize(("token", "after"), [("@file:a.py", ":12"), ("@file:src/", "*")])
def test_a_stored_path_still_opens_where_it_would_now_be_a_range_or_a_glob(token, after):
    bound = Draft.bound(token, FileTarget("/w/a.py"))
    check(sentence(bound, after))
    assert typed(bound, after).bindings == ()


@settings(max_examples=500)
@given(st.sampled_from(["@git:", "@https://", "@src/*", "@a.py:1"]), noise)
def test_each_reading_of_a_token_is_a_reading_of_its_own_text(start, rest):
    for token in readings(text := start + rest, 0, len(text)):
        own = whole_readings(text[: token.end])
        assert (token.name, token.lines) in [(each.name, each.lines) for each in own]


def test_an_invalid_range_is_still_a_valid_binding():
    draft = Draft.bound("@file:a.py#L9-2", FileTarget("/w/a.py"))
    check(draft)
    assert next(scan(draft))[0].lines == (9, 2)


@pytest.mark.parametrize(
    ("name", "token"),
    [
        ("src/a.py", "@file:src/a.py"),
        ("文档.md", "@file:文档.md"),
        ("a b.md", "@file:{a b.md}"),
        ("ticket#L2", "@file:{ticket#L2}"),
        ("a:1", "@file:{a:1}"),
        ("end.", "@file:{end.}"),
        ("a} \\b", "@file:{a\\} \\\\b}"),
        ("two\nlines\x1b", "@file:two␊lines␛"),
    ],
)
def test_a_path_is_braced_only_where_it_must_be(name, token):
    assert file_mention(Path("/w", name), PLACES) == Draft.bound(token, FileTarget(f"/w/{name}"))


def test_a_name_that_is_not_utf8_gets_a_clear_answer():
    with pytest.raises(UnspellableError, match="not UTF-8"):
        file_mention(Path("/w/caf\udce9"), PLACES)


@given(noise.filter(lambda name: name.strip("./")), st.none() | st.just((2, 3)))
def test_any_name_can_be_mentioned(name, lines):
    path = PLACES.absolute(f"./{name}")
    for mention, expected in (
        (file_mention(path, PLACES, lines), lines),
        (mcp_mention("s", name), None),
    ):
        draft = sentence("see ", mention, " now")
        check(draft)
        ((token,),) = scan(draft)
        assert (token.target, token.lines) == (mention.bindings[0].target, expected)


@settings(max_examples=300)
@given(st.data())
def test_no_sequence_of_edits_retargets_a_binding(data):
    """Each character remembers the token that brought it, and its place in that token."""
    draft, origins = Draft(), []
    for step in range(data.draw(st.integers(1, 12))):
        start = data.draw(st.integers(0, len(draft.text)))
        end = data.draw(st.integers(start, min(start + 3, len(draft.text))))
        fragment = data.draw(st.sampled_from([*TOKENS, Draft(), *map(Draft, NOISE)]))
        brought = [(step, fragment, index) for index in range(len(fragment.text))]
        if data.draw(st.booleans()) and draft.bindings:
            copied = data.draw(st.sampled_from(draft.bindings))
            fragment = draft.slice(copied.start, copied.end)
            brought = origins[copied.start : copied.end]
        origins[start:end] = brought
        draft = edit(draft, start, end, fragment)
        check(draft)
        for binding in draft.bindings:
            when, source, _ = origins[binding.start]
            assert source == Draft.bound(binding.token, binding.target)
            whole = [(when, source, index) for index in range(len(binding.token))]
            assert origins[binding.start : binding.end] == whole


@given(st.sampled_from(TOKENS), noise, noise)
def test_edits_elsewhere_keep_a_binding(token, before, after):
    draft = typed(typed(sentence(" ", token, " "), after), before, at=0)
    assert [binding.target for binding in draft.bindings] == [token.bindings[0].target]


@settings(max_examples=300)
@given(noise, st.data())
def test_spans_are_ordered_and_agree_with_any_window(text, data):
    every = spans(Draft(text))
    edges = [edge for span in every for edge in (span.start, span.end)]
    assert edges == sorted(edges)
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, len(text)))
    assert spans(Draft(text), start, end) == [s for s in every if start < s.end and s.start < end]


@pytest.mark.parametrize(
    "unit",
    ["@file:{", "@", "$a,", "@a.b,/", "@file:a,", ".", "` ``", "{", '"$a ', "@git:(", "@http://."],
)
def test_hostile_text_is_scanned_to_its_end(unit):
    assert coloured(f"@file:x{unit * 10_000}\n\n@file:last.py")[-1] == "@file:last.py"


def test_an_outside_editor_keeps_untouched_mentions():
    draft = sentence("one ", A, " two\n", TOKENS[3], " and ", TOKENS[5])
    revised = rebind_text(draft, "new line\nuno @file:a.py, dos\n@file:{b d.md} and @ref:1")
    assert [binding.token for binding in revised.bindings] == ["@file:a.py", "@ref:1"]


def test_an_outside_editor_may_move_a_mention_or_a_fold():
    fold = Draft.pasted("the log", "[pasted 9 lines]")
    draft = sentence(A, " first\nthe middle stays as it is\n", fold)
    revised = rebind_text(draft, "[pasted 9 lines]\nthe middle stays as it is\nlast @file:a.py")
    assert revised == sentence(fold, "\nthe middle stays as it is\nlast ", A)


def test_an_outside_editor_does_not_swap_the_targets_of_equal_tokens():
    draft = sentence("here ", TOKENS[0], "\nthere ", TOKENS[1], "\n")
    assert rebind_text(draft, "there @file:a.py\n") == sentence("there ", TOKENS[1], "\n")


def test_a_paste_stays_a_paste_through_an_outside_editor():
    draft = sentence("why\n", Draft.pasted("echo $review\n"))
    assert coloured(rebind_text(draft, "why is it\necho $review\n")) == []


@given(st.lists(st.sampled_from(TOKENS), max_size=4), noise, noise)
def test_an_outside_edit_always_gives_a_sound_draft(tokens, before, after):
    draft = sentence(*(part for token in tokens for part in (token, " ")))
    text = before + draft.text[len(before) :] + after
    revised = rebind_text(draft, text)
    check(revised)
    assert revised.text == text
    assert {(b.token, b.target) for b in revised.bindings} <= {
        (b.token, b.target) for b in draft.bindings
    }
