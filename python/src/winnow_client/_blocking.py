"""The blocking client: the async one's methods, run on a wire that never suspends."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from ._client import AsyncClient
from ._collection import AsyncCollection
from ._session import DEFAULT_URL
from ._wire import BlockingWire, finish, iterate

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[Any, P], Awaitable[T]],
) -> Callable[Concatenate[Any, P], T]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return finish(method(self._inner, *args, **kwargs))

    return call


def _iterating(
    method: Callable[Concatenate[Any, P], AsyncIterator[T]],
) -> Callable[Concatenate[Any, P], Iterator[T]]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        return iterate(method(self._inner, *args, **kwargs))

    return call


class _OnBlockingWire(AsyncClient):
    _wire = BlockingWire


class Collection:
    """A collection, or an alias of one, which need not exist yet. Arguments of None are omitted."""

    def __init__(self, inner: AsyncCollection) -> None:
        self.name = inner.name
        self._inner = inner

    create = _blocking(AsyncCollection.create)
    configure = _blocking(AsyncCollection.configure)
    info = _blocking(AsyncCollection.info)
    drop = _blocking(AsyncCollection.drop)
    upsert = _blocking(AsyncCollection.upsert)
    replace = _blocking(AsyncCollection.replace)
    update = _blocking(AsyncCollection.update)
    delete = _blocking(AsyncCollection.delete)
    refresh = _blocking(AsyncCollection.refresh)
    search = _blocking(AsyncCollection.search)
    search_batch = _blocking(AsyncCollection.search_batch)
    rerank = _blocking(AsyncCollection.rerank)
    get = _blocking(AsyncCollection.get)
    list = _blocking(AsyncCollection.list)
    scan = _iterating(AsyncCollection.scan)
    count = _blocking(AsyncCollection.count)
    facet = _blocking(AsyncCollection.facet)
    export = _iterating(AsyncCollection.export)
    tune = _blocking(AsyncCollection.tune)
    compact = _blocking(AsyncCollection.compact)
    check = _blocking(AsyncCollection.check)
    snapshot = _blocking(AsyncCollection.snapshot)
    restore = _blocking(AsyncCollection.restore)


class Client:
    """The connections to one server, which threads may share. It takes `AsyncClient`'s options."""

    def __init__(
        self,
        url: str = DEFAULT_URL,
        key: str | None = None,
        *,
        timeout: float | None = 60.0,
        retry_for: float = 30.0,
        **http_options: Any,
    ) -> None:
        self._inner = _OnBlockingWire(
            url, key, timeout=timeout, retry_for=retry_for, **http_options
        )
        self.url = self._inner.url

    def collection(self, name: str = "default") -> Collection:
        """The collection or alias of that name. This sends no request."""
        return Collection(self._inner.collection(name))

    collections = _blocking(AsyncClient.collections)
    aliases = _blocking(AsyncClient.aliases)
    set_alias = _blocking(AsyncClient.set_alias)
    delete_alias = _blocking(AsyncClient.delete_alias)
    create_token = _blocking(AsyncClient.create_token)
    health = _blocking(AsyncClient.health)
    ready = _blocking(AsyncClient.ready)
    backup_status = _blocking(AsyncClient.backup_status)
    metrics = _blocking(AsyncClient.metrics)
    openapi = _blocking(AsyncClient.openapi)
    close = _blocking(AsyncClient.close)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
