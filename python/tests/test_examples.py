"""The examples, and the Python in the manual, run as they are written."""

import re
import runpy
import socket
import sys

import pytest

from servers import ROOT, Server

EXAMPLES = ROOT / "python" / "examples"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), keys=False) as server:
        yield server.url


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch, url):
    """Fails whatever looks up any address but the test's server, before it is reached."""
    resolve = socket.getaddrinfo

    def guarded(host, port, *args, **kwargs):
        if f"http://{host}:{port}" != url:
            pytest.fail(f"an example tried to reach {host}:{port}")
        return resolve(host, port, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.mark.parametrize("example", ["langchain_retrieval.py", "llama_index_retrieval.py"])
def test_a_retrieval_example_finds_the_answer(example, url, monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [example, url])
    runpy.run_path(str(EXAMPLES / example))
    assert capsys.readouterr().out == "Steep green tea for two minutes\n"


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "python/README.md"])
def test_an_example_prints_what_its_page_shows(page, url, capsys):
    block = r"((?:(?!```).)*)```\n"
    examples = re.findall(rf"(?s)```python\n{block}\n```text\n{block}", (ROOT / page).read_text())
    assert examples
    names = {}
    for code, output in examples:
        exec(code.replace("http://127.0.0.1:7333", url), names)
        assert capsys.readouterr().out == output
