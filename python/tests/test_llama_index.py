"""The LlamaIndex store, held to its base class's contract and to LlamaIndex's own filters."""

import asyncio

import pytest
from llama_index.core import Document, MockEmbedding, StorageContext, VectorStoreIndex
from llama_index.core.schema import IndexNode, NodeRelationship, RelatedNodeInfo, TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters, VectorStoreQuery
from llama_index.core.vector_stores.utils import build_metadata_filter_fn

from servers import KEY
from winnow_client import Client, InvalidRequestError
from winnow_client.llama_index import WinnowVectorStore


def node(id, source, text, embedding, **metadata):
    relationships = {NodeRelationship.SOURCE: RelatedNodeInfo(node_id=source)}
    return TextNode(
        id_=id, text=text, embedding=embedding, metadata=metadata, relationships=relationships
    )


NODES = [
    node("tea", "a", "green tea", [3, 4], year=2026, tags=["hot", "leaf"], doc_id="mine"),
    node("mate", "a", "yerba mate", [3, 4.125], year=2024, tags=["leaf"], note=""),
    node("cocoa", "b", "hot cocoa", [4, 3], year=2019, tags=[], note="sweet"),
    node("ice", "c", "ice", [-4, 3]),
]


def where(key, operator, value=None):
    return MetadataFilter(key=key, operator=operator, value=value)


def joined(*filters, condition="and"):
    return MetadataFilters(filters=list(filters), condition=condition)


def found(store, k=10, mode="default", options=None, **query):
    query = VectorStoreQuery([3, 4], similarity_top_k=k, mode=mode, **query)
    return store.query(query, **(options or {})).ids


@pytest.fixture
def store(server, name):
    return WinnowVectorStore(collection=name, url=server.url, key=KEY)


@pytest.fixture
def filled(store):
    assert store.add(NODES) == ["tea", "mate", "cocoa", "ice"]
    return store


@pytest.mark.filterwarnings("ignore:the store is taken to be empty")
def test_a_store_is_empty_before_its_collection_exists_and_says_so(store, name):
    assert store.add([]) == []
    store.delete("a")
    store.delete_nodes(["tea"])
    store.clear()
    with pytest.warns(UserWarning, match=name):
        assert found(store) == []
    assert store.get_nodes() == []


def test_nodes_come_back_whole_and_an_id_is_overwritten(filled):
    link = IndexNode(id_="ice", text="see tea", index_id="tea", embedding=[1, 0])
    filled.add([link])
    assert filled.get_nodes(["tea", "gone", "ice"]) == [NODES[0], link]
    assert filled.get_nodes(["tea", "cocoa"], joined(where("year", "<", 2020))) == [NODES[2]]
    assert len(filled.get_nodes()) == 4
    assert filled.get_nodes([]) == []


def test_a_query_gives_nodes_with_scores_within_the_given_ids(filled):
    result = filled.query(VectorStoreQuery([4, 3], similarity_top_k=2))
    assert [each.text for each in result.nodes] == ["hot cocoa", "green tea"]
    assert result.similarities == pytest.approx([1, 0.96])
    assert found(filled, node_ids=["ice", "mate"]) == ["mate", "ice"]
    assert found(filled, doc_ids=["a"], options={"filter": {"year": 2024}}) == ["mate"]
    assert found(filled, doc_ids=[]) == []


@pytest.mark.parametrize(
    "filters",
    [
        *(joined(where("year", op, 2024)) for op in ("==", "!=", ">", ">=", "<", "<=")),
        *(joined(where("year", op, [2019, 2026])) for op in ("in", "nin")),
        *(joined(where("tags", op, ["hot", "leaf"])) for op in ("any", "all")),
        *(joined(where("tags", op, [])) for op in ("any", "all")),
        *(joined(where(key, "is_empty")) for key in ("tags", "note", "year")),
        *(
            joined(where("year", ">", 2020), where("note", "==", ""), condition=condition)
            for condition in ("and", "or", "not")
        ),
        *(
            joined(where("tags", op, value))
            for op in ("==", "!=")
            for value in ("leaf", ["leaf"], ["hot", "leaf"], ["leaf", "hot"], [], None)
        ),
        *(joined(where("year", op, float("nan"))) for op in ("==", "!=")),
        *(joined(where("tags", op, ["leaf"])) for op in ("in", "nin")),
        *(joined(where("tags", "contains", value)) for value in ("leaf", "lea", None)),
        joined(where("note", "contains", "wee")),
        joined(where("doc_id", "==", "mine")),
        joined(),
    ],
    ids=lambda filters: filters.model_dump_json(),
)
def test_a_filter_means_what_it_does_in_llama_index(filled, filters):
    matches = build_metadata_filter_fn({n.node_id: n.metadata for n in NODES}.get, filters)
    assert found(filled, filters=filters) == [n.node_id for n in NODES if matches(n.node_id)]


