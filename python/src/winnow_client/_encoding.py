"""Turns Python's, NumPy's and pandas' values into what the server reads, and vectors back.

NumPy and pandas are optional. A value can be of their types only once they are imported, so they
are looked up in `sys.modules`.
"""

import datetime
import enum
import json
import math
import struct
import sys
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID


def encode_vector(vector: object) -> bytes:
    """The base64 of a vector's little-endian float32."""
    if hasattr(vector, "__array__"):
        import numpy

        array = numpy.asarray(vector)
        # Models return a single embedding as a matrix of one row.
        if array.ndim != 1 and array.shape[:-1] != (1,):
            raise ValueError(f"a vector has one axis, but this array's shape is {array.shape}")
        if array.dtype.kind in "fiub":
            return b2a_base64(array.astype("<f4", copy=False).tobytes(), newline=False)
        vector = array.ravel().tolist()
    if not isinstance(vector, Sequence) or isinstance(vector, str | bytes | bytearray):
        raise TypeError(f"a vector is a list or an array of numbers, not {type(vector).__name__}")
    try:
        return b2a_base64(struct.pack(f"<{len(vector)}f", *vector), newline=False)
    except (struct.error, OverflowError) as error:
        raise ValueError(f"a vector holds only numbers that fit float32: {error}") from None


def encode_tokens(rows: Any) -> list[str]:
    """Row by row, since one string for them all would not let the server check their length."""
    if hasattr(rows, "__array__"):
        import numpy

        rows = numpy.asarray(rows)
        # Models return one text's tokens as a batch of one.
        rows = rows[0] if rows.ndim == 3 and len(rows) == 1 else rows
        if rows.ndim != 2 and rows.dtype.kind != "O" and rows.shape != (0,):
            raise ValueError(f"token vectors have two axes, but this array's shape is {rows.shape}")
    return [row if isinstance(row, str) else encode_vector(row).decode() for row in rows]


def decode_tokens(base64: str, dimensions: int) -> list[list[float]]:
    values = decode_vector(base64)
    return [values[i : i + dimensions] for i in range(0, len(values), dimensions)]


def decode_vector(vector: str | list[float]) -> list[float]:
    if isinstance(vector, list):
        return vector
    raw = a2b_base64(vector)
    return list(struct.unpack(f"<{len(raw) // 4}f", raw))


def encode_json(value: object) -> bytes:
    """UTF-8 JSON, in which NaN and the other spellings of a missing value are null."""
    try:
        return _ENCODER.encode(value).encode()
    except (TypeError, ValueError):
        # The encoder has no hook for NaN or for keys. Walking the value first is several times
        # slower, so that is left to the values that need it.
        return _ENCODER.encode(_cleaned(value)).encode()


def encode_object(fields: Mapping[str, Any]) -> bytes:
    """A record or a search as JSON. Its vectors are sent as base64, which they may be already."""
    tokens = fields.get("token_vectors")
    if tokens is not None and not isinstance(tokens, str):
        fields = {**fields, "token_vectors": encode_tokens(tokens)}
    vector = fields.get("vector")
    if vector is None or isinstance(vector, str):
        return encode_json(fields)
    rest = encode_json({name: value for name, value in fields.items() if name != "vector"})
    # Base64 needs no escaping, and the encoder would spend most of a record's time looking.
    return b'{"vector":"%b"%b%b' % (encode_vector(vector), b"" if rest == b"{}" else b",", rest[1:])


def _plain(value: Any) -> Any:
    """The nearest JSON value to one of a type that JSON lacks."""
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if numpy:
        if isinstance(value, numpy.datetime64 | numpy.timedelta64) and numpy.isnat(value):
            return None
        if isinstance(value, numpy.datetime64):
            return str(value)
        if isinstance(value, numpy.floating):
            # By way of its digits, so that float32's 0.1 is stored as 0.1 and a filter finds it.
            return float(str(value))
        if isinstance(value, numpy.generic) and value.dtype.kind in "iub":
            return value.item()
        if isinstance(value, numpy.ndarray):
            return list(value) if value.ndim else value[()]
    match value:
        case datetime.date() | datetime.time():
            return value.isoformat()
        case Decimal():
            return int(value) if value.is_finite() and value == int(value) else float(value)
        case UUID() | PurePath():
            return str(value)
        case enum.Enum():
            return value.value
        case Mapping():
            return dict(value)
        case Set() | range():
            return list(value)
    raise TypeError(f"JSON has no value of type {type(value).__name__}; convert it first")


def _cleaned(value: Any) -> Any:
    match value:
        case float() if math.isinf(value):
            raise ValueError("JSON has no infinite number; store None or a large number instead")
        case float() if math.isnan(value):
            return None
        case None | str() | int() | float():
            return value
        case dict():
            return {_cleaned(key): _cleaned(item) for key, item in value.items()}
        case list() | tuple():
            return [_cleaned(item) for item in value]
    return _cleaned(_plain(value))


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
)
