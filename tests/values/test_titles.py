import random

import pytest

from mevedel_tui.values.titles import TITLE_LENGTH, cut_between_words, title_of


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("fix it", "fix it"),
        ("Why is 2**3 not 3**2 in f(**kwargs)", "Why is 2**3 not 3**2 in f(**kwargs)"),
        ("Make the parser faster. It takes a minute now.", "Make the parser faster."),
        ("Hi! Why does login fail? See the log.", "Hi! Why does login fail?"),
        ("Use a faster one, e.g. msgspec", "Use a faster one, e.g. msgspec"),
        ("\n## Rename `Shop` **everywhere**\n\n- first\n- second", "Rename Shop everywhere"),
        ("Please look at this:\nKeyError: 'a'\nin f()", "Please look at this: KeyError: 'a'"),
        ("```\nTraceback\n```\nWhat went wrong here?", "What went wrong here?"),
        ("```\nx = 1\n```", "x = 1"),
        ("Port @src/click/parser.py#L3-9 to @file:a/b/c.rs", "Port @parser.py#L3-9 to @c.rs"),
        ("Add @types/node per @https://a.org/b.html", "Add @types/node per @https://a.org/b.html"),
        ("请把这个解析器改得更快一些。现在太慢了。", "请把这个解析器改得更快一些。"),
    ],
)
def test_a_title_is_the_first_sentence_made_tidy(message, title):
    assert title_of(message) == title


def test_a_long_title_is_cut_between_words_where_it_has_any():
    assert cut_between_words("one two three", 10) == "one two…"
    assert cut_between_words("one two three", 8) == "one two…"
    assert cut_between_words("one two three", 7) == "one…"
    assert cut_between_words("解析器" * 9, 4) == "解析器…"
    assert cut_between_words("a" * 20, 4) == "aaa…"


def test_any_message_gives_one_short_printable_line():
    pieces = ["word", " ", "\n", ". ", "```", "@a/b.c", "\x1b[2J", "字", "x" * 70, "\u202e"]
    rng = random.Random(1)
    for _ in range(300):
        title = title_of("".join(rng.choices(pieces, k=rng.randrange(60))))
        assert len(title) <= TITLE_LENGTH and title.isprintable()
