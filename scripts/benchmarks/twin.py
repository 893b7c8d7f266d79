"""Makes twins of TPC-DS queries, and says how close they are. Usage: scripts/bench twin [QUERY...], such as q7"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from common import ROOT, build_skewlab, print_header, print_row

SUITE = ROOT.parent / "shared/tpc/tpcds"


def worst(figures: list[Any], relative: bool) -> str:
    gaps = [
        (f["twin"] - f["original"]) / (max(f["original"], 1) if relative else 1)
        for f in figures
        if f["twin"] is not None
    ]
    close = f"{sum(f['close'] for f in figures)} of {len(figures)}"
    return f"{close}, {100 * max(gaps, key=abs):+.1f}{'%' if relative else ' points'}" if gaps else close


def make_twin(skewlab: Path, name: str) -> None:
    query = SUITE / "queries" / f"{name}.sql"
    words = set(re.findall(r"\w+", query.read_text().lower()))
    tables = [f"--table={file.stem}={file}" for file in (SUITE / "tables").iterdir() if file.stem in words]
    started = time.perf_counter()
    command = [str(skewlab), "profile", "--sql", str(query), *tables, "--format=json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(done.stderr, file=sys.stderr)
    if done.returncode not in (0, 3):
        print_row(name, "failed")
        return
    twin = json.loads(done.stdout)
    found = twin["comparison"]
    print_row(
        name,
        f"{time.perf_counter() - started:.0f} s",
        "close" if found["close"] else "the job fails" if "failure" in found else "off",
        "same" if found["same_plan"] else "other",
        worst(found["rows"], relative=True),
        worst(found["hot_tasks"], relative=False),
        len(twin["notes"]),
    )


def main() -> None:
    names = sorted(file.stem for file in SUITE.glob("queries/*.sql"))
    if not names:
        print("There is no ../shared/tpc, so the twins are skipped.")
        return
    with tempfile.TemporaryDirectory() as folder:
        skewlab = build_skewlab(Path(folder))
        os.chdir(folder)
        print_header("query", "time", "twin", "plan", "rows in 10%, worst", "hot tasks in 3 points, worst", "notes")
        for name in sys.argv[1:] or random.Random(17).sample(names, 5):
            make_twin(skewlab, name)


if __name__ == "__main__":
    main()
