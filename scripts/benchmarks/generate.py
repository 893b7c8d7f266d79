"""Times `skewlab generate` beside its peers. Arguments name shapes, or `scale`; the default is all."""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from common import EXAMPLES, Command, Timing, build_skewlab, print_header, print_row, time_command

RUNS = 3
PEERS = ["polars", "pyarrow", "duckdb"]
SHAPES = ["orders", "zipf", "strings", "payload", "wide", "partitioned", "zstd"]
ORDERS = EXAMPLES / "orders.yaml"


def dataset(shape: str) -> str:
    """The dataset file of a shape. generate_peers.py builds the same tables."""
    if shape in ("orders", "zstd"):
        return ORDERS.read_text() + ("codec: zstd\n" if shape == "zstd" else "")
    amount = {"type": "double", "min": 0, "max": 1000}
    columns: dict[str, object] = {"id": {"type": "int64", "sequence": 0}}
    table: dict[str, object] = {"rows": "10M", "columns": columns}
    if shape == "zipf":
        columns.update(user_id={"type": "int64", "keys": "1M", "zipf": 1.1}, amount=amount)
    elif shape == "strings":
        columns.update(name={"type": "string", "keys": "10M", "prefix": "user_"})
    elif shape == "payload":
        table["rows"] = "2M"
        columns.update(payload={"type": "string", "bytes": 200})
    elif shape == "wide":
        table["rows"] = "400k"
        for i in range(100):
            columns.update({f"k{i}": {"type": "int32", "keys": 1000}, f"v{i}": amount})
    else:
        table["partition_by"] = ["day"]
        columns.update(day={"type": "int32", "keys": 100}, user_id={"type": "int64", "keys": "1M"}, amount=amount)
    return json.dumps({"tables": {"t": table}})


def run(command: Command, out: Path) -> tuple[Timing, float]:
    """Times a command that writes out, and returns the megabytes written too."""
    timing = time_command(command)
    size = sum(path.stat().st_size for path in out.rglob("*.parquet"))
    shutil.rmtree(out)
    return timing, size / 1e6


def compare(skewlab: Path, shape: str, folder: Path) -> None:
    """Takes turns between the tools. skewlab is timed from outside; a peer times itself after its imports."""
    spec, out = folder / "dataset.yaml", folder / "out"
    spec.write_text(dataset(shape))
    seconds: dict[str, list[float]] = {tool: [] for tool in ["skewlab", *PEERS]}
    sizes: dict[str, float] = {}
    for _ in range(RUNS):
        ours, sizes["skewlab"] = run([skewlab, "generate", spec, "--out", out], out)
        seconds["skewlab"].append(ours.seconds)
        for peer in PEERS:
            script = Path(__file__).with_name("generate_peers.py")
            theirs, sizes[peer] = run([sys.executable, script, peer, shape, out], out)
            seconds[peer].append(float(theirs.stdout))
    best = {tool: min(times) for tool, times in seconds.items()}
    cells = [f"{best[tool]:.2f} s, {sizes[tool]:.0f} MB" for tool in best]
    print_row(shape, *cells, f"{min(best[peer] for peer in PEERS) / best['skewlab']:.1f}x")


def scale(skewlab: Path, folder: Path) -> None:
    print_header("rows", "median", "fastest", "slowest", "MB", "peak MiB")
    for factor in (1, 10):
        out = folder / "out"
        runs = [run([skewlab, "generate", ORDERS, "--out", out, "--scale", str(factor)], out) for _ in range(RUNS)]
        times = [timing.seconds for timing, _ in runs]
        cells = [f"{pick(times):.2f} s" for pick in (statistics.median_low, min, max)]
        print_row(f"{20 * factor}M", *cells, f"{runs[0][1]:.0f}", f"{max(timing.peak_mib for timing, _ in runs):.0f}")


def main() -> None:
    names = sys.argv[1:] or [*SHAPES, "scale"]
    if not set(names) <= {*SHAPES, "scale"}:
        sys.exit(f"The choices are {', '.join(SHAPES)} and scale.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        skewlab = build_skewlab(folder)
        if shapes := [shape for shape in names if shape in SHAPES]:
            print_header("shape", "skewlab", "NumPy + Polars", "NumPy + PyArrow", "DuckDB", "lead")
            for shape in shapes:
                compare(skewlab, shape, folder)
            print()
        if "scale" in names:
            scale(skewlab, folder)


if __name__ == "__main__":
    main()
