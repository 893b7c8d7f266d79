"""Writes one table in many ways with PyArrow and DuckDB, and what a profile of each must find."""

import json
import random
import sys
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any

duckdb = import_module("duckdb")
pa = import_module("pyarrow")
pq = import_module("pyarrow.parquet")

ROWS = 20_000
EPOCH = datetime.fromisoformat("1969-12-31 23:00:00")
CITIES = ["a/b", "x=y", "São Paulo", "50%", "plain"]

# Each column's Spark type, Arrow type, and nth value.
COLUMNS: dict[str, tuple[str, Any, Callable[[int], object]]] = {
    "big": ("bigint", pa.int64(), lambda n: n * 10**12 - 7),
    "int": ("int", pa.int32(), lambda n: n - 5),
    "small": ("smallint", pa.int16(), lambda n: -n),
    "unsigned": ("bigint", pa.uint32(), lambda n: 2**32 - 1 - n),
    "huge": ("decimal(20,0)", pa.uint64(), lambda n: 2**64 - 1 - n),
    "flag": ("boolean", pa.bool_(), lambda n: n == 0),
    "float": ("float", pa.float32(), lambda n: n + 0.25),
    "double": ("double", pa.float64(), lambda n: -n - 0.125),
    "text": ("string", pa.string(), lambda n: f"é{n}" if n else ""),
    "day": ("date", pa.date32(), lambda n: date(1960, 1, 1) + timedelta(days=n)),
    "ts": ("timestamp_ntz", pa.timestamp("ms"), lambda n: EPOCH + timedelta(seconds=n)),
    "nanos": ("timestamp_ntz", pa.timestamp("ns"), lambda n: EPOCH + timedelta(seconds=n)),
    "d9": ("decimal(9,2)", pa.decimal128(9, 2), lambda n: Decimal(n * 7 - 3).scaleb(-2)),
    "d18": ("decimal(18,4)", pa.decimal128(18, 4), lambda n: Decimal(n * 10**11 - 3).scaleb(-4)),
    "d25": ("decimal(25,3)", pa.decimal128(25, 3), lambda n: Decimal((n - 1) * 10**20 + 1).scaleb(-3)),
    "city": ("string", pa.string(), lambda n: CITIES[min(n, 4)]),
}
NUMBERS = ["big", "int", "small", "unsigned", "huge", "day", "ts", "nanos"]
PYARROW: dict[str, dict[str, Any]] = {
    "default": {},
    "v2": {"data_page_version": "2.0", "compression": "zstd", "write_page_checksum": True},
    "fallback": {"dictionary_pagesize_limit": 2000, "data_page_size": 3000, "row_group_size": 7000},
    "int96": {"use_deprecated_int96_timestamps": True, "compression": "gzip"},
    "bare": {"use_dictionary": False, "write_statistics": False, "compression": "none"},
    "integers": {"store_decimal_as_integer": True, "compression": "lz4"},
    "delta": {
        "use_dictionary": False,
        "data_page_version": "2.0",
        "compression": "brotli",
        "column_encoding": dict.fromkeys(NUMBERS, "DELTA_BINARY_PACKED")
        | dict.fromkeys(["text", "d9", "d25"], "DELTA_BYTE_ARRAY")
        | dict.fromkeys(["float", "double", "d18"], "BYTE_STREAM_SPLIT")
        | {"city": "DELTA_LENGTH_BYTE_ARRAY"},
    },
}
DUCKDB = {
    "duckdb": "",
    "duckdb-v2": ", PARQUET_VERSION V2, DICTIONARY_SIZE_LIMIT 10, COMPRESSION zstd",
    "duckdb-hive": ", PARTITION_BY (city)",
}


def summarize(name: str, values: list[object]) -> dict[str, object]:
    counts = Counter(str(v).lower() if isinstance(v, bool) else str(v) for v in values if v is not None)
    return {
        "name": name,
        "type": COLUMNS[name][0],
        "nulls": values.count(None),
        "distinct": len(counts),
        "top": [{"value": value, "rows": rows} for value, rows in counts.most_common(2)],
    }


def main(folder: Path) -> None:
    draw = random.Random(1)
    numbers = draw.choices([0, 1, None, *range(2, 3002)], [3000, 1000, 500] + [1] * 3000, k=ROWS)
    data = {name: [None if n is None else nth(n) for n in numbers] for name, (_, _, nth) in COLUMNS.items()}
    nested = {"point": pa.array([{"x": 1, "ys": [1, 2]}] * ROWS)}
    table = pa.table(nested | {name: pa.array(data[name], COLUMNS[name][1]) for name in COLUMNS})

    for name, options in PYARROW.items():
        pq.write_table(table, folder / name, **options)
    pq.write_to_dataset(table, folder / "hive", partition_cols=["city"])
    connection = duckdb.connect()
    connection.register("source", table)
    for name, more in DUCKDB.items():
        connection.execute(f"COPY source TO ? (FORMAT parquet{more})", [str(folder / name)])

    columns = [summarize(name, values) for name, values in data.items()]
    expected = {name: {"rows": ROWS, "columns": columns} for name in [*PYARROW, *DUCKDB, "hive"]}
    instants = [c | {"type": "timestamp"} if c["type"] == "timestamp_ntz" else c for c in columns]
    expected["int96"] = {"rows": ROWS, "columns": instants}
    (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
