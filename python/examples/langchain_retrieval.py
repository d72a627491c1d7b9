"""Retrieval with LangChain: python langchain_retrieval.py http://127.0.0.1:7333"""

import sys

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from words import embed

from winnow_client.langchain import WinnowVectorStore


class WordEmbeddings(Embeddings):
    """Use your own model in place of this one."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [embed(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return embed(text)


store = WinnowVectorStore(WordEmbeddings(), collection="langchain-example", url=sys.argv[1])
store.add_documents(
    [
        Document("Steep green tea for two minutes", id="tea", metadata={"year": 2026}),
        Document("Steep green tea for ten minutes", id="old-tea", metadata={"year": 2019}),
        Document("Grind coffee just before brewing", id="coffee", metadata={"year": 2026}),
    ]
)

retriever = store.as_retriever(search_kwargs={"k": 1, "filter": {"year": {"$gte": 2025}}})
for document in retriever.invoke("How long should green tea steep?"):
    print(document.page_content)
