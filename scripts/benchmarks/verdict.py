"""Times the way to a verdict. Usage: scripts/bench verdict [demo|bursts|app|arms]"""

import json
import math
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import load
from common import ROOT, Command, build_skewlab, print_header, print_row, time_command, use_spark
from scipy.stats import ttest_ind

DEMO = ROOT / "experiments/bundled/salt-factor.yaml"
SUBMITS = RUNS = 10
USUAL = f"{SUBMITS} spark-submits an arm, Welch's t-test"
QUERY_JOB = """
import sys, time
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
for table in ("orders", "visits"):
    spark.read.parquet(f"{sys.argv[1]}/{table}").createOrReplaceTempView(table)
started = time.perf_counter()
spark.sql(sys.argv[2]).write.format("noop").mode("overwrite").save()
print(time.perf_counter() - started)
spark.stop()
"""
# It makes much garbage, so that the size of the young generation matters.
APPLICATION = """
import sys, time
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
started = time.perf_counter()
pages = spark.range(2000000).selectExpr("id % 1000 AS k", "size(split(repeat(concat(id, '/'), 8), '/')) AS n")
pages.groupBy("k").sum("n").toDF("k", "n").write.mode("overwrite").parquet(sys.argv[1])
print(time.perf_counter() - started)
spark.stop()
"""
JAVA_OPTIONS = "spark.driver.extraJavaOptions"
GC_FLAGS = {"baseline": "-XX:+UseG1GC -Xmn8m", "candidate": "-XX:+UseG1GC"}

type Outcome = tuple[float, dict[str, str]]  # the seconds taken, and each arm's ratio and verdict


