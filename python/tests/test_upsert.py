"""Streaming, refusals and resuming. Faults are put between the client and a real server."""

import asyncio
import json
import time

import httpx
import numpy
import pytest

from servers import KEY, READ_KEY, Server
from winnow_client import (
    AsyncClient,
    Client,
    DiskFullError,
    ForbiddenError,
    RecordsRefusedError,
    TransportError,
    _upload,
    _wire,
)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(_upload, "CHUNK_BYTES", 300)


@pytest.fixture
def pauses(monkeypatch):
    """The pauses that clients ask for, which are skipped."""
    asked = []

    async def sleep(_, seconds):
        asked.append(seconds)

    for wire in (_wire.AsyncWire, _wire.BlockingWire):
        monkeypatch.setattr(wire, "sleep", sleep)
    return asked


def records(count):
    return ({"id": i, "vector": [1, i]} for i in range(count))


class Faulty(httpx.MockTransport):
    """A fault for each bulk request in turn: (lines that get through, status or None, code)."""

    def __init__(self, *faults):
        super().__init__(self._answer)
        self._faults = list(faults)
        self.first_ids = []

    def _answer(self, request):
        lines = request.content.splitlines(keepends=True)
        fault = None
        if request.url.path.endswith("/bulk"):
            self.first_ids.append(json.loads(next(filter(bytes.strip, lines)))["id"])
            fault = self._faults.pop(0) if self._faults else None
        body = b"".join(lines[: fault[0]] if fault else lines)
        headers = {"Authorization": request.headers["Authorization"]}
        reply = httpx.request(request.method, request.url, content=body, headers=headers)
        if not fault:
            return httpx.Response(reply.status_code, content=reply.content)
        _, status, code = fault
        if status is None:
            raise httpx.ReadError("connection reset")
        document = {**reply.json(), "code": code, "detail": "injected"}
        return httpx.Response(status, json=document, headers={"Retry-After": "2"})


def test_a_source_is_read_no_further_ahead_than_one_request(docs):
    seen, ahead = [], []

    def source():
        for record in records(300):
            ahead.append(record["id"] - (seen[-1].lines_applied if seen else 0))
            yield record

    result = docs.upsert(source(), progress=seen.append, request_bytes=2000)
    assert (result.upserted, result.lines_applied, result.errors) == (300, 300, [])
    assert max(ahead) < 70
    assert len(seen) >= 5
    assert seen[-1] == result
    assert docs.count() == 300


def test_operations_apply_in_order_across_requests(docs):
    versions = [{"id": "a", "vector": [1, i]} for i in range(200)]
    changes = [{"op": "update", "id": "a", "text": "last"}, {"op": "delete", "id": "b"}]
    result = docs.upsert([{"id": "b", "vector": [1, 1]}, *versions, *changes], request_bytes=2000)
    assert (result.upserted, result.updated, result.deleted) == (201, 1, 1)
    assert [(r.id, r.vector, r.text) for r in docs.export()] == [("a", [1, 199], "last")]


def test_nothing_to_store_is_no_error(docs):
    assert docs.upsert([]).lines_applied == 0
    assert docs.upsert(ids=[], vectors=numpy.empty((0, 4))).lines_applied == 0


def test_refused_records_are_named_by_their_place_in_the_input(docs):
    rows = list(records(200))
    rows[3]["vector"] = [1, 2, 3]
    rows[90]["metadata"] = {"handle": object()}
    rows[91]["metadata"] = {"ratio": float("inf")}
    rows[150]["vector"] = [1, float("nan")]
    rows[199] = "not a record"
    with pytest.raises(RecordsRefusedError, match=r"5 of 200 .* number 4 \(id '3'\)") as raised:
        docs.upsert(rows, request_bytes=2000)
    errors = raised.value.errors
    assert [(e.line, e.id) for e in errors] == [
        (4, "3"),
        (91, "90"),
        (92, "91"),
        (151, "150"),
        (200, None),
    ]
    assert "type object" in errors[1].detail
    assert "infinite" in errors[2].detail
    assert raised.value.result.upserted == docs.count() == 195


def test_a_failing_source_raises_its_own_error_after_the_records_before_it(docs):
    def source():
        yield from records(5)
        raise OSError("the file went away")

    with pytest.raises(OSError, match="the file went away"):
        docs.upsert(source())
    assert docs.count() == 5


def test_it_waits_as_asked_and_resumes_after_the_applied_lines(connect, name, pauses):
    faulty = Faulty((4, 503, "unavailable"), (0, 429, "overloaded"), (3, 408, "request_timeout"))
    docs = connect(transport=faulty).collection(name)
    rows = list(records(10))
    rows[5]["vector"] = [1]
    with pytest.raises(RecordsRefusedError) as raised:
        docs.upsert(rows)
    assert faulty.first_ids == [0, 4, 4, 7]
    assert len(pauses) == 3
    assert min(pauses) >= 2
    assert [error.line for error in raised.value.errors] == [6]
    assert raised.value.result.upserted == docs.count() == 9


@pytest.mark.usefixtures("pauses")
def test_a_request_with_no_reply_is_sent_again_whole(connect, name):
    faulty = Faulty((4, None, None))
    docs = connect(transport=faulty).collection(name)
    assert docs.upsert(records(10)).upserted == docs.count() == 10
    assert faulty.first_ids == [0, 0]


@pytest.mark.usefixtures("pauses")
@pytest.mark.parametrize("applied", [0, 150, 301])
def test_updates_and_deletes_can_be_sent_again(connect, docs, applied):
    docs.upsert(records(151))
    changes = [{"op": "update", "id": i, "text": "new"} for i in range(151)]
    changes += [{"op": "delete", "id": str(i)} for i in range(150)]
    result = connect(transport=Faulty((applied, None, None))).collection(docs.name).upsert(changes)
    assert (result.lines_applied, result.failed) == (301, 0)
    assert [(record.id, record.text) for record in docs.list()] == [("150", "new")]


def test_a_failure_that_will_not_pass_says_how_far_the_upsert_came(connect, name):
    docs = connect(transport=Faulty((4, 507, "disk_full"))).collection(name)
    with pytest.raises(DiskFullError) as raised:
        docs.upsert(records(10))
    assert raised.value.result.lines_applied == docs.count() == 4


def test_a_refusal_that_comes_before_a_long_body_ends_is_not_lost(connect, name):
    docs = connect(key=READ_KEY).collection(name)
    with pytest.raises(ForbiddenError):
        docs.upsert(ids=range(5000), vectors=numpy.ones((5000, 1024), "float32"))


def test_the_async_client_takes_an_async_source(server, name):
    async def source():
        for record in records(5):
            await asyncio.sleep(0)
            yield record

    async def load():
        async with AsyncClient(server.url, KEY) as client:
            return await client.collection(name).upsert(source())

    assert asyncio.run(load()).upserted == 5


def test_an_upsert_outlasts_a_stalled_source_and_a_killed_server(tmp_path):
    servers = [Server(tmp_path, "--idle-timeout", "1s")]

    def source():
        for record in records(300):
            if record["id"] == 20:
                time.sleep(2.5)
            if record["id"] == 150:
                servers[0].kill()
                servers.append(Server(tmp_path, port=servers[0].port))
            yield record

    try:
        with Client(servers[0].url, KEY) as client:
            docs = client.collection()
            assert docs.upsert(source(), request_bytes=2000).lines_applied == docs.count() == 300
            servers[-1].kill()
            with pytest.raises(TransportError, match="cannot reach"):
                docs.upsert(records(1))
            assert not client.ready()
    finally:
        servers[-1].kill()
