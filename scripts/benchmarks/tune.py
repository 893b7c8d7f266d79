"""Tunes jobs, and times each patch on plain Spark. Usage: scripts/bench tune [credit|nightly|nightly_script|even]"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import ROOT, Spark, build_skewlab, print_header, print_row, time_command, use_spark

JOBS = ROOT.parent / "shared/jobs"
# Runs two scripts in turns, and prints the ratio of their median times, and whether they wrote the same rows.
PLAIN = """
import os, statistics, sys, time
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
for table in os.listdir("data"):
    if os.path.isdir(f"data/{table}"):
        spark.read.parquet(f"data/{table}").createOrReplaceTempView(table)
times, rows = ([], []), []
for turn in range(12):
    spark.sql("RESET")
    started = time.perf_counter()
    for statement in filter(str.strip, open(sys.argv[1 + turn % 2]).read().split(";\\n")):
        spark.sql(statement)
    times[turn % 2].append(time.perf_counter() - started)
    if turn < 2:
        rows.append(spark.read.parquet("target").selectExpr("count(*)", "sum(xxhash64(*) % 1000003)").first())
print(statistics.median(times[1][2:]) / statistics.median(times[0][2:]), rows[0] == rows[1])
"""
CATALOG = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.enableHiveSupport().getOrCreate()
for statement in filter(str.strip, open(sys.argv[1]).read().split(";")):
    spark.sql(statement)
"""
EVEN_DATA = """
tables:
  sales:
    rows: 400k
    columns:
      id: {type: int64, sequence: 0}
      buyer: {type: int64, keys: 100k}
      item: {type: int32, keys: 2000}
      day: {type: date, min: 2026-12-01, max: 2026-12-05}
      amount: {type: int64, min: 1, max: 9999}
  buyers:
    rows: 100k
    columns:
      buyer: {type: int64, sequence: 0}
      city: {type: string, keys: 300, prefix: city_}
"""
BUDGET = "--budget=15m"
NO_BROADCAST = "SET spark.sql.autoBroadcastJoinThreshold = -1;\n"
EVEN_JOBS = {
    "filter": ("", "SELECT id, amount * 2 AS twice FROM sales WHERE item < 900"),
    "aggregate": ("", "SELECT item, sum(amount) AS total, count(*) AS n FROM sales GROUP BY item"),
    "distinct": ("", "SELECT day, count(DISTINCT buyer) AS buyers FROM sales GROUP BY day"),
    "collect": ("", "SELECT buyer, sort_array(collect_list(item)) AS items FROM sales GROUP BY buyer"),
    "window": ("", "SELECT id, sum(amount) OVER (PARTITION BY buyer ORDER BY id) AS running FROM sales"),
    "sort": ("", "SELECT * FROM sales ORDER BY amount, id"),
    "lookup": ("", "SELECT city, sum(amount) AS total FROM sales JOIN buyers USING (buyer) GROUP BY city"),
    "full join": ("", "SELECT id, city FROM sales s FULL JOIN buyers b ON s.buyer = b.buyer"),
    "self-join": (NO_BROADCAST, "SELECT a.id, b.amount FROM sales a JOIN sales b ON a.id = b.id + 1"),
    "anti join": (NO_BROADCAST, "SELECT * FROM buyers b LEFT ANTI JOIN sales s ON s.buyer = b.buyer"),
}


class Bench:
    """Each part runs in a folder of its own."""

    def __init__(self, skewlab: Path, spark: Spark) -> None:
        self.skewlab, self.spark = skewlab, spark

    def submit(self, script: str, *arguments: str) -> str:
        Path("plain.py").write_text(script)
        flags = ["--conf", "spark.ui.enabled=false", "--conf", "spark.log.level=ERROR"]
        return time_command([self.spark.submit, *flags, "plain.py", *arguments]).stdout

    def tune(self, name: str, job: str, *flags: str, since: str = "") -> Any:
        """Prints a job's row. A patch of a job over data/ also runs on plain Spark."""
        timing = time_command([self.skewlab, "tune", job, "--out", name, "--format", "json", *flags])
        found, measured, plain = json.loads(timing.stdout), "", ""
        if found["overall"]:
            runtime = found["overall"]["metrics"]["runtime_ms"]
            measured = f"{runtime['ratio'] or 0:.2f} {runtime['verdict']}"
        if found["fix"] and Path("data").exists():
            shutil.copy(job, "patched.sql")
            time_command(["patch", "patched.sql", found["fix"]["patch"]])
            for source, copy in ((job, "before.sql"), ("patched.sql", "after.sql")):
                text = Path(source).read_text().replace("${since}", since)
                Path(copy).write_text(text.replace("/data/mart/credit", "target"))
            ratio, same = self.submit(PLAIN, "before.sql", "after.sql").split()[-2:]
            plain = f"{float(ratio):.2f}, {'the same' if same == 'True' else 'OTHER'} rows"
        tried = sum(len(step["changes"]) for step in found["steps"] if not step.get("confirms"))
        fix = ", ".join(change["name"] for change in found["fix"]["changes"]) if found["fix"] else "none"
        print_row(name, f"{timing.seconds:.0f} s", found["executions"], tried, fix, measured, plain)
        return found

    def generate(self, dataset: Path) -> list[str]:
        time_command([self.skewlab, "generate", dataset, "--out", "data"])
        return [f"--table={table.name}={table}" for table in Path("data").iterdir() if table.is_dir()]

    def credit(self) -> None:
        tables = self.generate(JOBS / "credit/dataset.yaml")
        self.tune("credit", str(JOBS / "credit/job.sql"), *tables, "--param=since=2026-12-05", since="2026-12-05")

    def nightly(self, script: bool = False) -> None:
        time_command([sys.executable, JOBS / "nightly/make_data.py", "lake"])
        for name in ("tables.sql", "nightly.sql", "nightly.py"):
            Path(name).write_text((JOBS / "nightly" / name).read_text().replace("/data/", f"{Path.cwd()}/"))
        self.submit(CATALOG, "tables.sql")
        if script:
            found = self.tune(
                "nightly-script", "nightly.py", "--writes=redirect", BUDGET, "--", "--run-date=2027-01-04"
            )
        else:
            found = self.tune("nightly", "nightly.sql", "--param=run_date=2027-01-04", BUDGET)
        print("\nIts hot keys:", found["evidence"]["skews"])
        print("Files in its target:", len(list(Path().glob("**/daily_sales/**/*.parquet"))), "\n")

    def nightly_script(self) -> None:
        self.nightly(script=True)

    def even(self) -> None:
        Path("even.yaml").write_text(EVEN_DATA)
        tables = self.generate(Path("even.yaml"))
        for name, (settings, query) in EVEN_JOBS.items():
            Path("job.sql").write_text(f"{settings}INSERT OVERWRITE DIRECTORY 'target' USING parquet\n{query};\n")
            self.tune(name, "job.sql", *tables)


def main() -> None:
    known = ["credit", "nightly", "nightly_script", "even"]
    if not set(sys.argv[1:]) <= set(known):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        skewlab = build_skewlab(Path(name))
        bench = Bench(skewlab, use_spark(skewlab))
        print_header("job", "time", "executions", "changes tried", "fix", "confirmed", "on plain Spark")
        for part in sys.argv[1:] or known:
            if part != "even" and not JOBS.exists():
                print(f"There is no ../shared/jobs, so {part} is skipped.")
                continue
            os.mkdir(Path(name, part))
            os.chdir(Path(name, part))
            getattr(bench, part)()


if __name__ == "__main__":
    main()
