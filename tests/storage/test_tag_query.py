import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.storage.tag_query import QueryError, parse_query, terms_of


@pytest.mark.parametrize(
    ("query", "holds"),
    [
        ("api", True),
        ("API AND 設計", True),
        ("api or draft and old", True),
        ("(api or draft) and old", False),
        ("not api and draft", False),
        ("not(api and draft)", True),
        ("not not api", True),
        ("id:007", True),
        ("id:70", False),
        ("ap", False),
    ],
)
def test_queries(query, holds):
    assert parse_query(query)(terms_of(7, ["Api", "設計"])) is holds


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (" ", "is empty"),
        ("api and", "ends too soon. Add a tag"),
        ("api draft", "'draft' at column 5, where it needs `and` or `or`"),
        ("(api", "Add `and`, `or` or `)`"),
        ("api)", "')' at column 4"),
        ("()", "')' at column 2, where it needs a tag"),
        ("or api", "'or' at column 1"),
        ("id:x", "a number after `id:`"),
        ("a\x1b[2J", r"'a\x1b[2J'"),
        ("(" * 33 + "a" + ")" * 33, "nests over 32"),
        ("not " * 900 + "a", "nests over 32"),
        ("a or " * 900, "over 4,000 characters"),
    ],
    ids=lambda value: value[:12],
)
def test_a_malformed_query_says_what_is_wrong(query, cause):
    with pytest.raises(QueryError, match=re.escape(cause)):
        parse_query(query)


@given(st.lists(st.sampled_from(["yes", "no", "and", "or", "not", "(", ")"]), max_size=9))
def test_word_soup_is_refused_or_means_what_it_means_in_python(words):
    try:
        query = parse_query(" ".join(words))
    except QueryError as error:
        assert str(error).startswith("The tag query")
    else:
        assert query({"yes"}) == eval(" ".join(words), {"yes": True, "no": False})


@given(
    st.recursive(
        st.sampled_from(["yes", "no"]),
        lambda inner: (
            st.builds("not {}".format, inner)
            | st.builds("({})".format, inner)
            | st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner)
        ),
        max_leaves=8,
    )
)
def test_precedence_is_that_of_python(text):
    assert parse_query(text)({"yes"}) == eval(text, {"yes": True, "no": False})


@given(st.text())
def test_any_text_gives_an_answer_or_a_printable_error(text):
    try:
        assert parse_query(text)(set()) in (True, False)
    except QueryError as error:
        assert str(error).isprintable()
