"""What the server's replies become. Fields are named as in the HTTP interface."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from ._encoding import decode_vector

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

D = TypeVar("D", bound="DataclassInstance")


def read(kind: type[D], reply: Mapping[str, Any], **convert: Callable[[Any], Any]) -> D:
    """Fills a dataclass from a reply, skipping fields that only a newer server knows."""
    known = kind.__dataclass_fields__
    values = {name: value for name, value in reply.items() if name in known}
    for name, function in convert.items():
        if values.get(name) is not None:
            values[name] = function(values[name])
    return kind(**values)


def one(kind: type[D]) -> Callable[[Any], D]:
    return lambda reply: read(kind, reply)


def each(kind: type[D]) -> Callable[[Any], list[D]]:
    return lambda replies: [read(kind, reply) for reply in replies]


@dataclass(slots=True)
class Record:
    """A stored record. A part that it lacks, or that was not asked for, is None."""

    id: str
    vector: list[float] | None = field(default=None, repr=False)
    text: str | None = None
    metadata: dict[str, Any] | None = None
    token_vectors: list[list[float]] | None = field(default=None, repr=False)


def read_record(reply: Mapping[str, Any]) -> Record:
    return read(Record, reply, vector=decode_vector)


@dataclass(slots=True, kw_only=True)
class Hit(Record):
    """A record that a search found. Higher scores are better."""

    score: float
    vector_score: float | None = None
    text_score: float | None = None
    token_score: float | None = None
    boost_score: float | None = None


class Hits(list[Hit]):
    """A list of hits, best first, with the rest of the reply as attributes."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        super().__init__(read(Hit, hit, vector=decode_vector) for hit in reply["hits"])
        self.took_ms: float = reply["took_ms"]
        self.profile: dict[str, Any] | None = reply.get("profile")
        self.missing: list[str] = reply.get("missing", [])
        """After `rerank`, the ids that are not stored."""


class Records(list[Record]):
    """A list of records, with the rest of the reply as attributes."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        super().__init__(map(read_record, reply["records"]))
        self.missing: list[str] = reply.get("missing", [])
        """After `get`, the ids that are not stored."""
        self.next: str | None = reply.get("next")
        """After `list`, what to pass as `after` for the next page. None on the last page."""


@dataclass(frozen=True)
class LineError:
    """A refused record. `line` is its place in the whole input, counted from 1."""

    line: int
    detail: str
    id: str | None = None


@dataclass(frozen=True)
class BulkResult:
    """How far an `upsert` has come.

    The input's first `lines_applied` records are dealt with: on disk, or counted in `failed`.
    """

    upserted: int = 0
    updated: int = 0
    deleted: int = 0
    failed: int = 0
    lines_applied: int = 0
    errors: list[LineError] = field(default_factory=list)


@dataclass(frozen=True)
class ReplaceResult:
    deleted: int
    upserted: int


@dataclass(frozen=True)
class FacetValue:
    value: str | float | bool
    count: int


@dataclass(frozen=True)
class MeasuredRecall:
    """The outcome of the last calibration. `source` is "queries", "records" or "tune"."""

    k: int
    recall: float
    queries: int
    at: str
    source: str


@dataclass(frozen=True)
class CollectionInfo:
    """A collection's settings and sizes. A token with a filter is not told the sizes."""

    name: str
    dimensions: int
    metric: str
    bits: int
    count: int | None = None
    segments: int | None = None
    ram_bytes: int | None = None
    resident_bytes: int | None = None
    disk_bytes: int | None = None
    deleted: int | None = None
    log_bytes: int | None = None
    analyzer: str | None = None
    originals: str | None = None
    recall: float | None = None
    measured_recall: MeasuredRecall | None = None
    backoff: str | None = None
    awaiting_graph: int | None = None
    merges_blocked: bool | None = None
    token_dimensions: int | None = None


def read_info(reply: Mapping[str, Any]) -> CollectionInfo:
    return read(CollectionInfo, reply, measured_recall=one(MeasuredRecall))


class Collections(list[CollectionInfo]):
    """The collections in service, in name order."""

    def __init__(self, reply: Mapping[str, Any]) -> None:
        super().__init__(map(read_info, reply["collections"]))
        self.damaged: dict[str, str] = {c["name"]: c["detail"] for c in reply["damaged"]}
        """For each damaged collection, the reason. One that still serves is also in the list."""


@dataclass(frozen=True)
class TuneSetting:
    """One effort that `tune` tried. `oversample` and `ef` are a fixed depth that does as well."""

    margin: float
    gap: float
    oversample: float
    ef: int
    candidates: int
    recall: float
    recall_lower_bound: float
    pages_per_query: float
    p50_ms: float
    p99_ms: float


@dataclass(frozen=True)
class TuneResult:
    k: int
    target: float
    queries: int
    settings: list[TuneSetting]
    reached: bool
    applied: bool
    best: TuneSetting | None = None
    advice: str | None = None


@dataclass(frozen=True)
class DamagedFile:
    file: str
    detail: str


@dataclass(frozen=True)
class CheckResult:
    files: int
    damaged: list[DamagedFile]
    repaired: bool
    lost: int
    lost_ids: list[str] = field(default_factory=list)
    set_aside: str | None = None
    lost_unknown: bool = False
    """Whether part of the log is gone, so that recent writes beyond `lost` may be lost too."""


@dataclass(frozen=True)
class Token:
    token: str = field(repr=False)
    expires_at: str
