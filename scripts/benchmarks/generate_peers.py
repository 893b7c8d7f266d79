"""Writes one of generate.py's shapes with a peer, and prints the seconds taken: PEER SHAPE FOLDER.

Each peer makes slices of the table on every core, small enough to stay out of fresh memory.
Their hot shares are only approximate, and they compute no checksums.
"""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, Literal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset  # noqa: F401 (loaded here, so that it is not timed)
import pyarrow.parquet as pq
from numpy.typing import NDArray

CORES = os.process_cpu_count() or 1
ROWS = {"orders": 20_000_000, "zstd": 20_000_000, "payload": 2_000_000, "wide": 400_000, "nested": 5_000_000}
YEAR_START, YEAR = 1_735_689_600_000_000, 365 * 86_400_000_000
CITIES = [f"city_{i}" for i in range(300)]
SYSTEMS, ATTRIBUTES, SETTINGS = ["ios", "android", "web"], ["channel", "campaign"], [f"v{i}" for i in range(500)]
FEW_LEAVES = ["device.os", "device.build", "items.list.element.qty", "attrs.key_value.key", "attrs.key_value.value"]

type Codec = Literal["snappy", "zstd"]
type Columns = dict[str, Any]  # NumPy's or Arrow's arrays, by name


@cache
def zipf_weights() -> NDArray[np.floating]:
    weights = np.arange(1, 1_000_001) ** -1.1
    return weights / weights.sum()


def nested(rng: np.random.Generator, n: int) -> Columns:
    """The nested columns, put together from flat arrays and offsets. Strings stay codes in a dictionary."""
    offsets = np.zeros(n + 1, np.int32)
    np.cumsum(rng.integers(1, 4, n, np.int32), out=offsets[1:])
    m = int(offsets[-1])
    system = pa.DictionaryArray.from_arrays(rng.integers(0, 3, n, np.int32), SYSTEMS, safe=False)
    absent = pa.array(rng.random(n, np.float32) < 0.01)
    item = [rng.integers(0, 1_000_000, m), rng.integers(1, 4, m, np.int32), rng.uniform(0, 1000, m)]
    names = pa.DictionaryArray.from_arrays(np.tile(np.array([0, 1], np.int32), n), ATTRIBUTES, safe=False)
    values = pa.DictionaryArray.from_arrays(rng.integers(0, 500, 2 * n, np.int32), SETTINGS, safe=False)
    return {
        "device": pa.StructArray.from_arrays([system, rng.integers(0, 500, n, np.int32)], ["os", "build"], mask=absent),
        "items": pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(item, ["product_id", "qty", "price"])),
        "attrs": pa.MapArray.from_arrays(np.arange(0, 2 * n + 1, 2, np.int32), names, values),
    }


def numbers(shape: str, first: int, n: int) -> Columns:
    """One slice as NumPy arrays. A city or a name is still a number here."""
    rng = np.random.Generator(np.random.SFC64(first))

    def hot(keys: int, dtype: type[np.int64 | np.uint16]) -> object:
        return rng.integers(1, keys, n, dtype) * (rng.random(n, np.float32) >= 0.4)

    columns: Columns = {"id": np.arange(first, first + n)}
    if shape in ("orders", "zstd"):
        columns.update(user_id=hot(1_000_000, np.int64), city=hot(300, np.uint16), amount=rng.uniform(0, 1000, n))
        columns["ts"] = rng.integers(YEAR_START, YEAR_START + YEAR, n).view("datetime64[us]")
        columns["qty"] = rng.integers(1, 11, n, np.int32)
    elif shape == "zipf":
        # Counting each key's rows and shuffling beats a search of the cumulative weights for each row.
        keys = np.repeat(np.arange(1_000_000), rng.multinomial(n, zipf_weights()))
        rng.shuffle(keys)
        columns.update(user_id=keys, amount=rng.uniform(0, 1000, n))
    elif shape == "strings":
        columns["name"] = rng.integers(0, 10_000_000, n)
    elif shape == "payload":
        letters = rng.bit_generator.random_raw(n * 25)
        letters &= np.uint64(0x3F3F3F3F3F3F3F3F)
        letters += np.uint64(0x3030303030303030)
        offsets = np.arange(0, 200 * n + 1, 200, dtype=np.int32)
        columns["payload"] = pa.StringArray.from_buffers(n, pa.py_buffer(offsets), pa.py_buffer(letters))
    elif shape == "wide":
        for i in range(100):
            columns.update({f"k{i}": rng.integers(0, 1000, n, np.int32), f"v{i}": rng.uniform(0, 1000, n)})
    elif shape == "nested":
        columns.update(nested(rng, n))
    else:
        columns.update(user_id=rng.integers(0, 1_000_000, n), amount=rng.uniform(0, 1000, n))
    return columns


