"""Boosts, reranking and token vectors."""

import datetime

import numpy
import pytest

ROWS = {"wide": [[1, 0], [0, 1]], "east": [[2, 0], [1, 0], [4, 3]]}


@pytest.fixture
def pages(docs):
    assert docs.create(2, token_dimensions=2).token_dimensions == 2
    docs.upsert(ids=ROWS.keys(), token_vectors=[numpy.array(ROWS["wide"]), ROWS["east"]])
    return docs


def test_boosts_are_added_and_reported(drinks):
    drinks.update({"$id": "coffee"}, {"brewed": datetime.date(2026, 1, 1)})
    recent = {"key": "brewed", "half_life": "1d", "origin": datetime.date(2026, 1, 2), "weight": 2}
    [hit] = drinks.search([3, 4, 0], 1, boost=[recent])
    assert hit.id == "coffee"
    assert (hit.score, hit.vector_score, hit.boost_score) == pytest.approx((1.6, 0.6, 1))


def test_rerank_takes_what_a_search_does(drinks):
    ids = ["tea", "coffee", "gone"]
    hits = drinks.rerank(ids=ids, text="coffee", k=1)
    assert ([hit.id for hit in hits], hits.missing) == (["coffee"], ["gone"])
    [hit] = drinks.rerank([1, 0, 0], ids, filter={"$text": {"$phrase": "green tea"}})
    assert hit.id == "tea"
    [batched] = drinks.search_batch([{"vector": [4, 3, 0], "ids": ids}], 1)
    assert [hit.id for hit in batched] == ["tea"]
    with pytest.raises(TypeError, match="ids"):
        drinks.rerank([1, 0, 0])


@pytest.mark.parametrize("spelling", ["array", "base64"])
def test_token_vectors_come_back_in_rows_and_can_be_stored_again(client, name, pages, spelling):
    include = ["token_vectors"]
    for records in (
        pages.get(ROWS.keys(), vector_format=spelling),
        pages.list(include=include, vector_format=spelling),
        pages.export(vector_format=spelling),
        pages.search_batch([[1, 0]], include=include, vector_format=spelling)[0],
    ):
        assert {record.id: record.token_vectors for record in records} == ROWS
    copy = client.collection(f"{name}-copy")
    copy.upsert(list(pages.export()))
    assert copy.get(ROWS.keys()) == pages.get(ROWS.keys())


def test_a_search_by_tokens_scores_by_maxsim(pages):
    query = numpy.array([[[1, 0], [0, 1]]])
    for hits in (
        pages.search(token_vectors=query, token_depth=10),
        pages.rerank(ids=["east", "wide"], token_vectors=query),
    ):
        assert [hit.id for hit in hits] == ["wide", "east"]
        assert [hit.token_score for hit in hits] == pytest.approx([2, 1.6])
    with pytest.raises(ValueError, match="two axes"):
        pages.search(token_vectors=numpy.ones(2))
