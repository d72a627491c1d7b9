"""The routes of a server as a whole."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from types import EllipsisType
from typing import Any, Literal

from ._collection import AsyncCollection
from ._encoding import encode_json
from ._errors import ProblemError, TransportError
from ._options import Filter
from ._results import Collections, Token, read
from ._rows import several
from ._session import DEFAULT_URL, Session, path_of
from ._wire import AsyncWire, Wire


class AsyncClient:
    """The connections to one server, for the tasks of one asyncio event loop.

    `key` is an API key, a read key or a token. `timeout` is the seconds to wait for a connection or
    a reply, except one whose work grows with the collection. `retry_for` is the seconds for which
    a request is repeated while the server asks for that. Any other option, such as `verify` or
    `limits`, goes to httpx.
    """

    _wire: Callable[..., Wire] = AsyncWire

    def __init__(
        self,
        url: str = DEFAULT_URL,
        key: str | None = None,
        *,
        timeout: float | None = 60.0,
        retry_for: float = 30.0,
        **http_options: Any,
    ) -> None:
        self._session = Session(self._wire, url, key, timeout, retry_for, http_options)
        self.url = self._session.public_url()

    def collection(self, name: str = "default") -> AsyncCollection:
        """The collection or alias of that name. This sends no request."""
        return AsyncCollection(self._session, name)

    async def collections(self) -> Collections:
        """The collections that the key may see."""
        return Collections(await self._session.json("GET", "/collections"))

    async def aliases(self) -> dict[str, str]:
        """For each alias, its collection."""
        reply = await self._session.json("GET", "/aliases")
        return {entry["alias"]: entry["collection"] for entry in reply["aliases"]}

    async def set_alias(self, alias: str, collection: str) -> None:
        """Creates an alias, or switches it at once."""
        body = encode_json({"collection": collection})
        await self._session.json("PUT", path_of("aliases", alias), body)

    async def delete_alias(self, alias: str) -> None:
        """Removes an alias, and leaves its collection."""
        await self._session.json("DELETE", path_of("aliases", alias))

    async def create_token(
        self,
        collections: Iterable[str] | None = None,
        *,
        access: Literal["read", "write", "metrics"] = "read",
        filter: Filter | EllipsisType = ...,
        expires_in: int | None = None,
    ) -> Token:
        """A token for some collections, and with `filter` for only some of their records.

        A `filter` that is None or empty is refused, since a slip would open every record.
        """
        if not filter:
            raise ValueError(
                f"a token's filter must restrict, but is {filter!r};"
                " leave the argument out for a token that sees every record"
            )
        names = None if collections is None else list(several("collections", collections))
        body = {"collections": names, "access": access, "expires_in": expires_in}
        given = body if filter is ... else {**body, "filter": filter}
        return read(Token, await self._session.json("POST", "/tokens", encode_json(given)))

    async def health(self) -> bool:
        """Whether the server answers, even if it is still recovering."""
        return await self._probe("/health")

    async def ready(self) -> bool:
        """Whether the server has recovered its collections and takes requests."""
        return await self._probe("/ready")

    async def backup_status(self) -> dict[str, Any]:
        """The server's `role` in a continuous backup, its `lag_seconds` and its `last_error`."""
        reply: dict[str, Any] = await self._session.json("GET", "/backup")
        return reply

    async def metrics(self) -> str:
        """The server's metrics, as Prometheus text."""
        return (await self._session.whole("GET", "/metrics")).text

    async def openapi(self) -> dict[str, Any]:
        """The server's description of its HTTP interface."""
        return await self._session.json("GET", "/openapi.json")

    async def close(self) -> None:
        """Closes the connections."""
        await self._session.wire.close()

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _probe(self, path: str) -> bool:
        try:
            await self._session.json("GET", path, retry=False)
        except TransportError:
            return False
        except ProblemError as error:
            if error.status < 500:
                raise
            return False
        return True
