import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.ui.text.markdown_blocks import (
    MAX_BLOCK_LINES,
    MAX_BLOCK_SIZE,
    BlockSplitter,
    split_blocks,
)

SNIPPETS = ["word ", "\n", "\n\n", "\r\n", "- ", "1. ", "  ", "```", "py", "~~~", "> ", "# "]
SNIPPETS += ["| a | b |\n", "|-|-|\n", "| 1 | 22 |\n" * 20, "long line. " * 200, '"""', "x\n" * 40]
documents = st.lists(st.sampled_from(SNIPPETS), max_size=30).map("".join)


@given(documents, st.integers(1, 500))
def test_blocks_do_not_depend_on_the_deltas_or_on_peeking(text, step):
    splitter = BlockSplitter()
    for start in range(0, len(text), step):
        splitter.feed(text[start : start + step])
        if start < 50 * step:
            splitter.so_far()
    splitter.finish()
    assert splitter.blocks == split_blocks(text)


@pytest.mark.parametrize(
    "text",
    [
        "word " * 20_000,
        "x" * 50_000,
        "- item\n" * 2_000,
        "```\n" + "x = 1\n" * 2_000,
        "```\n" + "x" * 50_000,
        '```\n"""\n' + "x\n" * 2_000,
        "|a|\n|-|\n" + "|1|\n" * 500,
    ],
    ids=["paragraph", "word", "list", "fence", "line of code", "string", "table"],
)
def test_anything_long_becomes_small_pieces_of_one_block(text):
    blocks = split_blocks(text)
    assert max(len(block.text) for block in blocks) <= MAX_BLOCK_SIZE + 1
    assert max(block.text.count("\n") for block in blocks) <= MAX_BLOCK_LINES
    assert all(block.continues for block in blocks[1:])
    assert "".join(block.text for block in blocks).strip() == text.removeprefix("```").strip()


def test_a_fence_in_a_list_is_a_block_of_its_own():
    blocks = split_blocks("1. Run:\n   ```sh\n   ls\n\n     pwd\n   ```\n   Then look.\n2. Done")
    assert [(block.kind, block.indent, block.text) for block in blocks] == [
        ("prose", 0, "1. Run:\n"),
        ("code", 3, "ls\n\n  pwd\n"),
        ("prose", 3, "Then look.\n"),
        ("prose", 0, "2. Done\n"),
    ]


def test_a_longer_fence_holds_a_shorter():
    (block,) = split_blocks("````md\n```py\nx\n```\n````")
    assert block.text == "```py\nx\n```\n"


@pytest.mark.parametrize(("text", "shown"), [("Hi\n-", "Hi\n"), ("```\nx\n``", "x\n")])
def test_a_marker_that_is_half_written_does_not_flash(text, shown):
    splitter = BlockSplitter()
    splitter.feed(text)
    assert [block.text for block in splitter.so_far()] == [shown]
