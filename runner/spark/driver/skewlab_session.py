"""What every part of the driver does with the session."""

import contextlib
import json
import re
import zlib
from typing import Any, Dict, Iterator, List

Json = Dict[str, Any]


def log_answer(spark: Any, label: str, value: Json) -> None:
    """Writes to the event log, through a job of no tasks, which needs no free core."""
    context = spark.sparkContext
    context.setLocalProperty("spark.jobGroup.id", "skewlab")
    context.setLocalProperty("skewlab." + label, json.dumps(value))
    context._jsc.emptyRDD().count()
    context.setLocalProperty("skewlab." + label, None)


def reason(error: Exception) -> str:
    """Spark's own words, without the stack."""
    java = getattr(error, "java_exception", None)
    text = str(error)
    if java is not None:
        with contextlib.suppress(Exception):  # the JVM may be gone
            text = java.toString()
    return re.split(r"\n\s+at |\n\nJVM stacktrace|;\n|\n+== SQL", text.strip())[0][:2000]


def class_name(value: Any) -> str:
    return str(value.getClass().getSimpleName())


def items(sequence: Any) -> List[Any]:
    return [sequence.apply(i) for i in range(sequence.size())]


def config_entry(spark: Any, key: str) -> Any:
    return spark._jvm.org.apache.spark.internal.config.ConfigEntry.findEntry(key)


def lacks_class(spark: Any, name: str) -> bool:
    """The thread's loader also has what came by spark.jars or as a package."""
    lang = spark._jvm.java.lang
    loader = lang.Thread.currentThread().getContextClassLoader()
    try:
        lang.Class.forName(name, False, loader)
    except Exception:
        return True
    return False


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def hadoop_path(spark: Any, path: str) -> Any:
    """Gives a path and its file system, with the site's own configuration and login."""
    located = spark._jvm.org.apache.hadoop.fs.Path(path)
    return located, located.getFileSystem(spark._jsc.hadoopConfiguration())


def data_files(spark: Any, path: str, with_markers: bool = False) -> Iterator[Any]:
    """Yields the files that Spark would read at a path, and first a Delta log if there is one."""
    pattern, system = hadoop_path(spark, path)
    pending = list(system.globStatus(pattern) or [])
    while pending:
        status = pending.pop()
        name = status.getPath().getName()
        if name == "_delta_log" or with_markers and name == "_SUCCESS":
            yield status.getPath()
        elif name[:1] in "._" and "=" not in name:
            continue
        elif status.isDirectory():
            pending += sorted(system.listStatus(status.getPath()), key=lambda s: s.getPath().getName() == "_delta_log")
        elif status.getLen():
            yield status.getPath()


def format_of(spark: Any, file: Any) -> str:
    if file.getName() == "_delta_log":
        return "delta"
    stream = file.getFileSystem(spark._jsc.hadoopConfiguration()).open(file)
    magic = bytes(stream.read() & 255 for _ in range(4))
    stream.close()
    if magic.startswith(b"ORC") and not re.search(r"\.(csv|json|txt)", file.getName()):
        return "orc"
    return {b"PAR1": "parquet", b"Obj\x01": "avro"}.get(magic, "text")


def is_iceberg(spark: Any, path: str) -> bool:
    pattern, system = hadoop_path(spark, path + "/metadata/*.metadata.json")
    return bool(system.globStatus(pattern))


def range_start(view: str) -> int:
    """Starts an empty stand-in's range, by which a plan shows that it reads that table."""
    return 2**40 + zlib.crc32(view.encode())


def load(spark: Any, table: Json, known: Dict[str, Any]) -> Any:
    """Formats and schemas are kept in known, since inferring one again would cost a job for each step."""
    if "columns" in table:
        return spark.range(range_start(table["view"]), 0).selectExpr(*table["columns"])
    path, kind = table["path"], table.get("format")
    if kind == "catalog":
        return spark.table(path)
    if path in known:
        return spark.read.format(known[path][0]).schema(known[path][1]).load(path)
    if not kind and is_iceberg(spark, path):
        kind = "iceberg"
    if not kind:
        kind = next((format_of(spark, file) for file in data_files(spark, path)), "parquet")
        if kind == "text":
            raise ValueError(f"{path} holds neither Parquet nor ORC; give its `format`")
    frame = spark.read.format(kind).load(path)
    if kind in ("parquet", "orc"):
        known[path] = kind, frame.schema
    return frame


def reset(spark: Any, settings: Dict[str, str]) -> None:
    """Undoes what the last script left, then applies an arm's settings."""
    state = spark._jsparkSession.sessionState()
    spark.catalog.clearCache()
    state.catalog().clearTempTables()
    state.catalog().globalTempViewManager().clear()
    state.catalogManager().reset()
    if int(spark.version.split(".")[0]) >= 4:
        state.catalogManager().tempVariableManager().clear()
    spark.sql("RESET")
    for key, value in settings.items():
        spark.conf.set(key, value)
