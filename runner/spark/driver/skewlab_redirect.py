"""Sends a write's rows to a scratch folder, in the format and the partitions of its target."""

from typing import Any, Dict, List, NamedTuple, Optional

from pyspark.sql import DataFrame
from skewlab_output import literal_path
from skewlab_plans import frame_of, query_of
from skewlab_session import class_name, items, quoted

# By a word in the name of a source or a Hive SerDe. Any other source could write past its path, as JDBC does.
FORMATS = {name: name for name in ("delta", "parquet", "orc", "avro", "json", "csv", "xml", "text")}
FORMATS["lazysimple"] = "csv"


class Layout(NamedTuple):
    source: str
    options: Dict[str, str]
    partitions: List[str]


def as_dict(pairs: Any) -> Dict[str, str]:
    return {pair._1(): pair._2() for pair in items(pairs.toSeq())}


def layout(write: Any) -> Layout:
    """Reads a resolved write."""
    name, fields = class_name(write), dir(write)
    if name == "InsertIntoHadoopFsRelationCommand":
        partitions = [column.name() for column in items(write.partitionColumns())]
        return Layout(class_name(write.fileFormat()), as_dict(write.options()), partitions)
    if name.endswith("DirCommand"):
        source = write.provider() if "provider" in fields else write.storage().serde().toString()
        return Layout(source, as_dict(write.storage().properties()), [])
    table = next((getattr(write, field)() for field in ("tableDesc", "table") if field in fields), None)
    if table is not None and class_name(table) == "CatalogTable":
        storage, source = table.storage(), table.provider().toString()
        source = storage.serde().toString() if "hive" in source.lower() else source
        return Layout(source, as_dict(storage.properties()), items(table.partitionColumnNames()))
    if "tableSpec" in fields:
        source, transforms = write.tableSpec().provider().toString(), items(write.partitioning())
    elif table is not None:
        source, transforms = table.table().properties().get("provider") or "", list(table.table().partitioning())
    else:
        return Layout("", {}, [])
    return Layout(source, {}, [t.references()[0].describe() for t in transforms if t.name() == "identity"])


def format_of(target: Layout) -> Optional[str]:
    return next((kind for word, kind in FORMATS.items() if word in target.source.lower()), None)


def options_of(target: Layout) -> Dict[str, str]:
    return {key: value for key, value in target.options.items() if key.lower() not in ("path", "paths")}


def write_to(frame: DataFrame, target: Layout, folder: str) -> str:
    """Writes Parquet for a source that is no file format, and returns the format."""
    known = format_of(target)
    options = options_of(target) if known else {}
    columns = [column.lower() for column in frame.columns]
    writer = frame._jdf.write().format(known or "parquet")
    for key, value in options.items():
        writer = writer.option(key, value)
    partitions = [name for name in target.partitions if name.lower() in columns]
    if partitions:
        writer = writer.partitionBy(frame.sparkSession._jvm.PythonUtils.toSeq(partitions))
    writer.save(folder)
    return known or "parquet"


def read_back(frame: DataFrame, kind: str, target: Layout, folder: str) -> DataFrame:
    """Reads what write_to wrote, with its columns as they were."""
    reader = frame.sparkSession.read.format(kind).options(**options_of(target))
    stored = (reader if kind == "delta" else reader.schema(frame.schema)).load(literal_path(folder))
    return stored.select(*map(quoted, frame.columns))


def redirect(spark: Any, write: Any, folder: str, view: str = "") -> DataFrame:
    """Carries out a resolved write, and returns its query. Later statements find the rows in the view."""
    write = write.plan() if class_name(write) == "WithCTE" else write
    query = query_of(write)
    if query is None:
        raise ValueError(f"a write of the kind {class_name(write)} cannot be redirected, so it was not run")
    frame, target = frame_of(spark, query), layout(write)
    if view and target.partitions and "AsSelect" not in class_name(write):
        raise ValueError("the script reads a table of which it writes only some partitions, so it cannot be redirected")
    kind = write_to(frame, target, folder)
    if view:
        read_back(frame, kind, target, folder).createOrReplaceTempView(view)
    return frame
