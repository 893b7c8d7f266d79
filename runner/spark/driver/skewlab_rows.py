"""Finds a few of the rows in which two results differ."""

from typing import Any, List

from pyspark.sql import DataFrame
from skewlab_checksum import Result, by_place, digest, hashable, kind_of
from skewlab_session import Json

SHOWN = 5


def counted(result: Result, wanted: Json) -> DataFrame:
    """Counts the rows by the compared columns. It keeps them, since the next script replaces their source."""
    frame, kinds = by_place(result.frame)
    key = ", ".join(["0", *[digest(f"c{i}", kinds[i], exact=True) for i in wanted["columns"]]])
    values = [hashable(f"c{i}", kind_of(k)) if kind_of(k).startswith("geo") else f"c{i}" for i, k in enumerate(kinds)]
    text = ", ".join(f"coalesce(left(CAST({value} AS string), 200), 'NULL')" for value in values)
    rows = frame.selectExpr(f"xxhash64({key}) AS key", f"concat_ws(' | ', {text}) AS text")
    counts = rows.where(f"pmod(key, {wanted['one_in']}) = 0").groupBy("key").agg({"*": "count", "text": "min"})
    return counts.selectExpr("key", "`count(1)` AS n", "`min(text)` AS text").localCheckpoint()


def extra_rows(more: DataFrame, fewer: DataFrame) -> List[Any]:
    both = more.join(fewer.selectExpr("key", "n AS other"), "key", "left").where("n > coalesce(other, 0)")
    return [row["text"] for row in both.orderBy("text").limit(SHOWN).collect()]
