"""Reads the records that a caller passes, as rows or as columns, one at a time."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping, Sized
from typing import Any, TypeAlias

from ._encoding import encode_object
from ._results import Record

Row: TypeAlias = Mapping[str, Any] | Record
Rows: TypeAlias = Iterable[Row] | AsyncIterable[Row]


def rows_of(
    records: Rows | None, ids: Any, vectors: Any, texts: Any, metadata: Any, tokens: Any
) -> AsyncIterator[Row]:
    """The records, once all that can be checked without reading them has been."""
    given = {"ids": ids, "vectors": vectors, "texts": texts, "metadata": metadata}
    given["token_vectors"] = tokens
    columns = {name: column for name, column in given.items() if column is not None}
    if records is not None:
        if columns:
            raise TypeError("pass either records, or ids and vectors, but not both")
        if isinstance(records, AsyncIterable):
            return aiter(records)
        return _as_async(_dicts(several("records", records)))
    if ids is None or (vectors is None and tokens is None):
        raise TypeError("pass either records, or both ids and vectors or token_vectors")

    for name, column in columns.items():
        several(name, column)
    lengths = {name: len(column) for name, column in columns.items() if isinstance(column, Sized)}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{length} {name}" for name, length in lengths.items())
        raise ValueError(f"the columns differ in length: {counts}")
    parts = {
        "id": ids,
        "vector": matrix_rows(vectors),
        "token_vectors": tokens,
        "text": texts,
        "metadata": None if metadata is None else _dicts(metadata),
    }
    return _as_async(_zipped({name: part for name, part in parts.items() if part is not None}))


def encode_row(row: Row) -> bytes:
    if isinstance(row, Record):
        fields = {"id": row.id, "vector": row.vector, "text": row.text, "metadata": row.metadata}
        row = (
            fields if row.token_vectors is None else {**fields, "token_vectors": row.token_vectors}
        )
    elif not isinstance(row, Mapping):
        raise TypeError(f"a record is a dict with an id and a vector, not {type(row).__name__}")
    return encode_object(row)


def several(name: str, values: Any) -> Iterable[Any]:
    """Refuses a lone string or dict, whose characters or keys would pass for the values."""
    if isinstance(values, str | bytes | Mapping):
        raise TypeError(f"{name} must be a list or the like, not one {type(values).__name__}")
    checked: Iterable[Any] = values
    return checked


def matrix_rows(vectors: Any) -> Iterable[Any]:
    rows: Iterable[Any] = vectors.to_numpy() if _is_data_frame(vectors) else vectors
    return rows


def _dicts(rows: Any) -> Iterator[Any]:
    if not _is_data_frame(rows):
        return iter(rows)
    names = list(rows.columns)
    return (dict(zip(names, row, strict=True)) for row in rows.itertuples(index=False, name=None))


def _is_data_frame(value: object) -> bool:
    """Iterating over a pandas DataFrame would give the names of its columns."""
    return hasattr(value, "itertuples")


def _zipped(columns: Mapping[str, Iterable[Any]]) -> Iterator[Row]:
    for values in zip(*columns.values(), strict=True):
        yield dict(zip(columns, values, strict=True))


async def _as_async(rows: Iterator[Row]) -> AsyncIterator[Row]:
    for row in rows:
        yield row
