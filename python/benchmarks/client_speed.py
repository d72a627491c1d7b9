"""Compares the client's loading with `winnow load`, and its searches with bare httpx calls.

    PYTHONPATH=python/src python python/benchmarks/client_speed.py

It starts a server of its own on a free loopback port, and needs NumPy. The rivals take turns, so
that a change in the machine's speed meets both.
"""

import argparse
import base64
import json
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import numpy

from winnow_client import Client


def seconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def compare_loading(winnow: list[str], url: str, file: Path, rounds: int) -> None:
    collection = Client(url).collection("loaded")
    vectors = numpy.load(file, mmap_mode="r")
    load = [*winnow, "load", "--url", url, "--collection", collection.name]

    def command(source: Path) -> None:
        subprocess.run([*load, str(source)], check=True, capture_output=True)

    def timed(expected: int, work: Callable[[], object]) -> float:
        taken = seconds(work)
        if collection.count() != expected:
            raise SystemExit("a load stored the wrong number of records")
        collection.drop()
        return taken

    # The time to load one row is the command's start-up, which is no part of its rate.
    one_row = file.with_name("one.npy")
    numpy.save(one_row, vectors[:1])
    rows = len(vectors)
    turns = [
        (
            timed(rows, lambda: command(file)) - timed(1, lambda: command(one_row)),
            timed(rows, lambda: collection.upsert(ids=range(rows), vectors=vectors)),
        )
        for _ in range(1 + rounds)
    ]
    # The first round only warms the server's compiler.
    theirs, ours = (rows / median(times) for times in zip(*turns[1:], strict=True))
    print(f"winnow load  {theirs:9,.0f} records/s, start-up excluded")
    print(f"upsert       {ours:9,.0f} records/s, {ours / theirs:.0%} of that")


def compare_searching(url: str, file: Path, searches: int) -> None:
    vectors = numpy.load(file, mmap_mode="r")[:2000]
    collection = Client(url).collection("searched")
    collection.upsert(ids=range(len(vectors)), vectors=vectors)
    http = httpx.Client()

    def bare(body: bytes) -> object:
        return http.post(f"{url}/collections/searched/search", content=body).json()["hits"]

    turns = []
    for i in range(2 * searches):
        query = vectors[i % len(vectors)]
        body = json.dumps({"vector": base64.b64encode(query.tobytes()).decode(), "k": 10}).encode()
        if i % 2:
            turns.append((seconds(bare, body), seconds(collection.search, query, k=10)))
        else:
            second = seconds(collection.search, query, k=10)
            turns.append((seconds(bare, body), second))
    theirs, ours = (1000 * median(times) for times in zip(*turns[searches:], strict=True))
    print(f"bare httpx   {theirs:9.3f} ms at the median, with its body encoded beforehand")
    print(f"search       {ours:9.3f} ms, {ours - theirs:+.3f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the Python client's overhead.")
    parser.add_argument("--winnow", default=str(Path(__file__).parents[2] / "bin" / "winnow"))
    parser.add_argument("--vectors", type=int, default=100_000)
    parser.add_argument("--dimensions", type=int, default=768)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--searches", type=int, default=3000)
    options = parser.parse_args()
    winnow = shlex.split(options.winnow)

    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "vectors.npy")
        shape = (options.vectors, options.dimensions)
        numpy.save(file, numpy.random.default_rng(1).standard_normal(shape, numpy.float32))
        serve = [*winnow, "serve", "--port", "0", "--data", f"{directory}/data"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                lines = (re.search(r"ready at (\S+)", line) for line in server.stdout or ())
                url = next(filter(None, lines))[1]
                compare_loading(winnow, url, file, options.rounds)
                compare_searching(url, file, options.searches)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
