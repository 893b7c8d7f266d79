"""Reduces a result to sums that do not depend on the order of its rows. results/checksum compares them.

The sums are written as SQL, since each call on a Column is a round trip to the JVM.
"""

import json
import math
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from skewlab_session import Json

Path = Tuple[int, ...]  # the fields that lead to a value inside a column


class Result(NamedTuple):
    """What a query returned, or a folder holds."""

    name: str
    frame: DataFrame
    # For text, the columns whose numbers were read as floating values, and whether any has enough digits to be rounded.
    printed: Optional[Dict[int, bool]] = None


def kind_of(kind: Any) -> str:
    return str(kind if isinstance(kind, str) else kind["type"])


def numbered(kind: Any) -> Any:
    """Names a struct's fields by their place, since their own names may repeat."""
    if kind_of(kind) == "struct":
        fields = [
            {**f, "name": f"f{i}", "type": numbered(f["type"]), "metadata": {}} for i, f in enumerate(kind["fields"])
        ]
        return {**kind, "fields": fields}
    inner = {"array": ["elementType"], "map": ["keyType", "valueType"]}.get(kind_of(kind))
    return {**kind, **{key: numbered(kind[key]) for key in inner}} if inner else kind


def by_place(frame: DataFrame) -> Tuple[DataFrame, List[Any]]:
    """Names the columns c0, c1 and so on, and gives their types. Python's own classes lack some of Spark's."""
    jvm: Any = frame.sparkSession._jvm
    kinds = [numbered(field["type"]) for field in json.loads(frame._jdf.schema().json())["fields"]]
    columns = []
    for i, kind in enumerate(kinds):
        column: Any = F.col(f"c{i}")
        if '"struct"' in json.dumps(kind):
            column = Column(column._jc.cast(jvm.org.apache.spark.sql.types.DataType.fromJson(json.dumps(kind))))
        columns.append(column.alias(f"c{i}"))
    return frame.toDF(*[f"c{i}" for i in range(len(kinds))]).select(*columns), kinds


def inner_name(value: str) -> str:
    """Names the items of a value in a lambda, so that they hide no name of an outer one."""
    return value.split(".")[0] + "e"


def finite(value: str) -> str:
    return f"abs({value}) < double('inf')"  # Spark takes NaN to be larger


def hashable(value: str, name: str) -> str:
    """Gives a value in a type that hashes all of it, whatever its collation."""
    if name.startswith(("string", "char", "varchar")):
        return f"CAST({value} AS binary)"
    if name.startswith(("geometry", "geography")):
        return f"concat(st_srid({value}), ':', hex(st_asbinary({value})))"
    if name == "variant":
        return f"concat(schema_of_variant({value}), to_json({value}))"
    whole = ("boolean", "byte", "short", "integer", "long", "decimal", "binary", "date", "timestamp", "interval")
    return value if name.startswith(whole) else f"CAST({value} AS string)"


def digest(value: str, kind: Any, exact: bool = False) -> str:
    """Hashes a value with its null flag. Of a floating value it takes only whether it is finite, unless exact."""
    name, item = kind_of(kind), inner_name(value)
    if name in ("float", "double") and not exact:
        parts = [f"IF({finite(value)}, NULL, CAST({value} AS string))"]
    elif name == "struct":
        parts = [digest(f"{value}.{f['name']}", f["type"], exact) for f in kind["fields"]]
    elif name == "array":
        parts = [f"transform({value}, {item} -> {digest(item, kind['elementType'], exact)})"]
    elif name == "map":
        entry = f"{digest(item + '.key', kind['keyType'], True)}, {digest(item + '.value', kind['valueType'], exact)}"
        parts = [f"array_sort(transform(map_entries({value}), {item} -> xxhash64({entry})))"]
    else:
        parts = [hashable(value, name)]
    return f"xxhash64({', '.join([value + ' IS NULL', *parts])})"


def floating_fields(kind: Any) -> List[Tuple[Path, bool]]:
    """Lists the floating fields in a type, and whether each has single precision."""
    name = kind_of(kind)
    if name == "struct":
        return [((i, *p), one) for i, f in enumerate(kind["fields"]) for p, one in floating_fields(f["type"])]
    if name in ("array", "map"):
        return floating_fields(kind["elementType" if name == "array" else "valueType"])
    return [((), name == "float")] if name in ("float", "double") else []


def over_field(value: str, kind: Any, path: Path, term: str, largest: bool = False) -> str:
    """Gives a term of each finite value in a field: their sum, weighted by their places, or else the largest."""
    name, item = kind_of(kind), inner_name(value)
    if name == "struct":
        return over_field(f"{value}.f{path[0]}", kind["fields"][path[0]]["type"], path[1:], term, largest)
    if name == "array":
        place, inner = f"{item}_at", over_field(item, kind["elementType"], path, term, largest)
    elif name == "map":
        place = digest(f"{item}.key", kind["keyType"], True)
        value, inner = f"map_entries({value})", over_field(f"{item}.value", kind["valueType"], path, term, largest)
    else:
        return f"IF({finite(value)} AND {value} != 0, {term.format(v=f'double({value})')}, 0D)"
    if largest:
        return f"array_max(transform({value}, {item} -> {inner}))"
    terms = f"transform({value}, ({item}, {item}_at) -> (1.5D + xxhash64({place}) / {2.0**64}D) * {inner})"
    return f"coalesce(aggregate(array_sort({terms}), 0D, (a, b) -> a + b), 0D)"


