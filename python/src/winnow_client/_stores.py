"""What the LangChain and LlamaIndex stores share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from ._blocking import Client
from ._errors import NotFoundError


def client_for(url: str, key: str | None, client: Client | None) -> Client:
    """Refuses a key beside a client, since the client's own key might open more than that one."""
    if client and key:
        raise ValueError("pass either key or client, which has its own key, but not both")
    return client or Client(url, key)


@contextmanager
def missing_is_empty() -> Iterator[None]:
    """The frameworks expect a new store to be empty. The warning shows up a misspelt name."""
    try:
        yield
    except NotFoundError as error:
        warnings.warn(f"the store is taken to be empty: {error.detail}", stacklevel=3)
