"""Events are the same however their bytes are cut."""

from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.providers.sse import EventSplitter
from tests.providers.test_joined_reads import cut, cuts


def events_in(pieces):
    splitter = EventSplitter()
    return [data for piece in (*pieces, b"") for data in splitter.feed(piece)]


@given(cuts, st.sampled_from(["\n", "\r\n", "\r"]))
def test_events_do_not_depend_on_line_endings_or_on_where_the_stream_is_cut(places, ending):
    stream = (
        "\ufeffdata: 一\u2028😀\n\n: ping\n\nevent: e\nid: 1\ndata:a\ndata:  b\n\n\ndata: end\n\n"
    )
    pieces = cut(stream.replace("\n", ending).encode(), places)
    assert events_in(pieces) == ["一\u2028😀", "a\n b", "end"]


def test_an_event_that_is_cut_off_is_not_given():
    assert events_in([b"data: whole\n\ndata: half\n"]) == ["whole"]
