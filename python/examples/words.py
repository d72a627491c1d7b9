"""Stands in for an embedding model, so that the examples run without downloading one."""

import re
import zlib

DIMENSIONS = 256


def embed(text: str) -> list[float]:
    """Counts words by their hash, so texts that share words get similar vectors."""
    vector = [0.0] * DIMENSIONS
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector
