"""Sends requests, repeats those that the server asks to have repeated, and raises the rest."""

import os
import random
import re
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import Any

import httpx

from ._errors import (
    NotFoundError,
    ProblemError,
    TransportError,
    WinnowError,
    describe,
    json_object,
    origin,
    problem,
)
from ._wire import Body, Wire

DEFAULT_URL = "http://127.0.0.1:7333"

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5.0


def path_of(kind: str, name: str) -> str:
    """The path of a collection or an alias. A name such as `..` would change the route."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise ValueError(
            f"{name!r} is not a valid name: use 1 to 64 of a-z, 0-9, _ and -,"
            " starting with a letter or a digit"
        )
    return f"/{kind}/{name}"


def is_busy(error: WinnowError) -> bool:
    """Whether the server, or a proxy before it, asks for the same request again later."""
    if not isinstance(error, ProblemError):
        return False
    return error.code in ("overloaded", "unavailable") or (
        not error.code and error.status in (429, 503)
    )


class Patience:
    """The pauses within one run of failures. They grow, and are never less than `Retry-After`."""

    def __init__(self, wire: Wire, seconds: float) -> None:
        self._wire = wire
        self._seconds = seconds
        self._deadline: float | None = None
        self._pause = _FIRST_PAUSE_SECONDS

    async def wait_or_raise(self, error: WinnowError) -> None:
        now = time.monotonic()
        if self._deadline is None:
            self._deadline = now + self._seconds
        asked = error.retry_after if isinstance(error, ProblemError) else None
        # The random part keeps clients that were refused together from coming back together.
        pause = (asked or 0) + random.uniform(self._pause / 2, self._pause)
        if now + pause > self._deadline:
            raise error
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        await self._wire.sleep(pause)


class Session:
    """One server, with the key and the connections to it."""

    def __init__(
        self,
        wire: Callable[..., Wire],
        url: str,
        key: str | None,
        timeout: float | None,
        retry_for: float,
        http_options: Mapping[str, Any],
    ) -> None:
        if not re.match(r"(?i)https?://[^/?#]+[^?#]*$", url):
            raise ValueError(f"the URL must be like {DEFAULT_URL}, with http:// or https://")
        self.url = httpx.URL(url)
        self._prefix = self.url.path.rstrip("/")
        self._retry_for = retry_for
        self._untimed = httpx.Timeout(timeout, read=None)
        self._headers = {"Content-Type": "application/json"}
        # A key that was read from a file ends with a newline.
        if key := (key or "").strip():
            if not (key.isascii() and key.isprintable()):
                raise ValueError("a key is made of printable ASCII characters")
            self._headers["Authorization"] = f"Bearer {key}"
        self._wire_type = wire
        self._http_options = {"timeout": timeout, **http_options}
        self._wire = self._new_wire()
        self._wire_pid: int | None = None

    @property
    def wire(self) -> Wire:
        """This process's connections.

        A forked process inherits its parent's sockets, and two readers of one socket would get each
        other's replies. So it leaves them to the parent and opens its own.
        """
        pid = os.getpid()
        if self._wire_pid not in (None, pid):
            if self._http_options.get("transport") or self._http_options.get("mounts"):
                raise RuntimeError(
                    "this client's transport holds connections of the process that forked this"
                    " one; make a new client, with a new transport, after the fork"
                )
            self._wire = self._new_wire()
        self._wire_pid = pid
        return self._wire

    def _new_wire(self) -> Wire:
        wire = self._wire_type(**self._http_options)
        wire.http.headers.update(self._headers)
        return wire

    def public_url(self) -> str:
        """The URL without any user or password, so that it may be logged or saved."""
        return origin(self.url) + self._prefix

    def patience(self) -> Patience:
        return Patience(self.wire, self._retry_for)

    async def json(self, method: str, path: str, body: Body = None, **how: Any) -> dict[str, Any]:
        """The JSON object that a request is answered with. It takes the options of `open`."""
        response = await self.whole(method, path, body, **how)
        reply = json_object(response)
        if reply is None:
            raise TransportError(f"this is not a Winnow server: {describe(response)}")
        return reply

    async def whole(self, method: str, path: str, body: Body = None, **how: Any) -> httpx.Response:
        return await self._read(await self.open(method, path, body, **how))

    async def download(
        self, method: str, path: str, body: Body = None
    ) -> AsyncGenerator[bytes, None]:
        """A reply of any length. One that is cut short raises, and never looks whole."""
        response = await self.open(method, path, body, timed=False)
        try:
            async for chunk in self.wire.chunks(response):
                yield chunk
        except httpx.RequestError as error:
            raise self._unreachable(error) from error
        finally:
            await self.wire.release(response)

    async def open(
        self,
        method: str,
        path: str,
        body: Body = None,
        *,
        parameters: Mapping[str, bool] | None = None,
        content_type: str | None = None,
        timed: bool = True,
        retry: bool = True,
    ) -> httpx.Response:
        """A successful reply, with its body still to be read.

        Work that grows with the collection is not `timed`, since no timeout would suit it. A body
        that is a stream can be sent only once, so it must come with `retry` off.
        """
        url = self.url.copy_with(path=self._prefix + path)
        options: dict[str, Any] = {} if timed else {"timeout": self._untimed}
        if parameters:
            options["params"] = parameters
        if content_type:
            options["headers"] = {"Content-Type": content_type}
        patience = self.patience()
        may_have_applied = False
        while True:
            try:
                response = await self.wire.send(method, url, body, **options)
            except httpx.RequestError as error:
                raise self._unreachable(error) from error
            if response.is_success:
                return response
            refusal = problem(await self._read(response))
            if method == "DELETE" and may_have_applied and isinstance(refusal, NotFoundError):
                return response  # The attempt whose reply was lost has removed it.
            if not (retry and is_busy(refusal)):
                raise refusal
            may_have_applied |= refusal.status == 503
            await patience.wait_or_raise(refusal)

    async def _read(self, response: httpx.Response) -> httpx.Response:
        try:
            await self.wire.read(response)
        except httpx.RequestError as error:
            raise self._unreachable(error) from error
        finally:
            await self.wire.release(response)
        return response

    def _unreachable(self, error: httpx.RequestError) -> TransportError:
        server, cause = origin(self.url), str(error) or type(error).__name__
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            return TransportError(
                f"cannot reach a Winnow server at {server}: {cause}."
                " Start one with `winnow serve`, or check the URL"
            )
        if isinstance(error, httpx.TimeoutException):
            return TransportError(f"no reply from {server} within the client's timeout")
        return TransportError(f"the connection to {server} broke: {cause}")
