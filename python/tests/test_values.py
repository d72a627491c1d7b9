"""What Python, NumPy and pandas hand over arrives as its user would expect."""

import array
import datetime
import decimal
import io
import uuid
from pathlib import PurePosixPath

import numpy
import pandas
import pytest

from servers import KEY
from winnow_client import Client, RecordsRefusedError


@pytest.fixture
def client(server):
    """Encoding is the same in both clients."""
    with Client(server.url, KEY) as blocking:
        yield blocking


@pytest.mark.parametrize(
    "vector",
    [
        (3, 4.0),
        array.array("d", [3, 4]),
        [numpy.float32(3), numpy.int64(4)],
        numpy.array([3, 4], "float16"),
        numpy.array([3, 4], ">f8"),
        numpy.array([3, 4], "uint8"),
        numpy.array([3, 4], object),
        numpy.array([3, 9, 4], "float32")[::2],
        numpy.array([[3, 4]]),
        pandas.Series([3.0, 4.0], index=[7, 2]),
        "AABAQAAAgEA=",
    ],
    ids=repr,
)
def test_every_kind_of_vector_is_stored_and_searched_alike(docs, vector):
    docs.upsert([{"id": "a", "vector": vector}])
    assert docs.get(["a"])[0].vector == [3, 4]
    assert docs.search(vector)[0].score == pytest.approx(1)


@pytest.mark.parametrize(
    ("vector", "cause"),
    [
        (numpy.ones((2, 2)), r"shape is \(2, 2\)"),
        (numpy.array([1j, 2]), "only numbers"),
        (["1", "2"], "only numbers"),
        ([1e300, 1], "fit float32"),
        (b"\x01\x02", "not bytes"),
        ({1: 0.5, 2: 0.5}, "not dict"),
    ],
)
def test_what_is_no_vector_is_refused_with_the_cause(docs, vector, cause):
    with pytest.raises(RecordsRefusedError, match=cause):
        docs.upsert([{"id": "a", "vector": vector}])


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        (numpy.int64(2**62 + 1), 2**62 + 1),
        (numpy.uint64(2**64 - 1), 2**64 - 1),
        (numpy.float32(0.1), 0.1),
        (numpy.float64(0.1), 0.1),
        (numpy.bool_(True), True),
        (numpy.str_("é"), "é"),
        (datetime.date(2026, 3, 1), "2026-03-01"),
        (datetime.datetime(2026, 3, 1, 12, 30), "2026-03-01T12:30:00"),
        (pandas.Timestamp("2026-03-01 12:30+02:00"), "2026-03-01T12:30:00+02:00"),
        (numpy.datetime64("2026-03-01T12:30", "ns"), "2026-03-01T12:30:00.000000000"),
        (decimal.Decimal("9007199254740993"), 9007199254740993),
        (decimal.Decimal("2.50"), 2.5),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (PurePosixPath("a/b.txt"), "a/b.txt"),
        *((missing, None) for missing in (float("nan"), numpy.float32("nan"), pandas.NA)),
        *((missing, None) for missing in (pandas.NaT, numpy.datetime64("NaT", "s"))),
    ],
    ids=repr,
)
def test_a_metadata_value_is_stored_plainly_and_found_by_itself(docs, value, stored):
    docs.upsert(ids=["a", "b"], vectors=[[1], [1]], metadata=[{"v": value}, {"v": "other"}])
    found = docs.get(["a"])[0].metadata["v"]
    assert (found, type(found)) == (stored, type(stored))
    assert [hit.id for hit in docs.search([1], filter={"v": value})] == ["a"]


def test_containers_are_converted_at_any_depth(docs):
    metadata = {"a": {numpy.int64(1): numpy.array([1.5, numpy.nan])}, "b": ({"x"}, [pandas.NA])}
    docs.upsert(ids=numpy.array([7]), vectors=[[1]], metadata=[metadata])
    assert docs.get([7])[0].metadata == {"a": {"1": [1.5, None]}, "b": [["x"], [None]]}


def test_dates_bound_a_filter(docs):
    days = [{"at": numpy.datetime64(day, "ns")} for day in ("2026-01-01", "2026-06-01")]
    docs.upsert(ids=["winter", "summer"], vectors=[[1], [1]], metadata=days)
    assert docs.count({"at": {"$gt": datetime.date(2026, 3, 1)}}) == 1


def test_a_data_frame_gives_columns_or_records(docs):
    frame = pandas.read_csv(
        io.StringIO("id,x,y,text,n\n1,3,4,tea,5\n2,1,0,,\n"), dtype={"n": "Int64"}
    )
    docs.upsert(ids=frame.id, vectors=frame[["x", "y"]], texts=frame.text, metadata=frame[["n"]])
    docs.upsert(pandas.DataFrame({"id": ["3"], "vector": [numpy.ones(2)]}))
    assert [(r.vector, r.text, r.metadata) for r in docs.get([1, 2, 3])] == [
        ([3, 4], "tea", {"n": 5}),
        ([1, 0], None, {"n": None}),
        ([1, 1], None, None),
    ]


@pytest.mark.parametrize(
    ("arguments", "kind", "cause"),
    [
        ({"ids": ["a"], "vectors": [[1], [2]]}, ValueError, "1 ids, 2 vectors"),
        ({"ids": "ab", "vectors": [[1], [2]]}, TypeError, "ids must be a list"),
        ({"ids": ["a"], "vectors": [[1]], "metadata": {"n": 1}}, TypeError, "not one dict"),
        ({"records": {"id": "a", "vector": [1]}}, TypeError, "not one dict"),
        ({"vectors": [[1]]}, TypeError, "both ids and vectors"),
        ({"records": [], "ids": []}, TypeError, "not both"),
    ],
)
def test_columns_that_do_not_fit_are_refused_before_any_is_sent(
    client, docs, arguments, kind, cause
):
    with pytest.raises(kind, match=cause):
        docs.upsert(**arguments)
    assert docs.name not in [info.name for info in client.collections()]
