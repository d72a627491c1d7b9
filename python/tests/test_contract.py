"""The client against the server's OpenAPI file, so that neither gains a route or a field alone."""

import contextlib
import dataclasses
import inspect
import json
import re
import typing

import httpx
import pytest

import winnow_client
from winnow_client import (
    AsyncClient,
    AsyncCollection,
    Client,
    Collection,
    RerankOptions,
    SearchOptions,
)

FOR_BROWSERS = {("get", "/"), ("get", "/console/{file}"), ("get", "/collections/{name}/export")}


@pytest.fixture(scope="module")
def spec(server):
    with Client(server.url) as client:
        return client.openapi()


def public(kind):
    return {name: member for name, member in vars(kind).items() if not name.startswith("_")}


def resolved(spec, node):
    if "$ref" not in node:
        return node
    *_, section, name = node["$ref"].split("/")
    return spec["components"][section][name]


def documented(spec):
    """For each route, the names of its query parameters and of its body's fields."""
    routes = {}
    for path, item in spec["paths"].items():
        # A route without /collections/{name} is only a short form for the default collection.
        if "/collections/{name}" + path in spec["paths"]:
            continue
        for method in item.keys() - {"parameters"}:
            parameters = [resolved(spec, p) for p in item[method].get("parameters", [])]
            content = item[method].get("requestBody", {}).get("content", {})
            body = resolved(spec, content.get("application/json", {}).get("schema", {}))
            names = {p["name"] for p in parameters if p["in"] == "query"}
            routes[method, path] = names | set(body.get("properties", {}))
    return {route: names for route, names in routes.items() if route not in FOR_BROWSERS}


def sent(server, file):
    """The same for the requests that come of calling every method with every argument."""
    routes = {}

    def record(request):
        path = re.sub(r"^/aliases/.*", "/aliases/{alias}", request.url.path)
        names = routes.setdefault((request.method.lower(), path.replace("docs", "{name}")), set())
        names.update(request.url.params)
        if request.content and request.headers["Content-Type"] == "application/json":
            names.update(json.loads(request.content))
        return httpx.Response(400)

    values = {"vector": [1], "ids": [1], "collections": ["a"], "path": file, "records": None}
    values |= {name: [[1]] for name in ("vectors", "queries", "searches")}
    values |= {"token_vectors": [[]], "texts": None, "metadata": [{}], "request_bytes": 1}
    with Client(server.url, transport=httpx.MockTransport(record)) as client:
        for target in (client, client.collection("docs")):
            for name in public(type(target)).keys() - {"close", "collection"}:
                method = getattr(target, name)
                names = set(inspect.signature(method).parameters)
                if "options" in names:
                    options = RerankOptions if name == "rerank" else SearchOptions
                    names = names - {"options"} | set(typing.get_type_hints(options))
                with contextlib.suppress(winnow_client.ProblemError):
                    list(method(**{name: values.get(name, "x") for name in names}))
    return routes


def test_the_client_sends_every_route_and_field_and_no_others(server, spec, tmp_path):
    file = tmp_path / "snapshot.tar"
    file.touch()
    assert sent(server, file) == documented(spec)


@pytest.mark.parametrize(
    ("kind", "schema"),
    [
        ("BulkResult", "BulkResult"),
        ("CheckResult", "CheckResult"),
        ("CollectionInfo", "Collection"),
        ("Hit", "Hit"),
        ("LineError", "LineError"),
        ("MeasuredRecall", "MeasuredRecall"),
        ("Record", "Record"),
        ("TuneResult", "TuneResult"),
        ("TuneSetting", "TuneSetting"),
    ],
)
def test_a_result_has_every_field_of_its_reply_and_needs_no_optional_one(spec, kind, schema):
    fields = dataclasses.fields(getattr(winnow_client, kind))
    needed = {f.name for f in fields if f.default is f.default_factory is dataclasses.MISSING}
    assert {f.name for f in fields} >= set(spec["components"]["schemas"][schema]["properties"])
    assert needed <= set(spec["components"]["schemas"][schema]["required"])


def test_both_clients_have_the_same_methods():
    for blocking, waiting in ((Client, AsyncClient), (Collection, AsyncCollection)):
        assert public(blocking).keys() == public(waiting).keys()
    assert inspect.signature(Client) == inspect.signature(AsyncClient)
