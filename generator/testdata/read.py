"""Reads a dataset with DuckDB and PyArrow. Prints each column's type, and exits on any disagreement."""

import json
import sys
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds


def expect(got: object, want: object, what: str) -> None:
    if got != want:
        sys.exit(f"{what}: got {got!r:.200}, want {want!r:.200}")


def check_column(folder: Path, files: Any, whole: Any, column: dict[str, Any]) -> None:
    name = column["name"]
    values, what = whole[name], f"{folder.name}.{name}"
    expect(values.null_count, column["nulls"], f"nulls of {what}")
    for hot in column.get("hot", []):
        key = pa.scalar(hot["key"]).cast(values.type)
        expect(pc.sum(pc.equal(values, key)).as_py(), hot["rows"], f"rows of {hot['key']} in {what}")

    def duck(select: str, rest: str, **parameters: object) -> Any:
        query = f"SELECT {select} FROM read_parquet($files) {rest}"
        relation: Any = duckdb.sql(query, params={"files": f"{folder}/**/*.parquet", **parameters})
        return relation.to_arrow_table()[0]

    expect(duck(f'"{name}"', "ORDER BY id").cast(values.type).equals(values), True, f"DuckDB's {what} is PyArrow's")
    ordered = values.drop_null().sort()
    for at in (0, len(ordered) // 3, len(ordered) - 1):
        key = ordered[at]
        literal = f"CAST($key AS {duck(f'typeof("{name}")', 'LIMIT 1')[0]})"
        for sign, compare in (("=", pc.equal), ("<", pc.less), (">=", pc.greater_equal)):
            want = whole.filter(compare(values, key))["id"]
            pushed = files.to_table(columns=["id"], filter=compare(ds.field(name), key))["id"]
            expect(pushed.sort().equals(want), True, f"PyArrow's {what} {sign} {key}")
            pushed = duck("id", f'WHERE "{name}" {sign} {literal} ORDER BY id', key=key.cast(pa.string()).as_py())
            expect(pushed.equals(want), True, f"DuckDB's {what} {sign} {key}")


def main() -> None:
    root, types = Path(sys.argv[1]), {}
    for table in json.loads((root / "manifest.json").read_text())["tables"]:
        folder = root / table["name"]
        partitions = ds.partitioning(pa.schema({"day": pa.date32(), "region": pa.string()}), flavor="hive")
        files = ds.dataset(folder, partitioning=partitions if "partition_by" in table else None)
        whole = files.to_table().sort_by("id")
        expect(whole.num_rows, table["rows"], f"rows of {folder.name}")
        for column in table["columns"]:
            check_column(folder, files, whole, column)
            types[column["type"]] = str(whole[column["name"]].type)
    print(json.dumps(types))


main()
