"""Does what skewlab asks, and answers in the event log. It decides nothing.

Usage: spark-submit skewlab_driver.py REQUEST.json. Works on Spark 3.3 to 4.x.
"""

import contextlib
import functools
import json
import os
import platform
import sys
import threading
import time
from typing import Any, Callable, ContextManager, Dict, Iterator, List

from pyspark.sql import SparkSession
from skewlab_checksum import Result, checksum
from skewlab_lakes import make_copy, moved, name_of_copy, rewritten
from skewlab_output import tables_in, written
from skewlab_plans import analyzed, frame_of, query_of, reshuffled, sort_keys
from skewlab_reads import Reads, inquire
from skewlab_redirect import redirect
from skewlab_rows import counted, extra_rows
from skewlab_session import Json, class_name, config_entry, hadoop_path, lacks_class, log_answer, reason, reset
from skewlab_statements import classify, has_private_catalog, provide, rehearse
from skewlab_survey import Survey
from skewlab_tables import describe

TURN_SECONDS = 60
GATHER_SECONDS = 30  # the executors may be gone, or stuck


def bean_call(spark: Any, bean: Any, interface: str, method: str, *texts: str) -> Callable[[], Any]:
    """Calls a bean through its interface. Spark 3.3's py4j would go through its class, which Java 17 hides."""
    lang, gateway = spark._jvm.java.lang, spark.sparkContext._gateway
    kinds, values = gateway.new_array(lang.Class, len(texts)), gateway.new_array(lang.Object, len(texts))
    for i, text in enumerate(texts):
        kinds[i], values[i] = lang.Class.forName("java.lang.String"), text
    return functools.partial(lang.Class.forName(interface).getMethod(method, kinds).invoke, bean, values)


# The next two look their calls up once, since that takes about a hundred round trips to the JVM.


@functools.lru_cache(maxsize=None)
def garbage_calls(spark: Any) -> List[Callable[[], Any]]:
    """These collect garbage, and keep the heap's size meanwhile: else each trial would pay to grow it again."""
    jvm, hotspot, option = spark._jvm, "com.sun.management.HotSpotDiagnosticMXBean", "MaxHeapFreeRatio"
    with contextlib.suppress(Exception):  # only HotSpot has such options
        bean = jvm.java.lang.management.ManagementFactory.getPlatformMXBean(jvm.java.lang.Class.forName(hotspot))
        ratio = bean_call(spark, bean, hotspot, "getVMOption", option)().getValue()
        keep, restore = (bean_call(spark, bean, hotspot, "setVMOption", option, value) for value in ("100", ratio))
        return [keep, jvm.System.gc, restore]
    return [jvm.System.gc]


@functools.lru_cache(maxsize=None)
def collector_calls(spark: Any) -> List[Json]:
    beans = spark._jvm.java.lang.management.ManagementFactory.getGarbageCollectorMXBeans()
    getters = {"name": "getName", "count": "getCollectionCount", "ms": "getCollectionTime"}
    kind = "java.lang.management.GarbageCollectorMXBean"
    return [{key: bean_call(spark, bean, kind, getter) for key, getter in getters.items()} for bean in beans]


def collectors(spark: Any) -> List[Json]:
    return [{key: call() for key, call in calls.items()} for calls in collector_calls(spark)]


def perform(spark: Any, statement: Json, reshuffles: bool = False) -> Any:
    """Runs a command, and only plans a query. Of a write that is redirected, it returns the query."""
    sql = statement.get("held") or statement["sql"]
    if statement.get("changes_copy") or not reshuffles and "redirect" not in statement:
        return spark.sql(sql)
    plan = analyzed(spark, sql)
    if reshuffles:
        plan = reshuffled(spark, plan)
    if "redirect" in statement:
        return redirect(spark, plan, statement["redirect"], statement.get("view", ""))
    return frame_of(spark, plan)


def hold_lakes(spark: Any, step: Json) -> None:
    """Makes a step's copies, and gives its statements the text that reads those and the tables' snapshots."""
    for copy in step.get("copies", []):
        make_copy(spark, copy)
    for statement in step["statements"]:
        copies = {name: name_of_copy(step["copies"][i]) for name, i in statement.get("copies", {}).items()}
        if copies or "versions" in statement:
            statement["held"] = rewritten(spark, statement["sql"], statement.get("versions", {}), copies)
        if statement.get("changes_copy"):
            targets = classify(spark, statement["held"], set())["targets"]
            if not set(targets) <= {name.replace("`", "") for name in copies.values()}:
                raise ValueError("the statement's target could not be replaced by its copy, so it was not run")


