"""Counts false verdicts in real A/A runs. Usage: scripts/bench noise [quiet|loaded] [RUNS]"""

import json
import multiprocessing
import random
import sys
import tempfile
import time
from pathlib import Path

from common import Command, build_skewlab, print_header, print_row, time_command

EXPERIMENT = """
dataset:
  tables:
    orders:
      rows: 200k
      columns:
        user_id: {{type: int64, keys: 10k, hot: [{{key: 0, share: 40%}}]}}
        amount: {{type: int64, min: 1, max: 1000}}
workload: {{kind: aggregate, table: orders, key: user_id, compute: [sum(amount)]}}
measure: {{control: true, threshold: 0, budget: 90s, seed: {seed}}}
"""


def load(seed: int) -> None:
    """Keeps one core busy for a share of the time that changes every few seconds."""
    rng = random.Random(seed)
    while True:
        share, until = rng.random(), time.monotonic() + rng.uniform(0.5, 8)
        while time.monotonic() < until:
            busy_until = time.monotonic() + 0.1 * share
            while time.monotonic() < busy_until:
                pass
            time.sleep(0.1 * (1 - share))


def main() -> None:
    machines = sys.argv[1:2] or ["quiet", "loaded"]
    if not set(machines) <= {"quiet", "loaded"}:
        sys.exit("Usage: scripts/bench noise [quiet|loaded] [RUNS]")
    runs = int(sys.argv[2]) if len(sys.argv) > 2 else 10
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        skewlab = build_skewlab(folder)
        print_header("machine", "seed", "launches", "baseline", "ratio", "interval", "verdict")
        false = 0
        for machine in machines:
            for seed in range(runs):
                (folder / "e.yaml").write_text(EXPERIMENT.format(seed=seed))
                other_core = multiprocessing.Process(target=load, args=(seed,), daemon=True)
                if machine == "loaded":
                    other_core.start()
                command: Command = [skewlab, "run", folder / "e.yaml", "--out", folder / str(seed), "--format", "json"]
                report = json.loads(time_command(command).stdout)
                if machine == "loaded":
                    other_core.terminate()
                m = report["comparisons"][0]["metrics"]["runtime_ms"]
                interval = "{:.3f} to {:.3f}".format(*m["ci"]) if m["ci"] else "none"
                baseline, ratio = f"{m['baseline']:.0f} ms", f"{m['ratio']:.3f}"
                print_row(machine, seed, report["launches"], baseline, ratio, interval, m["verdict"])
                false += m["verdict"] != "inconclusive"
        print(f"\n{false} of {runs * len(machines)} runs gave a false verdict.")


if __name__ == "__main__":
    main()
