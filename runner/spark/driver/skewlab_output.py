"""Reads back what a trial wrote under ${output}."""

import re
from typing import Any, Dict, List

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from skewlab_checksum import Result
from skewlab_session import data_files, format_of

# These are SQL literals.
NUMBER = r"'(?<![\\w.])-?\\d+\\.\\d+(?:[eE][-+]?\\d+)?(?![\\w.])'"
FIELD = r"""'(?s)\\G("(?:[^"\\\\]|\\\\.)*+"|[^{0}]*+){0}'"""

SEPARATORS = ",\t;|\x01"


def literal_path(path: str) -> str:
    return re.sub(r"([\\\[\]{}*?])", r"\\\1", path)


def paths_of(files: List[Any]) -> List[str]:
    return [literal_path(file.toString()) for file in files]


def csv_fields(spark: Any, lines: DataFrame, files: List[Any]) -> DataFrame:
    """Cuts lines into fields, and loses nothing. A header that every file repeats counts once a partition."""
    first = spark.read.text(paths_of(files[:1])).first()
    is_first = F.col("value") == (first[0] if first else None)
    counts = [F.expr(f"sum(length(value) - length(replace(value, chr({ord(s)}))))") for s in SEPARATORS]
    total, repeats, *uses = lines.agg(F.count("value"), F.count(F.when(is_first, 1)), *counts).collect()[0]
    if len(files) > 1 and repeats == len(files):
        lines = lines.where(~is_first).union(lines.where(is_first).distinct())
    code = ord(SEPARATORS[uses.index(max(uses))]) if first else ord(",")
    pattern = FIELD.format(f"\\\\x{code:02x}")
    fields = lines.selectExpr(f"regexp_extract_all(concat(value, chr({code})), {pattern}, 1) AS fields", "partition")
    width = fields.selectExpr("max(size(fields))").collect()[0][0] or 1
    if total == repeats == len(files) and not re.search(r"(^|[^\w ])-?\d", first[0]):
        fields = fields.limit(0)  # a header alone
    columns = [f"IF(size(fields) > {i}, fields[{i}], NULL) AS `column {i + 1}`" for i in range(width)]
    return fields.selectExpr(*columns, "partition")


def text_columns(spark: Any, files: List[Any]) -> DataFrame:
    """Reads text files as columns of text, so that no digit is lost to a guess at its type."""
    partition = F.regexp_extract(F.input_file_name(), "((?:/[^/]*=[^/]*)*)/[^/]*$", 1).alias("partition")
    lines: DataFrame = spark.read.text(paths_of(files)).select("value", partition)
    if ".csv" in files[0].getName():
        return csv_fields(spark, lines, files)
    if ".json" not in files[0].getName():
        return lines
    keys = lines.selectExpr("explode(json_object_keys(value))").distinct().limit(1001).collect()
    names = sorted(row[0] for row in keys)
    if not 0 < len(names) <= 1000:
        return lines
    other = F.when(F.expr("json_object_keys(value) IS NULL"), F.col("value"))
    fields = lines.select(
        F.json_tuple("value", *names).alias(*[f"c{i}" for i in range(len(names))]), other, "partition"
    )
    return fields.toDF(*names, "other lines", "partition")


def read_text(spark: Any, name: str, files: List[Any]) -> Result:
    """Sets apart the numbers of each column in which all are written as Java prints a double. Others stay exact."""
    frame = text_columns(spark, files)
    names = frame.columns
    frame = frame.toDF(*[f"c{i}" for i in range(len(names))])
    numbers = [f"regexp_extract_all(c{i}, {NUMBER}, 0)" for i in range(len(names))]
    tests = ("true", "CAST(CAST(n AS double) AS string) != n", "length(regexp_replace(n, '[eE].*|[^0-9]', '')) > 15")
    found = frame.selectExpr(*[f"any(exists({n}, n -> {test}))" for n in numbers for test in tests]).collect()[0]
    printed = {i: bool(found[3 * i + 2]) for i in range(len(names)) if found[3 * i] and not found[3 * i + 1]}
    columns = [
        f"struct(regexp_replace(c{i}, {NUMBER}, '#'), CAST({numbers[i]} AS array<double>))" if i in printed else f"c{i}"
        for i in range(len(names))
    ]
    return Result(name, frame.selectExpr(*columns).toDF(*names), printed)


def tables_in(spark: Any, output: str) -> Dict[str, List[Any]]:
    """Lists the data files under a folder, by the folder of their table. A write of no rows may leave none."""
    tables: Dict[str, List[Any]] = {}
    for file in data_files(spark, literal_path(output), with_markers=True):
        folder = file.getParent()
        while "=" in folder.getName():
            folder = folder.getParent()
        files = tables.setdefault(folder.toString(), [])
        if file.getName() != "_SUCCESS":
            files.append(file)
    return tables


def read_table(spark: Any, name: str, folder: str, files: List[Any]) -> Result:
    if not files:
        return Result(name, spark.range(0))
    kind = format_of(spark, files[0])
    if kind == "text":
        return read_text(spark, name, files)
    paths = literal_path(folder) if kind == "delta" else paths_of(files)
    return Result(name, spark.read.format(kind).option("basePath", folder).load(paths))


def written(spark: Any, output: str, prepared: Dict[str, List[Any]]) -> List[Result]:
    """Reads each table under a folder, but those that are as the untimed setup left them."""
    spark.conf.set("spark.sql.sources.partitionColumnTypeInference.enabled", False)  # 01234 is not 1234
    root = spark._jvm.org.apache.hadoop.fs.Path(output).toUri().getPath()
    results = []
    for folder, files in sorted(tables_in(spark, output).items()):
        if folder in prepared and set(paths_of(files)) == set(paths_of(prepared[folder])):
            continue
        by_ending: Dict[str, List[Any]] = {}
        for file in files:
            ending = re.search(r"\.(parquet|orc|avro|csv|json|txt)\b", file.getName())
            by_ending.setdefault(ending.group() if ending else "", []).append(file)
        name = "${output}" + folder.partition(root)[2]
        if len(by_ending) < 2 or files[0].getName() == "_delta_log":
            results.append(read_table(spark, name, folder, files))
        else:
            results += [read_table(spark, f"{name}/*{end}", folder, some) for end, some in sorted(by_ending.items())]
    return results