def run(spark: Any, statements: List[Json]) -> None:
    for statement in statements:
        result = perform(spark, statement)
        if statement["query"]:
            result.write.format("noop").mode("overwrite").save()


def results_of(spark: Any, step: Json, sorted_writes: List[List[Json]]) -> Iterator[Result]:
    """Runs a script, and yields what each query returns and then all that it wrote."""
    prepared = tables_in(spark, step["output"]) if step.get("output") and step["statements"] else {}
    queries = 0
    for statement in [s for s in step["statements"] if not s["untimed"]]:
        reshuffles = step["check"].get("reshuffle") and (statement["query"] or statement["writes"])
        frame = perform(spark, statement, reshuffles)
        if statement["query"]:
            queries += 1
            yield Result(f"query {queries}", frame)
        elif statement["writes"] and not statement.get("changes_copy"):
            plan = frame._jdf.queryExecution().analyzed()
            query = plan if "redirect" in statement else query_of(plan)
            keys = sort_keys(query) if query is not None else []
            if keys:
                sorted_writes.append(keys)
    if step.get("output"):
        yield from written(spark, step["output"], prepared)
    for copy in step.get("copies", []):
        yield Result(copy["result"], spark.table(name_of_copy(copy)))


def check(spark: Any, step: Json, kept: List[Any]) -> Json:
    """Takes a checksum, or else keeps one table's rows, to set them against those of the next step."""
    wanted, tables = step["check"].get("rows"), []
    sorted_writes: List[List[Json]] = []
    for result in results_of(spark, step, sorted_writes):
        if wanted and result.name == wanted["table"]:
            kept.append(counted(result, wanted))
        elif not wanted:
            is_written = result.name.startswith("$")
            order = [] if is_written else sort_keys(result.frame._jdf.queryExecution().analyzed())
            tables.append({**checksum(result, step["check"]), "written": is_written, "order": order})
    if wanted and wanted["last"]:
        baseline, arm = kept[-2:]
        return {"only_baseline": extra_rows(baseline, arm), "only_arm": extra_rows(arm, baseline)}
    rows = sum(table["rows"] for table in tables)
    return {
        "checksum": {"rows": rows, "tables": tables, "sorted_writes": sorted_writes, "focus": step["check"]["focus"]}
    }


def survey(spark: Any, step: Json) -> Json:
    """Runs only what a later statement may rest on."""
    wanted = step["survey"]
    if "inquiry" in wanted:
        return {"found": inquire(spark, wanted["inquiry"])}
    found = Reads(spark, step) if wanted.get("reads") else Survey(spark, wanted["every"])
    timed = [s for s in step["statements"] if not s["untimed"]]
    for i, statement in enumerate(timed):
        found.add(statement)
        if not statement["query"] and any(later["query"] or later["writes"] for later in timed[i + 1 :]):
            perform(spark, statement)
    return {"found" if wanted.get("reads") else "survey": found.answer()}


def execute(spark: Any, step: Json, limit: ContextManager[None], kept: List[Any]) -> Json:
    hold_lakes(spark, step)
    run(spark, [s for s in step["statements"] if s["untimed"]])
    if "check" in step or "survey" in step:
        spark.sparkContext.setJobGroup(step["group"], step["description"], True)
        started = int(time.time() * 1000)
        with limit:
            return {"started": started, **(check(spark, step, kept) if "check" in step else survey(spark, step))}
    for call in garbage_calls(spark):
        call()
    before = collectors(spark)
    spark.sparkContext.setJobGroup(step["group"], step["description"], True)
    started = int(time.time() * 1000)
    with limit:
        run(spark, [s for s in step["statements"] if not s["untimed"]])
    return {"started": started, "gc_before": before, "gc_after": collectors(spark)}


def clean_up(spark: Any, step: Json) -> None:
    for sql in step.get("cleanup", []):
        spark.sql(sql)
    if step.get("output") and step["statements"]:  # an application's is not the driver's to remove
        path, system = hadoop_path(spark, step["output"])
        system.delete(path, True)


@contextlib.contextmanager
def deadline(spark: Any, index: int, step: Json) -> Iterator[None]:
    """Ends the launch on a timeout, or if the step starts no job: a cancelled task can run on and slow the next."""

    def expire(cause: str) -> None:
        if cause == "timeout" or not spark.sparkContext.statusTracker().getJobIdsForGroup(step["group"]):
            log_answer(spark, "end", {"step": index, cause: True})
            threading.Timer(10, os._exit, [0]).start()  # what is stuck may keep Spark from stopping
            spark.stop()
            os._exit(0)

    cause, ms = ("timeout", step["timeout_ms"]) if step["timeout_ms"] else ("stalled", step["stall_ms"])
    timer = threading.Timer(ms / 1000, expire, [cause])
    timer.daemon = True
    if ms:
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


