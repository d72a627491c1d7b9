"""Failures arrive as exceptions of the right type, which name their cause."""

import pickle

import httpx
import pytest

from servers import KEY, READ_KEY
from winnow_client import (
    ConflictError,
    DamagedError,
    ForbiddenError,
    InvalidRequestError,
    NotFoundError,
    OverloadedError,
    ProblemError,
    RecordsRefusedError,
    TransportError,
    UnauthorizedError,
)


def answering(*replies):
    """A transport that gives these replies in turn, and fails the test if asked for more."""
    waiting = list(replies)
    return httpx.MockTransport(lambda _: waiting.pop(0))


def refusal(status, code, retry_after):
    document = {"code": code, "detail": f"it is {code}"}
    return httpx.Response(status, json=document, headers={"Retry-After": retry_after})


def test_the_servers_problems_have_types(connect, client, drinks):
    with pytest.raises(InvalidRequestError, match="k must be") as raised:
        drinks.search([1, 0, 0], k=0)
    assert (raised.value.status, raised.value.code) == (400, "invalid_request")
    with pytest.raises(InvalidRequestError, match="fliter"):
        drinks.search([1, 0, 0], fliter={"year": 2026})
    with pytest.raises(NotFoundError, match="missing"):
        client.collection("missing").count()
    with pytest.raises(ConflictError):
        drinks.create(7)
    with pytest.raises(UnauthorizedError):
        connect(key=None).collections()
    with pytest.raises(ForbiddenError):
        connect(key=READ_KEY).collection(drinks.name).drop()


def test_a_busy_server_is_asked_again_within_retry_for(connect):
    counted = httpx.Response(200, json={"count": 3})
    busy = answering(refusal(429, "overloaded", "0"), refusal(503, "unavailable", "0"), counted)
    assert connect(transport=busy).collection().count() == 3

    with pytest.raises(OverloadedError) as raised:
        connect(transport=answering(refusal(429, "overloaded", "31"))).collection().count()
    assert raised.value.retry_after == 31
    with pytest.raises(DamagedError):
        connect(transport=answering(refusal(503, "damaged", "0"))).collection().count()
    assert not connect(transport=answering(refusal(503, "unavailable", "0"))).ready()


def test_a_removal_whose_reply_was_lost_succeeds(connect):
    def lost_then_gone():
        return connect(transport=answering(httpx.Response(503), refusal(404, "not_found", "")))

    lost_then_gone().collection().drop()
    lost_then_gone().delete_alias("current")
    with pytest.raises(NotFoundError):
        lost_then_gone().collection().count()
    never_there = answering(refusal(429, "overloaded", "0"), refusal(404, "not_found", ""))
    with pytest.raises(NotFoundError):
        connect(transport=never_there).collection().drop()


@pytest.mark.parametrize("follow", [False, True])
def test_a_redirect_does_not_take_the_key_to_another_server(connect, server, follow):
    keys = []

    def redirect(request):
        keys.append(request.headers.get("Authorization"))
        elsewhere = {"Location": "http://elsewhere.invalid/"}
        return httpx.Response(307 if request.url.port == server.port else 401, headers=elsewhere)

    with pytest.raises(ProblemError):
        connect(transport=httpx.MockTransport(redirect), follow_redirects=follow).collections()
    assert keys == [f"Bearer {KEY}", *[None] * follow]


def test_a_reply_from_something_else_is_quoted(connect):
    proxy = answering(
        httpx.Response(502, text="<h1>Bad Gateway</h1>"), httpx.Response(200, text="hi")
    )
    docs = connect(transport=proxy).collection()
    with pytest.raises(ProblemError, match="answered 502: '<h1>Bad Gateway") as raised:
        docs.count()
    assert raised.value.code == ""
    with pytest.raises(TransportError, match=r"not a Winnow server.*'hi'"):
        docs.count()


def test_a_download_that_is_cut_short_never_looks_whole(connect, tmp_path):
    class CutShort(httpx.SyncByteStream, httpx.AsyncByteStream):
        def __iter__(self):
            yield b'{"id": "a", "vector": [1]}\n'
            raise httpx.RemoteProtocolError("incomplete chunked read")

        async def __aiter__(self):
            for chunk in self:
                yield chunk

    transport = httpx.MockTransport(lambda _: httpx.Response(200, stream=CutShort()))
    docs = connect(transport=transport).collection()
    with pytest.raises(TransportError, match="broke"):
        list(docs.export())
    with pytest.raises(TransportError, match="broke"):
        docs.snapshot(tmp_path / "docs.tar")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("bad", ["", "..", "a/b", "Docs", "docs?x=1", "docs\n"])
def test_a_name_cannot_change_the_route(client, bad):
    with pytest.raises(ValueError, match="not a valid name"):
        client.collection(bad)


def test_urls_and_keys_are_taken_as_people_pass_them(connect, server):
    assert connect(server.url + "/", KEY + "\n").collections().damaged == {}
    with pytest.raises(ValueError, match="with http://"):
        connect(server.url.removeprefix("http://"))
    with pytest.raises(ValueError, match="printable ASCII") as raised:
        connect(key="se\ncret")
    assert "cret" not in str(raised.value)

    echo = httpx.MockTransport(lambda request: httpx.Response(200, text=request.url.path))
    assert (
        connect(server.url + "/behind/proxy/", transport=echo).metrics() == "/behind/proxy/metrics"
    )


def test_an_error_survives_the_way_back_from_a_worker_process(drinks):
    with pytest.raises(RecordsRefusedError) as raised:
        drinks.upsert(ids=["short"], vectors=[[1]])
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.status, str(copy), copy.errors) == (422, str(raised.value), raised.value.errors)
