"""Times `skewlab profile` beside DuckDB's GROUP BY on the same files. Arguments choose shapes."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from common import EXAMPLES, build_skewlab, print_header, print_row, time_command

RUNS = 5

# DuckDB times its own query, so starting Python is not held against it.
DUCKDB = """
import json, sys, time, duckdb
connection = duckdb.connect()
connection.execute("SET enable_progress_bar = false")
start = time.perf_counter()
distinct, top = connection.execute(f'''
    SELECT count(*), max(n, 1000)
    FROM (SELECT count(*) AS n FROM read_parquet(?) GROUP BY {sys.argv[2]})
''', [sys.argv[1] + "/*.parquet"]).fetchone()
print(json.dumps({"seconds": time.perf_counter() - start, "distinct": distinct, "top": top}))
"""

REWRITE = """
import sys, duckdb
duckdb.execute("COPY (FROM read_parquet($source)) TO $target (FORMAT parquet, PER_THREAD_OUTPUT)",
               {"source": sys.argv[1] + "/*.parquet", "target": sys.argv[2]})
"""

# Each shape's key, and the column that replaces user_id in orders.yaml.
SHAPES = {
    "hot": ("user_id", None),
    "dictionary": ("city", None),
    "duckdb-files": ("user_id", None),
    "zipf": ("user_id", "{type: int64, keys: 10M, zipf: 1.1}"),
    "strings": ("user_id", "{type: string, keys: 5M, prefix: customer_, hot: [{key: guest, share: 20%}]}"),
}


def write_table(skewlab: Path, folder: Path, shape: str) -> Path:
    lines = (EXAMPLES / "orders.yaml").read_text().splitlines()
    if column := SHAPES[shape][1]:
        lines = [f"      user_id: {column}" if "user_id:" in line else line for line in lines]
    (folder / "dataset.yaml").write_text("\n".join(lines))
    time_command([skewlab, "generate", folder / "dataset.yaml", "--out", folder / "data"])
    if shape != "duckdb-files":
        return folder / "data/orders"
    time_command([sys.executable, "-c", REWRITE, folder / "data/orders", folder / "rewritten"])
    return folder / "rewritten"


def compare(skewlab: Path, table: Path, shape: str) -> None:
    key = SHAPES[shape][0]
    ours, theirs = [], []
    for _ in range(RUNS):
        ours.append(time_command([skewlab, "profile", table, "--key", key, "--format", "json"]))
        theirs.append(time_command([sys.executable, "-c", DUCKDB, table, key]))
    profile, exact = json.loads(ours[0].stdout), json.loads(theirs[0].stdout)
    column = next(c for c in profile["columns"] if c["name"] == key)
    short = max(abs(hot["rows"] - rows) for hot, rows in zip(column["key"]["hot"], exact["top"], strict=False))
    seconds = statistics.median(run.seconds for run in ours)
    peer = statistics.median(json.loads(run.stdout)["seconds"] for run in theirs)
    print_row(
        shape,
        f"{seconds:.2f} s, {max(run.peak_mib for run in ours):.0f} MiB",
        f"{peer:.2f} s, {max(run.peak_mib for run in theirs):.0f} MiB",
        f"{peer / seconds:.1f}x",
        f"{short} rows",
        f"{column['distinct'] / exact['distinct'] - 1:+.1%}",
    )


def main() -> None:
    shapes = sys.argv[1:] or list(SHAPES)
    if unknown := set(shapes) - set(SHAPES):
        sys.exit(f"No shape is named {unknown.pop()}; the choices are {', '.join(SHAPES)}.")
    with tempfile.TemporaryDirectory() as scratch:
        skewlab = build_skewlab(Path(scratch))
        print_header("shape", "skewlab", "DuckDB", "speed-up", "worst hot count off by", "distinct keys off by")
        for shape in shapes:
            compare(skewlab, write_table(skewlab, Path(scratch), shape), shape)


if __name__ == "__main__":
    main()
