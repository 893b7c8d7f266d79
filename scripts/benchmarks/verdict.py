"""Times the way to a verdict on the salt-factor experiment: skewlab, and ten spark-submits an arm with a t-test."""

import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from common import ROOT, build_skewlab, print_header, print_row, time_command, use_spark
from scipy.stats import ttest_ind

EXPERIMENT = ROOT / "experiments/bundled/salt-factor.yaml"
SUBMITS = 10
JOB = """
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

type Outcome = tuple[float, dict[str, str]]  # the seconds taken, and each arm's verdict


def usual_way(skewlab: Path, spark_submit: str, folder: Path) -> Outcome:
    """Its data is ready beforehand, its arms take turns, and it compares no results."""
    text = EXPERIMENT.read_text()
    dataset = text[text.index("dataset:") + len("dataset:") : text.index("workload:")]
    (folder / "dataset.yaml").write_text(dataset)
    (folder / "job.py").write_text(JOB)
    time_command([skewlab, "generate", folder / "dataset.yaml", "--out", folder / "data"])
    arms = json.loads(time_command([skewlab, "plan", EXPERIMENT, "--format", "json"]).stdout)["arms"]
    seconds: dict[str, list[float]] = {arm["name"]: [] for arm in arms}
    started = time.perf_counter()
    for _ in range(SUBMITS):
        for arm in arms:
            settings = {**arm["settings"], "spark.ui.enabled": "false", "spark.log.level": "WARN"}
            flags = [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
            job = [folder / "job.py", folder / "data", arm["sql"][0]]
            output = time_command([spark_submit, "--master", "local[*]", *flags, *job]).stdout
            seconds[arm["name"]].append(float(output.split()[-1]))
    took = time.perf_counter() - started
    baseline = seconds.pop("baseline")
    verdicts = {}
    for name, times in seconds.items():
        ratio = statistics.mean(times) / statistics.mean(baseline)
        shown = ttest_ind(times, baseline, equal_var=False).pvalue < 0.05
        verdicts[name] = f"{ratio:.2f} " + (("better" if ratio < 1 else "worse") if shown else "inconclusive")
    return took, verdicts


def with_skewlab(skewlab: Path, out: Path) -> Outcome:
    timing = time_command([skewlab, "run", EXPERIMENT, "--out", out, "--format", "json"])
    runtimes = {c["arm"]: c["metrics"]["runtime_ms"] for c in json.loads(timing.stdout)["comparisons"]}
    return timing.seconds, {arm: f"{m['ratio']:.2f} {m['verdict']}" for arm, m in runtimes.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        skewlab = build_skewlab(folder)
        spark = use_spark(skewlab)
        os.environ.update(XDG_CACHE_HOME=str(folder / "cache"))
        os.chdir(folder)
        usual, verdicts = usual_way(skewlab, spark.submit, folder)
        print_header("way", "time", "sooner", *verdicts)
        print_row(f"{SUBMITS} spark-submits an arm, Welch's t-test", f"{usual:.0f} s", "", *verdicts.values())
        for way in ("skewlab, with an empty cache", "skewlab, again"):
            took, verdicts = with_skewlab(skewlab, folder / way)
            print_row(way, f"{took:.0f} s", f"{usual / took:.1f}x", *verdicts.values())


if __name__ == "__main__":
    main()