def test_filters_nest(filled):
    either = joined(where("year", "==", 2019), where("year", "==", 2026), condition="or")
    assert found(filled, filters=joined(either, where("tags", "contains", "leaf"), joined())) == [
        "tea"
    ]


def test_what_cannot_be_translated_is_an_error(filled):
    with pytest.raises(ValueError, match="'text_match', which is used on 'note'"):
        filled.delete_nodes(filters=joined(where("note", "text_match", "swe")))
    with pytest.raises(ValueError, match=r"starts with \$"):
        found(filled, filters=joined(where("$id", "==", "tea")))
    with pytest.raises(InvalidRequestError):
        found(filled, filters=joined(where("note", ">", "s")))
    with pytest.raises(ValueError, match="'svm'"):
        found(filled, mode="svm")
    with pytest.raises(ValueError, match="needs query_str"):
        found(filled, mode="hybrid")
    assert filled.client.count() == 4


def test_text_hybrid_and_mmr_modes(filled):
    assert found(filled, mode="text_search", query_str="cocoa") == ["cocoa"]
    assert found(filled, 1, "hybrid", query_str="cocoa") == ["cocoa"]
    assert found(filled, 1, "hybrid", query_str="ice", alpha=1) == ["tea"]
    assert found(filled, 1, "hybrid", query_str="ice", alpha=0) == ["ice"]
    assert len(found(filled, 1, "hybrid", query_str="ice", sparse_top_k=2, hybrid_top_k=3)) == 3
    assert found(filled, 4, "hybrid", query_str="qwfp", options={"min_score": 0.5}) == []
    assert found(filled, 2, "mmr", mmr_threshold=1) == ["tea", "mate"]
    assert found(filled, 2, "mmr", options={"mmr_threshold": 0.1}) == ["tea", "ice"]


def test_deletes_remove_only_what_is_named(filled):
    filled.delete_nodes()
    filled.delete_nodes([])
    filled.delete_nodes(filters=joined())
    filled.delete_nodes(filters=joined(joined()))
    filled.delete_nodes(filters=joined(where("note", "==", None)))
    filled.delete_nodes(["ice", "cocoa"], joined(where("year", "==", 2019)))
    assert found(filled) == ["tea", "mate", "ice"]
    filled.delete("a")
    assert found(filled) == ["ice"]
    filled.clear()
    assert found(filled) == []


def test_deleting_no_document_leaves_the_nodes_without_a_source(store):
    store.add([TextNode(id_="loose", text="loose", embedding=[3, 4])])
    store.delete(None)
    assert found(store) == ["loose"]


def test_async_methods_serve_one_event_loop_after_another(store):
    asyncio.run(store.async_add(NODES))
    asyncio.run(store.adelete("a"))
    asyncio.run(store.adelete_nodes(["ice"]))
    assert asyncio.run(store.aquery(VectorStoreQuery([3, 4], 4))).ids == ["cocoa"]
    assert asyncio.run(store.aget_nodes()) == [NODES[2]]
    asyncio.run(store.aclear())
    assert store.client.count() == 0


def test_an_index_retrieves_its_documents_and_records_that_others_stored(store):
    index = VectorStoreIndex.from_documents(
        [Document(text="green tea", id_="a"), Document(text="hot cocoa", id_="b")],
        StorageContext.from_defaults(vector_store=store),
        embed_model=MockEmbedding(2),
    )
    index.delete_ref_doc("b")
    store.client.upsert(ids=["raw"], vectors=[[1, 0]], texts=["loaded"], metadata=[{"n": 1}])
    retrieved = index.as_retriever(similarity_top_k=5).retrieve("tea")
    assert [(each.text, each.metadata) for each in retrieved] == [
        ("green tea", {}),
        ("loaded", {"n": 1}),
    ]


def test_the_key_is_not_serialized(store):
    assert KEY not in store.to_json() + repr(store)


def test_a_serialized_store_names_its_clients_server_and_no_password(server, name, filled):
    saved = WinnowVectorStore(name, client=Client(server.url, KEY)).to_dict()
    assert saved["url"] == server.url
    assert WinnowVectorStore.from_dict(saved, key=KEY).client.count() == 4
    behind_proxy = WinnowVectorStore(name, server.url.replace("//", "//ann:secret@") + "/prefix")
    assert behind_proxy.to_dict()["url"] == server.url + "/prefix"
