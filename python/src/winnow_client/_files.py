"""Moves snapshots between the server and local files."""

import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from ._wire import Wire

_CHUNK_BYTES = 1 << 20


async def save(wire: Wire, chunks: AsyncGenerator[bytes, None], path: Path) -> None:
    """Writes a file that appears only once it is whole and on disk."""
    partial = path.with_name(f"{path.name}.{uuid4().hex[:8]}.partial")
    try:
        with partial.open("xb") as file:
            async with aclosing(chunks):
                async for chunk in chunks:
                    await wire.call(file.write, chunk)
            file.flush()
            await wire.call(os.fsync, file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


async def chunks_of(wire: Wire, file: BinaryIO) -> AsyncIterator[bytes]:
    while chunk := await wire.call(file.read, _CHUNK_BYTES):
        yield chunk
