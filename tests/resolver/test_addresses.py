from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.resolver.addresses import Address, parse, spell
from mevedel_tui.resolver.errors import InvalidSyntaxError
from mevedel_tui.values.address_families import SCHEMES

schemes = st.sampled_from(sorted(SCHEMES))
names = st.text(st.characters(codec="utf-8", exclude_characters="/\\\0"), min_size=1).filter(
    lambda name: name not in (".", "..")
)
noise = st.lists(
    st.sampled_from([*"/.%#~@\\ a\0\udc80é\n", "..", "%2F", "%2e", "%00", "%C3", "%A9", "~1"])
).map("".join)


@pytest.mark.parametrize(
    ("spelt", "canonical"),
    [
        ("work://shared/", "work://shared"),
        ("work://my notes/café.md", "work://my%20notes/caf%C3%A9.md"),
        ("work://caf%c3%a9", "work://caf%C3%A9"),
        ("work://%61%7e", "work://a~"),
        ("work://%252F", "work://%252F"),
        ("work://a#b?c", "work://a%23b%3Fc"),
        ("WORK://a", "work://a"),
        ("skill://a b%40123/x@y", "skill://a%20b@123/x%40y"),
        ("mcp://a%2Fb/file:%2F%2F%2Fx", "mcp://a%2Fb/file%3A%2F%2F%2Fx"),
        ("agent://root/a#/b c/~1", "agent://root/a#/b%20c/~1"),
        ("agent://root/a#", "agent://root/a#"),
    ],
)
def test_lenient_spellings_are_normalized(spelt, canonical):
    assert str(parse(spelt)) == canonical


@pytest.mark.parametrize(
    "spelt",
    [
        *("journal://a", "https://example.com", "file:///etc/passwd"),
        *("work://%", "work://%zz", "work://%FF", "work://a%00", "work://a\0", "work://\udc80"),
        *("work://a//b", "work:///a", "work:///", "work://a//", "work://.", "work://a/../b"),
        *("work://%2e%2E/a", "work://a%2Fb", "work://a%5Cb", "work://" + "a" * 20_000),
        *("agent://root/a#b", "agent://root/a#/~2"),
    ],
    ids=lambda spelt: ascii(spelt[:30]),
)
def test_a_bad_address_never_becomes_a_path(spelt):
    with pytest.raises(InvalidSyntaxError, match=r"^Invalid address"):
        parse(spelt)


def test_a_web_page_is_answered_with_the_tool_that_reads_it():
    with pytest.raises(InvalidSyntaxError, match="WebFetch"):
        parse("HTTPS://example.org/guide")


def test_an_unencoded_mcp_uri_is_answered_with_its_spelling():
    with pytest.raises(InvalidSyntaxError, match="Write mcp://docs/file%3A%2F%2F%2Fa"):
        parse("mcp://docs/file:///a")


@pytest.mark.parametrize("path", ["", "a.py", "work:a", "./work://a", "/work://a"])
def test_paths_are_not_addresses(path):
    assert parse(path) is None


@given(schemes, st.lists(names, max_size=2))
def test_spelling_round_trips(scheme, parts):
    assert parse(spell(scheme, *parts)) == Address(scheme, tuple(parts))


@given(st.lists(names, min_size=1, max_size=4), st.sampled_from(["", "/"]))
def test_literal_and_encoded_spellings_agree(parts, slash):
    literal = "/".join(part.replace("%", "%25") for part in parts)
    assert parse(f"work://{literal}{slash}") == parse(f"work://{quote('/'.join(parts))}")


@given(schemes, noise | st.text())
def test_any_text_is_refused_or_has_one_safe_canonical_form(scheme, body):
    try:
        address = parse(f"{scheme}://{body}")
    except InvalidSyntaxError as error:
        assert str(error).encode()
    else:
        assert parse(str(address)) == address
        assert str(address).isascii()
        assert not {"", ".", ".."} & set(address.parts)
        assert scheme == "mcp" or not {"/", "\0"} & set("".join(address.parts))