def angle_term(scale: Optional[float]) -> str:
    """Gives SQL for the angle of a value {v}: its logarithm, or with a scale one that is linear below that scale.

    The two offsets are arbitrary. Without them 1, -1 and 0 would all have the angle 0.
    """
    if scale is None:
        return "ln(abs({v})) + IF({v} < 0, 2.9D, 0.7D)"
    return f"signum({{v}}) * log1p(least(abs({{v}}) / 1e{scale:.0f}D, 1e308D))"


def joined(terms: List[str], operator: str) -> str:
    """Joins in halves, since Spark walks an expression by recursion."""
    half = len(terms) // 2
    return f"({joined(terms[:half], operator)} {operator} {joined(terms[half:], operator)})" if half else terms[0]


def given_name(name: str) -> str:
    """Spark names an unnamed expression by its text, which a right rewrite changes."""
    return "_" if "(" in name or name.startswith("CASE ") else name


class Sums:
    """Collects aggregates, and then puts their values wherever an answer holds their SQL."""

    def __init__(self) -> None:
        self.hashes: List[str] = []
        self.angles: List[str] = []
        self.aggregates: Dict[str, Any] = {}

    def of(self, aggregate: str) -> Tuple[str]:
        self.aggregates[aggregate] = None
        return (aggregate,)  # a tuple tells filled() that this text is SQL

    def of_hash(self, value: str) -> Tuple[str]:
        return self.of(f"sum(shiftright({value}, 40))")  # 24 bits cannot overflow before 2^40 rows

    def angle(self, sql: str) -> str:
        self.angles.append(f"{sql} AS a{len(self.angles)}")
        return f"a{len(self.angles) - 1}"

    def vector(self, angle: str) -> List[Tuple[str]]:
        return [self.of(f"sum({part}(whole * {math.pi / 2**63}D + {angle}))") for part in ("cos", "sin")]

    def filled(self, answer: Any) -> Any:
        if isinstance(answer, tuple):
            return self.aggregates[answer[0]] or 0
        if isinstance(answer, dict):
            return {key: self.filled(value) for key, value in answer.items()}
        return [self.filled(value) for value in answer] if isinstance(answer, list) else answer


def checksum(result: Result, check: Json) -> Json:
    """Check has the columns to leave out of the hash of whole rows, and those to sum on further scales."""
    frame, kinds = by_place(result.frame)
    left_out, rescaled = (
        {c["index"] for c in check["focus"].get(key, []) if c["table"] == result.name}
        for key in ("leave_out", "rescale")
    )
    sums, schema = Sums(), result.frame._jdf.schema()
    columns, any_single = [], False
    together: List[str] = []
    for i, kind in enumerate(kinds):
        field = schema.apply(i)
        sums.hashes.append(f"xxhash64({i}, {digest(f'c{i}', kind)}) AS h{i}")
        column: Json = {"name": given_name(field.name()), "hash": sums.of_hash(f"h{i}"), "floats": []}
        column["type"] = "text" if result.printed is not None else field.dataType().catalogString()
        if len(kinds) > 1:
            column["others"] = sums.of_hash(f"xxhash64(mixed ^ h{i})")
        for path, single in floating_fields(kind):
            scales = [None, *check["scales"]] if i in rescaled else [None]
            angles = [sums.angle(over_field(f"c{i}", kind, path, angle_term(scale))) for scale in scales]
            floats: Json = {"single": single, "sums": [sums.vector(angle) for angle in angles]}
            if i in rescaled:
                size = sums.angle(over_field(f"c{i}", kind, path, "abs({v})", largest=True))
                floats["magnitude"] = sums.of(f"floor(log10(max({size}) + 1e-300D))")
            elif i not in left_out:
                # Each field gets another weight between 1 and 2, so that two cannot trade their values.
                together.append(f"{1 + len(together) * 0.618 % 1}D * {angles[0]}")
                any_single = any_single or single
            if result.printed and not result.printed[i]:
                floats["digits"] = sums.of_hash(f"xxhash64(whole, {sums.angle(f'c{i}.f1')})")
            column["floats"].append(floats)
        columns.append(column)
    table: Json = {"name": result.name, "rows": sums.of("count(1)"), "columns": columns}
    table["hash"] = [sums.of(f"sum(shiftrightunsigned(whole, {shift}) & {2**21 - 1})") for shift in (0, 21, 42)]
    if len(together) > 1:  # rows that agree in all else could trade one floating value unseen
        table["floats"] = {"single": any_single, "sums": [sums.vector(joined(together, "+"))]}

    mixed = joined([f"h{i}" for i in range(len(kinds)) if i not in left_out] or ["0L"], "^")
    rows = frame.selectExpr(*sums.hashes, *sums.angles).selectExpr("*", f"{mixed} AS mixed")
    total = rows.selectExpr("*", "xxhash64(mixed) AS whole").selectExpr(*sums.aggregates).collect()[0]
    sums.aggregates = dict(zip(sums.aggregates, total))
    table = sums.filled(table)
    return {**table, "hash": "-".join(f"{part:x}" for part in table["hash"])}
