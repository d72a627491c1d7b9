"""A client that was used before a fork, as under gunicorn's preload or multiprocessing."""

import multiprocessing

import httpx
import pytest

from servers import KEY
from winnow_client import Client

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_a_fork(function):
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    worker = context.Process(target=lambda: results.put(function()))
    worker.start()
    try:
        return results.get(timeout=60)
    finally:
        worker.kill()
        worker.join()


def test_a_forked_worker_has_connections_of_its_own(server):
    used = []

    def note(response):
        used.append(response.extensions["network_stream"].get_extra_info("client_addr"))

    with Client(server.url, KEY, event_hooks={"response": [note]}) as client:

        def connection_of_a_request():
            client.collections()
            return used[-1]

        parents = connection_of_a_request()
        assert in_a_fork(connection_of_a_request) != parents
        assert connection_of_a_request() == parents


def test_a_callers_transport_is_not_shared_once_it_has_connections(server):
    with Client(server.url, KEY, transport=httpx.HTTPTransport()) as client:

        def outcome():
            try:
                return client.health()
            except RuntimeError as error:
                return str(error)

        assert in_a_fork(outcome) is True
        assert client.health()
        assert "after the fork" in str(in_a_fork(outcome))
