"""What the benchmarks share: a fresh build of skewlab, a timed command, and a table."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


@dataclass(frozen=True)
class Timing:
    """One execution of a command, from its start to its exit."""

    seconds: float
    peak_mib: float
    stdout: str


def build_skewlab(folder: Path) -> Path:
    """Builds the program into folder, and returns its path."""
    binary = folder / "skewlab"
    subprocess.run(["go", "build", "-o", str(binary), "."], cwd=ROOT, check=True)
    return binary


def time_command(command: Sequence[str | Path]) -> Timing:
    """Runs a command, which must succeed.

    A child's peak memory is never below its parent's, so keep large imports out of the caller.
    """
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode != 0:
            sys.exit(f"{command[0]} exited with {child.returncode}:\n{err.read()}")
        per_mib = 1 << 20 if sys.platform == "darwin" else 1 << 10
        return Timing(seconds, usage.ru_maxrss / per_mib, out.read())


def print_row(*cells: object) -> None:
    """Prints one row of a Markdown table."""
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def print_header(*titles: str) -> None:
    """Starts a Markdown table."""
    print_row(*titles)
    print("|" + "---|" * len(titles))
