"""Does what skewlab asks, and answers in the event log. It decides nothing.

Usage: spark-submit skewlab_driver.py REQUEST.json. Works on Spark 3.3 to 4.x.
"""

import contextlib
import json
import os
import platform
import sys
import threading
import time
from typing import Any, ContextManager, Dict, Iterator, List

from pyspark.sql import SparkSession
from skewlab_checksum import checksum
from skewlab_output import written
from skewlab_session import Json, config_entry, hadoop_path, load, reason, reset, say
from skewlab_statements import has_private_catalog, rehearse
from skewlab_tables import describe


def collect_garbage(spark: Any) -> None:
    """Keeps the heap's size meanwhile: a shrunken heap would charge each trial for growing it again."""
    jvm = spark._jvm
    flags = None
    with contextlib.suppress(Exception):  # only HotSpot has them
        kind = jvm.java.lang.Class.forName("com.sun.management.HotSpotDiagnosticMXBean")
        bean = jvm.java.lang.management.ManagementFactory.getPlatformMXBean(kind)
        flags, ratio = bean, bean.getVMOption("MaxHeapFreeRatio").getValue()
        bean.setVMOption("MaxHeapFreeRatio", "100")
    jvm.System.gc()
    if flags is not None:
        flags.setVMOption("MaxHeapFreeRatio", ratio)


def collectors(spark: Any) -> List[Json]:
    beans = spark._jvm.java.lang.management.ManagementFactory.getGarbageCollectorMXBeans()
    return [{"name": b.getName(), "count": b.getCollectionCount(), "ms": b.getCollectionTime()} for b in beans]


def run(spark: Any, statements: List[Json], check: bool) -> List[Json]:
    checksums = []
    for statement in statements:
        result = spark.sql(statement["sql"])
        if statement["query"] and check:
            checksums.append(checksum(result))
        elif statement["query"]:
            result.write.format("noop").mode("overwrite").save()
    return checksums


def execute(spark: Any, step: Json, limit: ContextManager[None]) -> Json:
    run(spark, [s for s in step["statements"] if s["untimed"]], False)
    collect_garbage(spark)
    before = collectors(spark)
    spark.sparkContext.setJobGroup(step["group"], step["description"], True)
    started = int(time.time() * 1000)
    with limit:
        checksums = run(spark, [s for s in step["statements"] if not s["untimed"]], step["check"])
    after = collectors(spark)
    if step["check"] and step.get("result_is_output"):
        checksums += [checksum(table) for table in written(spark, step["output"])]
    return {"started": started, "checksums": checksums, "gc_before": before, "gc_after": after}


def clean_up(spark: Any, step: Json) -> None:
    for sql in step.get("cleanup", []):
        spark.sql(sql)
    if step.get("output"):
        path, system = hadoop_path(spark, step["output"])
        system.delete(path, True)


@contextlib.contextmanager
def deadline(spark: Any, index: int, timeout_ms: int) -> Iterator[None]:
    """Ends the launch on a timeout: a cancelled task can run on and slow the next trials."""

    def expire() -> None:
        say(spark, "end", {"step": index, "timeout": True})
        spark.stop()
        os._exit(0)

    timer = threading.Timer(timeout_ms / 1000, expire)
    timer.daemon = True
    if timeout_ms:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()


def becomes_idle(spark: Any) -> bool:
    tracker = spark.sparkContext._jsc.sc().statusTracker()
    for _ in range(100):
        time.sleep(0.1)
        if not any(e.numRunningTasks() for e in tracker.getExecutorInfos()):
            return True
    return False


def run_steps(spark: Any, request: Json) -> None:
    schemas: Dict[str, Any] = {}
    failed = set()
    for index, step in enumerate(request.get("steps", [])):
        if step["arm"] in failed:
            continue
        say(spark, "begin", {"step": index})
        print(f"\nskewlab-step {index}", flush=True)
        if request.get("marks"):
            mark, system = hadoop_path(spark, f"{request['marks']}/{index}")
            system.create(mark).close()
        try:
            reset(spark, step["settings"])
            for table in step["tables"]:
                load(spark, table, schemas).createOrReplaceTempView(table["view"])
            if step.get("owns_tables") and not has_private_catalog(spark):
                step["cleanup"] = []
                raise ValueError("its script makes tables, and this launch's catalog would outlive it")
            # A checksum costs up to half as much again as its query.
            answer = execute(spark, step, deadline(spark, index, request["timeout_ms"] * (2 if step["check"] else 1)))
        except Exception as error:
            answer = {"error": reason(error)}
            failed.add(step["arm"])
        say(spark, "end", {"step": index, **answer})
        if "error" in answer and not becomes_idle(spark):
            return
        clean_up(spark, step)


def setting(spark: Any, key: str, values: List[str]) -> Json:
    """Says what a setting is when left alone, and which of these values Spark rejects."""
    entry = config_entry(spark, key)
    answer = {"known": entry is not None, "modifiable": spark.conf.isModifiable(key), "errors": {}}
    if values:  # none are given for a secret
        built_in = entry.defaultValueString() if entry is not None else None
        answer["default"] = spark.sparkContext.getConf().get(key, built_in)
    for value in values:
        try:
            if answer["modifiable"]:
                spark.conf.set(key, value)
                spark.sql("RESET")
            elif entry is not None and entry.getClass().getSimpleName() != "FallbackConfigEntry":
                entry.valueConverter().apply(value)
        except Exception as error:
            answer["errors"][value] = reason(error)
    return answer


def facts(spark: Any, request: Json) -> Json:
    return {
        "version": spark.version,
        "java": spark._jvm.System.getProperty("java.version"),
        "python": platform.python_version(),
        "home": os.environ.get("SPARK_HOME", ""),
        "master": spark.sparkContext.master,
        "settings": {key: setting(spark, key, values) for key, values in request.get("settings", {}).items()},
        "tables": {name: describe(spark, table) for name, table in request.get("tables", {}).items()},
        "scripts": {arm: rehearse(spark, script) for arm, script in request.get("scripts", {}).items()},
    }


def read_request(spark: Any, path: str) -> Any:
    if os.path.exists(path):
        with open(path, encoding="utf-8") as file:
            return json.load(file)
    staged, system = hadoop_path(spark, path)
    with contextlib.closing(system.open(staged)) as stream:
        return json.loads(spark._jvm.org.apache.commons.io.IOUtils.toByteArray(stream))


def main() -> None:
    spark = SparkSession.builder.getOrCreate()
    request = read_request(spark, sys.argv[1])
    if "facts" in request:
        say(spark, "facts", facts(spark, request["facts"]))
    run_steps(spark, request)
    spark.stop()


if __name__ == "__main__":
    main()
