"""Translates LlamaIndex's filters into Winnow's, with the meaning that its own store gives them.

The two differ in three ways. Winnow's conditions are met by any element of an array, while
LlamaIndex compares the whole value. To Winnow null means a missing key, while in LlamaIndex a node
without the key matches no comparison, not even a negative one. And Winnow cannot test an array's
order or a substring, so for those the candidates are read and the filter names the ids that pass.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from llama_index.core.vector_stores.types import (
    FilterCondition,
    FilterOperator,
    MetadataFilter,
    MetadataFilters,
)

from ._blocking import Collection

Condition: TypeAlias = dict[str, Any]

_NOTHING: Condition = {"$id": {"$in": []}}
_MAX_VALUES_PER_IN = 65_536
_RANGES = {
    FilterOperator.GT: "$gt",
    FilterOperator.GTE: "$gte",
    FilterOperator.LT: "$lt",
    FilterOperator.LTE: "$lte",
}


def translate(filters: MetadataFilters, records: Collection) -> Condition:
    """The result is empty if it holds no condition, as for an empty list of filters."""
    parts = [
        translate(part, records) if isinstance(part, MetadataFilters) else _compare(part, records)
        for part in filters.filters
    ]
    if not parts:
        return {}
    match filters.condition:
        case FilterCondition.AND | None:
            return {"$and": [part for part in parts if part]} if any(parts) else {}
        case FilterCondition.OR:
            return {"$or": parts} if all(parts) else {}
        case FilterCondition.NOT:
            return {"$not": {"$or": parts}} if all(parts) else _NOTHING
    raise ValueError(f"Winnow has no filter condition like {filters.condition!r}")


def _compare(filter: MetadataFilter, records: Collection) -> Condition:
    key, value = filter.key, filter.value
    if key.startswith("$"):
        raise ValueError(f"a Winnow filter cannot name the key {key!r}, which starts with $")
    given: list[Any] = value if isinstance(value, list) else [value]
    values = [each for each in given if not _is_missing(each)]
    exists = {key: {"$exists": True}}
    match filter.operator:
        case operator if operator in _RANGES:
            return {key: {_RANGES[operator]: value}}
        case FilterOperator.EQ:
            return _equal(key, value, records)
        case FilterOperator.NE:
            return {**exists, "$not": _equal(key, value, records)}
        case FilterOperator.IN:
            return _scalar(key, {"$in": values})
        case FilterOperator.NIN:
            return {**exists, "$not": _scalar(key, {"$in": values})}
        case FilterOperator.CONTAINS:
            return _contains(key, value, records)
        case FilterOperator.ANY:
            return {key: {"$in": values}}
        case FilterOperator.ALL if len(values) < len(given):
            return _NOTHING
        case FilterOperator.ALL:
            return {key: {"$all": values}} if values else exists
        case FilterOperator.IS_EMPTY:
            return {"$or": [{key: None}, _scalar(key, {"$eq": ""}), {key: {"$size": 0}}]}
    raise ValueError(
        f"Winnow has no filter operator like {filter.operator.value!r}, which is used on {key!r}"
    )


def _equal(key: str, value: Any, records: Collection) -> Condition:
    if not isinstance(value, list):
        return _NOTHING if _is_missing(value) else _scalar(key, {"$eq": value})
    if not value:
        return {key: {"$size": 0}}
    candidates = {key: {"$size": len(value), "$all": value}}
    return _passing(records, candidates, key, lambda stored: stored == value)


def _contains(key: str, value: Any, records: Collection) -> Condition:
    if _is_missing(value):
        return _NOTHING
    element = {key: {"$elemMatch": {"$eq": value}}}
    if not isinstance(value, str):
        return element
    strings = _scalar(key, {"$prefix": ""})
    substring = _passing(records, strings, key, lambda s: isinstance(s, str) and value in s)
    return {"$or": [element, substring]}


def _scalar(key: str, operators: Condition) -> Condition:
    """Matches a value that meets the operators itself, and not through an array's element."""
    return {key: {**operators, "$not": {"$elemMatch": operators}}}


def _passing(
    records: Collection, candidates: Condition, key: str, test: Callable[[Any], bool]
) -> Condition:
    found = records.scan(candidates, include=["metadata"])
    ids = [record.id for record in found if test((record.metadata or {}).get(key))]
    starts = range(0, len(ids) or 1, _MAX_VALUES_PER_IN)
    return {"$or": [{"$id": {"$in": ids[i : i + _MAX_VALUES_PER_IN]}} for i in starts]}


def _is_missing(value: object) -> bool:
    """Whether the value would be sent as null."""
    return value is None or (isinstance(value, float) and math.isnan(value))
