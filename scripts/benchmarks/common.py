"""What the benchmarks share: a fresh build of skewlab, its Spark, a timed command, and a table."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"

type Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    """One execution of a command, from its start to its exit."""

    seconds: float
    peak_mib: float
    stdout: str


@dataclass(frozen=True)
class Spark:
    """An installed Spark. Behind a site's own spark-submit, its home and version are empty."""

    submit: str
    home: str
    version: str


def build_skewlab(folder: Path) -> Path:
    """Builds the program into folder, and returns its path."""
    binary = folder / "skewlab"
    subprocess.run(["go", "build", "-o", str(binary), "."], cwd=ROOT, check=True)
    return binary


def time_command(command: Command) -> Timing:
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


def use_spark(skewlab: Path) -> Spark:
    """Returns the Spark that skewlab uses, and gives child processes its Java and Python, and loopback alone."""
    found = json.loads(time_command([skewlab, "doctor", "--format", "json"]).stdout)["spark"]
    os.environ.update(entry.split("=", 1) for entry in found.get("env", []))
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1")
    return Spark(found["spark_submit"], found.get("home", ""), found.get("version", ""))


def print_row(*cells: object) -> None:
    """Prints one row of a Markdown table."""
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def print_header(*titles: str) -> None:
    """Starts a Markdown table."""
    print_row(*titles)
    print("|" + "---|" * len(titles))
