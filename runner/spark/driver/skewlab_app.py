"""Runs a user's PySpark script, with each write through Spark's API sent to scratch or refused.

Usage: spark-submit skewlab_app.py OUTPUT true|false SCRIPT [ARGUMENTS]. With true, it also counts the joins' keys.
"""

import collections
import contextlib
import importlib
import os
import re
import runpy
import sys
from typing import Any, Callable, Dict, List, NoReturn, Optional

from py4j.java_gateway import JavaMember
from pyspark import RDD, SparkContext
from pyspark.sql import Catalog, DataFrame, DataFrameReader, DataFrameWriter, DataFrameWriterV2, SparkSession
from pyspark.sql.streaming import DataStreamWriter
from skewlab_plans import analyzed, query_of
from skewlab_redirect import Layout, read_back, redirect, write_to
from skewlab_session import items, log_answer
from skewlab_statements import WRITES, classify, tables_named
from skewlab_survey import joins_of

OUTPUT, COUNTS, SCRIPT = sys.argv[1:4]
FILE_METHODS = ("parquet", "orc", "json", "csv", "text", "xml")
CATALOG_WRITES = """analyzeTable createDatabase createExternalTable createTable dropDatabase dropTable dropView
    recoverPartitions truncateTable""".split()

written: Dict[str, Optional[Callable[[], DataFrame]]] = {}  # by target; reads it back, if the write replaced it whole
writes: Dict[str, int] = collections.Counter()
plain_sql, plain_call = SparkSession.sql, JavaMember.__call__


def refuse(what: str) -> NoReturn:
    raise RuntimeError(f"skewlab cannot redirect {what}, so it was not run; `writes: allow` runs it as written")


def refusing(what: str) -> Callable[..., NoReturn]:
    return lambda *_args, **_kwargs: refuse(what)


def key_of(target: str) -> str:
    return re.sub(r"^file:(//)?|/+$|`", "", target).lower()


def carry_out(spark: Any, target: str, query: Any, write: Callable[[str], Any]) -> None:
    """Gives a write its folder, and has the event log name the script's line."""
    name = re.sub(r"\W+", "-", key_of(target).rpartition("/")[2])[-60:].strip("-_")  # a whole URI may hold a secret
    writes[name] += 1
    written[key_of(target)] = None
    context, caller = spark.sparkContext, sys._getframe()
    while caller.f_back and caller.f_code.co_filename != SCRIPT:
        caller = caller.f_back
    context.setLocalProperty("callSite.short", f"write at {os.path.basename(SCRIPT)}:{caller.f_lineno}")
    write(f"{OUTPUT}/{writes[name]}-{name}")
    context.setLocalProperty("callSite.short", None)
    if COUNTS == "true":
        group = context.getLocalProperty("spark.jobGroup.id")
        context.setLocalProperty("spark.jobGroup.id", "skewlab")
        log_answer(spark, "survey", {"sites": joins_of(spark, query)})
        context.setLocalProperty("spark.jobGroup.id", group)


class Writer:
    """Stands in for the JVM's DataFrameWriter. What it has no method for fails."""

    def __init__(self, frame: DataFrame) -> None:
        self.frame, self.spark = frame, frame.sparkSession
        self.source, self.appends = str(self.spark.conf.get("spark.sql.sources.default")), False
        self.options: Dict[str, str] = {}
        self.partitions: List[str] = []

    def __getattr__(self, name: str) -> Any:
        if name in FILE_METHODS:
            return lambda path: self.format(name).save(path)
        if name in ("bucketBy", "sortBy", "clusterBy"):  # these need a catalog
            return lambda *_: self
        refuse(f"DataFrameWriter.{name}")

    def mode(self, mode: str) -> "Writer":
        self.appends = mode.lower() in ("append", "ignore")
        return self

    def format(self, source: str) -> "Writer":
        self.source = source
        return self

    def option(self, key: str, value: str) -> "Writer":
        self.options[key.lower()] = value
        return self

    def partitionBy(self, columns: Any) -> "Writer":
        self.partitions = items(columns)
        return self

    def jdbc(self, _url: str, table: str, _properties: Any) -> None:
        self.format("jdbc").save(table)

    def saveAsTable(self, table: str) -> None:
        self.save(table)

    def save(self, path: str = "") -> None:
        target = path or self.options.get("path") or self.source
        shape = Layout(self.source, self.options, self.partitions)

        def write(folder: str) -> None:
            kind = write_to(self.frame, shape, folder)
            if not self.appends:
                written[key_of(target)] = lambda: read_back(self.frame, kind, shape, folder)

        carry_out(self.spark, target, self.frame._jdf.queryExecution().analyzed(), write)

    def insertInto(self, table: str) -> None:
        self.frame.createOrReplaceTempView("skewlab_rows")
        run_write(self.spark, table, f"INSERT INTO {table} TABLE skewlab_rows")


