"""Exits unless DuckDB and PyArrow read a table alike, and then writes what they read: TABLE_FOLDER COPY.parquet."""

import sys
from typing import Any

import duckdb
import pyarrow.parquet as pq


def main() -> None:
    folder, copy = sys.argv[1:]
    arrow: Any = pq.read_table(folder).sort_by("id")
    arrow.validate(full=True)
    relation: Any = duckdb.sql("FROM read_parquet($files) ORDER BY id", params={"files": f"{folder}/*.parquet"})
    duck = relation.to_arrow_table()
    for name in arrow.column_names:
        if duck[name].to_pylist() != arrow[name].to_pylist():
            sys.exit(f"DuckDB and PyArrow differ on {name}, which is {arrow[name].type}")
    pq.write_table(arrow, copy)


main()
