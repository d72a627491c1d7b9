"""The LangChain store, held to its base class's contract and to LangChain's own store."""

import asyncio

import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_core.vectorstores import InMemoryVectorStore

from servers import KEY
from winnow_client import Client, InvalidRequestError
from winnow_client.langchain import WinnowVectorStore

TEA = Document("green tea", id="tea", metadata={"year": 2026, "tags": ["hot"], "note": None})
COCOA = Document("hot cocoa", id="cocoa", metadata={"year": 2019})
ICE = Document("ice", id="ice")


class Known(Embeddings):
    def embed_query(self, text):
        return {"green tea": [3, 4], "hot cocoa": [4, 3], "ice": [-3, -4]}.get(text, [3, 4])

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


class Awaited:
    """Calls each method's async twin, every time on a new event loop."""

    def __init__(self, store):
        self._store = store

    def __getattr__(self, name):
        twin = getattr(self._store, f"a{name}", None)
        if twin is None:
            return getattr(self._store, name)
        return lambda *args, **kwargs: asyncio.run(twin(*args, **kwargs))


@pytest.fixture(params=["blocking", "async"])
def open_store(request, server, name):
    def make(embedding, **options):
        store = WinnowVectorStore(embedding, collection=name, url=server.url, key=KEY, **options)
        return store if request.param == "blocking" else Awaited(store)

    return make


@pytest.fixture
def store(open_store):
    return open_store(Known())


@pytest.fixture
def filled(store):
    assert store.add_documents([TEA, COCOA, ICE]) == ["tea", "cocoa", "ice"]
    return store


@pytest.mark.filterwarnings("ignore:the store is taken to be empty")
def test_a_store_is_empty_before_its_collection_exists_and_says_so(store, name):
    with pytest.warns(UserWarning, match=name):
        assert store.similarity_search("tea") == []
    assert store.similarity_search_with_relevance_scores("tea") == []
    assert store.max_marginal_relevance_search("tea") == []
    assert store.get_by_ids(["tea"]) == []
    assert store.add_documents([]) == []
    assert store.delete(["tea"])


def test_ids_are_kept_overridden_or_made_and_the_input_is_left_alone(store):
    nameless = Document("nameless")
    made, kept = store.add_documents([nameless, TEA])
    assert (nameless.id, kept) == (None, "tea")
    assert store.add_documents([COCOA], ids=["other"]) == ["other"]
    assert store.get_by_ids([made, "gone", "tea", "other"]) == [
        Document("nameless", id=made),
        TEA,
        Document("hot cocoa", id="other", metadata={"year": 2019}),
    ]


def test_adding_an_id_again_overwrites_it(filled):
    filled.add_texts((text for text in ["new", "newer"]), ids=["tea", "ice"], batch_size=1)
    assert filled.get_by_ids(["tea", "ice"]) == [
        Document("new", id="tea"),
        Document("newer", id="ice"),
    ]
    assert filled.collection.count() == 3


@pytest.mark.parametrize("column", [{"ids": ["a"]}, {"metadatas": [{}]}])
def test_columns_of_another_length_are_refused(store, column):
    with pytest.raises(ValueError, match=r"1 \w+ for 2 texts"):
        store.add_texts(["a", "b"], **column)


def test_delete_removes_only_what_is_named(filled):
    def left():
        return [document.id for document in filled.similarity_search("tea")]

    assert filled.delete([])
    for unset in ({}, {"ids": None}, {"filter": None}, {"filter": {}}):
        with pytest.raises(ValueError, match="all=True"):
            filled.delete(**unset)
    with pytest.raises(TypeError, match="where"):
        filled.delete(where={"year": 2019})
    assert left() == ["tea", "cocoa", "ice"]
    filled.delete(["tea", "gone"])
    filled.delete(filter={"year": 2019})
    assert left() == ["ice"]
    filled.delete(all=True)
    assert left() == []


def test_searches_give_documents_scores_and_relevance(filled):
    assert filled.similarity_search("tea", k=2) == [TEA, COCOA]
    assert filled.similarity_search_by_vector([4, 3], k=1) == [COCOA]
    scores = [score for _, score in filled.similarity_search_with_score("tea")]
    assert scores == pytest.approx([1, 0.96, -1])
    relevance = [score for _, score in filled.similarity_search_with_relevance_scores("tea")]
    assert relevance == pytest.approx([1, 0.96, 0])
    assert filled.search("tea", "similarity_score_threshold", score_threshold=0.97) == [TEA]


def test_relevance_follows_the_collections_metric(store):
    store.collection.create(2, metric="euclidean")
    store.add_documents([TEA, ICE])
    relevance = [score for _, score in store.similarity_search_with_relevance_scores("tea")]
    assert relevance == pytest.approx([1, 1 / 11])


