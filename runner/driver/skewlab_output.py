"""Reads back what a trial wrote under ${output}."""

import re
from typing import Any, Dict, List

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from skewlab_session import data_files, format_of

FLOAT_TEXT = r"-?\d+\.\d+(?:[eE][-+]?\d+)?"


def read_text(spark: Any, folder: str, files: List[Any]) -> DataFrame:
    """Reads lines with their floating values apart. A header that every file repeats counts once a partition."""
    partition = F.regexp_extract(F.input_file_name(), "((?:/[^/]*=[^/]*)*)/[^/]*$", 1).alias("partition")
    lines: DataFrame = spark.read.option("recursiveFileLookup", True).text(folder).select("value", partition)
    if len(files) > 1 and ".csv" in files[0].getName():
        header = spark.read.text(literal_path(files[0].toString())).first()[0]
        is_header = F.col("value") == header
        if lines.where(is_header).count() == len(files):
            lines = lines.where(~is_header).union(lines.where(is_header).distinct())
    pattern = FLOAT_TEXT.replace("\\", "\\\\")
    return lines.select(
        "partition",
        F.regexp_replace("value", FLOAT_TEXT, "#").alias("line"),
        F.expr(f"CAST(regexp_extract_all(value, '{pattern}', 0) AS array<double>)").alias("numbers"),
    )


def literal_path(path: str) -> str:
    return re.sub(r"([\\\[\]{}*?])", r"\\\1", path)


def written(spark: Any, output: str) -> List[DataFrame]:
    """Reads each table under a folder, in the order of their names."""
    tables: Dict[str, List[Any]] = {}
    for file in data_files(spark, literal_path(output)):
        folder = file.getParent()
        while "=" in folder.getName():
            folder = folder.getParent()
        tables.setdefault(literal_path(folder.toString()), []).append(file)
    if not tables:
        return [spark.range(0).selectExpr("id AS nothing_written")]
    frames = []
    for folder, files in sorted(tables.items()):
        kind = format_of(spark, files[0])
        frames.append(read_text(spark, folder, files) if kind == "text" else spark.read.format(kind).load(folder))
    return frames
