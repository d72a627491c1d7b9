"""Writes the readers' test files with the libraries that users write theirs with.

    python make_vector_files.py        # needs numpy, pandas, pyarrow and h5py

Samples.java computes the same data on its own, and the tests compare the two.
"""

import datetime
import decimal
import gzip
import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 12
CELLS = np.arange(ROWS * 4).reshape(ROWS, 4)
VECTORS = ((CELLS - 20) / 8).astype("float32")  # exact in float16
PIXELS = (CELLS * 5).astype("uint8")  # past 127, to tell unsigned from signed
TRUTH = np.array([[3, 1, 16777217], [0, 11, 2]], dtype="int32")  # 2^24 + 1 is no float32
RECORDS = pd.DataFrame(
    {
        "id": [f"{i:03}" for i in range(ROWS)],
        "text": [f'café "{i}", 文書;\nline two' for i in range(ROWS)],
        "year": [2000 + i for i in range(ROWS)],
        "price": [i + 0.25 for i in range(ROWS)],
        "draft": [i % 2 == 0 for i in range(ROWS)],
        "tags": [["it's", f"t{i}"] for i in range(ROWS)],
        "note": [None if i % 3 == 0 else f"n{i}" for i in range(ROWS)],
    }
)
LISTS = RECORDS.assign(embedding=VECTORS.tolist())
ARRAYS = RECORDS.assign(embedding=list(VECTORS))

ROOT = Path(__file__).parent.parent / "resources" / "vector-files"
GZIP = {"method": "gzip", "mtime": 0}


def folder(name):
    shutil.rmtree(ROOT / name, ignore_errors=True)
    (ROOT / name).mkdir(parents=True)
    return ROOT / name


def vecs(array):
    return b"".join(np.int32(len(row)).tobytes() + row.tobytes() for row in array)


def binary(array):
    return np.array(array.shape, dtype="<u4").tobytes() + array.tobytes()


def hdf5(path, array, name="train", libver=None, **options):
    with h5py.File(path, "w", libver=libver) as file:
        file.create_dataset(name, data=array, **options)


def with_vectors(column):
    return pa.Table.from_pandas(RECORDS).replace_schema_metadata().append_column("emb", column)


def write_tables(out):
    """Whole records."""
    LISTS.to_csv(out / "lists.csv", index=False)
    ARRAYS.to_csv(out / "arrays-and-index.csv")
    LISTS.to_csv(out / "lists.tsv.gz", sep="\t", index=False, compression=GZIP)
    LISTS.to_csv(out / "german.csv", sep=";", decimal=",", encoding="utf-8-sig", index=False)
    LISTS.to_csv(out / "utf-16.txt", sep="\t", encoding="utf-16", index=False)
    RECORDS.assign(embedding=[list(row) for row in VECTORS]).to_csv(
        out / "scalars.csv", index=False
    )
    RECORDS.join(pd.DataFrame(VECTORS)).to_csv(out / "wide.csv", index=False)
    RECORDS.join(pd.DataFrame(VECTORS).add_prefix("dim_")).to_parquet(out / "wide.parquet")
    LISTS.to_json(out / "lines.jsonl", orient="records", lines=True)
    LISTS.to_json(out / "array.json", orient="records", force_ascii=False)
    LISTS.to_json(out / "by-column.json")
    LISTS.to_json(out / "indented.json.gz", orient="records", indent=2, compression=GZIP)
    with pa.CompressedOutputStream(str(out / "lines.jsonl.zst"), "zstd") as stream:
        stream.write((out / "lines.jsonl").read_bytes())
    # NaN for a missing note, which is not JSON but is what Python writes.
    rows = [json.dumps(row) + "\n" for row in LISTS.to_dict("records")]
    (out / "python.ndjson").write_text("".join(rows))
    ARRAYS.to_parquet(out / "snappy.parquet")
    LISTS.to_parquet(out / "zstd-doubles.parquet", compression="zstd", row_group_size=5)
    flat = pa.array(VECTORS.ravel())
    fixed = with_vectors(pa.FixedSizeListArray.from_arrays(flat, 4))
    pq.write_table(fixed, out / "fixed-gzip.parquet", compression="gzip", data_page_version="2.0")
    halves = pa.FixedSizeListArray.from_arrays(pa.array(VECTORS.astype("float16").ravel()), 4)
    pq.write_table(with_vectors(halves), out / "halves-lz4.parquet", compression="lz4")
    blobs = with_vectors(pa.array([row.tobytes() for row in VECTORS]))
    pq.write_table(blobs, out / "bytes.parquet", compression="none")
    shards = out / "shards"
    shards.mkdir()
    for number, start in [(1, 0), (2, 4), (10, 8)]:
        ARRAYS.iloc[start : start + 4].to_parquet(shards / f"part-{number}.parquet", index=True)
    ARRAYS.iloc[:0].to_parquet(shards / "part-3.parquet")
    (shards / "_SUCCESS").touch()


