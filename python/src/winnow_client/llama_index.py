"""A LlamaIndex vector store on a Winnow collection. It needs the extra `llama-index`."""

import asyncio
from collections.abc import Sequence
from typing import Any

from llama_index.core.schema import BaseNode, MetadataMode, TextNode
from llama_index.core.vector_stores.types import (
    BasePydanticVectorStore,
    MetadataFilters,
    VectorStoreQuery,
    VectorStoreQueryMode,
    VectorStoreQueryResult,
)
from llama_index.core.vector_stores.utils import metadata_dict_to_node, node_to_metadata_dict
from pydantic import PrivateAttr

from ._blocking import Client, Collection
from ._llama_filters import translate
from ._results import Hit, Record
from ._session import DEFAULT_URL
from ._stores import client_for, missing_is_empty

__all__ = ["WinnowVectorStore"]

_NODE = ("text", "metadata")


class WinnowVectorStore(BasePydanticVectorStore):
    """Nodes as records, with their text, metadata and relationships.

    The first node creates the collection, and until then the store is empty. A retriever's
    `vector_store_kwargs` may hold any option of `Collection.search`, and `mmr_threshold`.

    Async methods call the server from a thread, so one store serves any number of event loops.
    `client` takes the place of `url` and `key`.
    """

    stores_text: bool = True
    collection: str
    url: str

    _records: Collection = PrivateAttr()

    def __init__(
        self,
        collection: str = "default",
        url: str = DEFAULT_URL,
        key: str | None = None,
        *,
        client: Client | None = None,
        **fields: Any,
    ) -> None:
        client = client_for(url, key, client)
        # The key is no field, so that it stays out of what LlamaIndex serializes and logs.
        super().__init__(**{"collection": collection, "url": client.url, **fields})
        self._records = client.collection(collection)

    @classmethod
    def class_name(cls) -> str:
        return "WinnowVectorStore"

    @property
    def client(self) -> Collection:
        return self._records

    def add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        """Stores nodes that have their embeddings. An id that is stored is overwritten."""
        # LlamaIndex passes on options that were meant for its other parts, so they are ignored.
        self._records.upsert(map(_record, nodes))
        return [node.node_id for node in nodes]

    def get_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        """The nodes that have one of the ids and pass the filters, with their embeddings."""
        nodes: dict[str, BaseNode] = {}
        with missing_is_empty():
            found = self._records.scan(self._filter(filters, node_ids), include=(*_NODE, "vector"))
            nodes = {record.id: _node(record) for record in found}
        return [nodes[id] for id in dict.fromkeys(node_ids or nodes) if id in nodes]

    def delete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        """Deletes the nodes that came from one document."""
        # To a filter None means a missing key, and so would match every node without a source.
        if ref_doc_id is not None:
            with missing_is_empty():
                self._records.delete(filter={"ref_doc_id": {"$eq": ref_doc_id}})

    def delete_nodes(
        self,
        node_ids: list[str] | None = None,
        filters: MetadataFilters | None = None,
        **delete_kwargs: Any,
    ) -> None:
        """Deletes the nodes that have one of the ids and pass the filters; with neither, none."""
        with missing_is_empty():
            if filter := self._filter(filters, node_ids):
                self._records.delete(filter=filter)

    def clear(self) -> None:
        """Deletes every node, and keeps the collection's settings."""
        with missing_is_empty():
            self._records.delete(all=True)

    def query(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        """Similarities are Winnow's scores, of which the higher is the better."""
        mmr_threshold = kwargs.pop("mmr_threshold", query.mmr_threshold)
        search = {**_ranking(query, mmr_threshold), **kwargs, "include": _NODE}
        hits: list[Hit] = []
        with missing_is_empty():
            # A retriever passes an empty list of node ids when it means all of them.
            search["filter"] = self._filter(
                query.filters, query.node_ids or None, query.doc_ids, kwargs.get("filter")
            )
            hits = self._records.search(**search) if search["k"] else []
        return VectorStoreQueryResult(
            nodes=[_node(hit) for hit in hits],
            similarities=[hit.score for hit in hits],
            ids=[hit.id for hit in hits],
        )

    async def async_add(self, nodes: Sequence[BaseNode], **kwargs: Any) -> list[str]:
        return await asyncio.to_thread(self.add, nodes, **kwargs)

    async def aget_nodes(
        self, node_ids: list[str] | None = None, filters: MetadataFilters | None = None
    ) -> list[BaseNode]:
        return await asyncio.to_thread(self.get_nodes, node_ids, filters)

    async def adelete(self, ref_doc_id: str, **delete_kwargs: Any) -> None:
        await asyncio.to_thread(self.delete, ref_doc_id, **delete_kwargs)

    async def adelete_nodes(
        self,
        node_ids: list[str] | None = None,
        filters: MetadataFilters | None = None,
        **delete_kwargs: Any,
    ) -> None:
        await asyncio.to_thread(self.delete_nodes, node_ids, filters, **delete_kwargs)

    async def aclear(self) -> None:
        await asyncio.to_thread(self.clear)

    async def aquery(self, query: VectorStoreQuery, **kwargs: Any) -> VectorStoreQueryResult:
        return await asyncio.to_thread(self.query, query, **kwargs)

    def _filter(
        self,
        filters: MetadataFilters | None,
        node_ids: list[str] | None,
        doc_ids: list[str] | None = None,
        native: dict[str, Any] | None = None,
    ) -> dict[str, Any] | None:
        """The filter that all the given conditions make together, or None if there are none."""
        conditions = [
            None if filters is None else translate(filters, self._records),
            None if node_ids is None else {"$id": {"$in": node_ids}},
            None if doc_ids is None else {"ref_doc_id": {"$in": doc_ids}},
            native,
        ]
        given = [condition for condition in conditions if condition]
        return {"$and": given} if given else None


def _ranking(query: VectorStoreQuery, mmr_threshold: float | None) -> dict[str, Any]:
    """The arguments of a search that follow from the query's mode."""
    mode, k = VectorStoreQueryMode(query.mode), query.similarity_top_k

    def needed(field: str) -> Any:
        if (value := getattr(query, field)) is None:
            raise ValueError(f"a query in the mode {mode.value!r} needs {field}")
        return value

    match mode:
        case VectorStoreQueryMode.DEFAULT:
            return {"vector": needed("query_embedding"), "k": k}
        case VectorStoreQueryMode.MMR:
            diversity = 0.5 if mmr_threshold is None else 1 - mmr_threshold
            return {"vector": needed("query_embedding"), "k": k, "diversity": diversity}
        case VectorStoreQueryMode.TEXT_SEARCH | VectorStoreQueryMode.SPARSE:
            return {"text": needed("query_str"), "k": query.sparse_top_k or k}
        case VectorStoreQueryMode.HYBRID:
            alpha = 0.5 if query.alpha is None else query.alpha
            fusion = {"vector": alpha, "text": 1 - alpha}
            if query.sparse_top_k:
                fusion["depth"] = max(k, query.sparse_top_k, query.hybrid_top_k or 0)
            both = {"vector": needed("query_embedding"), "text": needed("query_str")}
            return {**both, "k": query.hybrid_top_k or k, "fusion": fusion}
    raise ValueError(f"Winnow has no query mode like {mode.value!r}")


def _record(node: BaseNode) -> dict[str, Any]:
    metadata = node_to_metadata_dict(node, remove_text=True)
    # That call overwrites these keys with the source's id, which would hide the node's own values
    # from filters. It also spells a missing source as "None", which a document could be named.
    metadata |= {
        key: node.metadata[key] for key in ("doc_id", "document_id") if key in node.metadata
    }
    metadata["ref_doc_id"] = node.ref_doc_id
    text = node.get_content(MetadataMode.NONE)
    return {"id": node.node_id, "vector": node.get_embedding(), "text": text, "metadata": metadata}


def _node(record: Record) -> BaseNode:
    metadata = record.metadata or {}
    if "_node_content" in metadata:
        node = metadata_dict_to_node(metadata, record.text or None)
    else:  # Something else stored it, such as `winnow load`.
        node = TextNode(id_=record.id, text=record.text or "", metadata=metadata)
    node.embedding = record.vector
    return node
