"""The exceptions, and how the server's problem documents become them."""

from collections.abc import Mapping
from typing import Any

import httpx

from ._results import BulkResult, LineError


class WinnowError(Exception):
    """Any failure that comes from the server or from the way to it."""

    result: BulkResult | None = None
    """If this ended an `upsert`, how far that came."""


class TransportError(WinnowError, ConnectionError):
    """No whole reply came from a Winnow server. A write may or may not have been applied."""


class ProblemError(WinnowError):
    """The server's refusal. `code` is empty if something else, such as a proxy, answered."""

    def __init__(
        self,
        detail: str,
        status: int = 0,
        code: str = "",
        retry_after: float | None = None,
        document: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.status = status
        self.code = code
        self.retry_after = retry_after
        self.document = document or {}


class InvalidRequestError(ProblemError, ValueError):
    """A bad field, value, filter or archive."""


class UnauthorizedError(ProblemError):
    """The key or token is missing, wrong or expired."""


class ForbiddenError(ProblemError):
    """The key or token does not allow this."""


class NotFoundError(ProblemError):
    """There is no such collection, alias or record."""


class ConflictError(ProblemError):
    """The name is taken, or the collection has other settings or an alias."""


class TooLargeError(ProblemError):
    """The request is over one of the server's limits."""


class RecordsRefusedError(ProblemError, ValueError):
    """An `upsert` stored every record except `result.failed` of them."""

    result: BulkResult

    @property
    def errors(self) -> list[LineError]:
        """The refused records and the reasons. A long run of refusals is listed only in part."""
        return self.result.errors


class OverloadedError(ProblemError):
    """The server had too much to do for longer than `retry_for`."""


class UnavailableError(ProblemError):
    """The server was starting, stopping or failing to write for longer than `retry_for`."""


class DamagedError(ProblemError):
    """The collection's files fail their checks."""


class SearchTimeoutError(ProblemError, TimeoutError):
    """The search took longer than its `timeout_ms`."""


class DiskFullError(ProblemError):
    """There is no room to write. Searches go on."""


_BY_CODE: dict[str, type[ProblemError]] = {
    "invalid_request": InvalidRequestError,
    "unauthorized": UnauthorizedError,
    "forbidden": ForbiddenError,
    "not_found": NotFoundError,
    "conflict": ConflictError,
    "read_only": ConflictError,
    "too_large": TooLargeError,
    "overloaded": OverloadedError,
    "unavailable": UnavailableError,
    "damaged": DamagedError,
    "timeout": SearchTimeoutError,
    "disk_full": DiskFullError,
}


def problem(response: httpx.Response) -> ProblemError:
    """The exception for a reply that is not a success, and whose body has been read."""
    document = json_object(response) or {}
    code = str(document.get("code", ""))
    detail = str(document["detail"]) if code and "detail" in document else describe(response)
    seconds = response.headers.get("Retry-After", "")
    retry_after = float(seconds) if seconds.isdecimal() else None
    kind = _BY_CODE.get(code, ProblemError)
    return kind(detail, response.status_code, code, retry_after, document)


def json_object(response: httpx.Response) -> dict[str, Any] | None:
    try:
        document = response.json()
    except ValueError:
        return None
    return document if isinstance(document, dict) else None


def describe(response: httpx.Response) -> str:
    """Says what came back, for a reply that is not Winnow's."""
    return f"{origin(response.url)} answered {response.status_code}: {response.text[:200]!r}"


def origin(url: httpx.URL) -> str:
    """The server's address, without any password that the URL holds."""
    return f"{url.scheme}://{url.netloc.decode()}"
