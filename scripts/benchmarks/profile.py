"""Times `skewlab profile` beside DuckDB's GROUP BY on the same files, and a job's census beside the same in DuckDB.

Arguments choose shapes, or `census`.
"""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import EXAMPLES, ROOT, Timing, build_skewlab, print_header, print_row, time_command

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
    "dictionary-x10": ("city", None),
    "duckdb-files": ("user_id", None),
    "zipf": ("user_id", "{type: int64, keys: 10M, zipf: 1.1}"),
    "strings": ("user_id", "{type: string, keys: 5M, prefix: customer_, hot: [{key: guest, share: 20%}]}"),
}

MAKE_NIGHTLY = ROOT.parent / "shared/jobs/nightly/make_data.py"
EVENTS = 3_000_000


def test(op: str, column: str, *values: str) -> dict[str, object]:
    return {"Op": op, "Column": column.split("."), "Values": values}


# The filter of nightly.sql on each table, in SQL and as a census takes it.
FILTERS: dict[str, tuple[str, list[object]]] = {
    "events": (
        "dt = DATE '2027-01-04' AND event_type IN ('purchase', 'refund', 'add_to_cart') AND NOT device.is_bot",
        [
            test("=", "dt", "2027-01-04"),
            test("in", "event_type", "purchase", "refund", "add_to_cart"),
            {"Op": "not", "Args": [test("=", "device.is_bot", "true")]},
        ],
    ),
    "customers": ("is_current", [test("=", "is_current", "true")]),
    "products": ("false", []),
    "stores": ("status = 'open'", [test("=", "status", "open")]),
}
JOINS = [[("events", f"{name}_id"), (f"{name}s", f"{name}_id")] for name in ("customer", "product", "store")]
KEYS = {"three joins": JOINS, "those, and the window's key": [*JOINS, [("events", "event_id")]]}


def write_table(skewlab: Path, folder: Path, shape: str) -> Path:
    lines = (EXAMPLES / "orders.yaml").read_text().splitlines()
    if column := SHAPES[shape][1]:
        lines = [f"      user_id: {column}" if "user_id:" in line else line for line in lines]
    (folder / "dataset.yaml").write_text("\n".join(lines))
    time_command([skewlab, "generate", folder / "dataset.yaml", "--out", folder / "data"])
    if shape == "dictionary-x10":  # ten links to each file, so that starting the program weighs less
        (folder / "linked").mkdir()
        for file, n in itertools.product((folder / "data/orders").glob("*.parquet"), range(10)):
            (folder / f"linked/{n}-{file.name}").hardlink_to(file)
        return folder / "linked"
    if shape != "duckdb-files":
        return folder / "data/orders"
    time_command([sys.executable, "-c", REWRITE, folder / "data/orders", folder / "rewritten"])
    return folder / "rewritten"


def speeds(ours: list[Timing], theirs: list[Timing]) -> list[str]:
    seconds = statistics.median(run.seconds for run in ours)
    peer = statistics.median(json.loads(run.stdout)["seconds"] for run in theirs)
    return [
        f"{seconds:.3f} s, {max(run.peak_mib for run in ours):.0f} MiB",
        f"{peer:.3f} s, {max(run.peak_mib for run in theirs):.0f} MiB",
        f"{peer / seconds:.1f}x",
    ]


def compare(skewlab: Path, table: Path, shape: str) -> None:
    key = SHAPES[shape][0]
    ours, theirs = [], []
    for _ in range(RUNS):
        ours.append(time_command([skewlab, "profile", table, "--key", key, "--format", "json"]))
        theirs.append(time_command([sys.executable, "-c", DUCKDB, table, key]))
    profile, exact = json.loads(ours[0].stdout), json.loads(theirs[0].stdout)
    column = next(c for c in profile["columns"] if c["name"] == key)
    short = max(abs(hot["rows"] - rows) for hot, rows in zip(column["key"]["hot"], exact["top"], strict=False))
    print_row(
        shape,
        *speeds(ours, theirs),
        f"{short} rows",
        f"{column['distinct'] / exact['distinct'] - 1:+.1%}",
    )


def tops(rows: list[list[int]]) -> list[list[int]]:
    """Each member's highest counts, which do not depend on how ties are broken."""
    return [sorted((n for n in member if n > 1), reverse=True)[:40] for member in zip(*rows, strict=True)]


def agree(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    return (
        ours["Nulls"] == theirs["nulls"]
        and sorted([g["Keys"], *g["Rows"]] for g in ours["Groups"]) == sorted(theirs["groups"])
        and tops([g["Rows"] for g in ours["Top"] or []]) == tops(theirs["top"])
    )


def compare_census(program: Path, lake: Path, name: str) -> None:
    request = {
        "Tables": [
            {"Path": str(lake / table), "Filters": [{"Op": "and", "Args": tests}] if tests else []}
            for table, (_, tests) in FILTERS.items()
        ],
        "Keys": [[{"Table": list(FILTERS).index(t), "Columns": [[key]]} for t, key in sides] for sides in KEYS[name]],
    }
    job = {"tables": {table: (str(lake / table), sql) for table, (sql, _) in FILTERS.items()}, "keys": KEYS[name]}
    ours, theirs = [], []
    for _ in range(RUNS):
        ours.append(time_command([program, json.dumps(request)]))
        theirs.append(time_command([sys.executable, Path(__file__).with_name("census_peer.py"), json.dumps(job)]))
    counts = zip(json.loads(ours[0].stdout)["Keys"], json.loads(theirs[0].stdout)["keys"], strict=True)
    print_row(name, *speeds(ours, theirs), "yes" if all(agree(*pair) for pair in counts) else "NO")


def time_census(folder: Path) -> None:
    if not MAKE_NIGHTLY.exists():
        print("There is no ../shared/jobs, so the census is skipped.")
        return
    subprocess.run(["go", "build", "-o", folder / "census", "./scripts/benchmarks/census"], cwd=ROOT, check=True)
    time_command([sys.executable, MAKE_NIGHTLY, folder / "lake", str(EVENTS)])
    print_header("keys", "skewlab", "DuckDB", "speed-up", "same counts")
    for name in KEYS:
        compare_census(folder / "census", folder / "lake", name)


def main() -> None:
    choices = [*SHAPES, "census"]
    chosen = sys.argv[1:] or choices
    if unknown := set(chosen) - set(choices):
        sys.exit(f"No shape is named {unknown.pop()}; the choices are {', '.join(choices)}.")
    with tempfile.TemporaryDirectory() as scratch:
        if shapes := [name for name in chosen if name in SHAPES]:
            skewlab = build_skewlab(Path(scratch))
            print_header("shape", "skewlab", "DuckDB", "speed-up", "worst hot count off by", "distinct keys off by")
            for shape in shapes:
                compare(skewlab, write_table(skewlab, Path(scratch), shape), shape)
            print()
        if "census" in chosen:
            time_census(Path(scratch))


if __name__ == "__main__":
    main()
