"""Runs jobs that each have one trouble, as applications of their own. Usage: troubles.py FOLDER ADVICE_JSON

The advice names the jobs to run, each with settings and a number of partitions. With neither, a job has its trouble.
Its tasks sleep, so that they take as long on any machine, and four can run on fewer cores.
"""

import json
import os
import pathlib
import sys

from pyspark import StorageLevel
from pyspark.sql import SparkSession

ROWS = 120_000


def nap(frame, seconds=11, every=1000):
    """Makes a frame take that long in all."""
    ms = seconds * 1000 * every // ROWS
    sleep = f"IF(id % {every} = 0, reflect('java.lang.Thread', 'sleep', {ms}L), NULL) AS nap"
    return frame.selectExpr("*", sleep)


def run(frame):
    frame.write.format("noop").mode("overwrite").save()


def rows(spark, text="string(id)", tasks=4):
    return spark.range(0, ROWS, 1, tasks).selectExpr("id", f"{text} AS text")


def stored(spark, name, text="string(id)", tasks=1, **options):
    if not os.path.exists(name):
        rows(spark, text, tasks).write.csv(name, **options)
    return spark.read.csv(name, schema="id long, text string")


def spread(frame, n):
    return frame.repartition(n) if n else frame


def coalesce(spark, n):
    frame = nap(rows(spark))
    run(frame.repartition(1) if n else frame.coalesce(1))


def repartition(spark, n):
    run(nap(rows(spark).repartition(n or 1)))


def scattered(spark, tasks):
    """Has the same ids, in an order that Spark does not know."""
    return spark.range(0, ROWS, 1, tasks).selectExpr(f"id * 7 % {ROWS} AS id")


def grouped(spark, _):
    run(nap(scattered(spark, 4).groupBy("id").count()))


floor = advisory = shuffle = grouped


def local_read(spark, _):
    few = spark.range(0, 10_000_000, 1, 2).where("id * 2 < 5").selectExpr("id + 1 AS id", "1 AS found")
    run(nap(scattered(spark, 2).join(few, "id", "left"), 22))


def window(spark, n):
    run(nap(spread(rows(spark).selectExpr("id", "row_number() OVER (ORDER BY id) AS place"), n)))


def small_file(spark, _):
    run(nap(stored(spark, "small")))


def gzip(spark, n):
    run(nap(spread(stored(spark, "packed", "sha2(string(id), 512)", compression="gzip"), n)))


def buckets(spark, _):
    rows(spark).write.bucketBy(1, "id").saveAsTable("bucketed", path=os.path.abspath("bucketed"), mode="overwrite")
    run(nap(spark.table("bucketed")))


def jdbc(spark, n):
    url = "jdbc:derby:memory:troubles;create=true"
    spark.range(0, ROWS, 1000, 1).write.jdbc(url, "numbers", "overwrite")
    bounds = {"column": "id", "lowerBound": 0, "upperBound": ROWS, "numPartitions": n} if n else {}
    run(nap(spark.read.jdbc(url, "numbers", **bounds)))


def cached(spark, n):
    frame = spread(rows(spark, tasks=1), n).cache()
    frame.count()
    run(nap(frame))


def reread(spark, n):
    frame = nap(stored(spark, "parts", tasks=4), 24)
    frame = frame.persist() if n else frame
    run(frame)
    run(frame)


def evicted(spark, n):
    frame = nap(rows(spark, "repeat(sha2(string(id), 512), 8)"), 8)
    frame.persist(StorageLevel.MEMORY_AND_DISK if n else StorageLevel.MEMORY_ONLY)
    run(frame)
    run(frame)


def unused_cache(spark, n):
    frame = nap(rows(spark), 8)
    run(frame if n else frame.cache())


def many_queries(spark, n):
    frame = rows(spark).selectExpr("id % 90 AS day", *(f"id + {i} AS c{i}" for i in range(30)))
    for part in [frame] if n else [frame.where(f"day = {day}") for day in range(90)]:
        run(part.groupBy("day").sum())


def hive_commit(spark, n):
    kind = "USING parquet" if n else "STORED AS TEXTFILE"
    spark.sql(f"CREATE TABLE days{n} (id BIGINT) {kind} PARTITIONED BY (day BIGINT)")
    spark.sql(f"INSERT INTO days{n} SELECT id, id FROM range(150)")


def result_size(spark, _):
    rows(spark, "sha2(string(id), 512)").collect()


def message_size(spark, _):
    spark.sparkContext.parallelize([os.urandom(3 << 20)], 1).count()


def broadcast_size(spark, _):
    run(spark.range(20_000_000).join(rows(spark, "sha2(string(id), 512)"), "id"))


def spill(spark, n):
    wide = rows(spark, "array_repeat(sha2(string(id), 512), 40)").selectExpr("explode(text) AS text")
    run(wide.repartition(n or 4).sortWithinPartitions("text"))


def folders(spark, n):
    for day in range(4000):
        os.makedirs(f"days/day={day}", exist_ok=True)
        pathlib.Path(f"days/day={day}/part.csv").write_text("1")
    run(spark.read.csv("days/day=7" if n else "days", schema="id long"))


def broadcast_timeout(spark, _):
    run(rows(spark).join(nap(rows(spark), 8).hint("broadcast"), "id"))


def off_heap(spark, _):
    run(rows(spark, "repeat('x', IF(id = 0, 20000000, 1))").sortWithinPartitions("text"))


def python_memory(spark, _):
    spark.sparkContext.parallelize([1], 1).map(lambda _: len(bytearray(1 << 30))).collect()


ADAPTIVE = "spark.sql.adaptive."
SETTINGS = {
    "advisory": {ADAPTIVE + "coalescePartitions.parallelismFirst": "false"},
    "shuffle": {ADAPTIVE + "enabled": "false", "spark.sql.shuffle.partitions": "1"},
    "buckets": {"spark.sql.sources.bucketing.autoBucketedScan.enabled": "false"},
    "evicted": {"spark.memory.fraction": "0.02", "spark.sql.inMemoryColumnarStorage.batchSize": "500"},
    "hive_commit": {
        "spark.sql.catalogImplementation": "hive",
        "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
    },
    "result_size": {"spark.driver.maxResultSize": "1m"},
    "message_size": {"spark.master": "local-cluster[1,1,1024]", "spark.rpc.message.maxSize": "1"},
    "broadcast_size": {"spark.sql.maxBroadcastTableSize": "1m"},
    "spill": {"spark.memory.fraction": "0.1", "spark.buffer.pageSize": "1m"},
    "broadcast_timeout": {"spark.sql.broadcastTimeout": "1", ADAPTIVE + "enabled": "false"},
    "off_heap": {"spark.memory.offHeap.enabled": "true", "spark.memory.offHeap.size": "8m"},
    "python_memory": {"spark.executor.pyspark.memory": "600m"},
}

for name, advice in json.loads(sys.argv[2]).items():
    logs = os.path.abspath(os.path.join(sys.argv[1], name))
    os.makedirs(logs)
    settings = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": logs, **SETTINGS.get(name, {})}
    session = SparkSession.Builder().config(map={**settings, **(advice["Settings"] or {})}).getOrCreate()
    try:
        globals()[name](session, advice["Partitions"])
    except Exception as error:  # some are meant to fail
        print(name, str(error)[:300])
    session.stop()