def write_records(out):
    RECORDS.to_json(out / "records.jsonl.gz", orient="records", lines=True, compression=GZIP)
    RECORDS.to_csv(out / "records.csv")
    RECORDS.to_parquet(out / "records.parquet")


def write_vectors(out):
    for name, dtype in [
        ("f2", "<f2"),
        ("f4", "<f4"),
        ("f8", "<f8"),
        ("f2-big", ">f2"),
        ("f4-big", ">f4"),
    ]:
        np.save(out / f"{name}.npy", VECTORS.astype(dtype))
    np.save(out / "fortran.npy", np.asfortranarray(VECTORS.astype(">f8")))
    np.save(out / "stacked.npy", VECTORS[:, None, :])
    (out / "fortran.npy.gz").write_bytes(gzip.compress((out / "fortran.npy").read_bytes(), mtime=0))
    for version in [2, 3]:
        with open(out / f"version-{version}.npy", "wb") as file:
            np.lib.format.write_array(file, VECTORS, version=(version, 0))
    (out / "base.fvecs").write_bytes(vecs(VECTORS))
    (out / "base.fbin").write_bytes(binary(VECTORS))
    np.savetxt(out / "savetxt.txt", VECTORS)
    np.savetxt(out / "savetxt.csv", VECTORS, delimiter=",")
    pd.DataFrame(VECTORS).to_csv(out / "frame.csv")
    (out / "nested.json").write_text(json.dumps(VECTORS.tolist()))
    (out / "arrays.jsonl").write_text("".join(f"{row}\n" for row in VECTORS.tolist()))
    with h5py.File(out / "ann-benchmarks.hdf5", "w") as file:
        file.attrs["distance"] = "euclidean"
        file["train"], file["test"], file["neighbors"] = VECTORS, VECTORS[:2] * 2, TRUTH
        file["distances"] = TRUTH / 7
    hdf5(out / "chunked.h5", VECTORS, "a/b", chunks=(5, 3), compression="gzip", shuffle=True)
    hdf5(out / "halves.h5", VECTORS.astype("float16"), "embeddings", libver="v110")
    hdf5(out / "doubles-big.h5", VECTORS.astype(">f8"))


def write_pixels(out):
    for name, dtype in [
        ("u1", "u1"),
        ("u2", "<u2"),
        ("i2-big", ">i2"),
        ("i4", "<i4"),
        ("u4-big", ">u4"),
        ("i8", "<i8"),
        ("u8", "<u8"),
    ]:
        np.save(out / f"{name}.npy", PIXELS.astype(dtype))
    (out / "base.bvecs").write_bytes(vecs(PIXELS))
    (out / "base.u8bin").write_bytes(binary(PIXELS))
    idx = bytes([0, 0, 8, 3]) + np.array([ROWS, 2, 2], dtype=">u4").tobytes() + PIXELS.tobytes()
    (out / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx, mtime=0))
    hdf5(out / "u1.h5", PIXELS)
    pq.write_table(pa.table({"vector": list(PIXELS)}), out / "u1.parquet")


def write_truth(out):
    np.save(out / "truth.npy", TRUTH)
    np.save(out / "padded.npy", np.pad(TRUTH.astype("int64"), [(0, 0), (0, 2)], constant_values=-1))
    (out / "truth.ivecs").write_bytes(vecs(TRUTH))
    (out / "truth.ibin").write_bytes(binary(TRUTH) + (TRUTH / 7).astype("float32").tobytes())
    np.savetxt(out / "truth.csv", TRUTH, fmt="%d", delimiter=",")
    pd.DataFrame({"id": [0, 1], "neighbors_id": list(TRUTH)}).to_parquet(out / "truth.parquet")