def submit_line(spark_submit: str, settings: Mapping[str, str], job: Command) -> Command:
    settings = {**settings, "spark.ui.enabled": "false", "spark.log.level": "WARN"}
    flags = [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    return [spark_submit, "--master", "local[*]", *flags, *job]


def usual_way(commands: Mapping[str, Command]) -> Outcome:
    """Its data is ready beforehand, its arms take turns, and it compares no results."""
    seconds: dict[str, list[float]] = defaultdict(list)
    started = time.perf_counter()
    for _ in range(SUBMITS):
        for arm, command in commands.items():
            seconds[arm].append(float(time_command(command).stdout.split()[-1]))
    took = time.perf_counter() - started
    baseline = seconds.pop("baseline")
    verdicts = {}
    for name, times in seconds.items():
        ratio = statistics.mean(times) / statistics.mean(baseline)
        shown = ttest_ind(times, baseline, equal_var=False).pvalue < 0.05
        verdicts[name] = f"{ratio:.2f} " + (("better" if ratio < 1 else "worse") if shown else "inconclusive")
    return took, verdicts


def with_skewlab(skewlab: Path, experiment: str | Path, out: str, *flags: str) -> Outcome:
    timing = time_command([skewlab, "run", experiment, "--out", out, "--format", "json", *flags])
    runtimes = {c["arm"]: c["metrics"]["runtime_ms"] for c in json.loads(timing.stdout)["comparisons"]}
    return timing.seconds, {arm: f"{m['ratio'] or math.nan:.2f} {m['verdict']}" for arm, m in runtimes.items()}


def luck(folders: list[str]) -> float:
    """The standard deviation of a log ratio between first launches, less what the noise of their blocks explains."""
    launches: dict[str, list[list[float]]] = defaultdict(list)
    for folder in folders:
        times: dict[str, dict[int, float]] = defaultdict(dict)
        for trial in map(json.loads, Path(folder, "trials.jsonl").read_text().splitlines()):
            if trial["status"] == "ok" and trial["launch"] == 1:
                times[trial["arm"]][trial["block"]] = trial["metrics"]["runtime_ms"]
        baseline = times.pop("baseline")
        for arm, blocks in times.items():
            launches[arm].append([math.log(ms / baseline[block]) for block, ms in blocks.items() if block in baseline])
    variances = [
        statistics.variance(map(statistics.mean, arm)) - statistics.mean(statistics.variance(b) / len(b) for b in arm)
        for arm in launches.values()
    ]
    return math.sqrt(max(0, statistics.mean(variances)))


def demo(skewlab: Path, spark_submit: str) -> None:
    text = DEMO.read_text()
    Path("dataset.yaml").write_text(text[text.index("dataset:") + len("dataset:") : text.index("workload:")])
    Path("query.py").write_text(QUERY_JOB)
    time_command([skewlab, "generate", "dataset.yaml", "--out", "data"])
    arms = json.loads(time_command([skewlab, "plan", DEMO, "--format", "json"]).stdout)["arms"]
    usual, verdicts = usual_way(
        {a["name"]: submit_line(spark_submit, a["settings"], ["query.py", "data", a["sql"][0]]) for a in arms}
    )
    print_header("way", "time", "sooner", *verdicts)
    print_row(USUAL, f"{usual:.0f} s", "", *verdicts.values())
    folders = [f"demo-{run + 1}" for run in range(RUNS)]
    for folder in folders:  # the first finds nothing in the cache
        took, verdicts = with_skewlab(skewlab, DEMO, folder)
        print_row(folder, f"{took:.0f} s", f"{usual / took:.1f}x", *verdicts.values())
    print(f"\nA launch's luck: {luck(folders):.1%}\n")


def bursts(skewlab: Path, _: str) -> None:
    print_header("seed of the bursts", "time", "arms")
    for seed in range(RUNS):
        with load.beside(load.bursts, os.process_cpu_count() or 1, seed):
            took, verdicts = with_skewlab(skewlab, DEMO, f"bursts-{seed}")
        print_row(seed, f"{took:.0f} s", ", ".join(verdicts.values()))


def app(skewlab: Path, spark_submit: str) -> None:
    Path("app.py").write_text(APPLICATION)
    experiment = {
        "workload": {"kind": "app", "file": "app.py", "args": ["${output}"]},
        "baseline": {JAVA_OPTIONS: GC_FLAGS["baseline"]},
        "vary": {JAVA_OPTIONS: [GC_FLAGS["candidate"]]},
    }
    Path("app.yaml").write_text(json.dumps(experiment))
    usual, verdicts = usual_way(
        {arm: submit_line(spark_submit, {JAVA_OPTIONS: flags}, ["app.py", "out"]) for arm, flags in GC_FLAGS.items()}
    )
    print_header("way", "time", "sooner", "without -Xmn8m")
    print_row(USUAL, f"{usual:.0f} s", "", *verdicts.values())
    took, verdicts = with_skewlab(skewlab, "app.yaml", "app", "--budget", f"{usual:.0f}s")
    print_row("skewlab", f"{took:.0f} s", f"{usual / took:.1f}x", *verdicts.values())


def arms(skewlab: Path, _: str) -> None:
    """The demo's AQE arm, alone and among partition counts that change little."""
    counts, winner = [n for n in range(8, 27) if n != 16], "aqe=skew-join"
    Path("arms.yaml").write_text(
        DEMO.read_text().replace("salt: [2, 8, 32]", f"spark.sql.shuffle.partitions: {counts}")
    )
    two, verdicts = with_skewlab(skewlab, "arms.yaml", "two", "--arms", winner)
    print_header("arms", "time", "cost", winner)
    print_row(2, f"{two:.0f} s", "", verdicts[winner])
    took, verdicts = with_skewlab(skewlab, "arms.yaml", "twenty")
    print_row(len(verdicts) + 1, f"{took:.0f} s", f"{took / two:.1f}x", verdicts[winner])


def main() -> None:
    parts = {part.__name__: part for part in (demo, bursts, app, arms)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        skewlab = build_skewlab(folder)
        spark = use_spark(skewlab)
        os.environ.update(XDG_CACHE_HOME=str(folder / "cache"), SPARK_HOME=spark.home)
        os.chdir(folder)
        for part in sys.argv[1:] or parts:
            parts[part](skewlab, spark.submit)
            print()


if __name__ == "__main__":
    main()
