"""The types of what callers pass."""

import datetime
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict


class Array(Protocol):
    """Anything that NumPy can read, such as its own arrays, a pandas Series or a tensor."""

    def __array__(self) -> Any: ...


Vector: TypeAlias = Sequence[float] | Array
Vectors: TypeAlias = Iterable[Vector] | Array
Id: TypeAlias = str | int
Filter: TypeAlias = Mapping[str, Any]
Include: TypeAlias = Sequence[str]
"""Any of "metadata", "text", "vector" and "token_vectors"."""
Prefetch: TypeAlias = Literal["adaptive", "always", "never"]
VectorFormat: TypeAlias = Literal["array", "base64"]


class Fusion(TypedDict, total=False):
    """How a hybrid search joins its two scores. A `constant` implies the method "rank"."""

    method: Literal["score", "rank"]
    vector: float
    text: float
    constant: float
    depth: int


class Boost(TypedDict, total=False):
    """A term of the score: a `weight`, and a `filter` or a `key` with `half_life` or `pivot`."""

    weight: float
    filter: Filter
    key: str
    half_life: str | float
    origin: str | float | datetime.date
    pivot: float


class RerankOptions(TypedDict, total=False):
    """The fields of a rerank besides its vector, ids and `k`, named as in the HTTP interface."""

    id: Id | None
    text: str | None
    token_vectors: Vectors | None
    token_depth: int | None
    recall: float | None
    filter: Filter | None
    boost: Sequence[Boost] | None
    include: Include | None
    offset: int | None
    min_score: float | None
    group_by: str | None
    group_size: int | None
    diversity: float | None
    fusion: Fusion | None
    prefetch: Prefetch | None
    timeout_ms: int | None
    profile: bool | None
    vector_format: VectorFormat | None


class SearchOptions(RerankOptions, total=False):
    """Those of a search, which also says how hard to look for its candidates."""

    oversample: float | None
    ef: int | None
    exact: bool | None
