"""Times `skewlab generate` beside its peers. Arguments name shapes, or `scale`; the default is all."""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import EXAMPLES, Command, Timing, build_skewlab, print_header, print_row, time_command

RUNS = 3
PEERS = ["polars", "pyarrow", "duckdb"]
SHAPES = ["orders", "zipf", "strings", "payload", "wide", "partitioned", "zstd", "nested"]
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
    elif shape == "nested":
        table["rows"] = "5M"
        device = {
            "os": {"type": "string", "values": ["ios", "android", "web"]},
            "build": {"type": "int32", "keys": 500},
        }
        item = {
            "product_id": {"type": "int64", "keys": "1M"},
            "qty": {"type": "int32", "min": 1, "max": 3},
            "price": amount,
        }
        name, value = (
            {"type": "string", "values": ["channel", "campaign"]},
            {"type": "string", "keys": 500, "prefix": "v"},
        )
        columns.update(
            device={"type": "struct", "nulls": "1%", "fields": device},
            items={"type": "array", "length": {"min": 1, "max": 3}, "element": {"type": "struct", "fields": item}},
            attrs={"type": "map", "length": 2, "key": name, "value": value},
        )
    else:
        table["partition_by"] = ["day"]
        columns.update(day={"type": "int32", "keys": 100}, user_id={"type": "int64", "keys": "1M"}, amount=amount)
    return json.dumps({"tables": {"t": table}})


def run(command: Command, out: Path) -> tuple[Timing, list[int]]:
    """Times a command that writes out, and returns the size of each file too."""
    timing = time_command(command)
    sizes = [path.stat().st_size for path in out.rglob("*.parquet")]
    shutil.rmtree(out)
    return timing, sizes


def write_plainly(sizes: list[int], out: Path) -> float:
    """Times writing files of those sizes from one ready buffer, on every core. No generator can take less."""
    block = memoryview(os.urandom(1 << 18))

    def write(i: int) -> None:
        with (out / str(i)).open("wb", buffering=0) as file:
            left = sizes[i]
            while left > 0:
                left -= file.write(block[:left])

    out.mkdir()
    start = time.perf_counter()
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        list(pool.map(write, range(len(sizes))))
    seconds = time.perf_counter() - start
    shutil.rmtree(out)
    return seconds


def compare(skewlab: Path, shape: str, folder: Path) -> None:
    """Takes turns between the tools. skewlab is timed from outside; a peer times itself after its imports."""
    spec, out = folder / "dataset.yaml", folder / "out"
    spec.write_text(dataset(shape))
    seconds: dict[str, list[float]] = {tool: [] for tool in ["skewlab", *PEERS]}
    sizes: dict[str, list[int]] = {}
    plain = []
    for _ in range(RUNS):
        ours, sizes["skewlab"] = run([skewlab, "generate", spec, "--out", out], out)
        seconds["skewlab"].append(ours.seconds)
        plain.append(write_plainly(sizes["skewlab"], out))
        for peer in PEERS:
            script = Path(__file__).with_name("generate_peers.py")
            theirs, sizes[peer] = run([sys.executable, script, peer, shape, out], out)
            seconds[peer].append(float(theirs.stdout))
    best = {tool: min(times) for tool, times in seconds.items()}
    cells = [f"{best[tool]:.2f} s, {sum(sizes[tool]) / 1e6:.0f} MB" for tool in best]
    fastest = min(best[peer] for peer in PEERS)
    print_row(shape, *cells, f"{fastest / best['skewlab']:.1f}x", f"{min(plain):.2f} s, {fastest / min(plain):.1f}x")


def scale(skewlab: Path, folder: Path) -> None:
    print_header("rows", "median", "fastest", "slowest", "MB", "peak MiB")
    for factor in (1, 10):
        out = folder / "out"
        runs = [run([skewlab, "generate", ORDERS, "--out", out, "--scale", str(factor)], out) for _ in range(RUNS)]
        times = [timing.seconds for timing, _ in runs]
        cells = [f"{pick(times):.2f} s" for pick in (statistics.median_low, min, max)]
        peak = max(timing.peak_mib for timing, _ in runs)
        print_row(f"{20 * factor}M", *cells, f"{sum(runs[0][1]) / 1e6:.0f}", f"{peak:.0f}")


def main() -> None:
    names = sys.argv[1:] or [*SHAPES, "scale"]
    if not set(names) <= {*SHAPES, "scale"}:
        sys.exit(f"The choices are {', '.join(SHAPES)} and scale.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        skewlab = build_skewlab(folder)
        if shapes := [shape for shape in names if shape in SHAPES]:
            print_header("shape", "skewlab", "NumPy + Polars", "NumPy + PyArrow", "DuckDB", "lead", "plain write")
            for shape in shapes:
                compare(skewlab, shape, folder)
            print()
        if "scale" in names:
            scale(skewlab, folder)


if __name__ == "__main__":
    main()
