"""Translates LlamaIndex's filters into Winnow's, with the meaning that its own store gives them."""

from typing import Any

from llama_index.core.vector_stores.types import (
    FilterCondition,
    FilterOperator,
    MetadataFilter,
    MetadataFilters,
)

_SAME = {
    FilterOperator.EQ: "$eq",
    FilterOperator.GT: "$gt",
    FilterOperator.GTE: "$gte",
    FilterOperator.LT: "$lt",
    FilterOperator.LTE: "$lte",
    # A condition on an array is met by any of its elements.
    FilterOperator.CONTAINS: "$eq",
}


def translate(filters: MetadataFilters) -> dict[str, Any]:
    """An empty list of filters matches every record, whatever its condition."""
    parts = [
        translate(part) if isinstance(part, MetadataFilters) else _comparison(part)
        for part in filters.filters
    ]
    if not parts:
        return {}
    match filters.condition:
        case FilterCondition.AND | None:
            return {"$and": parts}
        case FilterCondition.OR:
            return {"$or": parts}
        case FilterCondition.NOT:
            return {"$not": {"$or": parts}}
    raise ValueError(f"Winnow has no filter condition like {filters.condition!r}")


def _comparison(filter: MetadataFilter) -> dict[str, Any]:
    key, value = filter.key, filter.value
    if key.startswith("$"):
        raise ValueError(f"a Winnow filter cannot name the key {key!r}, which starts with $")
    values = value if isinstance(value, list) else [value]
    match filter.operator:
        case operator if operator in _SAME:
            return {key: {_SAME[operator]: value}}
        case FilterOperator.IN | FilterOperator.ANY:
            return {key: {"$in": values}}
        # In LlamaIndex a node without the key matches no comparison, not even a negative one.
        case FilterOperator.NE:
            return {key: {"$exists": True, "$ne": value}}
        case FilterOperator.NIN:
            return {key: {"$exists": True, "$nin": values}}
        case FilterOperator.ALL:
            return {key: {"$all": values} if values else {"$exists": True}}
        case FilterOperator.IS_EMPTY:
            return {"$or": [{key: None}, {key: ""}, {key: {"$size": 0}}]}
    raise ValueError(
        f"Winnow has no filter operator like {filter.operator.value!r}, which is used on {key!r}"
    )
