"""Sends any number of records to `bulk`, in order and in bounded memory.

    records ──encode──► unconfirmed lines ──stream──► server
                                ▲                        │
                                └───── lines_applied ────┘

A request's body is encoded while it is sent, so the server indexes one part while Python prepares
the next, with no threads and no reordering. Lines are kept until a reply confirms them. That
allows resuming, and it is why a request ends after so many bytes.
"""

import json
import time
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any

import httpx

from ._errors import ProblemError, RecordsRefusedError, TransportError, WinnowError
from ._results import BulkResult, LineError, each, read
from ._rows import Row, encode_row
from ._session import Session, is_busy

REQUEST_SECONDS = 3.0
"""Ends a request that a slow source feeds, so that its records are confirmed as it goes."""
CHUNK_BYTES = 256 << 10
MAX_ERRORS = 10_000


class Upload:
    """One call of `upsert`."""

    def __init__(
        self,
        session: Session,
        path: str,
        rows: AsyncIterator[Row],
        progress: Callable[[BulkResult], object] | None,
        request_bytes: int,
    ) -> None:
        self._session = session
        self._path = path
        self._rows = rows
        self._progress = progress
        self._request_bytes = request_bytes
        self._result = BulkResult()
        self._unconfirmed: list[bytes] = []
        self._unencodable: list[LineError] = []
        self._ended = False
        self._source_failure: Exception | None = None
        self._reached_server = False

    async def run(self, refresh: bool) -> BulkResult:
        try:
            await self._send_all(refresh)
        except WinnowError as error:
            error.result = self._result
            raise
        if self._source_failure:
            raise self._source_failure
        if self._result.failed:
            raise _refusal(self._result)
        return self._result

    async def _send_all(self, refresh: bool) -> None:
        # The first request is usually the only one. Later ones leave the refresh to the end.
        requests = 0
        failure = None
        patience = self._session.patience()
        while self._unconfirmed or await self._take():
            before = self._result.lines_applied
            # A repeat does not wait for new records, since a slow source may be what failed it.
            body = self._body(0 if failure else REQUEST_SECONDS)
            failure = await self._send(body, refresh and requests == 0)
            requests += 1
            if self._result.lines_applied > before:
                patience = self._session.patience()
                if self._progress:
                    self._progress(self._result)
            if failure:
                if not self._may_pass(failure):
                    raise failure
                await patience.wait_or_raise(failure)
                _blank_updates_of_deleted(self._unconfirmed)
        stored = self._result.upserted + self._result.updated + self._result.deleted
        if refresh and requests > 1 and stored:
            await self._session.json("POST", f"{self._path}/refresh", timed=False)

    async def _send(self, body: AsyncIterator[bytes], refresh: bool) -> WinnowError | None:
        """Makes one request, and returns what cut it short."""
        try:
            self._confirm(
                await self._session.json(
                    "POST",
                    f"{self._path}/bulk",
                    body,
                    parameters={"refresh": refresh},
                    content_type="application/x-ndjson",
                    retry=False,
                )
            )
        except ProblemError as error:
            if "lines_applied" in error.document:
                self._confirm(error.document)
            return None if error.code == "lines_refused" else error
        except TransportError as error:
            return error
        return None

    def _may_pass(self, failure: WinnowError) -> bool:
        if isinstance(failure, ProblemError):
            return is_busy(failure) or failure.status in (408, 502, 504)
        # A server that never answered is more likely a wrong URL than a restart.
        return self._reached_server or isinstance(
            failure.__cause__, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError
        )

    async def _body(self, seconds: float) -> AsyncIterator[bytes]:
        """The unconfirmed lines, and then new ones until the request is full or time is up."""
        lines = self._unconfirmed
        deadline = time.monotonic() + seconds
        sent = joined = size = size_sent = 0
        while joined < len(lines) or (
            size < self._request_bytes and time.monotonic() < deadline and await self._take()
        ):
            size += len(lines[joined])
            joined += 1
            if size - size_sent >= CHUNK_BYTES:
                yield b"".join(lines[sent:joined])
                sent, size_sent = joined, size
        if sent < joined:
            yield b"".join(lines[sent:])

    async def _take(self) -> bool:
        """Adds the next record to the unconfirmed lines, if there is one."""
        if self._ended:
            return False
        try:
            row = await anext(self._rows)
        except StopAsyncIteration:
            self._ended = True
            return False
        except Exception as error:
            # Raised once the records before it are stored, so that the caller knows what is.
            self._ended, self._source_failure = True, error
            return False
        try:
            self._unconfirmed.append(encode_row(row) + b"\n")
        except (TypeError, ValueError, RecursionError) as error:
            # A blank line in its place keeps the server's line numbers in step with the input.
            self._unconfirmed.append(b"\n")
            line = self._result.lines_applied + len(self._unconfirmed)
            self._unencodable.append(LineError(line, str(error), _id_of(row)))
        return True

    def _confirm(self, reply: Mapping[str, Any]) -> None:
        self._reached_server = True
        old, new = self._result, read(BulkResult, reply, errors=each(LineError))
        del self._unconfirmed[: new.lines_applied]
        applied = old.lines_applied + new.lines_applied
        ours = [error for error in self._unencodable if error.line <= applied]
        del self._unencodable[: len(ours)]
        theirs = [LineError(old.lines_applied + e.line, e.detail, e.id) for e in new.errors]
        self._result = BulkResult(
            upserted=old.upserted + new.upserted,
            updated=old.updated + new.updated,
            deleted=old.deleted + new.deleted,
            failed=old.failed + new.failed + len(ours),
            lines_applied=applied,
            errors=(old.errors + sorted(ours + theirs, key=lambda e: e.line))[:MAX_ERRORS],
        )


def _blank_updates_of_deleted(lines: list[bytes]) -> None:
    """Makes lines safe to send again, when the server may have applied them already.

    An update of a record that a later line deletes would be refused the second time, as the record
    is gone. It has no lasting effect, so a blank line takes its place and keeps the numbering.
    """
    deleted: set[str] = set()
    for i in reversed(range(len(lines))):
        if b'"op":' in lines[i]:
            fields = {k: v for k, v in json.loads(lines[i]).items() if v is not None}
            if fields.get("op") == "delete" and fields.keys() == {"op", "id"}:
                deleted.add(str(fields["id"]))
            elif fields.get("op") == "update" and str(fields.get("id")) in deleted:
                lines[i] = b"\n"


def _id_of(row: object) -> str | None:
    found = row.get("id") if isinstance(row, Mapping) else getattr(row, "id", None)
    return None if found is None else str(found)


def _refusal(result: BulkResult) -> RecordsRefusedError:
    first = result.errors[0]
    named = "" if first.id is None else f" (id {first.id!r})"
    error = RecordsRefusedError(
        f"{result.failed} of {result.lines_applied} records were refused, and the others applied."
        f" The first is number {first.line}{named}: {first.detail}",
        status=422,
        code="lines_refused",
    )
    error.result = result
    return error
