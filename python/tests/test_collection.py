"""The routes of a collection, through both clients."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

from servers import KEY
from winnow_client import (
    AsyncClient,
    Client,
    FacetValue,
    InvalidRequestError,
    NotFoundError,
    Record,
)


def ids(records):
    return [record.id for record in records]


def test_a_collection_is_created_listed_and_dropped(client, docs):
    created = docs.create(8, metric="dot", bits=2)
    assert (created.name, created.dimensions, created.metric) == (docs.name, 8, "dot")
    assert (docs.info().bits, docs.info().count) == (2, 0)
    assert docs.name in [info.name for info in client.collections()]
    assert client.collections().damaged == {}
    docs.drop()
    assert docs.name not in [info.name for info in client.collections()]


def test_a_search_gives_scores_and_only_what_was_asked_for(drinks):
    hits = drinks.search([3, 4, 0], k=2, filter={"year": 2026}, include=["text"])
    assert [(hit.id, hit.text, hit.metadata) for hit in hits] == [
        ("tea", "Green tea", None),
        ("coffee", "Black coffee", None),
    ]
    assert [hit.score for hit in hits] == pytest.approx([1, 0.6])
    assert hits.profile is None
    assert drinks.search([3, 4, 0], profile=True).profile["candidates"] == 3
    assert ids(drinks.search(id="tea", min_score=0.9)) == ["cocoa"]
    assert ids(drinks.search(text="coffee")) == ["coffee"]


def test_a_batch_takes_a_matrix_or_searches_of_its_own(drinks):
    results = drinks.search_batch(numpy.array([[3, 4, 0], [1, 0, 0]]), k=1)
    assert [ids(hits) for hits in results] == [["tea"], ["coffee"]]
    results = drinks.search_batch([{"id": "tea", "k": 2}, {"text": "hot"}], k=1)
    assert [ids(hits) for hits in results] == [["cocoa", "coffee"], ["cocoa"]]


def test_rerank_and_get_name_the_missing(drinks):
    hits = drinks.rerank([1, 0, 0], ["tea", "gone", "coffee"])
    assert (ids(hits), hits.missing) == (["coffee", "tea"], ["gone"])
    found = drinks.get(["cocoa", "gone"])
    assert found == [Record("cocoa", [4, 3, 0], "Hot cocoa", {"year": 2019})]
    assert found.missing == ["gone"]


def test_get_and_delete_take_more_ids_than_a_request_does(drinks):
    many = ["tea", *map(str, range(10_000)), "cocoa"]
    found = drinks.get(iter(many), include=[])
    assert (ids(found), len(found.missing)) == (["tea", "cocoa"], 10_000)
    assert drinks.delete(many) == 2


def test_delete_removes_only_what_is_named(drinks):
    assert drinks.delete([]) == 0
    with pytest.raises(InvalidRequestError):
        drinks.delete()
    with pytest.raises(InvalidRequestError):
        drinks.delete(["tea"], filter={"year": 2019})
    with pytest.raises(TypeError, match="ids must be a list"):
        drinks.delete("tea")
    assert drinks.delete(filter={"year": 2019}) == 1
    assert drinks.count() == drinks.count({"year": 2026}) == 2
    assert drinks.delete(all=True) == 2


def test_an_export_can_be_upserted_whatever_its_text_holds(client, drinks):
    text = "a\u2028b\x85c\r\nd & 文書 😀" * 10_000
    drinks.upsert([{"id": "odd", "vector": [0.1, 0, 1], "text": text, "metadata": {"q": "a&b=#"}}])
    copy = client.collection(f"{drinks.name}-copy")
    assert copy.upsert(list(drinks.export({"q": "a&b=#"}))).upserted == 1
    assert copy.get(["odd"]) == [Record("odd", [0.1, 0, 1], text, {"q": "a&b=#"})]
    assert sorted(ids(drinks.export())) == ["cocoa", "coffee", "odd", "tea"]


def test_a_snapshot_restores_and_a_failed_one_leaves_the_old_file(client, drinks, tmp_path):
    file = tmp_path / "drinks.tar"
    drinks.snapshot(file)
    copy = client.collection(f"{drinks.name}-copy")
    with pytest.raises(NotFoundError):
        copy.snapshot(file)
    assert list(tmp_path.iterdir()) == [file]
    assert copy.restore(file).count == 3
    assert copy.get(["tea"]) == drinks.get(["tea"])


def test_tune_and_compact(docs):
    vectors = numpy.random.default_rng(1).standard_normal((200, 16))
    docs.upsert(ids=range(200), vectors=vectors)
    result = docs.tune(k=5, target=0.8, queries=vectors[:50], apply=True)
    assert (result.queries, result.reached, result.applied) == (50, True, True)
    assert result.best in result.settings
    docs.delete([0])
    info = docs.compact()
    assert (info.count, info.segments, info.deleted) == (199, 1, 0)


def test_the_server_describes_itself(client):
    assert client.health()
    assert client.ready()
    assert "winnow_collections " in client.metrics()
    assert "/search" in client.openapi()["paths"]


def test_threads_share_a_client_and_tasks_an_async_one(server, name):
    vectors = numpy.eye(16)
    with Client(server.url, KEY) as client, ThreadPoolExecutor(4) as threads:
        docs = client.collection(name)
        docs.upsert(ids=range(16), vectors=vectors)
        by_threads = list(threads.map(lambda vector: docs.search(vector, 1), vectors))

    async def search_all():
        async with AsyncClient(server.url, KEY) as client:
            return await asyncio.gather(*(client.collection(name).search(v, 1) for v in vectors))

    expected = [[str(i)] for i in range(16)]
    assert list(map(ids, by_threads)) == list(map(ids, asyncio.run(search_all()))) == expected


def test_the_blocking_client_works_inside_an_event_loop_as_in_a_notebook(server, name):
    async def cell():
        with Client(server.url, KEY) as client:
            docs, copy = client.collection(name), client.collection(f"{name}-copy")
            docs.upsert(ids=["a"], vectors=[[1, 0]])
            copy.upsert(docs.export())
            return ids(copy.export())

    assert asyncio.run(cell()) == ["a"]


def test_list_pages_by_id_and_scan_follows_the_pages(drinks):
    first = drinks.list(limit=2, include=["text"])
    assert first == [Record("cocoa", text="Hot cocoa"), Record("coffee", text="Black coffee")]
    last = drinks.list(limit=2, after=first.next)
    assert (ids(last), last.next) == (["tea"], None)
    assert ids(drinks.scan({"year": 2026}, limit=1)) == ["coffee", "tea"]


def test_facet_counts_the_values_of_a_key(drinks):
    assert drinks.facet("tags") == [FacetValue("hot", 2), FacetValue("leaf", 1)]
    assert drinks.facet("year", {"$id": {"$prefix": "coc"}}, limit=1) == [FacetValue(2019, 1)]


def test_a_search_pages_groups_and_fuses(drinks):
    query = [3, 4, 0]
    assert ids(drinks.search(query, k=1, offset=1)) == ["cocoa"]
    assert ids(drinks.search(query, k=1, group_by="year", group_size=2)) == ["tea", "coffee"]
    assert ids(drinks.search(query, k=2, diversity=0.9)) == ["tea", "coffee"]
    best = drinks.search(query, text="coffee", fusion={"text": 5})[0]
    assert (best.id, best.vector_score) == ("coffee", pytest.approx(0.6))
    assert best.text_score > 0


def test_vectors_sent_back_as_base64_become_lists(drinks):
    options = {"include": ["vector"], "vector_format": "base64"}
    for found in (
        drinks.search([3, 4, 0], k=1, **options),
        drinks.rerank([3, 4, 0], ["tea"], **options),
        drinks.get(["tea"], **options),
        drinks.list({"tags": "leaf"}, **options),
        drinks.export({"tags": "leaf"}, vector_format="base64"),
    ):
        assert [record.vector for record in found] == [[3, 4, 0]]


def test_replace_and_update_change_the_matches(drinks):
    assert drinks.update({"year": 2026}, {"year": 2027, "tags": None}) == 2
    assert drinks.get(["tea"])[0].metadata == {"year": 2027}
    replaced = drinks.replace({"year": 2027}, ids=["mate"], vectors=numpy.ones((1, 3)))
    assert (replaced.deleted, replaced.upserted) == (2, 1)
    with pytest.raises(InvalidRequestError):
        drinks.replace({"year": 2019}, [{"id": "short", "vector": [1]}])
    assert sorted(ids(drinks.export())) == ["cocoa", "mate"]


def test_check_finds_a_sound_collection_sound(drinks):
    result = drinks.check()
    assert result.files > 0
    assert (result.damaged, result.repaired, result.lost) == ([], False, 0)


def test_an_alias_serves_in_place_of_a_name(client, drinks):
    alias = f"{drinks.name}-live"
    client.set_alias(alias, drinks.name)
    assert client.aliases()[alias] == drinks.name
    assert client.collection(alias).count() == 3
    client.delete_alias(alias)
    assert alias not in client.aliases()


def test_a_token_sees_only_its_own_records(connect, client, drinks):
    made = client.create_token([drinks.name], filter={"year": 2019}, expires_in=600)
    assert made.token not in repr(made)
    tenant = connect(key=made.token)
    assert [info.name for info in tenant.collections()] == [drinks.name]
    assert ids(tenant.collection(drinks.name).search([3, 4, 0])) == ["cocoa"]


def test_recall_originals_and_analyzer_are_settings(docs):
    info = docs.create(2, recall=0.9, originals="float16", analyzer="english")
    assert (info.recall, info.originals, info.analyzer) == (0.9, "float16", "english")
    assert docs.configure(recall=0.95).recall == docs.info().recall == 0.95
    docs.upsert(ids=["a"], vectors=[[1, 0]], texts=["running"])
    assert ids(docs.search([1, 0], recall=0.99)) == ids(docs.search(text="runs")) == ["a"]


@pytest.mark.parametrize("filter", [None, {}, {"tenant": None}, {"$and": [{}]}])
def test_a_tokens_filter_must_restrict(client, name, filter):
    with pytest.raises(ValueError, match="filter"):
        client.create_token([name], filter=filter)


def test_a_token_without_a_filter_sees_every_record(connect, client, drinks):
    reader = connect(key=client.create_token([drinks.name]).token)
    assert reader.collection(drinks.name).count() == 3


def test_an_export_takes_a_filter_of_any_length(drinks):
    wanted = ["tea", *(f"{i:036}" for i in range(1000))]
    assert ids(drinks.export({"$id": {"$in": wanted}})) == ["tea"]


def test_a_refresh_shows_earlier_writes(drinks):
    drinks.upsert(ids=["mate"], vectors=[[0, 0, 1]], refresh=False)
    drinks.refresh()
    assert ids(drinks.search([0, 0, 1], 1)) == ["mate"]
