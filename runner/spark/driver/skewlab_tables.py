"""Counts what is in tables that exist already."""

import hashlib
from itertools import islice
from typing import Any, Dict, Iterator, List

from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, MapType, StructType
from skewlab_lakes import lakes_in, read_held, view_in
from skewlab_session import Json, load, quoted, reason

TEXT = ("string", "binary")


def column(name: str) -> Any:
    return F.col(quoted(name))


def as_text(frame: Any, name: str) -> Any:
    """Bytes that are no text would not survive a cast."""
    return F.hex(column(name)) if frame.select(column(name)).dtypes[0][1] == "binary" else column(name).cast("string")


def top_keys(frame: Any, names: List[str], most: int) -> Json:
    """Gives the most frequent keys, and the typical key's count."""
    key = [column(name).alias(f"k{i}") for i, name in enumerate(names)]
    counts = frame.groupBy(*key).count().localCheckpoint()  # a cache would keep Spark from merging small partitions
    total, median, distinct = counts.agg(F.sum("count"), F.percentile_approx("count", 0.5), F.count("*")).collect()[0]
    texts = [as_text(counts, f"k{i}") for i in range(len(names))]
    top = counts.orderBy(F.desc("count"), *texts).limit(most).select("count", *texts).collect()
    return {
        "rows": total or 0,
        "median": median or 0,
        "distinct": distinct,
        "top": [{"rows": row[0], "values": list(row[1:])} for row in top],
    }


def heaviest_rows(frame: Any, names: List[str], counts: Json) -> Any:
    for name, text in zip(names, counts["top"][0]["values"]):
        frame = frame.where(as_text(frame, name).eqNullSafe(text))
    return frame


def count_keys(frame: Any, names: List[str], most: int) -> Json:
    """Adds to top_keys how varied the heaviest key's rows are."""
    counts = top_keys(frame, names, most)
    if counts["top"]:
        sample = heaviest_rows(frame, names, counts).limit(20000)
        counts["variety"] = sample.select(F.xxhash64(F.struct("*").cast("string"))).distinct().count()
    return counts


def measure_columns(frame: Any) -> Json:
    """Gives each column's nulls, distinct values, width and range, and the same of the values inside it.

    That takes one pass, and two more for each array or map.
    """
    asked = [F.count(F.lit(1))]
    for field in frame.schema.fields:
        asked += aggregates(column(field.name), field.dataType)
    answers = iter(frame.agg(*asked).collect()[0])
    rows = next(answers)
    return {"rows": rows, "figures": [figures(frame, column(f.name), f, rows, answers) for f in frame.schema.fields]}


def aggregates(value: Any, data_type: Any) -> List[Any]:
    """Asks for five figures of a value, and then for those of each of its fields."""
    kind, none = data_type.simpleString(), F.lit(None)
    nested = "<" in kind or kind == "variant"
    ranged = not nested and kind not in (*TEXT, "boolean", "void")
    asked = [
        F.count(value),
        none if nested else F.approx_count_distinct(value, 0.02),
        F.avg(F.octet_length(value)) if kind in TEXT else none,
        F.min(value).cast("string") if ranged else none,
        F.max(value).cast("string") if ranged else none,
    ]
    for field in data_type.fields if isinstance(data_type, StructType) else []:
        asked += aggregates(value.getField(field.name), field.dataType)
    return asked


def figures(frame: Any, value: Any, field: Any, places: int, answers: Iterator[Any]) -> Json:
    """Takes the answers to aggregates, for a value whose parent is present in so many places."""
    present, distinct, width, low, high = islice(answers, 5)
    kind = field.dataType
    found = {"name": field.name, "type": kind.simpleString(), "nulls": places - present}
    found.update(distinct=distinct, width=width, min=low, max=high)
    if isinstance(kind, StructType):
        found["fields"] = [figures(frame, value.getField(f.name), f, present, answers) for f in kind.fields]
    elif isinstance(kind, (ArrayType, MapType)):
        lengths = frame.where(value.isNotNull()).groupBy(F.size(value)).count().collect()
        found["lengths"] = [{"items": items, "rows": rows} for items, rows in sorted(lengths)]
        names = ["element"] if isinstance(kind, ArrayType) else ["key", "value"]
        found["fields"] = measure_columns(frame.select(F.explode(value)).toDF(*names))["figures"]
    return found


def path_to(schema: Any, name: str) -> List[str]:
    """Finds a column in any case, or the field that a name such as device.os leads to. Empty if there is none."""
    for field in schema.fields:
        if field.name.lower() == name.lower():
            return [field.name]
    for field in schema.fields:
        if isinstance(field.dataType, StructType) and name.lower().startswith(field.name.lower() + "."):
            rest = path_to(field.dataType, name[len(field.name) + 1 :])
            if rest:
                return [field.name, *rest]
    return []


def with_keys(frame: Any, names: List[str]) -> Any:
    """Gives a frame that has a column of each name, or None if a name leads nowhere."""
    for name, path in [(name, path_to(frame.schema, name)) for name in names]:
        if not path:
            return None
        if len(path) > 1:
            value = column(path[0])
            for step in path[1:]:
                value = value.getField(step)
            frame = frame.select("*", value.alias(name))
    return frame


def describe(spark: Any, table: Json, held: Dict[str, str]) -> Json:
    try:
        frame = load(spark, table, {})
        lakes = lakes_in(spark, frame, held)
        holds = len(lakes) == 1 and lakes[0]["holds"] and "error" not in lakes[0] and view_in(frame) is None
        frame = read_held(spark, lakes[0]) if holds else frame
        files = sorted(frame.inputFiles())
        size = frame._jdf.queryExecution().optimizedPlan().stats().sizeInBytes()
        answer: Json = {
            "columns": [{"name": f.name, "type": type_name(frame, f)} for f in frame.schema.fields],
            "fingerprint": hashlib.sha256(repr((files, str(size), frame.schema.json())).encode()).hexdigest()[:16],
            "keys": {},
            "lakes": lakes,
            "held": holds,
        }
        for names in table["keys"]:
            keyed = with_keys(frame, names)
            if keyed is not None:
                counted = answer["keys"][", ".join(names).lower()] = count_keys(keyed, names, table["most"])
                answer["rows"] = counted["rows"]
        if table["measure"]:
            answer.update(measure_columns(frame))
        return answer
    except Exception as error:
        return {"error": reason(error)}


def type_name(frame: Any, field: Any) -> str:
    """A struct's type must quote its fields' names to be read back."""
    name: str = field.dataType.simpleString()
    if "struct<" in name:
        name = frame._jdf.schema().apply(field.name).dataType().sql()
        name = name.replace("MAP<", "map<").replace("VARIANT", "variant")
    return name