def test_relevance_falls_with_dot_products_above_one(store):
    store.collection.create(2, metric="dot")
    store.collection.upsert(ids=["a", "b", "c"], vectors=[[4, 2], [2, 1], [0, 0.5]])
    relevance = [score for _, score in store.similarity_search_with_relevance_scores("tea")]
    assert relevance == pytest.approx([1, 0.5, 0.1])


def test_a_key_beside_a_client_is_refused(server, name):
    with Client(server.url, KEY) as owner, pytest.raises(ValueError, match="either key or client"):
        WinnowVectorStore(Known(), name, key="a-token", client=owner)


def test_relevance_works_with_a_filtered_token(server, name, filled):
    with Client(server.url, KEY) as owner:
        token = owner.create_token([name], filter={"year": 2019}).token
    tenant = WinnowVectorStore(Known(), name, server.url, token)
    assert tenant.similarity_search_with_relevance_scores("tea") == [(COCOA, pytest.approx(0.96))]


@pytest.mark.parametrize("hybrid", [False, True])
def test_a_search_by_vector_has_no_words_to_be_hybrid_with(filled, hybrid):
    assert filled.similarity_search_by_vector([4, 3], k=1, hybrid=hybrid) == [COCOA]
    assert filled.max_marginal_relevance_search_by_vector([4, 3], k=1, hybrid=hybrid) == [COCOA]


def test_a_filter_applies_or_is_an_error(filled):
    old = {"year": {"$lt": 2020}}
    assert filled.similarity_search("tea", filter=old) == [COCOA]
    assert filled.max_marginal_relevance_search("tea", filter=old) == [COCOA]
    with pytest.raises(InvalidRequestError, match=r"\$like"):
        filled.similarity_search("tea", filter={"year": {"$like": "20%"}})
    with pytest.raises(InvalidRequestError, match="where"):
        filled.similarity_search("tea", where=old)
    with pytest.raises(TypeError, match="function"):
        filled.similarity_search("tea", filter=lambda document: True)


def test_a_hybrid_search_also_ranks_by_words(open_store, filled):
    assert filled.similarity_search("cocoa", k=1) == [TEA]
    assert filled.similarity_search("cocoa", k=1, hybrid=True) == [COCOA]
    hybrid = open_store(Known(), hybrid=True)
    assert hybrid.similarity_search("cocoa", k=1, hybrid=False) == [TEA]
    by_rank = hybrid.similarity_search_with_relevance_scores("tea", k=2, fusion={"method": "rank"})
    assert [score for _, score in by_rank] == pytest.approx([1, 61 / 62 / 2])


@pytest.mark.parametrize("metric", ["cosine", "dot", "euclidean"])
@pytest.mark.filterwarnings("ignore:No relevant docs")
def test_a_hybrid_threshold_can_say_that_nothing_is_relevant(open_store, metric):
    store = open_store(DeterministicFakeEmbedding(size=256), hybrid=True)
    store.collection.create(256, metric=metric)
    store.add_documents([TEA, *(Document(f"text {i}") for i in range(30))])
    assert store.search("green tea", "similarity_score_threshold", score_threshold=0.3) == [TEA]
    assert store.search("qwfp", "similarity_score_threshold", score_threshold=0.3) == []


def test_a_boost_keeps_relevance_between_0_and_1(store):
    store.collection.create(2, metric="euclidean")
    store.add_documents([TEA, ICE])
    boost = [{"filter": {"$text": {"$any": "ice"}}, "weight": 11}]
    scored = store.similarity_search_with_relevance_scores("tea", boost=boost)
    assert scored == [(ICE, pytest.approx(1)), (TEA, pytest.approx(0.5))]


@pytest.mark.parametrize("lambda_mult", [0, 0.3, 1])
def test_mmr_chooses_as_langchains_own_store_does(open_store, lambda_mult):
    embedding = DeterministicFakeEmbedding(size=8)
    documents = [Document(f"text {i}", id=str(i)) for i in range(40)]
    store = open_store(embedding)
    store.add_documents(documents)
    reference = InMemoryVectorStore.from_documents(documents, embedding)
    options = {"k": 5, "fetch_k": 12, "lambda_mult": lambda_mult, "exact": True}
    expected = reference.max_marginal_relevance_search("query", **options)
    assert store.max_marginal_relevance_search("query", **options) == expected


def test_the_constructors_and_the_indexing_api_fill_a_store(server, name):
    place = {"collection": name, "url": server.url, "key": KEY}
    WinnowVectorStore.from_documents([TEA], Known(), batch_size=10, **place)
    store = asyncio.run(WinnowVectorStore.afrom_documents([COCOA], Known(), batch_size=1, **place))
    assert store.as_retriever().invoke("tea") == [TEA, COCOA]

    store.delete(all=True)
    manager = InMemoryRecordManager(name)
    index([TEA, COCOA], manager, store, cleanup="full", key_encoder="sha256")
    index([COCOA], manager, store, cleanup="full", key_encoder="sha256")
    assert [found.page_content for found in store.similarity_search("tea")] == ["hot cocoa"]
