"""Retrieval with LlamaIndex: python llama_index_retrieval.py http://127.0.0.1:7333"""

import sys

from llama_index.core import Document, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.vector_stores import FilterOperator, MetadataFilter, MetadataFilters
from words import embed

from winnow_client.llama_index import WinnowVectorStore


class WordEmbedding(BaseEmbedding):
    """Use your own model in place of this one."""

    def _get_text_embedding(self, text: str) -> list[float]:
        return embed(text)

    def _get_query_embedding(self, query: str) -> list[float]:
        return embed(query)

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return embed(query)


store = WinnowVectorStore(collection="llama-index-example", url=sys.argv[1])
index = VectorStoreIndex.from_vector_store(store, embed_model=WordEmbedding())
for document in [
    Document(text="Steep green tea for two minutes", id_="tea", metadata={"year": 2026}),
    Document(text="Steep green tea for ten minutes", id_="old-tea", metadata={"year": 2019}),
    Document(text="Grind coffee just before brewing", id_="coffee", metadata={"year": 2026}),
]:
    index.update_ref_doc(document)

recent = MetadataFilter(key="year", operator=FilterOperator.GTE, value=2025)
retriever = index.as_retriever(similarity_top_k=1, filters=MetadataFilters(filters=[recent]))
for found in retriever.retrieve("How long should green tea steep?"):
    print(found.text)
