"""The only code that differs between the two clients: how to wait.

Everything else is written once, as coroutines that wait through a `Wire`. The blocking wire does
its waiting inside the call, so a coroutine that uses it never suspends, and `finish` runs it to the
end in one step. No event loop is involved, which is why the blocking client also works inside one,
as in a notebook.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any, Protocol, TypeAlias, TypeVar

import httpx

T = TypeVar("T")
Body: TypeAlias = bytes | AsyncIterator[bytes] | None


class Wire(Protocol):
    @property
    def http(self) -> httpx.Client | httpx.AsyncClient: ...

    async def send(self, method: str, url: httpx.URL, body: Body, **options: Any) -> httpx.Response:
        """Returns once the reply's headers are in. The caller must `release` the reply."""

    async def read(self, response: httpx.Response) -> None: ...

    def chunks(self, response: httpx.Response) -> AsyncIterator[bytes]: ...

    async def release(self, response: httpx.Response) -> None: ...

    async def sleep(self, seconds: float) -> None: ...

    async def call(self, blocking: Callable[..., T], *arguments: Any) -> T:
        """Calls a function that may wait for the disk."""

    async def close(self) -> None: ...


class AsyncWire:
    def __init__(self, **options: Any) -> None:
        self.http = httpx.AsyncClient(**options)

    async def send(self, method: str, url: httpx.URL, body: Body, **options: Any) -> httpx.Response:
        request = self.http.build_request(method, url, content=body, **options)
        return await self.http.send(request, stream=True)

    async def read(self, response: httpx.Response) -> None:
        await response.aread()

    def chunks(self, response: httpx.Response) -> AsyncIterator[bytes]:
        return response.aiter_bytes()

    async def release(self, response: httpx.Response) -> None:
        await response.aclose()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def call(self, blocking: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.to_thread(blocking, *arguments)

    async def close(self) -> None:
        await self.http.aclose()


class BlockingWire:
    def __init__(self, **options: Any) -> None:
        self.http = httpx.Client(**options)

    async def send(self, method: str, url: httpx.URL, body: Body, **options: Any) -> httpx.Response:
        content = body if body is None or isinstance(body, bytes) else iterate(body)
        request = self.http.build_request(method, url, content=content, **options)
        return self.http.send(request, stream=True)

    async def read(self, response: httpx.Response) -> None:
        response.read()

    async def chunks(self, response: httpx.Response) -> AsyncIterator[bytes]:
        for chunk in response.iter_bytes():
            yield chunk

    async def release(self, response: httpx.Response) -> None:
        response.close()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def call(self, blocking: Callable[..., T], *arguments: Any) -> T:
        return blocking(*arguments)

    async def close(self) -> None:
        self.http.close()


def finish(step: Awaitable[T]) -> T:
    """The result of an awaitable that never suspends."""
    running = step.__await__()
    try:
        next(running)
    except StopIteration as done:
        result: T = done.value
        return result
    running.close()
    raise TypeError("Client cannot wait for an async iterable; use AsyncClient")


def iterate(items: AsyncIterator[T]) -> Iterator[T]:
    """The items of an async iterator that never suspends."""
    try:
        while True:
            yield finish(items.__anext__())
    except StopAsyncIteration:
        return
    finally:
        if close := getattr(items, "aclose", None):
            finish(close())
