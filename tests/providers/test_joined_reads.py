"""Joined chunks and records are what h11 and httpcore would read, whose internals they use."""

import os
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import asynccontextmanager
from itertools import pairwise

import h11
import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.providers.joined_reads import join_chunks, join_records

HEAD = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"
cuts = st.lists(st.integers(0, 200), max_size=8)


def cut(data, places):
    places = sorted({0, len(data), *(at for at in places if at < len(data))})
    return [data[start:end] for start, end in pairwise(places)]


def chunks_in(*pieces):
    """What h11 gives of a chunked body, and whether it saw the end."""
    join_chunks()
    connection = h11.Connection(h11.CLIENT)
    connection.send(h11.Request(method="GET", target="/", headers=[("host", "here")]))
    connection.send(h11.EndOfMessage())
    chunks = []
    for piece in (HEAD, *pieces):
        connection.receive_data(piece)
        while (event := connection.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
            chunks += [bytes(event.data)] if isinstance(event, h11.Data) else []
    return chunks, connection.their_state is h11.DONE


def test_chunks_that_arrive_together_are_read_as_one():
    assert chunks_in(b"1\r\na\r\n002\r\nbc\r\n1\r\nd\r\n0\r\n\r\n") == ([b"abcd"], True)


@given(
    st.lists(
        st.tuples(
            st.sampled_from([b"%x", b"%X", b"0%x", b"%x;name=value", b"%x "]),
            st.binary(min_size=1, max_size=30) | st.just(b"\r\n1\r\na\r\n0\r\n\r\n"),
        )
    ),
    cuts,
)
def test_joining_keeps_every_byte_of_any_valid_body(chunks, places):
    body = b"".join(b"%b\r\n%b\r\n" % (size % len(data), data) for size, data in chunks)
    read, ended = chunks_in(*cut(body + b"0\r\ntrailer: x\r\n\r\n", places))
    assert ended and b"".join(read) == b"".join(data for _, data in chunks)


@pytest.mark.parametrize("broken", [b"1\r\nbXX1\r\nc\r\n", b"zz\r\nb\r\n", b"-1\r\nb\r\n"])
def test_a_malformed_chunk_among_good_ones_is_refused(broken):
    with pytest.raises(h11.RemoteProtocolError):
        chunks_in(b"1\r\na\r\n" + broken + b"0\r\n\r\n")


@pytest.fixture
def certificate(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    path = tmp_path / "own.pem"
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=own"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", path, "-out", path]
    subprocess.run(["openssl", "req", *options.split(), *names], check=True, capture_output=True)
    return path


@asynccontextmanager
async def arriving_together(certificate, records, then=b""):
    """The pieces of a response whose TLS records have all arrived. `then` goes unencrypted."""
    listening, sent = threading.Event(), threading.Event()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)

    def serve():
        with context.wrap_socket(server.accept()[0], server_side=True) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.recv(4096)
            connection.sendall(HEAD)
            listening.wait(10)
            for record in records:
                connection.sendall(record)
            os.write(connection.fileno(), then)
        sent.set()

    join_chunks()
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        url = f"https://127.0.0.1:{server.getsockname()[1]}"
        trusting = ssl.create_default_context(cafile=certificate)
        async with (
            httpx.AsyncClient(verify=trusting, trust_env=False) as client,
            client.stream("GET", url) as response,
        ):
            join_records(response)
            listening.set()
            sent.wait(10)
            yield response.aiter_bytes()


async def test_tls_records_that_arrive_together_are_read_as_one(certificate):
    async with arriving_together(certificate, [*[b"1\r\na\r\n"] * 5, b"0\r\n\r\n"]) as pieces:
        assert [piece async for piece in pieces] == [b"aaaaa"]


async def test_a_damaged_record_fails_only_after_the_good_ones_before_it(certificate):
    damaged = b"\x17\x03\x03\x00\x20" + bytes(32)
    async with arriving_together(certificate, [b"1\r\na\r\n"] * 5, damaged) as pieces:
        assert await anext(pieces) == b"aaaaa"
        with pytest.raises(ssl.SSLError):
            await anext(pieces)