def run_write(spark: Any, target: str, sql: str) -> None:
    plan = analyzed(spark, sql)
    carry_out(spark, target, query_of(plan), lambda folder: redirect(spark, plan, folder))


def new_writer(self: Any, frame: DataFrame) -> None:
    self._df, self._spark, self._jwrite = frame, frame.sparkSession, Writer(frame)


def guarded_sql(spark: Any, sqlQuery: str, *args: Any, **kwargs: Any) -> Any:
    text = re.sub(r"\{\w+\}", "x", sqlQuery) if set(kwargs) - {"args"} else sqlQuery
    views = {name.lower() for name in temporary_views(spark)} if re.search(r"(?i)\bDROP\b", text) else set()
    fact = classify(spark, text, views)
    names = tables_named(spark, text) if written else []
    if fact.get("command") == "InsertIntoStatement" and names:
        names.remove(fact["targets"][0].lower())
    if set(names) & set(written):
        refuse("SQL that reads a table which the script wrote")
    if fact["kind"] != "write":
        return plain_sql(spark, sqlQuery, *args, **kwargs)
    if fact.get("command") not in WRITES or len(fact["targets"]) > 1 or args or kwargs:
        refuse("the statement " + " ".join(text.split()[:2]))
    run_write(spark, fact["targets"][0], text)
    return plain_sql(spark, "SELECT 1 WHERE false").select()


def temporary_views(spark: Any) -> List[str]:
    return items(spark._jsparkSession.sessionState().catalog().getTempViewNames())


def reading(method: Callable[..., Any]) -> Callable[..., Any]:
    """Has a read of what the script wrote find the redirected rows."""

    def read(self: Any, *args: Any, **kwargs: Any) -> Any:
        given = [*args, kwargs.get("path"), kwargs.get("tableName")]
        names = [name for arg in given for name in (arg if isinstance(arg, list) else [arg]) if isinstance(name, str)]
        found = [key for key in written for name in names if (key_of(name) + "/").startswith(key + "/")]
        if not found:
            return method(self, *args, **kwargs)
        whole = written[found[0]] if [key_of(name) for name in names] == found[:1] else None
        return whole() if whole else refuse("a read of rows that the script wrote in part")

    return read


def guarded_call(method: Any, *args: Any) -> Any:
    """MLlib saves its models in the JVM, past DataFrameWriter."""
    if method.name in ("save", "handleOverwrite") and sys._getframe(1).f_code is not write_to.__code__:
        refuse(f"a call of {method.name} in the JVM")
    return plain_call(method, *args)


def guard() -> None:
    sys.modules["pyspark.sql.connect.session"] = None  # type: ignore[assignment]  # its writers are other classes
    patches: List[Any] = [(DataFrameWriter, "__init__", new_writer), (SparkSession, "sql", guarded_sql)]
    patches += [
        (DataFrameWriterV2, "__init__", refusing("writeTo")),
        (DataStreamWriter, "__init__", refusing("a stream")),
    ]
    patches += [(RDD, name, refusing(f"RDD.{name}")) for name in dir(RDD) if name.startswith("saveAs")]
    patches += [(Catalog, name, refusing(f"Catalog.{name}")) for name in CATALOG_WRITES]
    for owner, names in ((DataFrameReader, (*FILE_METHODS, "load", "table")), (SparkSession, ("table",))):
        patches += [(owner, name, reading(getattr(owner, name))) for name in names if hasattr(owner, name)]
    patches.append((JavaMember, "__call__", guarded_call))
    set_folder = SparkContext.setCheckpointDir
    patches.append((SparkContext, "setCheckpointDir", lambda context, _: set_folder(context, f"{OUTPUT}/_checkpoints")))
    with contextlib.suppress(ImportError):  # it came with Spark 4
        merge = importlib.import_module("pyspark.sql.merge")
        patches.append((merge.MergeIntoWriter, "__init__", refusing("mergeInto")))
    for owner, name, replacement in patches:
        setattr(owner, name, replacement)


if __name__ == "__main__":
    guard()
    sys.argv = sys.argv[3:]
    sys.path.insert(0, os.path.dirname(SCRIPT))
    runpy.run_path(SCRIPT, run_name="__main__")
