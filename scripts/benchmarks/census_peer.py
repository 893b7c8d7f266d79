"""Takes a census with DuckDB, and prints its counts and the seconds that they took. The argument is JSON."""

import json
import sys
import time
from typing import Any

import duckdb

TOP_KEYS = 40


def count_keys(connection: Any, sides: list[tuple[str, str, list[int]]]) -> dict[str, Any]:
    """Each side is a table's view, its key and its parts."""
    members = [(i, part) for i, (_, _, parts) in enumerate(sides) for part in parts]
    rows = [f"r{n}" for n in range(len(members))]
    union = " UNION ALL ".join(
        f"SELECT {key} AS k, {2 * i} + passes AS member FROM {view}" for i, (view, key, _) in enumerate(sides)
    )
    counts = ", ".join(f"count_if(member = {2 * i + part})::int AS r{n}" for n, (i, part) in enumerate(members))
    connection.execute(f"CREATE OR REPLACE TEMP TABLE counts AS SELECT k, {counts} FROM ({union}) GROUP BY k")
    groups = connection.execute(f"""
        SELECT k IS NULL, count(*), {", ".join(f"sum({r})" for r in rows)} FROM counts
        GROUP BY k IS NULL, {", ".join(f"{r} > 0" for r in rows)}""").fetchall()
    tops = [f"(FROM counts WHERE k IS NOT NULL AND {r} > 1 ORDER BY {r} DESC LIMIT {TOP_KEYS})" for r in rows]
    top = connection.execute(" UNION ".join(tops)).fetchall()
    return {
        "nulls": next((g[2:] for g in groups if g[0]), [0] * len(rows)),
        "groups": [g[1:] for g in groups if not g[0]],
        "top": [row[1:] for row in top],
    }


def main() -> None:
    job = json.loads(sys.argv[1])
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false; SET preserve_insertion_order = false")
    start = time.perf_counter()
    parts = {}
    for name, (path, condition) in job["tables"].items():
        connection.execute(f"""CREATE VIEW {name} AS
            SELECT *, coalesce({condition}, false)::tinyint AS passes FROM read_parquet('{path}/**/*.parquet')""")
        parts[name] = [0] if condition == "false" else [1, 0]
    keys = [count_keys(connection, [(name, key, parts[name]) for name, key in sides]) for sides in job["keys"]]
    print(json.dumps({"seconds": time.perf_counter() - start, "keys": keys}))


if __name__ == "__main__":
    main()
