"""The types of what callers pass."""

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
"""Any of "metadata", "text" and "vector"."""
Prefetch: TypeAlias = Literal["adaptive", "always", "never"]
VectorFormat: TypeAlias = Literal["array", "base64"]


class Fusion(TypedDict, total=False):
    """How a hybrid search weighs its two rankings, and how deep it reads them."""

    vector: float
    text: float
    constant: float
    depth: int


class SearchOptions(TypedDict, total=False):
    """The fields of a search besides its vector and `k`, named as in the HTTP interface."""

    id: Id | None
    text: str | None
    filter: Filter | None
    include: Include | None
    offset: int | None
    min_score: float | None
    group_by: str | None
    group_size: int | None
    diversity: float | None
    fusion: Fusion | None
    recall: float | None
    oversample: float | None
    ef: int | None
    exact: bool | None
    prefetch: Prefetch | None
    timeout_ms: int | None
    profile: bool | None
    vector_format: VectorFormat | None