def say_step(index: int) -> None:
    print(f"\nskewlab-step {index}", flush=True)


def next_turn(spark: Any, done: int, seconds: int) -> List[Json]:
    """Waits for more steps, once the event log has all that was done. A skewlab that is gone gives none."""
    path, patience = f"{sys.argv[1]}.{done}", time.monotonic() + seconds
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty(TURN_SECONDS * 1000)
    say_step(done)
    while not os.path.exists(path):
        if time.monotonic() > patience:
            return []
        time.sleep(0.005)
    return list(read_request(spark, path).get("steps", []))


def all_steps(spark: Any, request: Json) -> Iterator[Json]:
    steps = request.get("steps", [])
    yield from steps
    done = len(steps)
    while request.get("steered"):
        steps = next_turn(spark, done, max([TURN_SECONDS] + [step.get("patience_s", 0) for step in steps]))
        if not steps:
            return
        yield from steps
        done += len(steps)
    say_step(done)


def run_steps(spark: Any, request: Json) -> None:
    schemas: Dict[str, Any] = {}
    failed = set()
    kept: List[Any] = []
    for index, step in enumerate(all_steps(spark, request)):
        if step["arm"] in failed:
            continue
        log_answer(spark, "begin", {"step": index})
        say_step(index)
        if request.get("marks"):
            mark, system = hadoop_path(spark, f"{request['marks']}/{index}")
            system.create(mark).close()
        try:
            reset(spark, step["settings"])
            provide(spark, step["tables"], schemas)
            if step.get("owns_tables") and not has_private_catalog(spark):
                step["cleanup"] = []
                raise ValueError("its script makes tables, and this launch's catalog would outlive it")
            answer = execute(spark, step, deadline(spark, index, step), kept)
        except Exception as error:
            answer = {"error": reason(error)}
            failed.add(step["arm"])
        spark.sparkContext.setLocalProperty("spark.jobGroup.id", "skewlab")
        with contextlib.suppress(Exception):  # then the step has failed too
            answer["moved"] = moved(spark, step.get("watched", []))
        log_answer(spark, "end", {"step": index, **answer})
        if answer.get("moved") or "error" in answer and not becomes_idle(spark):
            return
        clean_up(spark, step)


def gather_gc_logs(spark: Any, wanted: Json) -> None:
    """Spark deals tasks to its executors in turn. The first on each takes its JVM's log."""
    context, name = spark.sparkContext._jsc, wanted["file"]
    tasks = 4 * context.sc().getExecutorMemoryStatus().size()
    take = ["sh", "-c", f"! mv {name} {name}.taken 2>/dev/null || cat {name}.taken"]
    with contextlib.suppress(Exception):  # the trials then lack two metrics
        context.parallelize([], tasks).pipe(take).saveAsTextFile(wanted["to"])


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
            elif entry is not None and class_name(entry) != "FallbackConfigEntry":
                entry.valueConverter().apply(value)
        except Exception as error:
            answer["errors"][value] = reason(error)
    return answer


def lacks_source(spark: Any, name: str) -> bool:
    sources = spark._jvm.org.apache.spark.sql.execution.datasources.DataSource
    settings = spark._jsparkSession.sessionState().conf()
    try:
        sources.lookupDataSource(name, settings)
    except Exception:
        return True
    return False


def facts(spark: Any, request: Json) -> Json:
    held = request.get("held", {})
    return {
        "version": spark.version,
        "java": spark._jvm.System.getProperty("java.version"),
        "python": platform.python_version(),
        "home": os.environ.get("SPARK_HOME", ""),
        "master": spark.sparkContext.master,
        "settings": {key: setting(spark, key, values) for key, values in request.get("settings", {}).items()},
        "lacks_classes": [name for name in request.get("classes", []) if lacks_class(spark, name)],
        "lacks_sources": [name for name in request.get("sources", []) if lacks_source(spark, name)],
        "tables": {name: describe(spark, table, held) for name, table in request.get("tables", {}).items()},
        "scripts": {arm: rehearse(spark, script, held) for arm, script in request.get("scripts", {}).items()},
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
        log_answer(spark, "facts", facts(spark, request["facts"]))
    run_steps(spark, request)
    if "gc_logs" in request:
        gathering = threading.Thread(target=gather_gc_logs, args=(spark, request["gc_logs"]), daemon=True)
        gathering.start()
        gathering.join(GATHER_SECONDS)
    spark.stop()


if __name__ == "__main__":
    main()
