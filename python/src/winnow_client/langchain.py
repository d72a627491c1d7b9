"""A LangChain vector store on a Winnow collection. It needs the extra `langchain`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from uuid import uuid4

import numpy
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore
from langchain_core.vectorstores.utils import maximal_marginal_relevance

from ._blocking import Client
from ._options import Filter
from ._results import Hit, Record
from ._rows import several
from ._session import DEFAULT_URL
from ._stores import client_for, missing_is_empty

__all__ = ["WinnowVectorStore"]

_DOCUMENT = ("text", "metadata")


class WinnowVectorStore(VectorStore):
    """Documents as records: `page_content` is the text, and ids and metadata are kept as they are.

    The first document creates the collection, and until then the store is empty. Searches take
    `filter` in Winnow's spelling, any other option of `Collection.search`, and `hybrid`, which also
    ranks by the query's words and defaults to the store's own `hybrid`.

    Async methods await the embedding model and call the server from a thread, so one store serves
    any number of event loops. `client` takes the place of `url` and `key`.
    """

    def __init__(
        self,
        embedding: Embeddings,
        collection: str = "default",
        url: str = DEFAULT_URL,
        key: str | None = None,
        *,
        hybrid: bool = False,
        relevance_score_fn: Callable[[float], float] | None = None,
        client: Client | None = None,
    ) -> None:
        self.collection = client_for(url, key, client).collection(collection)
        self._embedding = embedding
        self._hybrid = hybrid
        self._relevance = relevance_score_fn

    @property
    def embeddings(self) -> Embeddings:
        return self._embedding

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        batch_size: int = 1000,
        **kwargs: Any,
    ) -> WinnowVectorStore:
        store = cls(embedding, **kwargs)
        store.add_texts(texts, metadatas, ids=ids, batch_size=batch_size)
        return store

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        batch_size: int = 1000,
        **kwargs: Any,
    ) -> list[str]:
        """Embeds and stores `batch_size` texts at a time. An id that is stored is overwritten."""
        batches = _batches(texts, metadatas, ids, batch_size)
        for batch in batches:
            vectors = self._embedding.embed_documents(batch["texts"])
            self.collection.upsert(vectors=vectors, **batch, **kwargs)
        return [id for batch in batches for id in batch["ids"]]

    async def aadd_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        batch_size: int = 1000,
        **kwargs: Any,
    ) -> list[str]:
        batches = _batches(texts, metadatas, ids, batch_size)
        for batch in batches:
            vectors = await self._embedding.aembed_documents(batch["texts"])
            await asyncio.to_thread(self.collection.upsert, vectors=vectors, **batch, **kwargs)
        return [id for batch in batches for id in batch["ids"]]

    def delete(
        self,
        ids: list[str] | None = None,
        *,
        filter: Filter | None = None,
        all: bool = False,
        **kwargs: Any,
    ) -> bool:
        """Deletes by one of `ids`, `filter` and `all`.

        The base class reads no ids as all of them, so that an unset variable would empty the store.
        """
        if ids is None and not (filter or all or kwargs):
            raise ValueError("delete needs ids or a filter; to delete every document pass all=True")
        with missing_is_empty():
            self.collection.delete(ids, filter=filter or None, all=all, **kwargs)
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        with missing_is_empty():
            return [_document(record) for record in self.collection.get(ids, include=_DOCUMENT)]
        return []

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return [document for document, _ in self.similarity_search_with_score(query, k, **kwargs)]

    async def asimilarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        scored = await self.asimilarity_search_with_score(query, k, **kwargs)
        return [document for document, _ in scored]

    def similarity_search_with_score(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        """Documents with Winnow's scores, of which the higher is the better under every metric."""
        vector = self._embedding.embed_query(query)
        return self.similarity_search_with_score_by_vector(vector, k, **self._ask(query, kwargs))

    async def asimilarity_search_with_score(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        vector = await self._embedding.aembed_query(query)
        return await asyncio.to_thread(
            self.similarity_search_with_score_by_vector, vector, k, **self._ask(query, kwargs)
        )

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[Document]:
        return [_document(hit) for hit in self._search(embedding, k, _DOCUMENT, kwargs)]

    def similarity_search_with_score_by_vector(
        self, embedding: list[float], k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        hits = self._search(embedding, k, _DOCUMENT, kwargs)
        return [(_document(hit), hit.score) for hit in hits]

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        vector = self._embedding.embed_query(query)
        return self.max_marginal_relevance_search_by_vector(
            vector, k, fetch_k, lambda_mult, **self._ask(query, kwargs)
        )

    async def amax_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **kwargs: Any
    ) -> list[Document]:
        vector = await self._embedding.aembed_query(query)
        return await self.amax_marginal_relevance_search_by_vector(
            vector, k, fetch_k, lambda_mult, **self._ask(query, kwargs)
        )

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **kwargs: Any,
    ) -> list[Document]:
        # The contract chooses among exactly the best fetch_k, which the server's `diversity`
        # cannot be told to do.
        hits = self._search(embedding, max(k, fetch_k), (*_DOCUMENT, "vector"), kwargs)
        vectors = [hit.vector for hit in hits]
        chosen = maximal_marginal_relevance(numpy.array(embedding), vectors, lambda_mult, k)
        return [_document(hits[i]) for i in chosen]

    def _similarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        return self._as_relevance(self.similarity_search_with_score(query, k, **kwargs), kwargs)

    async def _asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **kwargs: Any
    ) -> list[tuple[Document, float]]:
        scored = await self.asimilarity_search_with_score(query, k, **kwargs)
        return await asyncio.to_thread(self._as_relevance, scored, kwargs)

    def _as_relevance(
        self, scored: list[tuple[Document, float]], options: dict[str, Any]
    ) -> list[tuple[Document, float]]:
        if not scored:
            return []
        relevance = self._relevance or self._scale(max(score for _, score in scored), options)
        return [(document, relevance(score)) for document, score in scored]

    def _scale(self, best: float, options: dict[str, Any]) -> Callable[[float], float]:
        """Maps the scores of one search, of which `best` is the highest, to the range 0 to 1."""
        hybrid = self._ask("", options).get("text") is not None
        fusion = options.get("fusion") or {}
        if hybrid and (fusion.get("method") == "rank" or "constant" in fusion):
            # Such a score is at its highest for a record that leads both rankings.
            fusion = {"vector": 1, "text": 1, "constant": 60, **fusion}
            highest = max(best, (fusion["vector"] + fusion["text"]) / (fusion["constant"] + 1))
        elif not hybrid and self.collection.info().metric == "euclidean":
            # A boost can lift a score above 0, which is otherwise the highest.
            return lambda score: 1 / (1 + max(0.0, best) - score)
        else:
            # Dot products and boosts can pass 1, and cutting them there would make them all equal.
            highest = max(1.0, best)
        return lambda score: min(1.0, max(0.0, score / highest))

    def _ask(self, query: str, options: dict[str, Any]) -> dict[str, Any]:
        """A search's options, with the query's words among them if it is hybrid."""
        return {"text": query, **options} if options.get("hybrid", self._hybrid) else options

    def _search(
        self, vector: list[float], k: int, include: Sequence[str], options: dict[str, Any]
    ) -> list[Hit]:
        fields = {name: value for name, value in options.items() if name != "hybrid"}
        with missing_is_empty():
            return self.collection.search(vector, k, include=include, **fields) if k else []
        return []


def _batches(
    texts: Iterable[str],
    metadatas: Sequence[dict[str, Any] | None] | None,
    ids: Sequence[str | None] | None,
    size: int,
) -> list[dict[str, Any]]:
    """The columns of each call of `upsert`, apart from its vectors."""
    texts = list(several("texts", texts))
    if size < 1:
        raise ValueError(f"batch_size must be at least 1, not {size}")
    for name, column in (("metadatas", metadatas), ("ids", ids)):
        if column is not None and len(column) != len(texts):
            raise ValueError(f"there are {len(column)} {name} for {len(texts)} texts")
    given = [None] * len(texts) if ids is None else several("ids", ids)
    columns: dict[str, Sequence[Any]] = {
        "ids": [str(uuid4() if id is None else id) for id in given],
        "texts": texts,
        "metadata": metadatas or [None] * len(texts),
    }
    starts = range(0, len(texts), size)
    return [{name: column[i : i + size] for name, column in columns.items()} for i in starts]


def _document(record: Record) -> Document:
    return Document(id=record.id, page_content=record.text or "", metadata=record.metadata or {})