def write_others(out):
    np.save(out / "i1.npy", np.array([[-128, 127]], dtype="int8"))
    np.save(out / "one.npy", VECTORS[0])
    np.save(out / "cube.npy", np.zeros((2, 3, 4), dtype="float32"))
    np.save(out / "objects.npy", np.array([[1.0], [2.0, 3.0]], dtype=object))
    np.save(out / "structured.npy", np.zeros(2, dtype=[("a", "f4"), ("b", "f4")]))
    np.savez(out / "arrays.npz", VECTORS)
    pd.DataFrame({"embedding": [np.arange(1536) / 7]}).to_csv(out / "elided.csv")
    with h5py.File(out / "two.h5", "w") as file:
        file["images"], file["captions"] = VECTORS, VECTORS * 2
    # Longer than one band of the HDF5 reader and one batch of the Parquet reader.
    tall = np.zeros((5000, 1000), dtype="float32")
    tall[:, 999] = np.arange(5000)
    hdf5(out / "tall.h5", tall, chunks=(700, 600), compression="gzip", compression_opts=9)
    table = pa.table(
        {
            "n": range(700),
            "text": [str(i) for i in range(700)],
            "vector": [[0.5, i] for i in range(700)],
        }
    )
    pq.write_table(table, out / "tall.parquet", row_group_size=300, compression="zstd")
    when = datetime.datetime(2024, 1, 31, 12, 30)
    types = {
        "id": pa.array([2**64 - 1, 1, 2, 3], pa.uint64()),
        "vector": pa.array([[1, 2], None, [1, None], [3, 4]], pa.list_(pa.float32())),
        "day": [when.date(), None, None, None],
        "local": [when, None, None, None],
        "instant": [when.replace(tzinfo=datetime.timezone.utc), None, None, None],
        "cost": [decimal.Decimal("12.50"), None, None, None],
        "ratio": pa.array([0.1, None, None, float("nan")], pa.float32()),
        "count": pa.array([2**32 - 1, None, None, None], pa.uint32()),
        "small": pa.array([200, None, None, None], pa.uint8()),
        "pages": [[1, 2], None, None, []],
        "author": [{"name": "N", "born": 1900, "books": [{"n": 1}]}, None, None, None],
        "labels": pa.array([[("a", 1)], None, None, None], pa.map_(pa.string(), pa.int32())),
        "kind": pa.array(["x", None, None, None]).dictionary_encode(),
        "source.url": ["u", None, None, None],
        "stats.views": [7, None, None, None],
        "nothing": [None] * 4,
    }
    pq.write_table(pa.table(types), out / "types.parquet")
    frame = pd.DataFrame({"vector": [[1.5, 2]] * 2, "lang": ["en", "pt br"], "year": [2024, 2025]})
    frame.to_parquet(
        out / "partitioned", partition_cols=["lang", "year"], basename_template="{i}.parquet"
    )


def write_tokens(out):
    rows = [[[i + 0.5, token] for token in range(i % 3 + 1)] for i in range(20)]
    padded = np.array([row + [[0, 0]] * (3 - len(row)) for row in rows], dtype="float32")
    np.save(out / "padded.npy", padded)
    np.save(out / "fortran.npy", np.asfortranarray(padded, dtype="float16"))
    lists = pa.array(rows, pa.list_(pa.list_(pa.float32())))
    pq.write_table(pa.table({"token_vectors": lists}), out / "lists.parquet", row_group_size=13)
    halves = lists.cast(pa.list_(pa.list_(pa.float16(), 2)))
    pq.write_table(pa.table({"token_vectors": halves}), out / "halves.parquet")


write_tables(folder("tables"))
write_records(folder("records"))
write_vectors(folder("vectors"))
write_pixels(folder("pixels"))
write_truth(folder("truth"))
write_tokens(folder("tokens"))
write_others(folder("others"))
