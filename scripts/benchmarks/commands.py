"""Times each command that needs no Spark, on a small input and on large ones."""

import json
import os
import random
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from common import EXAMPLES, ROOT, Command, build_skewlab, print_header, print_row, time_command

REPEATS = 7
STORED = ROOT / "cli/testdata/format-1/run"
PUBLIC_LOG = ROOT.parent / "shared/eventlogs/public/nds_q72_dataproc_2_2.zstd"
TYPES = [
    "{type: string, keys: 7k, zipf: 1.3, prefix: s}",
    "{type: int32, min: 0, max: 5000, nulls: 9%}",
    "{type: timestamp, min: 2026-01-01, max: 2027-01-01}",
    "{type: string, bytes: 20}",
]


def dataset(rows: str, columns: int) -> str:
    key = "{type: string, references: shops.shop, hot: [{key: s3, share: 25%}], nulls: 2%}"
    others = "".join(f"      c{i}: {TYPES[i % len(TYPES)]}\n" for i in range(columns - 1))
    shops = "  shops: {rows: 40k, columns: {shop: {type: string, sequence: 0, prefix: s}}}\n"
    return f"tables:\n{shops}  sales:\n    rows: {rows}\n    columns:\n      shop: {key}\n{others}"


def experiment(data: str) -> str:
    return f"""dataset: {data}
workload: {{kind: join, type: left, left: sales, right: shops, key: shop}}
vary:
  salt: {list(range(2, 26))}
  spark.sql.shuffle.partitions: {list(range(50, 700, 50))}
  strategy: [isolate, broadcast]
across:
  data.sales.shop.hot.s3.share: [5%, 15%, 30%, 45%, 60%, 75%]
  data.sales.shop.nulls: [1%, 10%]
"""


def write_run(folder: Path, arms: int, cells: int, launches: int) -> None:
    """Makes up a run in which each launch has three warm-ups and three blocks."""
    draw = random.Random(1)
    run = json.loads((STORED / "run.json").read_text())
    metrics = json.loads((STORED / "trials.jsonl").read_text().splitlines()[0])["metrics"]
    salted = [{"name": f"salt={n}", "variable": "salt", "value": str(n), "salt": n} for n in range(2, arms + 1)]
    run["measure"]["check"] = False
    run["arms"] = [
        run["arms"][0] | arm | ({"cell": {"data.sales.rows": f"{cell + 1}M"}} if cells > 1 else {})
        for cell in range(cells)
        for arm in [{}, *salted]
    ]
    folder.mkdir(parents=True)
    (folder / "run.json").write_text(json.dumps(run))
    with (folder / "trials.jsonl").open("w") as trials, (folder / "launches.jsonl").open("w") as lines:
        for launch in range(1, launches + 1):
            steps = []
            for block in range(6 * launch, 6 * launch + 6):
                kind, status = ("warmup", "warmup") if block % 6 < 3 else ("measure", "ok")
                for i, arm in enumerate(run["arms"]):
                    steps.append({"kind": kind, "arm": i, "block": block})
                    figures = {name: round(value * draw.uniform(0.9, 1.1)) for name, value in metrics.items()}
                    trial = {"arm": arm["name"], "launch": launch, "block": block, "status": status, "metrics": figures}
                    print(json.dumps(trial | {key: arm[key] for key in ["cell"] if key in arm}), file=trials)
            due = launch >= 3 and launch in (3, launches // 2, launches)
            looks = [{"arm": i, "share": 0.3, "among": len(run["arms"])} for i in range(len(run["arms"])) if due]
            print(json.dumps({"launch": launch, "steps": steps, "looks": looks, "wall_ms": 60_000}), file=lines)


def prepare() -> None:
    for name, columns in (("narrow", 6), ("wide", 200)):
        Path(f"{name}-data.yaml").write_text(dataset("500k", columns))
        Path(f"{name}.yaml").write_text(experiment(f"{name}-data.yaml"))
    write_run(Path("hours"), 6, 1, 100)
    write_run(Path("huge"), 40, 12, 7)
    write_run(Path("one/0"), 5, 1, 4)
    for i in range(500):
        shutil.copytree("one/0", f"many/{i}")


def main() -> None:
    example, small, large = EXAMPLES / "salt-factor.yaml", ROOT / "testdata/known-cause/case-01", PUBLIC_LOG
    cases: list[tuple[str, Command]] = [
        ("", ["--help"]),
        ("", ["init"]),
        ("", ["schema", "experiment"]),
        ("5,000 nodes", ["size", "--nodes", "5000", "--cores", "192", "--memory", "1t"]),
        ("the demo's 5 arms", ["plan", example]),
        ("480 arms", ["plan", "narrow.yaml"]),
        ("480 arms, 200 columns", ["plan", "wide.yaml"]),
        ("120 trials", ["report", "one/0"]),
        ("3,600 trials of 6 arms", ["report", "hours"]),
        ("20,160 trials of 480 arms", ["report", "huge"]),
        ("a real run, as HTML", ["report", STORED, "--format", "html"]),
        ("1 run", ["history", "--runs", "one"]),
        ("500 runs", ["history", "--runs", "many"]),
        ("a local job's log", ["inspect", small]),
        ("a TPC-DS query's log", ["inspect", large]),
        ("a local job's log, twice", ["compare", "--baseline", small, "--candidate", small]),
        ("a TPC-DS query's log, twice", ["compare", "--baseline", large, "--candidate", large]),
        ("120 trials", ["compare", "--trials", "one/0/trials.jsonl"]),
        ("20,160 trials", ["compare", "--trials", "huge/trials.jsonl"]),
        ("500k rows, 6 columns", ["generate", "narrow-data.yaml", "--out", "narrow"]),
        ("500k rows, 200 columns", ["generate", "wide-data.yaml", "--out", "wide"]),
        ("500k rows, 6 columns", ["profile", "narrow/sales", "--key", "shop"]),
        ("500k rows, 200 columns", ["profile", "wide/sales", "--key", "shop"]),
    ]
    if not large.exists():
        print(f"Skipping the TPC-DS query's log, a public file: {large} is missing.", file=sys.stderr)
        cases = [(what, arguments) for what, arguments in cases if large not in arguments]
    with tempfile.TemporaryDirectory() as name:
        skewlab = build_skewlab(Path(name))
        os.chdir(name)
        prepare()
        print_header("command", "input", "time", "peak memory")
        for what, arguments in cases:
            timings = []
            for _ in range(REPEATS):
                if arguments[0] == "generate":  # or it would be reused
                    shutil.rmtree(arguments[-1], ignore_errors=True)
                timings.append(time_command([skewlab, *arguments]))
            ms = statistics.median(t.seconds for t in timings) * 1000
            print_row(f"`{arguments[0]}`", what, f"{ms:,.0f} ms", f"{max(t.peak_mib for t in timings):.0f} MiB")


if __name__ == "__main__":
    main()
