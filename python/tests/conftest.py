import asyncio
import inspect
from contextlib import closing
from uuid import uuid4

import pytest

from servers import KEY, Server
from winnow_client import AsyncClient, AsyncCollection, Client


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def name():
    """The name of a collection that does not exist yet."""
    return f"c-{uuid4().hex}"


class OnLoop:
    """Runs each call of an async client on an event loop, so that one test serves both clients."""

    def __init__(self, target, loop):
        self._target = target
        self._loop = loop

    def __getattr__(self, attribute):
        member = getattr(self._target, attribute)
        if not callable(member):
            return member
        return lambda *args, **kwargs: self._settled(member(*args, **kwargs))

    def _settled(self, value):
        if isinstance(value, AsyncCollection):
            return OnLoop(value, self._loop)
        if inspect.isasyncgen(value):
            return iter(lambda: self._loop.run_until_complete(anext(value, None)), None)
        return self._loop.run_until_complete(value)


@pytest.fixture(params=["blocking", "async"])
def connect(request, server):
    """Makes clients of each kind in turn, by default with the server's API key."""
    clients = []

    def make(url=server.url, key=KEY, **options):
        if request.param == "blocking":
            clients.append(Client(url, key, **options))
        else:
            clients.append(OnLoop(AsyncClient(url, key, **options), loop))
        return clients[-1]

    with closing(asyncio.new_event_loop()) as loop:
        yield make
        for client in clients:
            client.close()
        loop.run_until_complete(loop.shutdown_asyncgens())


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def docs(client, name):
    return client.collection(name)


@pytest.fixture
def drinks(docs):
    docs.upsert(
        ids=["tea", "coffee", "cocoa"],
        vectors=[[3, 4, 0], [1, 0, 0], [4, 3, 0]],
        texts=["Green tea", "Black coffee", "Hot cocoa"],
        metadata=[
            {"year": 2026, "tags": ["hot", "leaf"]},
            {"year": 2026, "tags": ["hot"]},
            {"year": 2019},
        ],
    )
    return docs