def write_polars(columns: Columns, path: Path, codec: Codec) -> None:
    frame = pl.DataFrame(columns)
    if "city" in columns:
        frame = frame.with_columns(city=pl.Series(CITIES, dtype=pl.Enum(CITIES)).gather(frame["city"]))
    if "name" in columns:
        frame = frame.with_columns(name=pl.format("user_{}", "name"))
    frame.write_parquet(path, compression=codec, compression_level=1 if codec == "zstd" else None)


def write_pyarrow(columns: Columns, path: Path, codec: Codec) -> None:
    few = [name for name in columns if name in ("city", "qty") or name.startswith("k")]
    if "city" in columns:
        columns["city"] = pa.DictionaryArray.from_arrays(columns["city"], CITIES)
    if "name" in columns:
        columns["name"] = pc.binary_join_element_wise("user_", pa.array(columns["name"]).cast(pa.string()), "")
    pq.write_table(pa.table(columns), path, compression=codec, use_dictionary=few + FEW_LEAVES)


def select(shape: str) -> str:
    """The columns in DuckDB's SQL, where hash is cheaper than random."""

    def below(n: int, salt: int) -> str:
        return f"(hash(i + {salt * 10**10}) % {n})::BIGINT"

    amount = f"{below(2**53, 1)} / {2**53 / 1000} AS amount"
    if shape in ("orders", "zstd"):
        return f"""if({below(5, 2)} < 2, 0, 1 + {below(999_999, 3)}) AS user_id,
            {CITIES}[if({below(5, 4)} < 2, 1, 2 + {below(299, 5)})] AS city, {amount},
            make_timestamp({YEAR_START} + {below(YEAR, 6)}) AS ts, (1 + {below(10, 7)})::INT AS qty"""
    if shape == "zipf":  # the continuous power law, which only approaches Zipf
        return f"floor(pow(1 - random() * {1 - 1e6**-0.1}, -10))::BIGINT - 1 AS user_id, {amount}"
    if shape == "strings":
        return f"'user_' || {below(10_000_000, 2)} AS name"
    if shape == "payload":  # hexadecimal, which is the cheapest random text that it has
        return f"concat({', '.join(f'hex(hash(i + {k * 10**10}))' for k in range(13))})[:200] AS payload"
    if shape == "wide":
        return ", ".join(
            f"{below(1000, 2 * k)}::INT AS k{k}, {below(2**53, 2 * k + 1)} / {2**53 / 1000} AS v{k}" for k in range(100)
        )
    if shape == "nested":
        items = ", ".join(
            f"{{product_id: {below(1_000_000, k)}, qty: (1 + {below(3, k + 1)})::INT, "
            f"price: {below(2**53, k + 2)} / {2**53 / 1000}}}"
            for k in (10, 20, 30)
        )
        device = f"{{os: {SYSTEMS}[1 + {below(3, 2)}], build: {below(500, 3)}::INT}}"
        return f"""if({below(100, 4)} = 0, NULL, {device}) AS device, [{items}][:1 + {below(3, 5)}] AS items,
            map({ATTRIBUTES}, ['v' || {below(500, 6)}, 'v' || {below(500, 7)}]) AS attrs"""
    return f"{below(1_000_000, 2)} AS user_id, {amount}"


def main() -> None:
    peer, shape, out = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    rows = ROWS.get(shape, 10_000_000)
    codec: Codec = "zstd" if shape == "zstd" else "snappy"
    # Like skewlab, each peer writes a partition straight into its folder, with nothing to sort.
    slices = {"partitioned": 100, "payload": 20, "wide": 8, "nested": 50}.get(shape, rows // 1_000_000)
    n = rows // slices
    writers: dict[str, Callable[[Columns, Path, Codec], None]] = {"polars": write_polars, "pyarrow": write_pyarrow}
    database = duckdb.connect()

    def write(i: int) -> None:
        path = out / (f"day={i}/part.parquet" if shape == "partitioned" else f"part-{i}.parquet")
        path.parent.mkdir(parents=True, exist_ok=True)
        if peer in writers:
            writers[peer](numbers(shape, i * n, n), path, codec)
            return
        options = f"COMPRESSION {codec}" + (", COMPRESSION_LEVEL 1" if codec == "zstd" else "")
        query = f"SELECT i AS id, {select(shape)} FROM range({i * n}, {i * n + n}) AS t(i)"
        database.cursor().execute(f"COPY ({query}) TO $path ({options}, FORMAT parquet)", {"path": str(path)})

    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(write, range(slices)))
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
