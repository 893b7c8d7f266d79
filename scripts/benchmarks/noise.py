"""Counts false verdicts in real runs. Usage: scripts/bench noise [same-plan|other-plan] [RUNS]"""

import json
import random
import sys
import tempfile
from pathlib import Path

import load
from common import Command, build_skewlab, print_header, print_row, time_command

EXPERIMENT = """
dataset:
  tables:
    orders:
      rows: 200k
      columns:
        user_id: {{type: int64, keys: 10k, hot: [{{key: 0, share: 40%}}]}}
        amount: {{type: int64, min: 1, max: 1000}}
workload: {{kind: sql}}
baseline: {{query: "SELECT user_id, sum(amount + user_id) AS total FROM orders GROUP BY user_id"}}
measure: {{control: {control}, threshold: 0, budget: {budget}, seed: {seed}}}
"""
# Spark generates other code for it, which the JVM must warm up apart.
OTHER_PLAN = """
vary: {query: [{name: swapped, sql: "SELECT user_id, sum(user_id + amount) AS total FROM orders GROUP BY user_id"}]}
"""
ARMS = {"same-plan": "", "other-plan": OTHER_PLAN}


def one_run(skewlab: Path, folder: Path, arm: str, loaded: bool) -> bool:
    """Prints a run's row, and says whether it gave a verdict, which must be false."""
    seed = random.randrange(1_000_000)
    text = EXPERIMENT.format(control=not ARMS[arm], budget="70s" if loaded else "50s", seed=seed) + ARMS[arm]
    (folder / "e.yaml").write_text(text)
    command: Command = [skewlab, "run", folder / "e.yaml", "--out", folder / str(seed), "--format", "json"]
    with load.beside(load.varying, int(loaded), seed):
        report = json.loads(time_command(command).stdout)
    m = report["comparisons"][0]["metrics"]["runtime_ms"]
    interval = "{:.3f} ({:.3f} to {:.3f})".format(m["ratio"], *m["ci"]) if m["ci"] else "none"
    print_row(arm, "loaded" if loaded else "quiet", seed, report["trials"], interval, m["verdict"])
    return bool(m["verdict"] != "inconclusive")


def main() -> None:
    arms = sys.argv[1:2] or list(ARMS)
    if not set(arms) <= set(ARMS):
        sys.exit(__doc__)
    runs = int(sys.argv[2]) if len(sys.argv) > 2 else 20
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        skewlab = build_skewlab(folder)
        for arm in arms:
            print_header("arm", "machine", "seed", "trials", "ratio", "verdict")
            false = sum(one_run(skewlab, folder, arm, loaded=i % 2 == 1) for i in range(runs))
            print(f"\n{false} of {runs} runs gave a false verdict.\n")


if __name__ == "__main__":
    main()
