"""Reduces a result to a checksum that does not depend on the order of its rows."""

from typing import Any, Dict, Optional

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T


def digest(value: Column, kind: T.DataType) -> Column:
    """Hashes a value with its null flag. Of a floating value, only whether it is finite."""
    if isinstance(kind, (T.FloatType, T.DoubleType)):
        value = F.when(finite(value), F.lit("")).otherwise(value.cast("string"))
    elif isinstance(kind, T.StructType):
        fields = [digest(value[f.name], f.dataType) for f in kind.fields]
        value = F.when(value.isNotNull(), F.xxhash64(F.lit(0), *fields))
    elif isinstance(kind, T.ArrayType):
        element = kind.elementType
        value = F.transform(value, lambda e: digest(e, element))
    elif isinstance(kind, T.MapType):
        entry = entry_type(kind)
        value = F.array_sort(F.transform(F.map_entries(value), lambda e: digest(e, entry)))
    elif kind.typeName() in ("variant", "void") or isinstance(kind, T.UserDefinedType):
        value = value.cast("string")
    return F.xxhash64(value.isNull(), value)


def entry_type(kind: T.MapType) -> T.StructType:
    return T.StructType([T.StructField("key", kind.keyType), T.StructField("value", kind.valueType)])


def finite(value: Column) -> Column:
    return ~F.isnan(value) & (F.abs(value) != float("inf"))


def weight(*values: Column) -> Column:
    return F.xxhash64(*values) / 2.0**63


def floating(value: Column, kind: T.DataType) -> Optional[Column]:
    """Folds the finite floating values inside a value into one, each weighted by its place."""
    if isinstance(kind, (T.FloatType, T.DoubleType)):
        return F.when(finite(value), value.cast("double")).otherwise(0.0)
    if isinstance(kind, T.StructType):
        parts = [floating(value[f.name], f.dataType) for f in kind.fields]
        terms = [p * weight(F.lit(i)) for i, p in enumerate(parts) if p is not None]
        return sum(terms[1:], terms[0]) if terms else None
    if isinstance(kind, T.ArrayType):
        inner, keyed = kind.elementType, False
    elif isinstance(kind, T.MapType):
        value, inner, keyed = F.map_entries(value), entry_type(kind), True
    else:
        return None
    if floating(F.lit(None), inner) is None:
        return None
    each = F.transform(value, lambda e, i: weight(digest(e, inner) if keyed else i) * floating(e, inner))
    return F.coalesce(F.aggregate(each, F.lit(0.0), lambda a, b: a + b), F.lit(0.0))


def given_name(name: str) -> str:
    """Spark names an unnamed expression by its text, which a right rewrite changes."""
    return "_" if "(" in name or name.startswith("CASE ") else name


def checksum(result: DataFrame) -> Dict[str, Any]:
    fields = result.schema.fields
    columns = [F.col(f"c{i}") for i in range(len(fields))]
    row = F.xxhash64(*[digest(c, f.dataType) for c, f in zip(columns, fields)])
    folded = [(f, floating(c, f.dataType)) for c, f in zip(columns, fields)]
    floats = [(f.name, "float" in f.dataType.simpleString(), v) for f, v in folded if v is not None]
    if floats:
        # Rows with equal hashes could trade floating values unseen by any sum that is linear in them.
        bent = [F.signum(v) * F.log1p(F.abs(v)) * weight(F.lit(i)) for i, (_, _, v) in enumerate(floats)]
        floats.append(("floating columns", any(f[1] for f in floats), F.sin(sum(bent, F.lit(1.0)))))
    rows = result.toDF(*[f"c{i}" for i in range(len(fields))]).select(
        row.alias("h"), *[v.alias(f"f{i}") for i, (_, _, v) in enumerate(floats)]
    )
    h = F.col("h")
    # Sums of 21-bit parts cannot overflow before 2^42 rows.
    sums = [F.count(F.lit(1))] + [F.sum(F.shiftrightunsigned(h, s).bitwiseAND(2**21 - 1)) for s in (0, 21, 42)]
    for i in range(len(floats)):
        value = F.when(finite(F.col(f"f{i}")), F.col(f"f{i}") / 2.0**64)  # so that no sum is infinite
        sums += [F.sum(value * (h / 2.0**63)), F.sum(F.abs(value))]
    total = [v or 0 for v in rows.agg(*sums).collect()[0]]
    return {
        "schema": ", ".join(f"{given_name(f.name)} {f.dataType.simpleString()}" for f in fields),
        "rows": total[0],
        "hash": "-".join(f"{v:x}" for v in total[1:4]),
        "floats": [
            {"column": name, "single": single, "sum": total[4 + 2 * i], "scale": total[5 + 2 * i]}
            for i, (name, single, _) in enumerate(floats)
        ],
    }
