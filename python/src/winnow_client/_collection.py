"""The routes of one collection."""

from __future__ import annotations

import builtins
import json
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import aclosing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _files
from ._encoding import decode_tokens, encode_json, encode_object, encode_vector
from ._errors import WinnowError
from ._options import (
    Filter,
    Id,
    Include,
    RerankOptions,
    SearchOptions,
    Vector,
    VectorFormat,
    Vectors,
)
from ._results import (
    BulkResult,
    CheckResult,
    CollectionInfo,
    DamagedFile,
    FacetValue,
    Hits,
    Record,
    Records,
    ReplaceResult,
    TuneResult,
    TuneSetting,
    each,
    one,
    read,
    read_info,
    read_record,
)
from ._rows import Rows, encode_row, matrix_rows, rows_of, several
from ._session import Session, path_of
from ._upload import Upload

if TYPE_CHECKING:
    from typing_extensions import Unpack

IDS_PER_REQUEST = 10_000


class AsyncCollection:
    """A collection, or an alias of one, which need not exist yet. Arguments of None are omitted."""

    def __init__(self, session: Session, name: str) -> None:
        self.name = name
        self._session = session
        self._path = path_of("collections", name)

    async def create(
        self,
        dimensions: int,
        *,
        metric: Literal["cosine", "dot", "euclidean"] | None = None,
        bits: int | None = None,
        recall: float | None = None,
        originals: Literal["float32", "float16"] | None = None,
        analyzer: str | None = None,
        token_dimensions: int | None = None,
    ) -> CollectionInfo:
        """Creates the collection. Repeating it is harmless; other settings are a conflict."""
        settings = _body(
            dimensions=dimensions,
            metric=metric,
            bits=bits,
            recall=recall,
            originals=originals,
            analyzer=analyzer,
            token_dimensions=token_dimensions,
        )
        return read_info(await self._session.json("PUT", self._path, settings))

    async def configure(self, *, recall: float) -> CollectionInfo:
        """Sets the recall that searches aim for."""
        return read_info(await self._session.json("PATCH", self._path, _body(recall=recall)))

    async def info(self) -> CollectionInfo:
        """The settings and sizes."""
        return read_info(await self._session.json("GET", self._path))

    async def drop(self) -> None:
        """Removes the collection and its files."""
        await self._session.json("DELETE", self._path, timed=False)

    async def upsert(
        self,
        records: Rows | None = None,
        *,
        ids: Iterable[Id] | None = None,
        vectors: Vectors | None = None,
        token_vectors: Iterable[Vectors | None] | None = None,
        texts: Iterable[str | None] | None = None,
        metadata: Iterable[Mapping[str, Any] | None] | None = None,
        refresh: bool = True,
        progress: Callable[[BulkResult], object] | None = None,
        request_bytes: int = 32 << 20,
    ) -> BulkResult:
        """Stores any number of records in order, creating the collection if it is missing.

        Pass either `records`, each a `Record` or a dict as `bulk` takes it (so `op` may make it an
        update or a delete), or columns of equal length. `progress` is called with the totals after
        each request, which ends with the record that takes it past `request_bytes`. With `refresh`
        off, searches may see the records a few seconds late.

        Raises `RecordsRefusedError` if some records were refused, once all the others are stored.
        """
        rows = rows_of(records, ids, vectors, texts, metadata, token_vectors)
        return await Upload(self._session, self._path, rows, progress, request_bytes).run(refresh)

    async def replace(
        self,
        filter: Filter,
        records: Rows | None = None,
        *,
        ids: Iterable[Id] | None = None,
        vectors: Vectors | None = None,
        token_vectors: Iterable[Vectors | None] | None = None,
        texts: Iterable[str | None] | None = None,
        metadata: Iterable[Mapping[str, Any] | None] | None = None,
        refresh: bool = True,
    ) -> ReplaceResult:
        """Deletes the matches and stores the records, all or nothing, in one request."""
        rows = rows_of(records, ids, vectors, texts, metadata, token_vectors)
        lines = [encode_row(row) async for row in rows]
        body = b'{"filter":%b,"records":[%b]}' % (encode_json(filter), b",".join(lines))
        return read(ReplaceResult, await self._change("replace", body, refresh))

    async def update(
        self, filter: Filter, metadata: Mapping[str, Any], *, refresh: bool = True
    ) -> int:
        """Merges `metadata` into that of every match, and counts them. None removes a key."""
        reply = await self._change("update", _body(filter=filter, metadata=metadata), refresh)
        return int(reply["updated"])

    async def delete(
        self,
        ids: Iterable[Id] | None = None,
        *,
        filter: Filter | None = None,
        all: bool = False,
        refresh: bool = True,
    ) -> int:
        """Deletes by one of `ids`, `filter` and `all`, and counts the records that went."""
        deleted = 0
        for part in [None] if ids is None else _parts(ids):
            body = _body(ids=part, filter=filter, all=all or None)
            deleted += (await self._change("delete", body, refresh))["deleted"]
        return deleted

    async def refresh(self) -> None:
        """Makes every acknowledged write visible, such as those sent with `refresh` off."""
        await self._post("refresh", None, timed=False)

    async def search(
        self, vector: Vector | None = None, k: int | None = None, **options: Unpack[SearchOptions]
    ) -> Hits:
        """The `k` best records for a vector, a stored `id` or `token_vectors`, `text`, or both."""
        return Hits(await self._read("search", _body(vector=vector, k=k, **options)))

    async def search_batch(
        self,
        searches: Vectors | Iterable[Mapping[str, Any]],
        k: int | None = None,
        **options: Unpack[SearchOptions],
    ) -> builtins.list[Hits]:
        """Several searches on one view of the collection, with their reads shared.

        Each is a vector, or a dict of `search`'s or `rerank`'s arguments that overrides these.
        """
        own = (s if isinstance(s, Mapping) else {"vector": s} for s in matrix_rows(searches))
        bodies = b",".join(_body(**{"k": k, **options, **search}) for search in own)
        reply = await self._read("search/batch", b'{"searches":[%b]}' % bodies)
        return [Hits(result) for result in reply["results"]]

    async def rerank(
        self,
        vector: Vector | None = None,
        ids: Iterable[Id] | None = None,
        k: int | None = None,
        **options: Unpack[RerankOptions],
    ) -> Hits:
        """Ranks the `ids` that another retriever found, as `search` ranks its own candidates."""
        if ids is None:
            raise TypeError("rerank needs the ids of its candidates")
        body = _body(vector=vector, ids=[*several("ids", ids)], k=k, **options)
        return Hits(await self._read("rerank", body))

    async def get(
        self,
        ids: Iterable[Id],
        *,
        include: Include | None = None,
        vector_format: VectorFormat | None = None,
    ) -> Records:
        """The stored records among `ids`, in that order, and whole unless `include` is given."""
        found: dict[str, Any] = {"records": [], "missing": []}
        for part in _parts(ids):
            body = _body(ids=part, include=include, vector_format=vector_format)
            reply = await self._read("get", body)
            found["records"] += reply["records"]
            found["missing"] += reply["missing"]
        return Records(found)

    async def list(
        self,
        filter: Filter | None = None,
        *,
        limit: int | None = None,
        after: str | None = None,
        include: Include | None = None,
        vector_format: VectorFormat | None = None,
    ) -> Records:
        """One page of records, in the order of their ids."""
        body = _body(
            filter=filter, limit=limit, after=after, include=include, vector_format=vector_format
        )
        return Records(await self._read("list", body))

    async def scan(
        self, filter: Filter | None = None, *, include: Include | None = None, limit: int = 1000
    ) -> AsyncIterator[Record]:
        """The records of every page of `list`, fetched `limit` at a time."""
        after = None
        while True:
            page = await self.list(filter, limit=limit, after=after, include=include)
            for record in page:
                yield record
            if (after := page.next) is None:
                return

    async def count(self, filter: Filter | None = None) -> int:
        """The number of records that match."""
        return int((await self._post("count", _body(filter=filter)))["count"])

    async def facet(
        self, key: str, filter: Filter | None = None, *, limit: int | None = None
    ) -> builtins.list[FacetValue]:
        """The values of a metadata key among the matches, commonest first."""
        reply = await self._post("facet", _body(key=key, filter=filter, limit=limit))
        return each(FacetValue)(reply["values"])

    async def export(
        self, filter: Filter | None = None, *, vector_format: VectorFormat | None = None
    ) -> AsyncIterator[Record]:
        """Streams whole records from one view of the collection. `upsert` takes them back."""
        body = _body(filter=filter, vector_format=vector_format)
        chunks = self._session.download("POST", f"{self._path}/export", body)
        # httpx's own lines also end at U+2028 and the like, which a record's text may hold.
        rest = b""
        width = None
        async with aclosing(chunks):
            async for chunk in chunks:
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    record = json.loads(line)
                    width = await self._split_tokens([record], width)
                    yield read_record(record)

    async def tune(
        self,
        *,
        k: int | None = None,
        target: float | None = None,
        queries: Vectors | None = None,
        filter: Filter | None = None,
        apply: bool | None = None,
    ) -> TuneResult:
        """Calibrates against exact answers. `apply` makes `target` the collection's recall."""
        vectors = None
        if queries is not None:
            vectors = [encode_vector(query).decode() for query in matrix_rows(queries)]
        body = _body(k=k, target=target, queries=vectors, filter=filter, apply=apply)
        reply = await self._post("tune", body, timed=False)
        return read(TuneResult, reply, settings=each(TuneSetting), best=one(TuneSetting))

    async def compact(self) -> CollectionInfo:
        """Merges the collection into one segment without deleted records."""
        return read_info(await self._post("compact", None, timed=False))

    async def check(self, *, repair: bool | None = None) -> CheckResult:
        """Verifies every checksum. Damage is reported in the result, and not raised."""
        reply = await self._post("check", _body(repair=repair), timed=False)
        return read(CheckResult, reply, damaged=each(DamagedFile))

    async def snapshot(self, path: str | PathLike[str]) -> None:
        """Saves a consistent archive. The file appears, or is replaced, only once it is whole."""
        chunks = self._session.download("GET", f"{self._path}/snapshot")
        await _files.save(self._session.wire, chunks, Path(path))

    async def restore(self, path: str | PathLike[str]) -> CollectionInfo:
        """Creates the collection, which must be new, from a snapshot."""
        with open(path, "rb") as file:
            reply = await self._session.json(
                "PUT",
                f"{self._path}/snapshot",
                _files.chunks_of(self._session.wire, file),
                content_type="application/x-tar",
                timed=False,
                retry=False,
            )
        return read_info(reply)

    async def _read(self, route: str, body: bytes) -> dict[str, Any]:
        """Posts to a route whose reply has records."""
        reply = await self._post(route, body)
        width = None
        for result in reply.get("results", [reply]):
            width = await self._split_tokens(result.get("hits", result.get("records")), width)
        return reply

    async def _split_tokens(
        self, records: Iterable[dict[str, Any]], width: int | None
    ) -> int | None:
        """Cuts base64 token vectors into rows, asking for their `width` if it is not yet known."""
        for record in records:
            if isinstance(tokens := record.get("token_vectors"), str):
                width = width or (await self.info()).token_dimensions
                if not width:
                    raise WinnowError(f"{self.name} was replaced while it was read; try again")
                record["token_vectors"] = decode_tokens(tokens, width)
        return width

    async def _change(self, route: str, body: bytes, refresh: bool) -> dict[str, Any]:
        return await self._post(route, body, parameters={"refresh": refresh}, timed=False)

    async def _post(self, route: str, body: bytes | None, **how: Any) -> dict[str, Any]:
        return await self._session.json("POST", f"{self._path}/{route}", body, **how)


def _body(**fields: Any) -> bytes:
    return encode_object({name: value for name, value in fields.items() if value is not None})


def _parts(ids: Iterable[Id]) -> list[list[Id]]:
    """The ids in parts that one request can carry. No ids make one empty part."""
    every = list(several("ids", ids))
    return [every[i : i + IDS_PER_REQUEST] for i in range(0, len(every) or 1, IDS_PER_REQUEST)]
